%% Replaces OTP's `code` in a closed program, whose modules are all loaded, for good.
%% Applications lie in folders beneath the executable's own path, where `priv` files can be read.
-module(code).

-export([ensure_loaded/1, ensure_modules_loaded/1, load_file/1, is_loaded/1, all_loaded/0,
         all_available/0, which/1, module_status/0, module_status/1, modified_modules/0,
         get_mode/0, objfile_extension/0, purge/1, soft_purge/1, delete/1, is_sticky/1,
         get_object_code/1, get_doc/1, get_doc/2, coverage_support/0, clear_cache/0, clash/0]).
-export([root_dir/0, lib_dir/0, lib_dir/1, lib_dir/2, priv_dir/1, where_is_file/1, get_path/0,
         add_path/1, add_path/2, add_patha/1, add_patha/2, add_pathz/1, add_pathz/2,
         add_paths/1, add_paths/2, add_pathsa/1, add_pathsa/2, add_pathsz/1, add_pathsz/2,
         set_path/1, set_path/2, del_path/1, del_paths/1]).
-export([load_binary/3, load_abs/1, atomic_load/1, prepare_loading/1, finish_loading/1]).

-type application() :: atom() | string().
-type origin() :: string() | preloaded.
-type cache() :: cache | nocache.

-spec ensure_loaded(module()) -> {module, module()} | {error, nofile}.
ensure_loaded(Module) when is_atom(Module) ->
    case erlang:module_loaded(Module) of
        true ->
            {module, Module};
        false ->
            joist:report_left_out(Module),
            {error, nofile}
    end.

-spec ensure_modules_loaded([module()]) -> ok | {error, [{module(), nofile}]}.
ensure_modules_loaded(Modules) ->
    case [{Module, Why} || Module <- Modules, {error, Why} <- [ensure_loaded(Module)]] of
        [] -> ok;
        Missing -> {error, Missing}
    end.

-spec load_file(module()) -> {module, module()} | {error, nofile}.
load_file(Module) -> ensure_loaded(Module).

-spec is_loaded(module()) -> {file, origin()} | false.
is_loaded(Module) when is_atom(Module) ->
    erlang:module_loaded(Module) andalso {file, origin(Module)}.

-spec all_loaded() -> [{module(), origin()}].
all_loaded() -> [{Module, origin(Module)} || Module <- modules()].

-spec all_available() -> [{string(), origin(), true}].
all_available() -> [{atom_to_list(Module), Path, true} || {Module, Path} <- all_loaded()].

-spec which(module()) -> origin() | non_existing.
which(Module) ->
    case ensure_loaded(Module) of
        {module, _} -> origin(Module);
        {error, _} -> non_existing
    end.

-spec module_status() -> [{module(), loaded}].
module_status() -> [{Module, loaded} || Module <- modules()].

-spec module_status(module() | [module()]) -> loaded | not_loaded | [{module(), term()}].
module_status(Modules) when is_list(Modules) ->
    [{Module, module_status(Module)} || Module <- Modules];
module_status(Module) ->
    case erlang:module_loaded(Module) of
        true -> loaded;
        false -> not_loaded
    end.

-spec modified_modules() -> [].
modified_modules() -> [].

-spec modules() -> [module()].
modules() -> erlang:loaded().

-spec origin(module()) -> origin().
origin(Module) ->
    case lists:member(Module, erlang:pre_loaded()) of
        true -> preloaded;
        false -> root_dir() ++ "/" ++ atom_to_list(Module) ++ objfile_extension()
    end.

-spec get_mode() -> embedded.
get_mode() -> embedded.

-spec objfile_extension() -> string().
objfile_extension() -> init:objfile_extension().

-spec purge(module()) -> false.
purge(Module) when is_atom(Module) -> false.

-spec soft_purge(module()) -> true.
soft_purge(Module) when is_atom(Module) -> true.

-spec delete(module()) -> false.
delete(Module) when is_atom(Module) -> false.

-spec is_sticky(module()) -> boolean().
is_sticky(Module) -> erlang:module_loaded(Module).

-spec get_object_code(module()) -> error.
get_object_code(Module) when is_atom(Module) -> error.

