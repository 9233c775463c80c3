%% close(2) is where NFS and quotas report a failed write, and some file systems cannot reserve
%% space.
-module(failing_calls).
-export([main/1]).

main(["close"]) ->
    {ok, File} = file:open("data", [write, raw]),
    ok = file:write(File, "record"),
    io:format("~p~n", [file:close(File)]),
    io:format("~p~n", [file:write_file("data", "record", [])]);
main(["allocate"]) ->
    {ok, File} = file:open("data", [write, raw]),
    io:format("~p ~p~n", [file:allocate(File, 0, 100), filelib:file_size("data")]).
