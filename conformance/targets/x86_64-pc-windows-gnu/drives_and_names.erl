%% Files by drive letters, by either separator and by Unicode names, with OTP's answers on Windows.
-module(drives_and_names).
-export([main/1]).

-include_lib("kernel/include/file.hrl").

main([]) ->
    [begin Check(), io:format("~w~n", [Name]) end
     || {Name, Check} <- [{drives, fun drives/0}, {names, fun names/0}, {info, fun info/0},
                          {open_files, fun open_files/0}, {renames, fun renames/0},
                          {errors, fun errors/0}]].

drives() ->
    {ok, [Letter, $:, $/ | Rest] = Here} = file:get_cwd(),
    true = Letter >= $a andalso Letter =< $z andalso not lists:member($\\, Here),
    {ok, Here} = file:get_cwd([Letter, $:]),
    {error, eacces} = file:get_cwd("q:"),
    [absolute, volumerelative, volumerelative, relative] =
        [filename:pathtype(Path) || Path <- ["C:\\a", "c:a", "/a", "a"]],
    "c:/a/b" = filename:join("C:\\a", "b"),
    ok = file:write_file("plain", "text"),
    [{ok, <<"text">>} = file:read_file(Path)
     || Path <- [filename:absname("plain"), filename:nativename(Here ++ "/plain"), "PLAIN",
                 [Letter - $a + $A, $: | "plain"], "/" ++ Rest ++ "/plain"]],
    {ok, #file_info{major_device = Drive}} = file:read_file_info("plain"),
    Drive = Letter - $a + 1,
    ok = file:set_cwd("C:\\"),
    {ok, "c:/"} = file:get_cwd(),
    {ok, #file_info{type = directory, major_device = 3}} = file:read_file_info("c:/"),
    ok = file:set_cwd(Here),
    Away = filename:join(os:getenv("TEMP"), "moved-" ++ os:getpid()),
    ok = file:rename("plain", Away),
    {{ok, <<"text">>}, false} = {file:read_file(Away), filelib:is_file("plain")},
    ok = file:delete(Away).

names() ->
    Name = "Ünï \x{65E5}\x{672C}.txt",
    ok = file:make_dir("\x{43F}\x{430}\x{43F}\x{43A}\x{430}"),
    [Folder] = filelib:wildcard("\x{43F}*"),
    ok = file:write_file([Folder, $\\, Name], "unicode"),
    {ok, [Name]} = file:list_dir(Folder),
    {ok, <<"unicode">>} = file:read_file(unicode:characters_to_binary([Folder, $/, Name])),
    {ok, Short} = file:altname(filename:join(Folder, Name)),
    true = length(Short) =< 12,
    {ok, <<"unicode">>} = file:read_file(filename:join(Folder, Short)),
    Long = filename:join([Folder | lists:duplicate(8, lists:duplicate(50, $x))]),
    ok = filelib:ensure_dir(Long),
    ok = file:write_file(Long, "long"),
    {ok, <<"long">>} = file:read_file(Long),
    ok = file:del_dir_r(Folder),
    {ok, []} = file:list_dir(".").

info() ->
    [ok = file:write_file(Name, "12345") || Name <- ["data.txt", "tool.BAT"]],
    {ok, #file_info{type = regular, size = 5, mode = 8#100666, access = read_write, links = 1,
                    inode = 0, uid = 0, gid = 0}} = file:read_file_info("data.txt"),
    {ok, #file_info{mode = 8#100777}} = file:read_file_info("tool.BAT"),
    {ok, #file_info{mode = 8#40777}} = file:read_file_info("."),
    ok = file:change_mode("data.txt", 8#444),
    {ok, #file_info{mode = 8#100444, access = read}} = file:read_file_info("data.txt"),
    ok = file:change_mode("data.txt", 8#644),
    Times = #file_info{atime = 1000000000, mtime = 1200000000},
    ok = file:write_file_info("data.txt", Times, [{time, posix}]),
    {ok, #file_info{mtime = 1200000000}} = file:read_file_info("data.txt", [{time, posix}]),
    ok = file:make_link("data.txt", "second.txt"),
    {ok, #file_info{links = 2}} = file:read_file_info("data.txt").

open_files() ->
    {ok, File} = file:open("bytes", [read, write, raw, binary]),
    ok = file:write(File, [<<"a\n\r\n">>, 26, binary:copy(<<"b">>, 1000)]),
    {ok, 1} = file:position(File, 1),
    {ok, <<26, "b">>} = file:pread(File, 4, 2),
    ok = file:pwrite(File, 0, "A"),
    {ok, <<"\n\r\n">>} = file:read(File, 3),
    eof = file:pread(File, 2000, 1),
    {ok, #file_info{size = 1005}} = file:read_file_info(File),
    {error, enotsup} = file:allocate(File, 0, 10),
    ok = file:rename("bytes", "renamed"),
    ok = file:close(File),
    {ok, Log} = file:open("renamed", [append, raw]),
    {ok, 2} = file:position(Log, 2),
    ok = file:truncate(Log),
    {ok, 0} = file:position(Log, 0),
    ok = file:write(Log, "end"),
    ok = file:sync(Log),
    {ok, Reader} = file:open("renamed", [read, raw]),
    {error, _} = file:truncate(Reader),
    {ok, <<"A\nend">>} = file:read_file("renamed").

renames() ->
    [ok = file:make_dir(Name) || Name <- ["empty", "full", "source"]],
    [ok = file:write_file(Name, Name) || Name <- ["full/file", "old", "new"]],
    ok = file:rename("new", "old"),
    {ok, <<"new">>} = file:read_file("old"),
    {error, eisdir} = file:rename("old", "empty"),
    {error, enotdir} = file:rename("source", "old"),
    {error, eexist} = file:rename("source", "full"),
    {error, einval} = file:rename("source", "source/inside"),
    ok = file:rename("source", "empty"),
    ok = file:rename("empty", "EMPTY"),
    true = filelib:is_dir("EMPTY").

errors() ->
    {error, enoent} = file:read_file("missing/file"),
    {error, enoent} = file:write_file("what?", ""),
    {error, eisdir} = file:read_file("full"),
    {error, eisdir} = file:open("full", [write]),
    {error, eexist} = file:open("old", [write, exclusive]),
    {error, eexist} = file:make_dir("full"),
    {error, eexist} = file:del_dir("full"),
    {error, enotdir} = file:del_dir("old"),
    {error, eperm} = file:delete("full"),
    {error, einval} = file:read_link("old").
