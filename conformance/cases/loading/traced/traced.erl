%% Tracing of calls, messages and processes, in compiled code and in loaded code.
-module(traced).

-export([main/1]).

-define(SHOP, traced_shop).
-define(EXCEPTIONS, [{'_', [], [{exception_trace}]}]).

main(_) ->
    Parts = [running_server, global_and_local, returns, old_fun, running_loop, libraries,
             own_process, specifications, meta_and_meters, reloading, messages, processes,
             inheritance, decorations, sessions, refusals, debugger],
    lists:foreach(fun run/1, Parts),
    %% With this left on, every process runs in steps until the program has ended.
    erlang:trace_pattern({'_', '_', '_'}, true, [call_count]),
    show({file:read_file_info("absent"), ?SHOP:countdown(1), info(countdown, call_count)}).

run(Part) ->
    io:format("== ~p~n", [Part]),
    {_, Monitor} = spawn_monitor(fun() -> put(self(), tracer), part(Part) end),
    receive {'DOWN', Monitor, _, _, Reason} -> normal = Reason end,
    [erlang:trace_pattern({Module, '_', '_'}, false, Flags)
     || Module <- [?MODULE, ?SHOP, lists, erlang],
        Flags <- [[global], [local, meta, call_count, call_time]]].

part(running_server) ->
    Server = name(?SHOP:start(), server),
    30 = gen_server:call(Server, {buy, [{3, 10}]}),
    show(erlang:trace_pattern({?SHOP, '_', '_'}, ?EXCEPTIONS, [local])),
    erlang:trace(Server, true, [call, arity]),
    show(gen_server:call(Server, {buy, [{2, 4}]})),
    flush(),
    erlang:trace_pattern({?SHOP, '_', '_'}, false, [local]),
    show(gen_server:call(Server, {buy, [{2, 5}]})),
    flush();
part(global_and_local) ->
    Worker = worker([call]),
    show([erlang:trace_pattern({?SHOP, Name, '_'}, true, []) || Name <- [countdown, price, wide]]),
    in(Worker, fun() -> ?SHOP:countdown(2), apply(?SHOP, wide, lists:seq(1, 10)) end),
    erlang:trace_pattern({?SHOP, countdown, 1}, true, [local]),
    erlang:trace_pattern({?SHOP, words, 1}, true, [local]),
    in(Worker, fun() -> lists:map(fun ?SHOP:countdown/1, [1]), ?SHOP:words(<<"a b">>) end),
    show([erlang:trace_info({?SHOP, Name, 1}, traced) || Name <- [countdown, total, absent]]),
    ?SHOP:countdown(1),
    flush();
part(returns) ->
    Worker = worker([call, return_to]),
    erlang:trace_pattern({?SHOP, price, 2}, ?EXCEPTIONS, [local]),
    erlang:trace_pattern({?SHOP, total, 1}, [{'_', [], [{return_trace}]}], [local]),
    erlang:trace_pattern({?SHOP, countdown, 1}, true, [local]),
    in(Worker, fun() -> [?SHOP:attempt([{1, Each}]) || Each <- [2, free]] end),
    in(Worker, fun() -> ?SHOP:countdown(2) end),
    erlang:trace_pattern({erlang, throw, 1}, ?EXCEPTIONS, [local]),
    logger:set_primary_config(level, none),
    Monitor = monitor(process, Worker),
    Worker ! {self(), fun() -> throw(uncaught) end},
    receive {'DOWN', Monitor, _, _, _} -> flush() end;
part(old_fun) ->
    {Worker, Double} = {worker([call]), ?SHOP:doubler()},
    erlang:trace_pattern({?SHOP, price, 2}, true, [local]),
    in(Worker, fun() -> {Double(4), Double =:= ?SHOP:doubler()} end),
    erlang:trace_pattern({?SHOP, price, 2}, false, [local]),
    in(Worker, fun() -> Double(5) end);
