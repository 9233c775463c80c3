%% Subprocesses that are files of `priv`, or that are told of some.
-module(priv_programs).
-export([main/1]).
-include_lib("kernel/include/file.hrl").

main(_) ->
    logger:set_primary_config(level, none),
    Priv = code:priv_dir(priv_programs),
    [Bin, Greet, Data, Greeting] =
        [filename:join(Priv, Name) || Name <- ["bin", "bin/greet", "data", "data/greeting"]],
    show(executable, run({spawn_executable, Greet}, [{args, ["port"]}])),
    show(binary_name, run({spawn_executable, list_to_binary(Greet)}, [{args, [<<"bytes">>]}])),
    show(line, run({spawn, "\"" ++ Greet ++ "\" line"}, [])),
    show(arguments, run({spawn_executable, "/bin/cat"}, [{args, [Greeting, Greeting]}])),
    show(option, run({spawn, "dd status=none if=" ++ Greeting}, [])),
    show(cd, run({spawn, "cat greeting"}, [{cd, Data}])),
    show(env, run({spawn, "cat \"$FILE\""}, [{env, [{"FILE", Greeting}]}])),
    show(not_executable, run({spawn_executable, Greeting}, [])),
    show(missing, run({spawn_executable, Greet ++ "s"}, [])),
    show(longer_path, os:cmd("echo /srv" ++ Greeting) =:= "/srv" ++ Greeting ++ "\n"),
    show(cmd, os:cmd([Greet, " ", [955], " && cat ", Data, "/gr*"])),
    show(cmd_options, os:cmd("cat " ++ Greeting, #{max_size => 2})),
    show(found, [os:find_executable("greet", Bin) =:= Greet, os:find_executable(Greeting)]),
    os:putenv("PATH", Bin ++ ":" ++ os:getenv("PATH")),
    show(path, os:cmd("greet path")),
    show(owner_bits, [(info(File))#file_info.mode band 8#700 || File <- [Greet, Greeting]]),
    show(has_time, (info(Greeting))#file_info.mtime > {{2000, 1, 1}, {0, 0, 0}}),
    ok = file:set_cwd(Data),
    show(cwd, {file:read_file("greeting"), os:cmd("ls")}),
    {ok, _} = application:ensure_all_started(os_mon),
    show(memsup, proplists:get_value(total_memory, memsup:get_system_memory_data()) > 0),
    show(cpu_sup, is_number(cpu_sup:util())).

info(File) ->
    {ok, Info} = file:read_file_info(File),
    Info.

run(Name, Options) ->
    try open_port(Name, [exit_status | Options]) of
        Port -> collect(Port, [])
    catch
        error:Reason -> Reason
    end.

collect(Port, Output) ->
    receive
        {Port, {data, Data}} -> collect(Port, Output ++ Data);
        {Port, {exit_status, Status}} -> {Status, Output}
    end.

show(Label, Value) -> io:format("~p: ~0p~n", [Label, Value]).
