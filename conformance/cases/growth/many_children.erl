%% Subprocesses take no thread each, and leave no descriptor and no zombie behind.
-module(many_children).
-export([main/1]).

main(_) ->
    os:cmd("true"),
    {Threads, Descriptors} = {count("task"), count("fd")},
    Ports = [open_port({spawn, "cat"}, [exit_status]) || _ <- lists:seq(1, 100)],
    Pids = [Pid || Port <- Ports, {os_pid, Pid} <- [erlang:port_info(Port, os_pid)]],
    io:format("few threads ~p~n", [count("task") < Threads + 10]),
    io:format("two descriptors each ~p~n", [count("fd") =< Descriptors + 205]),
    lists:foreach(fun port_close/1, Ports),
    Exists = fun(Pid) -> filelib:is_dir("/proc/" ++ integer_to_list(Pid)) end,
    await(fun() -> not lists:any(Exists, Pids) end),
    await(fun() -> count("fd") =< Descriptors + 5 end),
    [port_close(open_port({spawn, "sleep 2"}, [])) || _ <- lists:seq(1, 30)],
    io:format("none for a closed port ~p~n", [count("fd") =< Descriptors + 10]),
    Daemon = open_port({spawn, "sh -c 'exec 3<&0; cat <&3 &'"}, []),
    {os_pid, Launcher} = erlang:port_info(Daemon, os_pid),
    await(fun() -> not Exists(Launcher) end),
    [io:format("~p~n", [receive {Port, Status} -> Status end])
     || {File, Options} <- [{"/bin/true", [{cd, "absent"}]}, {"/bin", []}],
        Port <- [open_port({spawn_executable, File}, [exit_status | Options])]].

count(Folder) -> length(element(2, file:list_dir("/proc/self/" ++ Folder))).

await(Test) -> Test() orelse begin timer:sleep(10), await(Test) end.
