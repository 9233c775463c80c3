%% A trace has a frame even at a depth of none. And a local port's number has only so many bits.
-module(shallow_traces).
-export([main/1]).

main(_) ->
    erlang:system_flag(backtrace_depth, 0),
    Given = [{a, b, 1, []}, {c, d, 2, []}],
    show(try erlang:raise(error, reason, Given) catch _:_:Trace -> Trace end),
    Port = fun(Number) -> <<131, 120, 119, 13, "nonode@nohost", Number:64, 0:32>> end,
    show([try is_port(binary_to_term(Port(1 bsl Bits))) catch error:Why -> Why end
          || Bits <- [20, 59, 60]]).

show(Term) -> io:format("~p~n", [Term]).
