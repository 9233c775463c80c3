%% Replaces OTP's `init`. A compiled program has no boot script, and all its arguments are plain
%% ones: emulator flags come from `joist_settings`. The process of this name runs `joist_boot`.
-module(init).

-export([get_arguments/0, get_argument/1, get_plain_arguments/0, script_id/0, get_status/0,
         ensure_loaded/1, fetch_loaded/0, notify_when_started/1, wait_until_started/0,
         objfile_extension/0, archive_extension/0, code_path_choice/0,
         stop/0, stop/1, restart/0, restart/1, reboot/0]).

-spec get_arguments() -> [{atom(), [string()]}].
get_arguments() ->
    Variable = case os:type() of {win32, _} -> "USERPROFILE"; _ -> "HOME" end,
    Home = case os:getenv(Variable) of false -> []; Folder -> [{home, [Folder]}] end,
    [{root, [joist:executable()]}, {progname, ["erl"]}] ++ Home
        ++ [{noshell, []} || not is_erl()] ++ persistent_term:get({init, flags}, []).

-spec is_erl() -> boolean().
is_erl() -> persistent_term:get({init, is_erl}, false).

-spec get_argument(atom()) -> {ok, [[string()]]} | error.
get_argument(Flag) ->
    case [Values || {Name, Values} <- get_arguments(), Name =:= Flag] of
        [] -> error;
        Found -> {ok, Found}
    end.

%% As under escript, the first is the name that the program was started by, unless its language
%% expects none.
-spec get_plain_arguments() -> [string()].
get_plain_arguments() ->
    IsBare = is_erl() orelse maps:get(bare_arguments, joist:program_data(), false),
    [joist:program_name() || not IsBare] ++ persistent_term:get({init, arguments}).

-spec script_id() -> {string(), string()}.
script_id() ->
    case joist:program_data() of
        #{release := #{name := Name, version := Version}} -> {Name, Version};
        _ -> {"Erlang/OTP", erlang:system_info(otp_release)}
    end.

%% A program with a main function has started by the time that it can ask.
-spec get_status() -> {starting | started | stopping, starting | started}.
get_status() ->
    IsService = is_erl() orelse map_get(main, joist:program_data()) =:= none,
    Stage = fun(Key) ->
                persistent_term:get({init, Key}, if IsService -> starting; true -> started end)
            end,
    Status = Stage(calls_progress),
    Progress = case Status of started -> started; starting -> Stage(progress) end,
    {persistent_term:get({init, status}, Status), Progress}.

-spec ensure_loaded(module()) -> {module, module()} | {error, term()}.
ensure_loaded(Module) ->
    Load = fun() -> joist_code:load_early(Module) end,
    case erlang:module_loaded(Module) orelse joist:if_reached(joist_code, start, 0, Load) of
        true -> {module, Module};
        false -> {error, nofile};
        Result -> Result
    end.

-spec fetch_loaded() -> [{module(), string()}].
fetch_loaded() ->
    case joist:if_reached(joist_code, start, 0, fun() -> joist_code:loaded_at_start() end) of
        false -> [];
        Loaded -> Loaded
    end.

%% Only under the name `erl` can anything ask before the start is over.
-spec notify_when_started(pid()) -> ok | started.
notify_when_started(Pid) ->
    case persistent_term:get({init, starter}, none) of
        none -> started;
        Starter -> Starter ! {notify, Pid}, ok
    end.

-spec wait_until_started() -> ok.
wait_until_started() ->
    _ = notify_when_started(self()) =:= started orelse receive {init, started} -> ok end,
    ok.

-spec objfile_extension() -> string().
objfile_extension() -> ".beam".

-spec archive_extension() -> string().
archive_extension() -> ".ez".

-spec code_path_choice() -> strict.
code_path_choice() -> strict.

-spec stop() -> ok.
stop() -> stop(0).

-spec stop(non_neg_integer() | string()) -> ok.
stop(Status) ->
    is_status(Status) orelse error(badarg),
    init ! {stop, {stop, Status}},
    ok.

-spec is_status(term()) -> boolean().
is_status(Status) when is_integer(Status) -> Status >= 0;
is_status(Slogan) -> io_lib:latin1_char_list(Slogan).

%% As on OTP without `heart`, nothing starts the program again.
-spec reboot() -> ok.
reboot() -> stop().

-spec restart() -> ok.
restart() -> restart([]).

%% The executable starts again, as the same process of the system.
-spec restart([{mode, interactive | embedded}]) -> ok.
restart([{mode, embedded}]) ->
    error({joist_unsupported, "embedded mode"});
restart(Options) when Options =:= []; Options =:= [{mode, interactive}] ->
    maps:get(library, joist:program_data(), false)
        andalso error({joist_unsupported, "init:restart in a library"}),
    init ! {stop, restart},
    ok;
restart(Options) ->
    error(badarg, [Options]).
