%% Flags, the rarer items of process_info, identifiers, clocks and what the system says of itself.
-module(system_corners).
-export([main/1]).

main(_) ->
    flags(),
    items(),
    identifiers(),
    clocks(),
    system().

flags() ->
    [check(Flag, fun() -> {process_flag(Flag, Value), process_info(self(), Flag)} end)
     || {Flag, Value} <- [{min_heap_size, 1000}, {min_bin_vheap_size, 100000}, {priority, max},
                          {fullsweep_after, 3}, {error_handler, other}, {async_dist, true},
                          {max_heap_size, #{size => 100000, kill => false}},
                          {max_heap_size, 5}, {max_heap_size, #{}}, {unknown, 1}]],
    check(sensitive, fun() ->
        put(secret, 1),
        self() ! secret,
        process_flag(sensitive, true),
        process_info(self(), [dictionary, messages, message_queue_len, backtrace])
    end),
    check(flag_of_another, fun() ->
        Pid = idle(),
        [process_flag(Pid, save_calls, 2), process_flag(Pid, save_calls, 0)]
    end),
    [check(Place, fun() -> flood(Place) end) || Place <- [on_heap, off_heap]],
    check(default_limit, fun() ->
        Old = erlang:system_flag(max_heap_size, 1000000),
        Inherited = process_info(idle(), max_heap_size),
        {Inherited, erlang:system_flag(max_heap_size, Old)}
    end).

%% Whether waiting messages count towards a limit.
flood(Place) ->
    Limit = {max_heap_size, #{size => 20000, error_logger => false}},
    Collect = fun() -> receive stop -> erlang:garbage_collect(), exit(survived) end end,
    {Pid, _} = spawn_opt(Collect, [monitor, Limit, {message_queue_data, Place}]),
    Message = lists:seq(1, 500),
    [Pid ! Message || _ <- lists:seq(1, 200)],
    Pid ! stop,
    next().

items() ->
    check(usual_items, fun() -> register(asked, self()), keys(process_info(self())) end),
    check(rare_items, fun() ->
        Pid = idle(),
        await_status(Pid, waiting),
        process_info(Pid, [catchlevel, label, last_calls, trace, suspending, binary,
                           sequential_trace_token, monitored_by])
    end),
    check(label, fun() -> proc_lib:set_label({job, 1}), process_info(self(), label) end),
    check(collector_items, fun() ->
        [keys(Pairs) || {_, Pairs} <- process_info(idle(), [garbage_collection,
                                                            garbage_collection_info])]
    end),
    check(hibernating, fun() ->
        Pid = spawn(erlang, hibernate, [lists, reverse, [[]]]),
        await_status(Pid, waiting),
        process_info(Pid, [current_function, current_stacktrace, initial_call])
    end),
    check(wrong_item_of_the_dead, fun() -> process_info(dead(), [status, wrong]) end),
    check(memory_follows_the_mailbox, fun() ->
        Pid = idle(),
        {memory, Before} = process_info(Pid, memory),
        Pid ! lists:seq(1, 10000),
        {memory, After} = process_info(Pid, memory),
        After - Before >= 10000 * erlang:system_info(wordsize)
    end),
    check(iterator, fun() ->
        Pid = idle(),
        lists:member(Pid, walk(erlang:processes_iterator()))
    end).

walk(Iterator) ->
    case erlang:processes_next(Iterator) of
        {Pid, Next} -> [Pid | walk(Next)];
        none -> []
    end.

await_status(Pid, Status) ->
    process_info(Pid, status) =:= {status, Status} orelse await_status(Pid, Status).

keys(Pairs) -> [Key || {Key, _} <- Pairs].

identifiers() ->
    check(round_trips, fun() ->
        Reference = make_ref(),
        {list_to_pid(pid_to_list(self())) =:= self(),
         list_to_ref(ref_to_list(Reference)) =:= Reference,
         port_to_list(list_to_port("#Port<0.5>")), pid_to_list(list_to_pid("<0.7000.0>"))}
    end),
    check(alias_survives_encoding, fun() ->
        binary_to_term(term_to_binary(alias())) ! delivered,
        next()
    end),
    check(order_of_references, fun() ->
        Makers = [{alias, fun alias/0}, {first, fun make_ref/0}, {last, fun make_ref/0},
                  {table, fun() -> ets:new(table, []) end}],
        [Name || {_, Name} <- lists:sort([{Make(), Name} || {Name, Make} <- Makers])]
    end),
    check(unique_integers, fun() ->
        Integers = [erlang:unique_integer([monotonic, positive]) || _ <- lists:seq(1, 100)],
        {Integers =:= lists:usort(Integers), hd(Integers) > 0}
    end),
    calls([{list_to_pid, ["<1.2.3>"]}, {list_to_pid, ["<0.+1.0>"]}, {list_to_pid, ["<0.1>"]},
           {list_to_ref, ["#Ref<0.1.2.262144>"]}, {pid_to_list, [a]}, {unique_integer, [[x]]},
           {node, [a]}, {node, [make_ref()]}]).

clocks() ->
    check(clocks_agree, fun() ->
        Erlang = erlang:monotonic_time(second) + erlang:time_offset(second),
        {Mega, Seconds, _} = os:timestamp(),
        Calendar = erlang:universaltime_to_posixtime(erlang:universaltime()),
        [abs(Time - erlang:system_time(1)) < 60
         || Time <- [Erlang, Mega * 1000000 + Seconds, Calendar, os:system_time(1000) div 1000]]
    end),
    check(local_round_trip, fun() ->
        Time = {{2020, 2, 29}, {12, 0, 0}},
        erlang:localtime_to_universaltime(erlang:universaltime_to_localtime(Time))
    end),
    check(daylight_saving_in_a_zone_without_it, fun() ->
        erlang:localtime_to_universaltime({{2020, 7, 15}, {12, 0, 0}}, true)
    end),
    check(short_timeout_after_a_long_one, fun() ->
        erlang:send_after(1, self(), first),
        receive first -> ok after 600000 -> exit(late) end,
        receive never -> never after 5 -> flush() end
    end),
    check(timeout_beyond_32_bits, fun() -> receive after id(1 bsl 32) -> ok end end),
    calls([{monotonic_time, [x]}, {system_time, [0]}, {posixtime_to_universaltime, [-1]},
           {universaltime_to_posixtime, [{{2023, 2, 29}, {0, 0, 0}}]},
           {universaltime_to_localtime, [{{1900, 2, 3}, {0, 0, 0}}]},
           {send_after, [-1, self(), x]}, {send_after, [1, self(), x, [x]]},
           {start_timer, [1 bsl 44, self(), x]}, {read_timer, [make_ref(), [{info, true}]]},
           {cancel_timer, [make_ref(), [{async, true}, {info, false}]]}]).

id(Term) -> binary_to_term(term_to_binary(Term)).

system() ->
    check(memory, fun() ->
        Memory = erlang:memory(),
        #{total := Total, processes := Processes, system := System} = maps:from_list(Memory),
        {keys(Memory), Total =:= Processes + System, keys(erlang:memory([ets, atom]))}
    end),
    check(statistics, fun() ->
        {Before, _} = statistics(reductions),
        put(work, lists:foldl(fun max/2, 0, lists:seq(1, 20000))),
        {After, Growth} = statistics(reductions),
        Queues = length(statistics(run_queue_lengths)) - erlang:system_info(schedulers),
        {After > Before, Growth =:= After - Before, Queues, statistics(scheduler_wall_time)}
    end),
    check(crash_report, fun() ->
        Logger = erlang:system_flag(system_logger, self()),
        spawn(erlang, throw, [ball]),
        {log, Level, Format, [_, {Reason, _}], #{error_logger := Origin}} = next(),
        erlang:system_flag(system_logger, Logger),
        {Level, Format, Reason, Origin}
    end),
    check(heap_sizes, fun() -> lists:sublist(erlang:system_info(heap_sizes), 30) end),
    calls([{system_info, [Item]}
           || Item <- [machine, process_limit, atom_limit, garbage_collection, time_warp_mode,
                       min_heap_size, message_queue_data, creation, unknown]]),
    calls([{statistics, [unknown]}, {memory, [unknown]}, {system_flag, [unknown, 1]},
           {system_flag, [schedulers_online, 0]}]).

%% Each check has a process, and so a mailbox, of its own.
check(Label, Fun) ->
    {Pid, Monitor} = spawn_monitor(fun() -> exit({result, attempt(Fun)}) end),
    receive {'DOWN', Monitor, process, Pid, Outcome} -> ok end,
    io:format("~s: ~0kp~n", [Label, anonymous(Outcome)]).

attempt(Fun) ->
    try
        Fun()
    catch
        Class:Reason:Trace ->
            [{_, _, _, Location} | _] = Trace,
            Info = proplists:get_value(error_info, Location, #{}),
            {Class, Reason, maps:get(cause, Info, no_cause)}
    end.

anonymous(Term) when is_pid(Term) -> pid;
anonymous(Term) when is_reference(Term) -> ref;
anonymous(Term) when is_tuple(Term) -> list_to_tuple(anonymous(tuple_to_list(Term)));
anonymous([Head | Tail]) -> [anonymous(Head) | anonymous(Tail)];
anonymous(Term) -> Term.

calls(Calls) ->
    [check(Name, fun() -> apply(erlang, Name, Arguments) end) || {Name, Arguments} <- Calls].

idle() -> spawn_link(fun() -> receive stop -> ok end end).

dead() ->
    {Pid, Monitor} = spawn_monitor(fun() -> ok end),
    receive {'DOWN', Monitor, _, _, _} -> Pid end.

next() -> receive Message -> Message end.

flush() -> receive Message -> [Message | flush()] after 0 -> [] end.