-spec get_doc(module()) -> {error, missing}.
get_doc(Module) -> get_doc(Module, #{}).

-spec get_doc(module(), map()) -> {error, missing}.
get_doc(Module, _) when is_atom(Module) -> {error, missing}.

-spec coverage_support() -> false.
coverage_support() -> false.

-spec clear_cache() -> ok.
clear_cache() -> ok.

-spec clash() -> ok.
clash() -> ok.

-spec root_dir() -> string().
root_dir() -> joist:executable().

-spec lib_dir() -> string().
lib_dir() -> root_dir() ++ "/lib".

-spec lib_dir(application()) -> string() | {error, bad_name}.
lib_dir(Application) when is_atom(Application) ->
    lib_dir(atom_to_list(Application));
lib_dir(Name) when is_list(Name) ->
    #{applications := Specifications} = joist:program_data(),
    case [Known || {application, Known, _} <- Specifications, atom_to_list(Known) =:= Name] of
        [] -> {error, bad_name};
        [_ | _] -> lib_dir() ++ "/" ++ Name
    end.

-spec lib_dir(application(), atom()) -> string() | {error, bad_name}.
lib_dir(Application, Subfolder) when is_atom(Subfolder) ->
    case lib_dir(Application) of
        {error, _} = Error -> Error;
        Folder -> Folder ++ "/" ++ atom_to_list(Subfolder)
    end.

-spec priv_dir(application()) -> string() | {error, bad_name}.
priv_dir(Application) -> lib_dir(Application, priv).

%% Only the resource files of the program's applications are found.
-spec where_is_file(string()) -> string() | non_existing.
where_is_file(File) when is_list(File) ->
    #{applications := Specifications} = joist:program_data(),
    Names = [atom_to_list(Name) || {application, Name, _} <- Specifications],
    case [Name || Name <- Names, Name ++ ".app" =:= File] of
        [] -> non_existing;
        [Name | _] -> lib_dir() ++ "/" ++ Name ++ "/ebin/" ++ File
    end.

%% The path is kept for those who ask for it. Nothing is loaded from it.
-spec get_path() -> [string()].
get_path() -> persistent_term:get({?MODULE, path}, []).

-spec set_path([string()]) -> true | {error, bad_directory}.
set_path(Folders) when is_list(Folders) ->
    case lists:all(fun filelib:is_dir/1, Folders) of
        true -> store_path(Folders);
        false -> {error, bad_directory}
    end.

-spec store_path([string()]) -> true.
store_path(Folders) ->
    persistent_term:put({?MODULE, path}, Folders),
    true.

-spec add_patha(string()) -> true | {error, bad_directory}.
add_patha(Folder) -> add_folder(Folder, [Folder | get_path() -- [Folder]]).

-spec add_pathz(string()) -> true | {error, bad_directory}.
add_pathz(Folder) -> add_folder(Folder, get_path() ++ ([Folder] -- get_path())).

-spec add_folder(string(), [string()]) -> true | {error, bad_directory}.
add_folder(Folder, Path) ->
    case filelib:is_dir(Folder) of
        true -> store_path(Path);
        false -> {error, bad_directory}
    end.

-spec add_path(string()) -> true | {error, bad_directory}.
add_path(Folder) -> add_pathz(Folder).

-spec add_pathsa([string()]) -> ok.
add_pathsa(Folders) -> lists:foreach(fun add_patha/1, Folders).

-spec add_pathsz([string()]) -> ok.
add_pathsz(Folders) -> lists:foreach(fun add_pathz/1, Folders).

-spec add_paths([string()]) -> ok.
add_paths(Folders) -> add_pathsz(Folders).

-spec del_path(string()) -> boolean().
del_path(Folder) -> lists:member(Folder, get_path()) andalso store_path(get_path() -- [Folder]).

-spec del_paths([string()]) -> ok.
del_paths(Folders) -> lists:foreach(fun del_path/1, Folders).

-spec set_path([string()], cache()) -> true | {error, bad_directory}.
set_path(Folders, _) -> set_path(Folders).

-spec add_path(string(), cache()) -> true | {error, bad_directory}.
add_path(Folder, _) -> add_path(Folder).

-spec add_patha(string(), cache()) -> true | {error, bad_directory}.
add_patha(Folder, _) -> add_patha(Folder).

-spec add_pathz(string(), cache()) -> true | {error, bad_directory}.
add_pathz(Folder, _) -> add_pathz(Folder).

-spec add_paths([string()], cache()) -> ok.
add_paths(Folders, _) -> add_paths(Folders).

-spec add_pathsa([string()], cache()) -> ok.
add_pathsa(Folders, _) -> add_pathsa(Folders).

-spec add_pathsz([string()], cache()) -> ok.
add_pathsz(Folders, _) -> add_pathsz(Folders).

-spec load_binary(module(), string(), binary()) -> no_return().
load_binary(_, _, _) -> erlang:nif_error(unsupported).

-spec load_abs(string()) -> no_return().
load_abs(_) -> erlang:nif_error(unsupported).

-spec atomic_load([term()]) -> no_return().
atomic_load(_) -> erlang:nif_error(unsupported).

-spec prepare_loading([term()]) -> no_return().
prepare_loading(_) -> erlang:nif_error(unsupported).

-spec finish_loading(term()) -> no_return().
finish_loading(_) -> erlang:nif_error(unsupported).
