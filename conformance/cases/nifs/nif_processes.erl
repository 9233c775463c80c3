%% A module with `-nifs`, which loads them in its `-on_load` function.
-module(nif_processes).
-export([main/1]).
-on_load(load/0).
-nifs([new_box/2, new_plain/0, number/1, keep/1, give_back/0, watch/2, unwatch/1, open_pipe/1,
       transfer/2, choose/4, dirty_choose/4, look_up/1, command/2, dirty_command/2, send/2,
       start_threads/0, join_threads/0, hop/2, dirty_hop/2, spin/1, wait_at_gate/2, open_gate/0]).

-define(READ, 1).
-define(WRITE, 2).
-define(STOP, 4).
-define(CANCEL, 8).
-define(CUSTOM, 16).

load() -> erlang:load_nif(filename:join(os:getenv("NIFS"), ?MODULE), 0).

main(_) ->
    [apart(Part) || Part <- [fun selection/0, fun resources/0, fun monitors/0, fun threads/0,
                             fun peers/0, fun scheduling/0, fun dirty/0]],
    Box = new_box(self(), 0),
    spawn(fun() -> wait_at_gate(Box, none) end),
    show(before_halt, next()),
    halt(3).

resources() ->
    Self = self(),
    apart(fun() ->
        Box = new_box(Self, 1),
        Copy = binary_to_term(term_to_binary(Box)),
        show(box, {is_reference(Box), Copy =:= Box, number(Copy), lists:map(fun number/1, [Box])}),
        show(others, [try number(X) catch error:Why -> Why end
                      || X <- [new_plain(), make_ref(), 0]]),
        keep(Box)
    end),
    show(kept, nothing()),
    apart(fun() -> show(given_back, number(give_back())) end),
    show(released, next()),
    apart(fun() -> [new_box(Self, N) || N <- lists:seq(1, 500)] end),
    show(many, lists:sum([element(2, next()) || _ <- lists:seq(1, 500)])).

monitors() ->
    {Self, Box, Target} = {self(), new_box(self(), 2), idle()},
    show(watch, {watch(Box, Target), unwatch(Box), unwatch(Box), watch(Box, Target)}),
    apart(fun() -> watch(new_box(Self, 3), Target) end),
    show(monitor_holds_nothing, next()),
    show(listed, process_info(Target, monitored_by) =:= {monitored_by, [Box]}),
    stop(Target),
    show(down, next() =:= {down, 2, Target}),
    show(after_down,
         {unwatch(Box), watch(Box, Target), watch(Box, undefined), nothing(), number(Box)}).

%% It comes first, so that a dirty NIF is the first to need the poller.
selection() ->
    {Box, Reference} = {new_box(self(), 4), make_ref()},
    true = open_pipe(Box),
    show(empty, {dirty_choose(Box, 0, ?READ, Reference), nothing()}),
    transfer(Box, 1),
    show(readable, next() =:= {select, Box, Reference, ready_input}),
    show(once, {transfer(Box, 1), nothing()}),
    show(still_readable, {choose(Box, 0, ?READ bor ?CUSTOM, {my, "message"}), next()}),
    show(writable, {choose(Box, 1, ?WRITE, undefined), element(4, next())}),
    2 = transfer(Box, 0) + transfer(Box, 0),
    show(cancel,
         [choose(Box, 0, Mode, undefined) || Mode <- [?READ, ?READ + ?CANCEL, ?READ + ?CANCEL]]),
    show(cancelled, {transfer(Box, 1), nothing()}),
    [show(stop, {choose(Box, End, ?STOP, undefined), next()}) || End <- [0, 1]],
    number(Box).

threads() ->
    ok = start_threads(),
    InOrder = fun(Thread) -> [receive {Thread, N} -> N end || _ <- lists:seq(0, 199)] end,
    show(threads, [InOrder(Thread) =:= lists:seq(0, 199) || Thread <- [0, 1, 2, 3]]),
    show(joined, join_threads()).

