%% One process asks a process on another node, and waits for each answer.
-module(round_trips).
-include("two_nodes.hrl").

run(Node, Count) -> ask(spawn(Node, fun answer/0), Count, 0).

ask(_, 0, Sum) ->
    Sum;
ask(Server, N, Sum) ->
    Server ! {double, self(), N},
    receive {doubled, Value} -> ask(Server, N - 1, Sum + Value) end.

answer() ->
    receive {double, From, N} -> From ! {doubled, 2 * N} end,
    answer().
