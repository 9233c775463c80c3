%% A program without logger or applications, which ends in the way that its argument names.
-module(plain).
-export([main/1]).

main(["hello"]) ->
    io:format("hello~n");
main(["raise" | Others]) ->
    io:format("before~n"),
    halt(element(3, list_to_tuple("ab" ++ Others)) + 1);
main(["killed"]) ->
    spawn_link(fun() -> exit({bad, "luck"}) end),
    timer:sleep(infinity);
main(["bystander"]) ->
    {_, Monitor} = spawn_monitor(fun() -> erlang:raise(error, oops, []) end),
    receive {'DOWN', Monitor, _, _, _} -> halt(3) end;
main(["order"]) ->
    io:format("1"),
    io:format(standard_error, "2", []),
    io:format("3"),
    port_command(open_port({fd, 0, 1}, [out]), "4"),
    io:format("5"),
    ok = file:write_file("/dev/stdout", "6"),
    io:format("7"),
    erlang:display(8);
main(["flood"] = Arguments) ->
    io:format("again~n"),
    main(Arguments);
main(["busy"]) ->
    io:format("~s~n", [os:getpid()]),
    spin(0);
main(["signal", Name]) ->
    io:format("written~n"),
    os:cmd("kill -" ++ Name ++ " " ++ os:getpid()),
    timer:sleep(infinity);
main(["feed"]) ->
    port_command(open_port({spawn, "wc -c"}, [out]), binary:copy(<<0>>, 3000000));
main(["stop"]) ->
    init:stop(4),
    timer:sleep(infinity);
main(["text", Argument]) ->
    io:format("~w ~w ~ts~n", [file:native_name_encoding(), Argument, [233, 8364]]).

spin(Count) -> spin(1 - Count).
