%% Flags of the whole system, and those that last as long as the process that set them.
-module(system_flags).
-export([main/1, log/2]).

main(_) ->
    [Part() || Part <- [fun blocking/0, fun wall_time/0, fun logger/0, fun suspension/0,
                        fun short_lived/0, fun monitor_of_session/0, fun accounting/0,
                        fun depth/0, fun own_node/0]].

show(Label, Term) -> io:format("~p: ~0p~n", [Label, Term]).

%% Runs the action in a process that ends after `Then` has run here.
while(Action, Then) ->
    Main = self(),
    {Pid, Monitor} = spawn_monitor(fun() -> Action(), Main ! done, receive stop -> ok end end),
    receive done -> Then(Pid) end,
    Pid ! stop,
    receive {'DOWN', Monitor, _, _, normal} -> ok end.

eventually(Test) -> Test() orelse receive after 5 -> eventually(Test) end.

blocking() ->
    IsAlone = erlang:system_info(schedulers) =:= 1,
    while(fun() -> erlang:system_flag(multi_scheduling, block) end,
          fun(Pid) ->
              Blockers = erlang:system_info(multi_scheduling_blockers),
              show(blocked, {IsAlone orelse Blockers =:= [Pid],
                             IsAlone orelse erlang:system_info(multi_scheduling) =:= blocked})
          end),
    show(unblocked, eventually(fun() -> erlang:system_info(multi_scheduling) =/= blocked end)),
    Blocked = erlang:system_flag(multi_scheduling, block_normal),
    Unblocked = erlang:system_flag(multi_scheduling, unblock_normal),
    show(normal, IsAlone orelse {Blocked, Unblocked} =:= {blocked_normal, enabled}),
    Online = erlang:system_flag(schedulers_online, 1),
    Main = self(),
    [spawn(fun() -> lists:seq(1, 20000), Main ! erlang:system_info(scheduler_id) end)
     || _ <- lists:seq(1, 20)],
    Used = [receive Id when is_integer(Id) -> Id end || _ <- lists:seq(1, 20)],
    show(one_online, lists:usort(Used)),
    1 = erlang:system_flag(schedulers_online, Online).

wall_time() ->
    IsOn = fun() -> erlang:statistics(scheduler_wall_time) =/= undefined end,
    while(fun() -> erlang:system_flag(scheduler_wall_time, true) end,
          fun(_) -> show(kept_on, {erlang:system_flag(scheduler_wall_time, false), IsOn()}) end),
    show(off_with_its_user, eventually(fun() -> not IsOn() end)),
    erlang:system_flag(scheduler_wall_time, true),
    Samples = [lists:sort(erlang:statistics(scheduler_wall_time)) || _ <- lists:seq(1, 200)],
    show(never_busier_than_time,
         [] =:= [Id || {Before, After} <- lists:zip(lists:droplast(Samples), tl(Samples)),
                       {{Id, Busy0, Time0}, {_, Busy, Time}} <- lists:zip(Before, After),
                       Busy - Busy0 > Time - Time0]),
    erlang:system_flag(scheduler_wall_time, false).

logger() ->
    Old = erlang:system_info(system_logger),
    while(fun() -> erlang:system_flag(system_logger, self()) end,
          fun(Pid) -> show(logger, erlang:system_info(system_logger) =:= Pid) end),
    ok = logger:add_handler(?MODULE, ?MODULE, #{config => self()}),
    ok = logger:remove_handler(default),
    spawn(erlang, error, [on_purpose]),
    receive {logged, Level} -> show(logged_after_its_end, Level) end,
    erlang:system_flag(system_logger, Old).

log(#{level := Level}, #{config := To}) -> To ! {logged, Level}.

%% A timeout does not run while its process is suspended.
suspension() ->
    Main = self(),
    Sleeper = spawn_link(fun() -> Main ! receive wake -> woken after 1000 -> timeout end end),
    eventually(fun() -> process_info(Sleeper, status) =:= {status, waiting} end),
    true = erlang:suspend_process(Sleeper),
    receive after 1100 -> true = erlang:resume_process(Sleeper) end,
    receive after 10 -> Sleeper ! wake end,
    receive Outcome when is_atom(Outcome) -> show(suspended, Outcome) end.

short_lived() ->
    Limit = #{size => 10000, kill => true, error_logger => false},
    Work = fun() ->
               [put(size, tuple_size(erlang:make_tuple(Size, 0))) || Size <- [100000, 100001]],
               erlang:garbage_collect()
           end,
    {_, Monitor} = spawn_opt(Work, [monitor, {max_heap_size, Limit}]),
    receive {'DOWN', Monitor, _, _, Reason} -> show(short_lived, Reason) end.

monitor_of_session() ->
    Session = trace:session_create(queues, self(), []),
    ok = trace:system(Session, long_message_queue, {1, 5}),
    show(session, {trace:info(Session, system, all), erlang:system_monitor()}),
    Idle = spawn(fun() -> receive stop -> ok end end),
    [Idle ! N || N <- lists:seq(1, 10)],
    receive {monitor, Idle, long_message_queue, IsLong} -> show(long_queue, IsLong) end,
    trace:session_destroy(Session).

accounting() ->
    false = erlang:system_flag(microstate_accounting, true),
    lists:sort([-N || N <- lists:seq(1, 20000)]),
    true = erlang:system_flag(microstate_accounting, false),
    Threads = erlang:statistics(microstate_accounting),
    show(accounted, lists:sum([map_get(emulator, It) || #{counters := It} <- Threads]) > 0).

%% A native that is called by its name takes no frame's room.
depth() ->
    Old = erlang:system_flag(backtrace_depth, 1),
    put(function, error),
    try erlang:(get(function))(on_purpose) catch error:_:Trace -> show(depth, length(Trace)) end,
    erlang:system_flag(backtrace_depth, Old).

%% `global:sync/0` passes this option.
own_node() ->
    show(own_node, [erlang:monitor_node(node(), Flag, Options)
                    || Flag <- [true, false], Options <- [[], [allow_passive_connect]]]).
