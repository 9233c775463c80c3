%% Replaces OTP's `erl_prim_loader`, through which the code server reads files. It knows no
%% archives.
-module(erl_prim_loader).

-export([get_file/1, read_file/1, list_dir/1, read_file_info/1, read_link_info/1, get_cwd/0,
         get_cwd/1, get_path/0, get_modules/3, is_basename/1, purge_archive_cache/0]).

-spec get_file(atom() | string()) -> {ok, binary(), string()} | error.
get_file(File) when is_atom(File) ->
    get_file(atom_to_list(File));
get_file(File) ->
    case read_file(File) of
        {ok, Contents} -> {ok, Contents, File};
        error -> error
    end.

-spec read_file(string()) -> {ok, binary()} | error.
read_file(File) -> without_reason(prim_file:read_file(File)).

-spec list_dir(string()) -> {ok, [string()]} | error.
list_dir(Folder) -> without_reason(prim_file:list_dir(Folder)).

-spec read_file_info(string()) -> {ok, file:file_info()} | error.
read_file_info(File) -> without_reason(prim_file:read_file_info(File)).

-spec read_link_info(string()) -> {ok, file:file_info()} | error.
read_link_info(File) -> without_reason(prim_file:read_link_info(File)).

-spec get_cwd() -> {ok, string()} | error.
get_cwd() -> without_reason(prim_file:get_cwd()).

-spec get_cwd(string()) -> {ok, string()} | error.
get_cwd(Drive) -> without_reason(prim_file:get_cwd(Drive)).

%% No boot script has put any folder here.
-spec get_path() -> {ok, []}.
get_path() -> {ok, []}.

%% Gives each module's first file on the path to `Prepare`, for the code server of OTP 25 and 26.
-spec get_modules([module()], Prepare, [string()]) -> {ok, {Prepared :: Pairs, Failed :: Pairs}}
              when Prepare :: fun((module(), string(), binary()) -> {ok | error, term()}),
                   Pairs :: [{module(), term()}].
get_modules(Modules, Prepare, Path) ->
    Results = [{Module, get_module(Module, Prepare, Path)} || Module <- Modules],
    {ok, {[{Module, Code} || {Module, {ok, Code}} <- Results],
          [{Module, Reason} || {Module, {error, Reason}} <- Results]}}.

-spec get_module(module(), fun((module(), string(), binary()) -> Result), [string()]) ->
          Result | {error, enoent}.
get_module(_, _, []) ->
    {error, enoent};
get_module(Module, Prepare, [Folder | Path]) ->
    File = Folder ++ "/" ++ atom_to_list(Module) ++ init:objfile_extension(),
    case read_file(File) of
        {ok, Code} -> Prepare(Module, File, Code);
        error -> get_module(Module, Prepare, Path)
    end.

-spec is_basename(string()) -> boolean().
is_basename(Name) -> not lists:member($/, Name).

-spec purge_archive_cache() -> ok.
purge_archive_cache() -> ok.

-spec without_reason({ok, Value} | {error, term()}) -> {ok, Value} | error.
without_reason({ok, _} = Found) -> Found;
without_reason({error, _}) -> error.