part(running_loop) ->
    Poller = name(spawn(?SHOP, poll, []), poller),
    Poll = fun(Count) -> Poller ! {self(), Count}, receive {polled, Sum} -> show(Sum) end end,
    Poll(5),
    await_waiting(Poller),
    erlang:trace(Poller, true, [call]),
    %% The turn in progress has its call of `price` inlined, so that one is not asked for.
    erlang:trace_pattern({?SHOP, price, 2}, [{['$1', '_'], [{'<', '$1', 6}], []}], [local]),
    erlang:trace_pattern({?SHOP, poll, 2}, true, [local]),
    lists:foreach(Poll, [6, 1, 2]),
    await_waiting(Poller),
    flush();
part(libraries) ->
    Worker = worker([call]),
    Functions = [{lists, seq, 2}, {lists, reverse, 2}, {erlang, list_to_tuple, 1},
                 {erlang, put, 2}, {erlang, is_process_alive, 1}, {erlang, throw, 1}],
    show([erlang:trace_pattern(Function, ?EXCEPTIONS, []) || Function <- Functions]),
    in(Worker, fun() -> ?SHOP:library(2) end),
    in(Worker, fun() -> try throw(ball) catch Ball -> Ball end end),
    in(Worker, fun() -> apply(erlang, list_to_atom("is_process_alive"), [self()]) end),
    erlang:trace_pattern({lists, seq_loop, '_'}, true, [local]),
    in(Worker, fun() -> lists:seq(1, 5) end);
part(own_process) ->
    Collector = spawn(fun() -> receive {send_to, Pid} -> forward(Pid) end end),
    erlang:trace(self(), true, [call, {tracer, Collector}]),
    erlang:trace_pattern({?MODULE, square, 1}, ?EXCEPTIONS, [local]),
    erlang:trace_pattern({erlang, atom_to_binary, 2}, true, []),
    show({square(3), atom_to_binary(get(self()), utf8)}),
    erlang:trace(self(), false, [all]),
    wait_for_delivery(),
    Collector ! {send_to, self()},
    receive forwarded -> flush() end;
part(specifications) ->
    Worker = worker([call]),
    Spec = [{[0, '_'], [], [{message, false}]},
            {[1, '_'], [], [{message, {caller}}]},
            {[2, '_'], [], [{silent, true}]},
            {[4, '_'], [], [{silent, false}, {enable_trace, arity}]},
            {['$1', '$2'], [{'>', '$2', 1}], [{message, {{'$_', {'+', '$1', {get_tcw}}}}}]}],
    erlang:trace_pattern({?SHOP, price, 2}, Spec, [local]),
    in(Worker, fun() -> ?SHOP:total([{Count, 2} || Count <- lists:seq(0, 5)] ++ [{6, 1}]) end),
    show({erlang:trace_info(Worker, flags), process_info(Worker, trace)}),
    show(erlang:trace_info({?SHOP, price, 2}, match_spec) =:= {match_spec, Spec}),
    [show(erlang:match_spec_test([a, 1], [Clause], trace))
     || Clause <- [{'_', [], []}, {[b, '_'], [], []}, {a, [], []}, {'_', [{caller}], []},
                   {['_', '$1'], [], [{return_trace}, {message, {'*', '$1', 2}}]}]];
part(meta_and_meters) ->
    Worker = worker([]),
    erlang:trace_pattern({?SHOP, price, 2}, ?EXCEPTIONS, [meta]),
    erlang:trace_pattern({?SHOP, countdown, 1}, true, [call_count, call_time]),
    in(Worker, fun() -> {?SHOP:total([{2, 3}]), ?SHOP:countdown(3)} end),
    erlang:trace(Worker, true, [call]),
    in(Worker, fun() -> ?SHOP:countdown(999) end),
    {call_time, [{Worker, Calls, Seconds, Rest}]} = info(countdown, call_time),
    show({info(countdown, call_count), Calls, Seconds + Rest > 0}),
    erlang:trace_pattern({?SHOP, countdown, 1}, pause, [call_count]),
    ?SHOP:countdown(5),
    show(info(countdown, call_count)),
    erlang:trace_pattern({?SHOP, countdown, 1}, restart, [call_count]),
    ?SHOP:countdown(5),
    show(info(countdown, call_count));
