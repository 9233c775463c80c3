%% Answers that arrive as priority messages are found without walking a long backlog.
-module(priority_backlog).
-export([main/1]).

main(_) ->
    process_flag(message_queue_data, off_heap),
    Me = alias([priority]),
    Server = spawn_link(fun serve/0),
    Shapes = [{0, 1}, {0, 5}, {10, 5}],
    Quiet = [cost(Me, Server, S) || S <- Shapes],
    [self() ! {old, N} || N <- lists:seq(1, 300000)],
    [io:format("{inner requests, answers} = ~p, backlog skipped: ~p~n",
               [S, cost(Me, Server, S) < 3 * Base])
     || {S, Base} <- lists:zip(Shapes, Quiet)].

cost(Me, Server, {Inner, Answers}) ->
    Run = fun() -> [ask(Me, Server, Inner, Answers) || _ <- lists:seq(1, 400)] end,
    lists:min([reductions(Run) || _ <- [1, 2]]).

reductions(Run) ->
    {reductions, Before} = process_info(self(), reductions),
    Run(),
    element(2, process_info(self(), reductions)) - Before.

ask(Me, Server, Inner, Answers) ->
    Ref = monitor(process, Server, [priority]),
    Server ! {Me, Ref, Answers},
    [ask(Me, Server, 0, 2) || _ <- lists:seq(1, Inner)],
    collect(Ref, Answers),
    demonitor(Ref, [flush]).

collect(_, 0) -> ok;
collect(Ref, N) ->
    receive {Ref, pong} -> collect(Ref, N - 1); {'DOWN', Ref, _, _, Why} -> exit(Why) end.

serve() ->
    receive {To, Ref, N} ->
        [erlang:send(To, {Ref, pong}, [priority]) || _ <- lists:seq(1, N)]
    end,
    serve().
