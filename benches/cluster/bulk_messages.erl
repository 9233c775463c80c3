%% A stream of small events to another node, with an acknowledgement for each 10,000.
-module(bulk_messages).
-include("two_nodes.hrl").

-define(WINDOW, 10000).

run(Node, Count) ->
    Self = self(),
    send(spawn(Node, fun() -> take(Self, 0) end), Count, 0).

send(_, 0, Sum) ->
    Sum;
send(Sink, N, Sum) ->
    Sink ! {event, N, #{kind => reading, sensor => <<"north-gate">>, values => [N, 2.5, 7]}},
    case N rem ?WINDOW of
        1 -> receive {taken, Total} -> send(Sink, N - 1, Total) end;
        _ -> send(Sink, N - 1, Sum)
    end.

take(Source, Sum) ->
    receive
        {event, N, #{values := [Value | _]}} ->
            _ = N rem ?WINDOW =:= 1 andalso (Source ! {taken, Sum + Value}),
            take(Source, Sum + Value)
    end.
