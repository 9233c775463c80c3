%% The files in the executable are read by either separator, and unpacked for other programs.
-module(carried_files).
-export([main/1]).

main([]) ->
    Folder = code:priv_dir(carried_files),
    File = filename:join(Folder, "data.txt"),
    Native = filename:nativename(File),
    [{ok, <<"data">>} = file:read_file(Path) || Path <- [File, Native]],
    {error, enoent} = file:read_file(filename:join(Folder, "missing")),
    {error, erofs} = file:write_file(File, ""),
    {ok, Open} = file:open(File, [read, raw]),
    {ok, "at"} = file:pread(Open, 1, 2),
    "data" = os:cmd("type " ++ Native),
    nomatch = string:find(os:cmd("echo " ++ Native), "/"),
    Port = open_port({spawn_executable, filename:join(Folder, "tool.bat")}, []),
    receive {Port, {data, Text}} -> io:format("~s~n", [Text]) end.