part(reloading) ->
    Worker = worker([call]),
    erlang:trace_pattern({?SHOP, total, 1}, true, []),
    {?SHOP, Code, File} = code:get_object_code(?SHOP),
    Load = fun() -> code:purge(?SHOP), {module, _} = code:load_binary(?SHOP, File, Code) end,
    Load(),
    in(Worker, fun() -> ?SHOP:total([{1, 1}]) end),
    erlang:trace_pattern(on_load, true, [local]),
    Load(),
    erlang:trace_pattern(on_load, false, [local]),
    in(Worker, fun() -> ?SHOP:total([{1, 2}]) end);
part(messages) ->
    {Worker, Other, Me} = {worker([send, 'receive']), name(spawn(fun idle/0), other), self()},
    {Gone, Monitor} = spawn_monitor(fun() -> ok end),
    receive {'DOWN', Monitor, _, _, _} -> name(Gone, gone) end,
    register(traced_other, Other),
    in(Worker, fun() -> Gone ! lost, traced_other ! named, receive after 1 -> ok end end),
    erlang:trace_pattern(send, [{[traced_other, '$1'], [], [{message, '$1'}]}], []),
    erlang:trace_pattern('receive', [{['_', Me, '_'], [], []}], []),
    in(Other, fun() -> Worker ! unheard end),
    in(Worker, fun() -> traced_other ! picked end),
    [erlang:trace_pattern(Event, true, []) || Event <- [send, 'receive']];
part(processes) ->
    {Worker, Other} = {worker([procs]), name(spawn(fun idle/0), other)},
    in(Worker, fun() -> link(Other), unlink(Other), register(traced_worker, self()) end),
    in(Other, fun() -> link(Worker), unlink(Worker) end),
    in(Other, fun() -> unregister(traced_worker) end),
    in(Worker, fun() -> is_pid(spawn(?SHOP, countdown, [1])) end),
    Monitor = monitor(process, Worker),
    exit(Worker, enough),
    receive {'DOWN', Monitor, _, _, _} -> flush() end;
part(inheritance) ->
    Flags = fun(Pid) -> erlang:trace_info(Pid, flags) end,
    Spawn = fun() -> spawn(fun idle/0) end,
    Link = fun() -> Pid = Spawn(), link(Pid), Pid end,
    [in(worker([arity, Flag]), fun() -> [Flags(Pid) || Pid <- [Make(), Make(), self()]] end)
     || {Flag, Make} <- [{set_on_spawn, Spawn}, {set_on_first_spawn, Spawn},
                         {set_on_link, Link}, {set_on_first_link, Link}]],
    show(erlang:trace(new_processes, true, [arity])),
    show({Flags(new), Flags(Spawn()), Flags(self())}),
    erlang:trace(all, false, [all]),
    show(Flags(Spawn()));
part(decorations) ->
    Worker = worker([running, garbage_collection, strict_monotonic_timestamp]),
    Worker ! {self(), fun() -> garbage_collect() end},
    receive {Worker, true} -> wait_for_delivery() end,
    {messages, Messages} = process_info(self(), messages),
    Tags = [Tag || {trace_ts, _, Tag, _, {_, _}} <- Messages],
    Times = [Time || {trace_ts, _, _, _, Time} <- Messages],
    show({[in, gc_major_start, gc_major_end] -- Tags, lists:usort(Times) =:= Times});
