%% The first process of every program, registered as `init`. It starts the services that the
%% program reaches, runs the main function in a process of its own, and ends the program.
%%
%% Every executable holds all that this module calls outside `joist:if_reached/4`.
-module(joist_boot).

-export([start/1, halt/2, hint_formatters/0, argument_bytes/1]).

-compile({no_auto_import, [halt/2]}).

-define(UNCAUGHT_EXCEPTION, 127).
-define(KILLED, 1).
-define(OUT_OF_RESOURCES, 70).

%% A program that ends sooner than this never pays for the thread that delivers signals.
-define(SIGNAL_DELAY_MS, 10).

%% How long a halt waits for reports that are on their way, and for a file that is being written.
-define(FLUSH_TIMEOUT_MS, 5000).

-spec start([joist:argument()]) -> no_return().
start(Arguments) ->
    register(init, self()),
    process_flag(trap_exit, true),
    Built = joist:program_data(),
    catch_signals(Built),
    _ = joist:if_reached(init, get_plain_arguments, 0,
                         fun() -> persistent_term:put({init, arguments}, Arguments) end),
    _ = joist:if_reached(erlang, ports, 0, fun() -> joist:open_launcher_port() end),
    group_leader(joist_stdio:start(), self()),
    _ = joist:if_reached(joist_files, call, 2, fun() -> joist_files:start() end),
    _ = joist:if_reached(joist_code, start, 0, fun() -> joist_code:start() end),
    _ = joist:if_reached(erlang, open_port, 2, fun() -> joist:prepare_launcher() end),
    _ = erlang:system_flag(system_logger, self()),
    Program = configure(Built, Arguments),
    _ = joist:if_reached(init, restart, '_', fun() -> joist:restore_environment() end),
    _ = joist:if_reached(os, cmd, 1, fun() -> choose_shell() end)
        orelse joist:if_reached(os, cmd, 2, fun() -> choose_shell() end),
    Controller = start_kernel(Program),
    serve(spawn_link(fun() -> run(Program, Arguments) end), Controller).

%% Takes the settings that are given at the start. A service's launcher also decides what runs.
-spec configure(joist:program(), [joist:argument()]) -> joist:program().
configure(Program, Arguments) ->
    AsErl = fun() -> joist_erl:is_wanted() andalso joist_erl:launch(Program, Arguments) end,
    case joist:if_reached(joist_code, start, 0, AsErl) of
        false -> launch(Program, Arguments);
        Launched -> Launched
    end.

