%% A provider that runs inside rebar3, after it has compiled a project. It writes what joist must
%% know of the project, as a list of pairs in external format, to `facts.term` beside its source.
-module(describe_rebar).

-export([install/0, init/1, do/1, format_error/1]).

%% Called by the `rebar.config.script` that rebar3 is given in place of the project's own
%% configuration. Gives that configuration, read as rebar3 would have read it.
-spec install() -> [term()].
install() ->
    {ok, Providers} = application:get_env(rebar, providers),
    application:set_env(rebar, providers, (Providers -- [?MODULE]) ++ [?MODULE]),
    case os:getenv("JOIST_REBAR_CONFIG", "") of
        "" -> os:unsetenv("REBAR_CONFIG");
        Own -> os:putenv("REBAR_CONFIG", Own)
    end,
    rebar_config:consult_root().

-spec init(rebar_state:t()) -> {ok, rebar_state:t()}.
init(State) ->
    Provider = providers:create([{name, joist}, {module, ?MODULE}, {deps, [compile]}]),
    {ok, rebar_state:add_provider(State, Provider)}.

-spec do(rebar_state:t()) -> {ok, rebar_state:t()}.
do(State) ->
    Get = fun(Key) -> rebar_state:get(State, Key, []) end,
    Own = rebar_state:project_apps(State),
    Ebins = fun(Applications) -> [rebar_app_info:ebin_dir(It) || It <- Applications] end,
    Relx = case {Get(relx), file:consult("relx.config")} of
               {[], {ok, InFile}} -> InFile;
               {[], {error, Why}} when Why =/= enoent ->
                   rebar_api:abort("relx.config:~ts", [file:format_error(Why)]);
               {Given, _} -> Given
           end,
    Releases = [Release || Release <- Relx, is_tuple(Release), element(1, Release) =:= release],
    Options = [Option || {release, _, _, Its} <- Releases, is_list(Its), Option <- Its] ++ Relx,
    Settings = fun(Key) -> [Value || {Name, Value} <- Options, Name =:= Key, is_list(Value)] end,
    Defaults = [Name || {default_release, {Name, _}} <- Relx]
        ++ [Name || {default_release, Name, _} <- Relx],
    Facts = [{own, Ebins(Own)},
             {own_names, [rebar_app_info:name(It) || It <- Own]},
             {libraries, Ebins(rebar_state:all_deps(State)) -- Ebins(Own)},
             {escript_main_app, Get(escript_main_app)},
             {escript_name, Get(escript_name)},
             {escript_emu_args, Get(escript_emu_args)},
             {releases, Defaults ++ [element(1, element(2, Release)) || Release <- Releases]},
             {vm_args, Settings(vm_args) ++ ["config/vm.args"]},
             {configs, Settings(sys_config) ++ [File || {config, File} <- Get(shell)]
                           ++ ["config/sys.config"]},
             {release_files, Settings(vm_args) ++ Settings(vm_args_src) ++ Settings(sys_config_src)
                                 ++ ["config/vm.args", "config/vm.args.src",
                                     "config/sys.config.src"]}],
    Answer = filename:join(os:getenv("JOIST_SCRATCH"), "facts.term"),
    ok = file:write_file(Answer, term_to_binary(Facts)),
    {ok, State}.

-spec format_error(term()) -> iolist().
format_error(Reason) -> io_lib:format("~tp", [Reason]).
