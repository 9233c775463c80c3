%% A module whose NIFs implement `erl_tracer`.
-module(nif_tracer).
-export([main/1, enabled/3, trace/5, trace_send/5, double/1]).
-nifs([enabled/3, trace/5, trace_send/5, consume/1]).

main(_) ->
    ok = erlang:load_nif(filename:join(os:getenv("NIFS"), ?MODULE), 0),
    register(listener, spawn(fun() -> receive after infinity -> ok end end)),
    Actions = [{message, noted}, {return_trace}],
    1 = erlang:trace_pattern({?MODULE, double, 1}, [{'_', [], Actions}], []),
    watch(#{}, [call, send, 'receive', procs]),
    watch(#{'receive' => discard, call => discard}, [call, send, 'receive', monotonic_timestamp]),
    watch(#{trace_status => remove}, [send]),
    show(try erlang:trace(self(), true, [send, {tracer, lists, []}]) catch error:Why -> Why end),

    false = seq_trace:set_system_tracer({?MODULE, {self(), #{}}}),
    seq_trace:set_token(print, true),
    seq_trace:print(hello),
    seq_trace:set_token([]),
    receive {trace, seq_trace, Step, Options, _} -> show({element(5, Step), Options}) end,

    %% A process whose calls are traced has as long a time slice as before.
    Spend = fun() -> erlang:yield(), [consume(double(5)), consume(100)] end,
    Untraced = Spend(),
    erlang:trace_pattern({?MODULE, double, 1}, true, [local]),
    1 = erlang:trace(self(), true, [call, {tracer, whereis(listener)}]),
    show({same_slice, Spend() =:= Untraced}).

watch(Answers, Flags) ->
    {Pid, Monitor} = spawn_monitor(fun() -> receive N -> listener ! ?MODULE:double(N) end end),
    State = {self(), Answers},
    1 = erlang:trace(Pid, true, [{tracer, ?MODULE, State} | Flags]),
    show(erlang:trace_info(Pid, tracer) =:= {tracer, {?MODULE, State}}),
    Pid ! 21,
    receive {'DOWN', Monitor, _, _, _} -> ok end,
    Delivered = erlang:trace_delivered(all),
    receive {trace_delivered, _, Delivered} -> flush() end.

flush() -> receive Event -> show(Event), flush() after 0 -> ok end.

show(Term) -> io:format("~0kp~n", [Term]).

double(N) -> 2 * N.

enabled(_, _, _) -> erlang:nif_error(not_loaded).
trace(_, _, _, _, _) -> erlang:nif_error(not_loaded).
trace_send(_, _, _, _, _) -> erlang:nif_error(not_loaded).
consume(_) -> erlang:nif_error(not_loaded).