-spec launch(joist:program(), [joist:argument()]) -> joist:program().
launch(#{launcher := Launch} = Program, Arguments) ->
    Launch(Program, Arguments);
launch(Program, _) ->
    _ = joist:if_reached(joist_code, start, 0, fun() -> joist_settings:take(Program) end),
    Program.

%% In a library, signals belong to the host.
-spec catch_signals(joist:program()) -> ok.
catch_signals(#{library := true}) ->
    ok;
catch_signals(_) ->
    _ = erlang:send_after(?SIGNAL_DELAY_MS, self(), deliver_signals),
    joist:catch_signals().

%% Later releases of `os` look here for their shell, which OTP's kernel finds as it starts.
-spec choose_shell() -> true.
choose_shell() ->
    Flags = joist:if_reached(joist_code, start, 0, fun() -> joist_settings:from_flags(kernel) end),
    Kernel = [Pair || is_list(Flags), Pair <- Flags]
        ++ proplists:get_value(kernel, joist_settings:config(), []),
    Usual = case os:type() of {win32, _} -> os:getenv("COMSPEC", "cmd"); _ -> "/bin/sh" end,
    persistent_term:put(kernel_os_cmd_shell, proplists:get_value(os_cmd_shell, Kernel, Usual)),
    true.

%% Gives the application controller, if the program may use any of kernel's servers.
-spec start_kernel(joist:program()) -> pid() | undefined.
start_kernel(Program) ->
    _ = joist:if_reached(gen, '_', '_', fun() -> joist_kernel:boot(Program) end)
        orelse joist:if_reached(logger, '_', '_', fun() -> joist_kernel:boot(Program) end)
        orelse joist:if_reached(application_controller, '_', '_',
                                fun() -> joist_kernel:boot(Program) end),
    whereis(application_controller).

-spec run(joist:program(), [joist:argument()]) -> no_return().
run(Program, Arguments) ->
    OnLoads = maps:get(on_load, Program, []),
    _ = joist:if_reached(joist_code, start, 0, fun() -> joist_code:load_all(OnLoads) end) =:= ok
        orelse [initialize(Module, OnLoad) || {Module, OnLoad} <- OnLoads],
    _ = joist:if_reached(joist_kernel, boot, 1, fun() -> joist_applications:start(Program) end),
    try call_main(Program, Arguments) of
        _ -> halt(0, [])
    catch
        Class:Reason:Trace ->
            joist_stdio:complain(["escript: ", format_exception(Class, Reason, Trace)]),
            halt(?UNCAUGHT_EXCEPTION, [])
    end.

-spec initialize(module(), fun(() -> term())) -> ok.
initialize(Module, OnLoad) ->
    case OnLoad() of
        ok -> ok;
        Other -> exit({on_load_function_failed, Module, Other})
    end.

-spec call_main(joist:program(), [joist:argument()]) -> term().
call_main(#{main := none} = Program, _) ->
    _ = joist:if_reached(init, get_status, 0,
                         fun() -> persistent_term:put({init, calls_progress}, started) end),
    _ = maps:get(library, Program, false) andalso joist:serve_host(),
    receive after infinity -> ok end;
call_main(#{main := {Module, Function, 0}}, _) ->
    Module:Function();
call_main(#{main := {Module, Function, 1}, arguments := binaries}, Arguments) ->
    Module:Function([argument_bytes(Argument) || Argument <- Arguments]);
call_main(#{main := {Module, Function, 1}}, Arguments) ->
    Module:Function(Arguments).

%% An argument that is not valid UTF-8 keeps its bytes.
-spec argument_bytes(joist:argument()) -> binary().
argument_bytes({_, Valid, Rest}) -> <<(argument_bytes(Valid))/binary, Rest/binary>>;
argument_bytes(Text) -> <<_/binary>> = unicode:characters_to_binary(Text).

-spec format_exception(error | exit | throw, term(), erlang:stacktrace()) -> unicode:chardata().
format_exception(Class, Reason, Trace) ->
    _ = ?MODULE:hint_formatters(),
    Encoding = joist:locale_encoding(),
    Control = case Encoding of unicode -> "tP"; latin1 -> "P" end,
    Print = fun(Term, Column) ->
                io_lib:format("~." ++ integer_to_list(Column) ++ Control, [Term, 50])
            end,
    IsHidden = fun(Module, _, _) -> Module =:= ?MODULE end,
    erl_error:format_exception(1, Class, Reason, Trace, IsHidden, Print, Encoding).

%% The runtime's natives name these in their traces. No call leads to them, so this keeps them.
-spec hint_formatters() -> [function()].
hint_formatters() ->
    [fun erl_erts_errors:format_error/2,
     fun erl_erts_errors:format_bs_fail/2,
     fun erl_stdlib_errors:format_error/2,
     fun erl_kernel_errors:format_error/2].

-spec serve(pid(), pid() | undefined) -> no_return().
serve(Main, Controller) ->
    receive
        {'EXIT', Main, normal} ->
            halt(0, []);
        {'EXIT', Main, resource_limit} ->
            fail(?OUT_OF_RESOURCES, "Runtime terminating (~0tp)", resource_limit);
        {'EXIT', Main, Reason} ->
            fail(?KILLED, "Runtime terminating during boot (~0tp)", Reason);
        {'EXIT', Controller, [_ | _] = Text} ->
            fail(?KILLED, "Kernel pid terminated (application_controller) (~ts)", Text);
        {'EXIT', Controller, Reason} ->
            fail(?KILLED, "Kernel pid terminated (application_controller) (~0tp)", Reason);
        {stop, {stop, Status}} ->
            stop(Status);
        {stop, stop} ->
            stop(0);
        {stop, restart} ->
            joist:if_reached(init, restart, '_', fun() -> restart() end);
        deliver_signals ->
            joist:deliver_signals();
        {signal, Signal} ->
            signal(Signal);
        {log, _, Format, Arguments, Metadata} ->
            report(Format, Arguments, Metadata);
        {io_request, _, _, _} = Request ->
            [User ! Request || User <- [whereis(user)], is_pid(User)];
        {flush, Reference} ->
            Reference ! {Reference, flushed};
        _ ->
            ok
    end,
    serve(Main, Controller).

-spec signal(atom()) -> term().
signal(Signal) ->
    case {whereis(erl_signal_server), whereis(kernel_sup), Signal} of
        {undefined, undefined, sigterm} -> stop(0);
        {undefined, undefined, sigquit} -> halt(0, []);
        {undefined, undefined, sigusr1} -> halt("Received SIGUSR1", []);
        {undefined, _, _} -> ok;
        {Server, _, _} -> Server ! {notify, Signal}
    end.

-spec stop(non_neg_integer() | string()) -> no_return().
stop(Status) ->
    shut_down(),
    halt(Status, []).

-spec restart() -> no_return().
restart() ->
    shut_down(),
    flush_reports(),
    between_files(fun joist:restart/0).

-spec shut_down() -> ok.
shut_down() ->
    _ = joist:if_reached(joist_kernel, boot, 1, fun() -> joist_kernel:shut_down() end),
    ok.

-spec fail(pos_integer(), string(), term()) -> no_return().
fail(Status, Format, Reason) ->
    flush_reports(),
    joist_stdio:complain(io_lib:format(Format, [Reason])),
    halt_between_files(Status, []).

%% Stands in for `erlang:halt/2`, so that no report or file is lost at the end of a program.
-spec halt(non_neg_integer() | abort | string(), [term()]) -> no_return().
halt(Status, [{flush, false}] = Options) ->
    joist:halt(Status, Options);
halt(Status, Options) ->
    %% As `erl`, it may be halting because the node that takes its output is gone.
    _ = joist:if_reached(joist_code, start, 0, fun() -> joist_erl:is_wanted() end)
        orelse flush_reports(),
    halt_between_files(Status, Options).

-spec halt_between_files(non_neg_integer() | abort | string(), [term()]) -> no_return().
halt_between_files(Status, Options) -> between_files(fun() -> joist:halt(Status, Options) end).

-spec between_files(fun(() -> no_return())) -> no_return().
between_files(Halt) ->
    _ = joist:if_reached(joist_files, call, 2,
                         fun() -> joist_files:while_idle(Halt, ?FLUSH_TIMEOUT_MS) end),
    Halt().

-spec flush_reports() -> ok.
flush_reports() ->
    case joist:if_reached(joist_kernel, boot, 1,
                          fun() -> joist_kernel:flush_logger(?FLUSH_TIMEOUT_MS) end) of
        false -> flush_own_reports(whereis(init));
        ok -> ok
    end.

-spec flush_own_reports(pid() | undefined) -> ok.
flush_own_reports(undefined) ->
    ok;
flush_own_reports(Init) when Init =:= self() ->
    receive
        {log, _, Format, Arguments, Metadata} ->
            report(Format, Arguments, Metadata),
            flush_own_reports(Init)
    after 0 -> ok
    end;
flush_own_reports(Init) ->
    Reference = monitor(process, Init, [{alias, reply_demonitor}]),
    Init ! {flush, Reference},
    receive {Reference, flushed} -> ok after ?FLUSH_TIMEOUT_MS -> ok end.

%% Prints the crash of a plain process as logger's default handler would, in a program that has
%% no logger.
-spec report(io:format(), [term()], map()) -> ok.
report(Format, Arguments, Metadata) ->
    Time = maps:get(time, Metadata, os:system_time(microsecond)),
    Universal = erlang:posixtime_to_universaltime(Time div 1000000),
    {{Year, Month, Day}, {Hour, Minute, Second}} = erlang:universaltime_to_localtime(Universal),
    Months = {"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"},
    Header = io_lib:format("=ERROR REPORT==== ~b-~s-~b::~2..0b:~2..0b:~2..0b.~6..0b ===~n",
                           [Day, element(Month, Months), Year,
                            Hour, Minute, Second, Time rem 1000000]),
    joist_stdio:print([Header, io_lib:format(Format, Arguments), $\n]).
