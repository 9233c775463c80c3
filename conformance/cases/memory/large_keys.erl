%% Maps whose keys are large and differ only far from their roots, or only near them.
-module(large_keys).
-export([main/1]).

main(_) ->
    Long = lists:seq(1, 100),
    Wide = erlang:make_tuple(200, same),
    Shapes = [{far_in_a_list, fun(N) -> Long ++ [N] end},
              {far_in_a_tuple, fun(N) -> setelement(200, Wide, N) end},
              {deep, fun(N) -> lists:foldl(fun(_, Inner) -> {node, Inner} end, N, Long) end},
              {near, fun(N) -> {Long, N} end},
              {both, fun(N) -> {N rem 3, Long ++ [N]} end}],
    [io:format("~w ~w~n", [Name, check(Key, 150)]) || {Name, Key} <- Shapes],
    ok.

check(Key, Size) ->
    Pairs = [{Key(N), N} || N <- lists:seq(1, Size)],
    {Early, Late} = lists:split(Size div 2, Pairs),
    Map = lists:foldr(fun({K, N}, Sofar) -> Sofar#{K => N} end, #{}, Pairs),
    [Map =:= maps:from_list(Late ++ Pairs),
     Map =:= maps:merge(maps:from_list(Early), maps:from_list(Late)),
     maps:from_list(Late) =:= maps:without([K || {K, _} <- Early], Map),
     lists:all(fun(N) -> map_get(Key(N), Map) =:= N end, lists:seq(1, Size)),
     is_map_key(Key(0), Map),
     maps:fold(fun(_, N, Sum) -> Sum + N end, 0, Map),
     drain(Map, 0)].

drain(Map, Sum) ->
    case maps:next(maps:iterator(Map)) of
        {Key, N, _} -> drain(maps:remove(Key, Map), Sum + N);
        none -> Sum
    end.
