%% Enough clients to occupy every scheduler send all kinds of signal to a few shared servers, which
%% they also kill. Nothing may be lost, doubled or out of order.
-module(contention).
-export([main/1]).

-define(NAMES, {one, two, three}).

main(_) ->
    Clients = [spawn_monitor(fun() -> client(Id) end) || Id <- lists:seq(1, 24)],
    Outcomes = [receive {'DOWN', Monitor, _, _, Why} -> Why end || {_, Monitor} <- Clients],
    io:format("~p~n", [lists:usort(Outcomes)]).

client(Id) ->
    process_flag(trap_exit, true),
    [step((Id + Step * Step div 3) rem 7, Step, server(Id + Step)) || Step <- lists:seq(1, 1500)],
    Left = receive Message -> Message after 20 -> nothing end,
    exit({Left, process_info(self(), [links, monitors])}).

server(Number) ->
    Name = element(Number rem 3 + 1, ?NAMES),
    case whereis(Name) of
        undefined ->
            New = spawn(fun() -> serve(#{}) end),
            try register(Name, New) catch error:badarg -> exit(New, kill) end,
            New;
        Pid ->
            Pid
    end.

serve(Seen) ->
    receive
        {count, From, Step} -> serve(Seen#{From => Step});
        {last, From, Alias} -> Alias ! {Alias, maps:get(From, Seen)}, serve(Seen)
    after 1 -> serve(Seen)
    end.

step(0, Step, Server) when Step rem 16 =:= 0 ->
    link(Server),
    exit(Server, kill),
    false = is_process_alive(Server),
    receive {'EXIT', Server, Why} -> true = lists:member(Why, [killed, noproc]) end;
step(1, _, Server) ->
    link(Server),
    unlink(Server),
    receive {'EXIT', Server, _} -> ok after 0 -> ok end;
step(2, Step, Server) ->
    Monitor = monitor(process, Server),
    Server ! {count, self(), Step},
    case process_info(Server, monitored_by) of
        {monitored_by, Watchers} -> true = lists:member(self(), Watchers);
        undefined -> receive {'DOWN', Monitor, _, _, _} -> ok end
    end,
    demonitor(Monitor, [flush]);
step(3, Step, _) ->
    Timer = erlang:start_timer(Step rem 2, self(), Step),
    erlang:yield(),
    erlang:cancel_timer(Timer) =:= false andalso receive {timeout, Timer, Step} -> true end;
step(4, Step, Server) ->
    {Child, Monitor} = spawn_monitor(fun() -> erlang:garbage_collect(Server), exit([Step]) end),
    receive {'DOWN', Monitor, process, Child, Why} -> [Step] = Why end;
step(_, Step, Server) ->
    Alias = monitor(process, Server, [{alias, reply_demonitor}]),
    [Server ! {count, self(), N} || N <- [-1, Step]],
    Server ! {last, self(), Alias},
    receive
        {Alias, Last} -> Step = Last;
        {'DOWN', Alias, _, _, _} -> ok
    end.
