%% Ports to programs, to batch files and to `cmd`. The program is its own child.
-module(subprocesses).
-export([main/1]).

main([]) ->
    [begin Check(), io:format("~w~n", [Name]) end
     || {Name, Check} <- [{arguments, fun arguments/0}, {surroundings, fun surroundings/0},
                          {streams, fun streams/0}, {lines, fun lines/0},
                          {batch_files, fun batch_files/0}, {commands, fun commands/0},
                          {failures, fun failures/0}, {at_halt, fun at_halt/0}]];
main(["show" | Arguments]) ->
    io:format("~w", [Arguments]);
main(["where"]) ->
    {ok, Here} = file:get_cwd(),
    io:format("~w", [{filename:basename(Here), os:getenv("ADDED"), os:getenv("REMOVED")}]),
    io:format(standard_error, "!", []),
    halt(42);
main(["copy"]) ->
    Port = open_port({fd, 0, 1}, [binary, eof]),
    copy(Port);
main(["count", File]) ->
    timer:sleep(300),
    {0, Bytes} = collect(open_port({fd, 0, 1}, [in, binary, eof]), []),
    ok = file:write_file(File ++ ".part", integer_to_list(length(Bytes))),
    ok = file:rename(File ++ ".part", File);
main(["leave", File]) ->
    Port = open_port({spawn_executable, own()}, [out, {args, ["count", File]}]),
    true = port_command(Port, binary:copy(<<"x">>, 300000)),
    halt(0).

copy(Port) ->
    receive
        {Port, {data, Bytes}} -> port_command(Port, Bytes), copy(Port);
        {Port, eof} -> ok
    end.

own() -> code:root_dir().

run(Name, Options) -> collect(open_port(Name, [exit_status, binary | Options]), []).

collect(Port, Bytes) ->
    receive
        {Port, {data, More}} -> collect(Port, [Bytes, More]);
        {Port, eof} -> {0, binary_to_list(iolist_to_binary(Bytes))};
        {Port, {exit_status, Status}} -> {Status, binary_to_list(iolist_to_binary(Bytes))}
    end.

written(Term) -> lists:flatten(io_lib:format("~w", [Term])).

arguments() ->
    Words = ["", "two words", "a\"b", "c:\\dir\\", "\\\"", "%PATH% & ^ |", "\x{65E5}\x{1F600}"],
    Shown = written(Words),
    {0, Shown} = run({spawn_executable, own()}, [{args, ["show" | Words]}]),
    {0, "[]"} = run({spawn_executable, filename:rootname(own())}, [{args, ["show"]}]).

surroundings() ->
    ok = file:make_dir("Ünï \x{65E5}"),
    true = os:putenv("Removed", "here"),
    Options = [{args, ["where"]}, {cd, "Ünï \x{65E5}"}, stderr_to_stdout,
               {env, [{"ADDED", "\x{3B1}"}, {"REMOVED", false}]}],
    Shown = written({"Ünï \x{65E5}", "\x{3B1}", false}) ++ "!",
    {42, Shown} = run({spawn_executable, own()}, Options).

streams() ->
    Port = open_port({spawn_executable, own()}, [{args, ["copy"]}, {packet, 4}, binary]),
    {os_pid, Pid} = erlang:port_info(Port, os_pid),
    true = Pid > 0 andalso Pid =/= list_to_integer(os:getpid()),
    Packets = [<<"\r\n\n", 26, 0>>, binary:copy(list_to_binary(lists:seq(0, 255)), 8000), <<"z">>],
    [true = port_command(Port, Packet) || Packet <- Packets],
    Packets = [receive {Port, {data, Packet}} -> Packet end || _ <- Packets],
    true = port_close(Port).

%% No shell reads a line.
lines() ->
    Shown = written(["a b", "&", ">c"]),
    {0, Shown} = run({spawn, "\"" ++ own() ++ "\" show \"a b\" & >c"}, []),
    {0, "[]"} = run({spawn, "subprocesses show"}, []),
    {3, ""} = run({spawn, "cmd /c exit 3"}, []).

batch_files() ->
    ok = file:write_file("pass on.bat", ["@\"", filename:nativename(own()), "\" show %*\r\n"]),
    Words = ["two words", "a&echo>injected"],
    Shown = written(Words),
    {0, Shown} = run({spawn_executable, "pass on.bat"}, [{args, Words}]),
    false = filelib:is_file("injected"),
    einval = failure({spawn_executable, "pass on.bat"}, [{args, ["two\nlines"]}]).

commands() ->
    "hello\r\n" = os:cmd("echo hello"),
    "one\r\ntwo\r\n" = os:cmd("echo one&& echo two"),
    {command_failed, "", 5} =
        try os:cmd("exit 5", #{exception_on_failure => true}) catch error:Reason -> Reason end,
    "cmd.exe" = filename:basename(os:find_executable("cmd")),
    "pass on.bat" = filename:basename(os:find_executable("pass on", ".")).

failures() ->
    enoent = failure({spawn, "no_such_program argument"}, []),
    enoent = failure({spawn_executable, "cmd"}, []),
    enoent = failure({spawn_executable, own()}, [{cd, "missing"}]),
    enotsup = failure({spawn_executable, own()}, [{arg0, "other"}]),
    enotsup = failure({spawn_executable, own()}, [nouse_stdio]).

failure(Name, Options) -> try open_port(Name, Options) catch error:Reason -> Reason end.

%% A halt waits until the pipe has all that the port was given.
at_halt() ->
    {0, ""} = run({spawn_executable, own()}, [{args, ["leave", "counted"]}]),
    <<"300000">> = await_file("counted").

await_file(Name) ->
    case file:read_file(Name) of
        {ok, Bytes} -> Bytes;
        {error, enoent} -> timer:sleep(20), await_file(Name)
    end.
