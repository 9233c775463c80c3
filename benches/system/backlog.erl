%% Takes answers that arrive as priority messages while a long backlog waits.
-module(backlog).
-export([main/1]).

main(Args) ->
    [Waiting, Requests] = [list_to_integer(A) || A <- Args],
    process_flag(message_queue_data, off_heap),
    [self() ! {old, N} || N <- lists:seq(1, Waiting)],
    Server = spawn_link(fun serve/0),
    io:format("~b~n", [ask(Server, alias([priority]), Requests, 0)]).

ask(_, _, 0, Sum) ->
    Sum;
ask(Server, Alias, Count, Sum) ->
    Tag = make_ref(),
    Server ! {Alias, Tag, Count},
    receive {Tag, Answer} -> ask(Server, Alias, Count - 1, Sum + Answer) end.

serve() ->
    receive {Alias, Tag, N} -> erlang:send(Alias, {Tag, N}, [priority]) end,
    serve().
