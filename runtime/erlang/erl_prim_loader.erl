%% Replaces OTP's `erl_prim_loader`, through which the code server reads files.
-module(erl_prim_loader).

-export([get_file/1, read_file/1, list_dir/1, read_file_info/1, read_link_info/1, get_cwd/0,
         get_cwd/1, get_path/0, set_path/1, get_modules/3, is_basename/1,
         set_primary_archive/4, purge_archive_cache/0]).

-spec get_file(atom() | string()) -> {ok, binary(), string()} | error.
get_file(File) when is_atom(File) ->
    get_file(atom_to_list(File));
get_file(File) ->
    case is_list(File) andalso is_basename(File) andalso get_path() of
        {ok, [_ | _] = Path} -> first_of([Folder ++ "/" ++ File || Folder <- Path]);
        _ -> first_of([File])
    end.

-spec first_of([string()]) -> {ok, binary(), string()} | error.
first_of([]) ->
    error;
first_of([File | Others]) ->
    case check(get_file, File, read(read_file, File)) of
        {ok, Contents} -> {ok, Contents, File};
        error -> first_of(Others)
    end.

-spec read_file(string()) -> {ok, binary()} | error.
read_file(File) -> check(read_file, File, read(read_file, File)).

-spec list_dir(string()) -> {ok, [string()]} | error.
list_dir(Folder) -> check(list_dir, Folder, read(list_dir, Folder)).

-spec read_file_info(string()) -> {ok, file:file_info()} | error.
read_file_info(File) -> check(read_file_info, File, read(read_file_info, File)).

-spec read_link_info(string()) -> {ok, file:file_info()} | error.
read_link_info(File) -> check(read_link_info, File, read(read_link_info, File)).

-spec read(read_file | list_dir | read_file_info | read_link_info, term()) ->
          {ok, term()} | {error, term()}.
read(Operation, Path) ->
    InArchive = case Operation of read_link_info -> read_file_info; _ -> Operation end,
    case {joist_archives:call(InArchive, Path), Operation} of
        {outside, read_file} -> prim_file:read_file(Path);
        {outside, list_dir} -> prim_file:list_dir(as_folder(Path));
        {outside, read_file_info} -> prim_file:read_file_info(as_folder(Path));
        {outside, read_link_info} -> prim_file:read_link_info(Path);
        {Answer, _} -> Answer
    end.

%% The executable is the root of the libraries, as an archive is of what it holds.
-spec as_folder(Path) -> Path | string().
as_folder(Path) ->
    case joist:executable() of Path -> Path ++ "/"; _ -> Path end.

-spec get_cwd() -> {ok, string()} | error.
get_cwd() -> check(get_cwd, "", prim_file:get_cwd()).

-spec get_cwd(string()) -> {ok, string()} | error.
get_cwd(Drive) -> check(get_cwd, Drive, prim_file:get_cwd(Drive)).

%% Where `get_file/1` looks for a bare name. A boot script leaves kernel's and stdlib's folders.
-spec get_path() -> {ok, [string()]}.
get_path() ->
    case persistent_term:get({?MODULE, path}, none) of
        none -> {ok, joist_code:core_folders()};
        Path -> {ok, Path}
    end.

-spec set_path([string()]) -> ok.
set_path(Path) when is_list(Path) ->
    persistent_term:put({?MODULE, path}, [lists:concat([Folder]) || Folder <- Path]).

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

-spec set_primary_archive(string() | undefined, binary() | undefined, term(), term()) ->
          {ok, [string()]} | {error, atom()}.
set_primary_archive(File, Zip, _, _) -> joist_archives:set_primary(File, Zip).

-spec purge_archive_cache() -> ok.
purge_archive_cache() -> joist_archives:forget().

%% The caller learns no reason, so any but the file's absence is logged.
-spec check(atom(), term(), {ok, Value} | {error, term()}) -> {ok, Value} | error.
check(_, _, {ok, _} = Found) ->
    Found;
check(Function, Target, {error, Reason}) ->
    _ = [Logger ! {log, error, #{label => {?MODULE, file_error},
                                 report => describe(Function, Target, Reason)},
                   #{pid => self(), gl => group_leader(), time => os:system_time(microsecond),
                     error_logger => #{tag => error_report, type => std_error}}}
         || Reason =/= enoent, Reason =/= enotdir, is_list(Target),
            Logger <- [whereis(logger)], is_pid(Logger)],
    error.

-spec describe(atom(), string(), atom()) -> string().
describe(Function, Target, Reason) ->
    Process = [["Process: ", Name, "."]
               || {registered_name, Name} <- [process_info(self(), registered_name)]],
    lists:concat(["File operation error: ", Reason, ". Target: ", Target, ". Function: ", Function,
                  ". " | lists:append(Process)]).
