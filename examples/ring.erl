%% Sends a counter round a ring of processes.
%%
%%     joist run examples/ring.erl -- PROCESSES LAPS
-module(ring).
-export([main/1]).

-spec main([string()]) -> ok.
main([]) ->
    run(1000, 1000);
main(Arguments) ->
    case [string:to_integer(Argument) || Argument <- Arguments] of
        [{Size, ""}, {Laps, ""}] when Size > 0, Laps >= 0 ->
            run(Size, Laps);
        _ ->
            io:format(standard_error, "usage: ring [PROCESSES LAPS]~n", []),
            halt(2)
    end.

-spec run(pos_integer(), non_neg_integer()) -> ok.
run(Size, Laps) ->
    Link = fun(_, Next) -> spawn(fun() -> relay(Next) end) end,
    First = lists:foldl(Link, self(), lists:seq(1, Size)),
    Hops = laps(Laps, First, 0),
    io:format("A message made ~b hops round a ring of ~b processes.~n", [Hops, Size]).

-spec laps(non_neg_integer(), pid(), non_neg_integer()) -> non_neg_integer().
laps(0, _First, Hops) ->
    Hops;
laps(Left, First, Hops) ->
    First ! Hops,
    receive Counted -> laps(Left - 1, First, Counted) end.

-spec relay(pid()) -> no_return().
relay(Next) ->
    receive Hops -> Next ! Hops + 1 end,
    relay(Next).
