%% The time to compile a guard grows with its size. This would not end if it grew much faster.
-module(deep_match_spec).
-export([main/1]).

main(_) ->
    Either = fun(N, Rest) -> {'orelse', {'=:=', '$1', N}, Rest} end,
    [begin
         Spec = [{{'$1'}, [lists:foldl(Either, false, lists:seq(1, Depth))], [found]}],
         Answer = try ets:match_spec_run([{0}, {1}], ets:match_spec_compile(Spec))
                  catch error:Limit when Depth > 100, Limit =:= system_limit; Limit =:= badarg ->
                      [found]
                  end,
         io:format("~b deep: ~w~n", [Depth, Answer])
     end || Depth <- [100, 1000000]].