peers() ->
    Port = open_port({spawn, "cat"}, [{line, 80}]),
    register(a_port, Port),
    register(a_process, self()),
    show(look_up, [look_up(Name) || Name <- [a_process, a_port, nobody, 1]]),
    [show(command, {Command(Port, ["a ", <<"line\n">>]), element(2, next())})
     || Command <- [fun command/2, fun dirty_command/2]],
    port_close(Port),
    show(closed, command(Port, "x")),
    Dead = idle(),
    stop(Dead),
    show(send, {send(self(), {first, 0}), self() ! second, next(), next(), send(Dead, lost)}).

scheduling() ->
    show(hops, {hop([0, 1, 2, 0, 2, 1], []), dirty_hop([], []), dirty_hop([0], [])}),
    [try hop(Flags, []) catch error:Reason:Trace -> show(raised, {Reason, hd(Trace)}) end
     || Flags <- [[0, fail], [1, fail], [8]]],
    %% The garbage of all slices together is far over this limit.
    {_, Monitor} = spawn_opt(fun() -> exit(spin(1000)) end, [monitor, {max_heap_size, 200000}]),
    receive {'DOWN', Monitor, _, _, Outcome} -> show(spin, Outcome) end,
    Endless = spawn(fun() -> spin(-1) end),
    show(others_run, nothing()),
    stop(Endless).

dirty() ->
    {Self, Data} = {self(), {lists:seq(1, 50), binary:copy(<<"x">>, 100), 0}},
    Wait = fun(Number) ->
        Box = new_box(Self, Number),
        Self ! {wait_at_gate(Box, Data) =:= {true, Data}, next(), number(Box)}
    end,
    Survivor = spawn(fun() -> Wait(5) end),
    show(waiting, next()),
    Survivor ! {sent, "meanwhile"},
    spawn(fun() -> erlang:garbage_collect(Survivor) end),
    show(still_waiting, nothing()),
    show(function, process_info(Survivor, current_function)),
    open_gate(),
    show(survived, {next(), next()}),
    Victim = spawn(fun() -> Wait(6) end),
    show(waiting, next()),
    stop(Victim),
    show(arguments_outlive_the_process, nothing()),
    open_gate(),
    show(released, next()).

apart(Fun) ->
    {_, Monitor} = spawn_monitor(Fun),
    receive {'DOWN', Monitor, _, _, Reason} -> normal = Reason end.

idle() -> spawn(fun() -> receive after infinity -> ok end end).

stop(Pid) ->
    Monitor = monitor(process, Pid),
    exit(Pid, kill),
    receive {'DOWN', Monitor, _, _, _} -> ok end.

next() -> receive Message -> Message end.

nothing() -> receive Message -> Message after 20 -> nothing end.

show(Label, Value) -> io:format("~w: ~0p~n", [Label, Value]).

new_box(_, _) -> erlang:nif_error(stub).
new_plain() -> erlang:nif_error(stub).
number(_) -> erlang:nif_error(stub).
keep(_) -> erlang:nif_error(stub).
give_back() -> erlang:nif_error(stub).
watch(_, _) -> erlang:nif_error(stub).
unwatch(_) -> erlang:nif_error(stub).
open_pipe(_) -> erlang:nif_error(stub).
transfer(_, _) -> erlang:nif_error(stub).
choose(_, _, _, _) -> erlang:nif_error(stub).
dirty_choose(_, _, _, _) -> erlang:nif_error(stub).
look_up(_) -> erlang:nif_error(stub).
command(_, _) -> erlang:nif_error(stub).
dirty_command(_, _) -> erlang:nif_error(stub).
send(_, _) -> erlang:nif_error(stub).
start_threads() -> erlang:nif_error(stub).
join_threads() -> erlang:nif_error(stub).
hop(_, _) -> erlang:nif_error(stub).
dirty_hop(_, _) -> erlang:nif_error(stub).
spin(_) -> stub.
wait_at_gate(_, _) -> erlang:nif_error(stub).
open_gate() -> erlang:nif_error(stub).
