%% The reader of standard output takes nothing until the program has done other things.
-module(paused_reader).
-export([main/1]).

main([Way]) ->
    erlang:system_flag(schedulers_online, 1),
    Line = [lists:duplicate(999, $x), $\n],
    {_, Monitor} = spawn_monitor(fun() -> write(Way, lists:duplicate(1000, Line)) end),
    timer:sleep(200),
    io:format(standard_error, "warning~n", []),
    "" = os:cmd("echo >go"),
    receive {'DOWN', Monitor, _, _, normal} -> ok end.

write("io", Lines) ->
    lists:foreach(fun io:put_chars/1, Lines);
write("port", Lines) ->
    Port = open_port({fd, 0, 1}, [out]),
    [port_command(Port, Line) || Line <- Lines].
