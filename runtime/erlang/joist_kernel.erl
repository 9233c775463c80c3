%% The callback module of the `kernel` application: OTP's supervisors, with only the services that
%% the program reaches. `joist_boot` calls it only for a program that may use one of them.
-module(joist_kernel).

-behaviour(application).
-behaviour(supervisor).

-export([boot/1, shut_down/0, flush_logger/1]).
-export([start/2, stop/1, config_change/3, init/1]).

%% Starts logger, kernel and stdlib, with the application controller linked to the caller.
-spec boot(joist:program()) -> true.
boot(#{applications := Specifications}) ->
    {application, kernel, Keys} = lists:keyfind(kernel, 2, Specifications),
    {ok, Logger} = logger_server:start_link(),
    _ = erlang:system_flag(system_logger, Logger),
    case application_controller:start({application, kernel, [{mod, {?MODULE, []}} | Keys]}) of
        {ok, _} ->
            %% Kernel's servers read stdlib's settings as they start.
            _ = application:load(stdlib),
            joist_applications:require(kernel, application:start(kernel, permanent)),
            joist_applications:require(stdlib, application:start(stdlib, permanent)),
            true;
        Complaint ->
            joist_stdio:complain(Complaint),
            joist:halt(1, [])
    end.

%% Stops the applications, latest first. Only the process that called `boot/1` may call it.
-spec shut_down() -> ok.
shut_down() ->
    persistent_term:put({init, status}, stopping),
    Monitor = monitor(process, application_controller),
    _ = [exit(Controller, shutdown)
         || Controller <- [whereis(application_controller)], is_pid(Controller)],
    receive {'DOWN', Monitor, _, _, _} -> ok end.

%% Waits until the events logged so far are written. Another process does the asking, since the
%% caller may itself be a part of logger.
-spec flush_logger(timeout()) -> ok.
flush_logger(Timeout) ->
    {_, Monitor} = spawn_monitor(fun flush_handlers/0),
    receive {'DOWN', Monitor, _, _, _} -> ok after Timeout -> ok end.

-spec flush_handlers() -> ok.
flush_handlers() ->
    quietly(fun() -> sys:get_state(logger_proxy) end),
    quietly(fun() -> lists:foreach(fun flush_handler/1, logger:get_handler_config()) end).

-spec flush_handler(logger:handler_config()) -> ok.
flush_handler(#{id := Id, module := Module})
  when Module =:= logger_std_h; Module =:= logger_disk_log_h ->
    quietly(fun() -> Module:filesync(Id) end);
flush_handler(_) ->
    ok.

%% Any part of logger may have stopped already.
-spec quietly(fun(() -> term())) -> ok.
quietly(Action) ->
    try Action() of _ -> ok catch _:_ -> ok end.

-spec start(application:start_type(), []) -> {ok, pid()}.
start(_, []) ->
    ok = logger:internal_init_logger(),
    _ = [io:setopts(Device, [{encoding, Encoding}])
         || {ok, Encoding} <- [application:get_env(kernel, standard_io_encoding)],
            Device <- [user, standard_error]],
    {ok, Supervisor} = supervisor:start_link({local, kernel_sup}, ?MODULE, top),
    ok = erl_signal_handler:start(),
    ok = logger:add_handlers(kernel),
    {ok, Supervisor}.

-spec stop(term()) -> ok.
stop(_) -> ok.

-spec config_change(list(), list(), list()) -> ok.
config_change(Changed, New, Removed) ->
    _ = joist:if_reached(joist_code, start, 0,
                         fun() -> kernel:config_change(Changed, New, Removed) end),
    ok.

-spec init(top | safe) -> {ok, {supervisor:sup_flags(), [supervisor:child_spec()]}}.
init(top) ->
    Children =
        [joist:if_reached(inet_db, '_', '_', fun() -> worker({inet_db, start_link, []}) end),
         joist:if_reached(rpc, '_', '_', fun() -> worker({rpc, start_link, []}) end),
         joist:if_reached(joist_code, start, 0, fun() -> joist_node:children() end),
         worker({gen_event, start_link, [{local, erl_signal_server}]}),
         joist:if_reached(joist_code, start, 0, fun() -> joist_erl:children() end),
         supervisor(logger_sup, {logger_sup, start_link, []}),
         supervisor(kernel_safe_sup,
                    {supervisor, start_link, [{local, kernel_safe_sup}, ?MODULE, safe]})],
    Flags = #{strategy => one_for_all, intensity => 0, period => 1},
    {ok, {Flags, [Child || Child <- lists:flatten(Children), Child =/= false]}};
init(safe) ->
    Groups = application:get_env(kernel, start_pg, false) =:= true
        andalso joist:if_reached(pg, '_', '_', fun() -> worker({pg, start_link, []}) end),
    Flags = #{strategy => one_for_one, intensity => 4, period => 3600},
    {ok, {Flags, [Groups || Groups =/= false]}}.

-spec worker({module(), atom(), [term()]}) -> supervisor:child_spec().
worker({Module, _, _} = Start) -> #{id => Module, start => Start, shutdown => 2000}.

-spec supervisor(atom(), {module(), atom(), [term()]}) -> supervisor:child_spec().
supervisor(Id, Start) -> #{id => Id, start => Start, type => supervisor}.
