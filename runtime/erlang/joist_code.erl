%% Starts OTP's code server in an open program, on the applications that the executable carries.
-module(joist_code).

-export([start/0, reread_libraries/0, load_all/1, call/1, apply_after_purge/2]).
-export([loaded_at_start/0, core_folders/0, load_early/1, undefined_function/3]).

%% Dialyzer sees joist's `code`, and an open program has OTP's.
-dialyzer({no_missing_calls, start/0}).

-spec start() -> true.
start() ->
    {ok, _} = code:start_link(),
    %% OTP puts the current folder on the path, where anyone may have left a file.
    true = code:del_path("."),
    %% Those of `ERL_LIBS` go last, or a library would be half of one version and half of another.
    {Carried, Others} = lists:partition(fun is_carried/1, code:get_path()),
    true = Others =:= [] orelse code:set_path(Carried ++ Others).

%% The code server reads `ERL_LIBS` only as it starts, which is before the flags can set that.
-spec reread_libraries() -> ok.
reread_libraries() ->
    Path = code:get_path(),
    Server = whereis(code_server),
    Watch = monitor(process, Server),
    unlink(Server),
    exit(Server, kill),
    receive {'DOWN', Watch, _, _, _} -> start() end,
    true = code:set_path(Path ++ (code:get_path() -- Path)),
    ok.

-spec is_carried(term()) -> boolean().
is_carried(Folder) ->
    io_lib:char_list(Folder) andalso lists:prefix(joist:executable() ++ "/", Folder).

%% A service runs its modules' `on_load` functions as it starts, as a release does.
-spec load_all([module()]) -> ok.
load_all(Modules) ->
    case [{Module, Why} || Module <- Modules, {error, Why} <- [code:ensure_loaded(Module)]] of
        [] -> ok;
        [{Module, Why} | _] -> exit({on_load_function_failed, Module, Why})
    end.

%% Calls a fun whose code is being purged, which may yet be called off. It sleeps, so that a caller
%% of high priority lets the purge go on.
-spec apply_after_purge(function(), [term()]) -> term().
apply_after_purge(Fun, Arguments) ->
    receive after 1 -> apply(Fun, Arguments) end.

%% A request to the code server. One that adds folders may put a module ahead of a compiled one.
-spec call(term()) -> term().
call(Request) ->
    %% OTP 25 asks whether a module is loaded before it loads one, which would count as a use.
    _ = [unload_if_unused(Module) || {load_binary, Module, _, _} <- [Request]],
    Reply = code_server:call(Request),
    lists:foreach(fun give_way/1, added_folders(Request)),
    Reply.

-spec added_folders(term()) -> [term()].
added_folders(Request) when tuple_size(Request) >= 2 ->
    case tuple_to_list(Request) of
        [add_path, first, Folder | _] -> [Folder];
        [replace_path, _, Folder | _] -> [Folder];
        [add_paths, first, Folders | _] when length(Folders) >= 0 -> Folders;
        [set_path, Folders | _] when length(Folders) >= 0 ->
            lists:dropwhile(fun(Folder) -> not is_carried(Folder) end, lists:reverse(Folders));
        _ -> []
    end;
added_folders(_) ->
    [].

-spec give_way(term()) -> ok.
give_way(Folder) ->
    IsOutside = io_lib:char_list(Folder) andalso not is_carried(Folder),
    case IsOutside andalso erl_prim_loader:list_dir(Folder) of
        {ok, Files} -> lists:foreach(fun give_way_to_file/1, Files);
        _ -> ok
    end.

-spec give_way_to_file(string()) -> boolean().
give_way_to_file(File) ->
    try list_to_existing_atom(filename:basename(File, ".beam")) of
        Module -> unload_if_unused(Module)
    catch
        error:_ -> false
    end.

-spec unload_if_unused(module()) -> boolean().
unload_if_unused(Module) ->
    joist:is_unused(Module) andalso code:delete(Module) andalso code:soft_purge(Module).

%% The modules that the code server finds loaded, each with its file.
-spec loaded_at_start() -> [{module(), string()}].
loaded_at_start() ->
    Preloaded = erlang:pre_loaded(),
    [{Module, Folder ++ atom_to_list(Module) ++ ".beam"}
     || {Ebin, Modules} <- map_get(loaded, joist:program_data()),
        Folder <- [folder(Ebin)],
        Module <- Modules,
        not lists:member(Module, Preloaded)].

%% Those of kernel and stdlib.
-spec core_folders() -> [string()].
core_folders() ->
    [lists:droplast(folder(Ebin))
     || {<<"lib/", Name:7/binary, _/binary>> = Ebin, _}
            <- maps:get(loaded, joist:program_data(), []),
        Name =:= <<"kernel-">> orelse Name =:= <<"stdlib-">>].

-spec folder(binary()) -> string().
folder(Ebin) ->
    joist:executable() ++ "/" ++ prim_file:internal_native2name(Ebin).

%% Loads a module that is needed before the code server runs.
-spec load_early(module()) -> {module, module()} | {error, term()}.
load_early(Module) ->
    Files = [folder(Ebin) ++ atom_to_list(Module) ++ ".beam"
             || {Ebin, _} <- map_get(loaded, joist:program_data())],
    case [Code || File <- Files, {ok, Code} <- [prim_file:read_file(File)]] of
        [Code | _] -> erlang:load_module(Module, Code);
        [] -> {error, nofile}
    end.

%% The error handler for a module that the build could have carried and did not.
-spec undefined_function(module(), atom(), [term()]) -> term().
undefined_function(Module, Function, Arguments) ->
    _ = code:ensure_loaded(Module) =:= {error, nofile} andalso joist:report_left_out(Module),
    error_handler:undefined_function(Module, Function, Arguments).
