%% Blocks of 1 MB to another node, as fast as the connection takes them.
-module(bulk_binaries).
-include("two_nodes.hrl").

run(Node, Count) ->
    Self = self(),
    Sink = spawn(Node, fun() -> Self ! take(Count, 0) end),
    Block = << <<N:32>> || N <- lists:seq(1, 250000) >>,
    lists:foreach(fun(N) -> Sink ! {block, N, Block} end, lists:seq(1, Count)),
    receive Sum -> Sum end.

take(0, Sum) -> Sum;
take(Left, Sum) ->
    receive {block, N, Block} -> take(Left - 1, Sum + byte_size(Block) + binary:at(Block, N)) end.
