%% Pipes as standard streams: their bytes stay as they are, and a slow end holds up only its user.
-module(standard_streams).
-export([main/1]).

main(["copy"]) ->
    ok = io:setopts([binary, {encoding, latin1}]),
    copy(file:read(standard_io, 1000));
main(["wait"]) ->
    erlang:system_flag(schedulers_online, 1),
    {_, Reader} = spawn_monitor(fun() -> "late\n" = io:get_line("") end),
    Lines = lists:duplicate(1000, [lists:duplicate(999, $x), $\n]),
    {_, Writer} = spawn_monitor(fun() -> lists:foreach(fun io:put_chars/1, Lines) end),
    timer:sleep(200),
    ok = file:write_file("go", ""),
    [receive {'DOWN', Monitor, _, _, Why} -> normal = Why end || Monitor <- [Reader, Writer]];
main(["endless"]) ->
    io:format("line~n"),
    main(["endless"]).

copy(eof) -> ok;
copy({ok, Bytes}) -> ok = file:write(standard_io, Bytes), copy(file:read(standard_io, 1000)).
