%% The first port, a sender that a busy port holds back, and arguments that are too long.
-module(port_limits).
-export([main/1]).

main(_) ->
    [First | _] = erlang:ports(),
    show([erlang:port_info(First, Item) || Item <- [name, links, id]]),

    Port = open_port({spawn, "sleep 60"}, []),
    {os_pid, Child} = erlang:port_info(Port, os_pid),
    Owner = self(),
    Block = binary:copy(<<0>>, 100000),
    {Sender, Watch} =
        spawn_monitor(fun() -> [Port ! {Owner, {command, Block}} || _ <- lists:seq(1, 10000)] end),
    show(await_suspension(Sender)),
    unlink(Port),
    exit(Port, kill),
    os:cmd("kill " ++ integer_to_list(Child)),
    receive {'DOWN', Watch, _, _, Reason} -> show(Reason) end,

    Most = (1 bsl (8 * erlang:system_info(wordsize))) - 2,
    show(port_close(open_port({spawn, "cat"}, [{busy_limits_port, {Most, Most}}]))),

    Long = [lists:duplicate(200000, $a)],
    TooLong = open_port({spawn_executable, "/bin/true"}, [exit_status, {args, Long}]),
    receive {TooLong, Status} -> show(Status) end.

await_suspension(Pid) ->
    case process_info(Pid, status) of
        {status, Status} when Status =/= suspended -> timer:sleep(1), await_suspension(Pid);
        Other -> Other
    end.

show(Term) -> io:format("~p~n", [Term]).
