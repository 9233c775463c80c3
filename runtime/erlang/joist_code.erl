%% Starts OTP's code server in an open program, on the applications that the executable carries.
-module(joist_code).

-export([start/0, loaded_at_start/0, load_early/1, undefined_function/3]).

-spec start() -> true.
start() ->
    {ok, _} = code:start_link(),
    %% OTP puts the current folder on the path, where anyone may have left a file.
    true = code:del_path(".").

%% The modules that the code server finds loaded, each with its file.
-spec loaded_at_start() -> [{module(), string()}].
loaded_at_start() ->
    Preloaded = erlang:pre_loaded(),
    [{Module, Folder ++ atom_to_list(Module) ++ ".beam"}
     || {Ebin, Modules} <- map_get(loaded, joist:program_data()),
        Folder <- [folder(Ebin)],
        Module <- Modules,
        not lists:member(Module, Preloaded)].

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
