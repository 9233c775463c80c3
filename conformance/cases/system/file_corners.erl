%% Files: modes, positions, encodings, links, accented and raw names, and what stands on them.
-module(file_corners).
-export([main/1]).

-include_lib("kernel/include/file.hrl").

main(_) ->
    [Part() || Part <- [fun modes/0, fun texts/0, fun names/0, fun errors/0, fun pipes/0,
                        fun memory/0, fun archives/0, fun stores/0]].

modes() ->
    {ok, File} = file:open("a", [read, write, raw, binary, {read_ahead, 4}]),
    show([file:write(File, ["one\r\n", <<"two\n">>, "3"]), file:position(File, bof),
          file:read_line(File), file:position(File, cur), file:read(File, 0), file:read(File, 2),
          file:write(File, "O"), file:read(File, 1 bsl 30), file:read(File, 1),
          file:read_line(File),
          file:position(File, {cur, -100}), file:pread(File, -1, 1), file:pwrite(File, 12, "!"),
          file:pread(File, 5, 99), file:sync(File), file:datasync(File), file:allocate(File, 0, 20),
          file:advise(File, 0, 0, sequential), file:advise(File, 0, 0, odd), file:write(File, odd),
          element(#file_info.size, element(2, file:read_file_info(File))),
          file:close(File), file:close(File), file:read(File, 1)]),
    {ok, Reader} = file:open("a", [raw]),
    {ok, Appender} = file:open("a", [append, raw, sync]),
    {ok, Folder} = file:open(".", [read, raw, directory]),
    show([file:write(Reader, "x"), file:truncate(Reader), file:read(Reader, 3),
          file:read(Appender, 1), file:write(Appender, "end"), filelib:file_size("a"),
          file:sync(Folder), file:open("a", [read, directory])]),
    Big = binary:copy(<<"0123456789">>, 300000),
    show([file:write_file("big", Big), file:read_file("big") =:= {ok, Big},
          file:copy("big", {"part", [exclusive]}, 7), file:read_file("part")]).

texts() ->
    ok = file:write_file("bom", <<16#EF, 16#BB, 16#BF, "{é, 1}.\r\n"/utf8>>),
    ok = file:write_file("latin", <<"%% coding: latin-1\n{'", 229, "', \"", 228, "\"}.">>),
    ok = file:write_file("script", "X = 6, X * 7."),
    show([file:consult("bom"), file:consult("latin"), file:script("script"), file:eval("script")]),
    {ok, Wide} = file:open("wide", [write, {encoding, {utf16, big}}]),
    io:format(Wide, "~ts~n", ["å€"]),
    ok = file:close(Wide),
    {ok, Again} = file:open("wide", [read, {encoding, {utf16, big}}]),
    {ok, Wrong} = file:open("latin", [read, {encoding, utf8}]),
    show([file:read_file("wide"), io:get_line(Again, ""), io:get_line(Again, ""),
          io:get_line(Wrong, ""), io:get_line(Wrong, "")]).

names() ->
    Folder = "två ord/€",
    ok = filelib:ensure_path(Folder),
    ok = file:write_file(filename:join(Folder, 'smör.txt'), "x"),
    ok = file:make_link([Folder, $/, "smör", ".txt"], "hard"),
    ok = file:make_symlink(<<"två ord"/utf8>>, "soft"),
    ok = file:make_symlink(<<255>>, "raw"),
    {ok, #file_info{links = Links, type = Type, access = Access}} = file:read_file_info("hard"),
    show([filelib:wildcard("två*/**/*.txt"), Links, Type, Access, file:read_link("soft"),
          file:read_link("raw"), file:read_link_all("raw"), file:read_file_info("raw"),
          file:native_name_encoding(), file:read_file("nul\0"), file:read_file({})]),
    ok = file:set_cwd("soft"),
    ok = file:write_file(<<"bad", 255>>, ""),
    {ok, All} = file:list_dir_all("."),
    show([filename:basename(element(2, file:get_cwd())), lists:sort(All), file:set_cwd("..")]),
    ok = file:write_file_info("hard", #file_info{mtime = 86400, atime = 5}, [{time, posix}]),
    show(filelib:last_modified("hard")).

errors() ->
    ok = filelib:ensure_path("full/inner"),
    ok = file:make_dir("empty"),
    show([file:del_dir("full"), file:del_dir("a"), file:del_dir("."), file:delete("full"),
          file:delete("none"), file:rename("empty", "full"), file:rename("a", "full"),
          file:rename("full", "a"), file:rename("full", "full/inner/x"), file:make_dir("a/b"),
          file:read_link("a"), file:open("full", [write]), file:open("none/x", [write]),
          file:set_cwd("a"), file:get_cwd("c:"), file:write_file("/dev/full", "x"),
          file:read_file("/dev/null"), file:read_file(lists:duplicate(300, $n))]).

%% A reader that waits for its writer must not hold up the scheduler that the writer needs.
pipes() ->
    [] = os:cmd("mkfifo f1 f2 f3 f4"),
    Main = self(),
    Names = ["f1", "f2", "f3", "f4"],
    [spawn(fun() -> Main ! {Name, file:read_file(Name, [raw])} end) || Name <- Names],
    timer:sleep(20),
    [ok = file:write_file(Name, Name, [raw]) || Name <- Names],
    show([receive {Name, Result} -> Result end || Name <- Names]),
    {ok, Packed} = file:open("z.gz", [write, compressed]),
    ok = file:write(Packed, "squeezed\nlines\n"),
    ok = file:close(Packed),
    {ok, Back} = file:open("z.gz", [read, compressed, raw]),
    show([file:read_line(Back), file:read(Back, 99)]).

memory() ->
    {ok, Ram} = file:open(["abc", <<"def">>], [ram, read, write]),
    {ok, Fixed} = file:open(<<"a\nb">>, [ram, binary]),
    show([file:read(Ram, 2), file:write(Ram, "X"), file:pwrite(Ram, 8, "!"), file:read(Ram, 99),
          file:read(Ram, 1), file:pread(Ram, [{0, 3}, {20, 1}]), file:position(Ram, {eof, -5}),
          file:truncate(Ram), file:copy(Fixed, Ram), ram_file:get_file(Ram), file:position(Ram, -1),
          file:write(Fixed, "x"), file:truncate(Fixed), file:close(Ram), file:read(Ram, 1),
          file:open("", [ram, append])]).

archives() ->
    ok = erl_tar:create("t.tgz", ["full", "script"], [compressed]),
    {ok, Zip} = zip:create("t.zip", ["script"]),
    {ok, Tar} = file:read_file("t.tgz"),
    show([erl_tar:extract({binary, Tar}, [compressed, memory]), zip:extract(Zip, [memory])]).

stores() ->
    {ok, Table} = dets:open_file(table, [{file, "table.dets"}, {type, bag}]),
    ok = dets:insert(Table, [{N rem 50, N} || N <- lists:seq(1, 300)]),
    ok = dets:close(Table),
    {ok, Reopened} = dets:open_file("table.dets"),
    show([lists:sort(dets:lookup(Reopened, 7)), dets:info(Reopened, size),
          dets:select(Reopened, [{{'$1', 299}, [], ['$1']}]), dets:close(Reopened)]),
    {ok, Log} = disk_log:open([{name, log}, {file, "log"}, {type, wrap}, {size, {200, 3}}]),
    ok = disk_log:log_terms(Log, [{entry, N} || N <- lists:seq(1, 5)]),
    show([element(2, disk_log:chunk(Log, start)), disk_log:close(Log)]),
    Records = [<<(byte_size(B)):32, B/binary>> || N <- [3, 1, 2], B <- [term_to_binary(N)]],
    ok = file:write_file("unsorted", Records),
    ok = file_sorter:sort(["unsorted"], "sorted"),
    {ok, Sorted} = file:read_file("sorted"),
    show([binary_to_term(B) || <<Size:32, B:Size/binary>> <= Sorted]),
    Ets = ets:new(saved, []),
    ets:insert(Ets, {key, value}),
    ok = ets:tab2file(Ets, "saved"),
    show(ets:tab2list(element(2, ets:file2tab("saved")))).

show(Term) -> io:format("~tp~n", [Term]).