part(sessions) ->
    Worker = worker([]),
    [First, Second] = [trace:session_create(Name, self(), []) || Name <- [first, second]],
    trace:process(First, Worker, true, [call]),
    trace:process(Second, Worker, true, [call, arity]),
    trace:function(First, {?SHOP, total, 1}, true, []),
    trace:function(Second, {?SHOP, price, 2}, true, [local]),
    in(Worker, fun() -> ?SHOP:total([{1, 2}]) end),
    show({trace:info(First, {?SHOP, price, 2}, traced), erlang:trace_info(Worker, flags)}),
    show(lists:sort([Name || {Name, _} <- trace:session_info(Worker)])),
    show({trace:session_destroy(First), trace:session_destroy(First)}),
    in(Worker, fun() -> ?SHOP:total([{1, 3}]) end),
    trace:session_destroy(Second),
    show(trace:session_info(Worker));
part(refusals) ->
    Calls = [fun() -> erlang:trace(self(), true, [nonsense]) end,
             fun() -> erlang:trace(nobody, true, [send]) end,
             fun() -> erlang:trace_pattern({'_', total, 1}, true, []) end,
             fun() -> erlang:trace_pattern({?SHOP, total, 1}, true, [global, local]) end,
             fun() -> erlang:trace_pattern({?SHOP, total, 1}, [{'_', [], ['$1']}], []) end,
             fun() -> erlang:trace_pattern({?SHOP, total, 1}, ?EXCEPTIONS, [call_count]) end,
             fun() -> erlang:trace_pattern(send, [{'_', [], [{caller}]}], []) end,
             fun() -> erlang:trace_info(nobody, flags) end],
    [try
         Call()
     catch
         error:Reason:Trace ->
             show({Reason, proplists:get_value(error_info, element(4, hd(Trace)))})
     end || Call <- Calls];
part(debugger) ->
    {Server, Me} = {name(?SHOP:start(), server), self()},
    {ok, _} = dbg:tracer(process, {fun(Message, _) -> Me ! Message end, none}),
    show({dbg:p(Server, c), dbg:tpl(?SHOP, price, x), dbg:tp(lists, sum, 1, [])}),
    gen_server:call(Server, {buy, [{6, 7}]}),
    [receive Message -> show(Message) end || _ <- [price, return_from, sum]],
    dbg:stop(),
    flush().

square(Number) -> Number * Number.

info(Name, Item) -> erlang:trace_info({?SHOP, Name, 1}, Item).

worker(Flags) ->
    Worker = name(spawn(fun idle/0), worker),
    erlang:trace(Worker, true, Flags),
    Worker.

idle() ->
    receive
        {From, Fun} -> From ! {self(), Fun()};
        _ -> ok
    end,
    idle().

in(Worker, Fun) ->
    Worker ! {self(), Fun},
    receive {Worker, Result} -> show(Result) end,
    flush().

await_waiting(Pid) ->
    process_info(Pid, status) =:= {status, waiting} orelse await_waiting(Pid).

forward(Pid) ->
    receive Message -> Pid ! Message, forward(Pid) after 0 -> Pid ! forwarded end.

wait_for_delivery() ->
    %% A process reports a signal when it handles it, which answering this makes it do.
    [process_info(Pid, links) || {Pid, _} <- get(), is_pid(Pid)],
    Reference = erlang:trace_delivered(all),
    receive {trace_delivered, all, Reference} -> ok end.

flush() ->
    wait_for_delivery(),
    flush_now().

flush_now() ->
    receive
        Message when element(1, Message) =:= trace_ts ->
            {_, _, _} = element(tuple_size(Message), Message),
            show(erlang:delete_element(tuple_size(Message), Message)),
            flush_now();
        Message ->
            show(Message),
            flush_now()
    after 0 -> ok
    end.

name(Pid, Name) ->
    put(Pid, Name),
    Pid.

show(Term) -> io:format("~0p~n", [named(Term)]).

named(Pid) when is_pid(Pid) -> get(Pid);
named(Fun) when is_function(Fun) -> 'fun';
named(Tuple) when is_tuple(Tuple) -> list_to_tuple(named(tuple_to_list(Tuple)));
named([Head | Tail]) -> [named(Head) | named(Tail)];
named(#{} = Map) -> lists:sort(maps:to_list(Map));
named(Other) -> Other.
