%% Priority signals, signals that cross, suspension, other nodes, and the causes of errors.
-module(signal_corners).
-export([main/1]).

main(_) ->
    logger:set_primary_config(level, none),
    priorities(),
    crossings(),
    suspensions(),
    requests(),
    other_nodes(),
    errors().

priorities() ->
    check(priority_link, fun() ->
        process_flag(trap_exit, true),
        self() ! ordinary,
        Pid = idle(),
        link(Pid, [priority]),
        Enabled = process_info(self(), priority_messages),
        stop(Pid),
        {Enabled, flush(), process_info(self(), priority_messages)}
    end),
    check(priority_monitor, fun() ->
        self() ! ordinary,
        Pid = idle(),
        monitor(process, Pid, [priority, {tag, urgent}]),
        stop(Pid),
        flush()
    end),
    check(priority_exit, fun() ->
        process_flag(trap_exit, true),
        self() ! ordinary,
        Alias = alias([priority]),
        elsewhere(fun() -> exit(Alias, plain), exit(Alias, urgent, [priority]) end),
        flush()
    end),
    check(priority_reaches_a_receive_in_progress, fun() ->
        [self() ! N || N <- [1, 2]],
        Alias = alias([priority]),
        spawn(fun() -> timer:sleep(5), erlang:send(Alias, {Alias, late}, [priority]) end),
        receive {Alias, Message} -> [Message | flush()] end
    end),
    check(high_priority_is_not_starved, fun() ->
        Spinners = [spawn(fun Spin() -> Spin() end) || _ <- lists:seq(1, 4)],
        Jobs = [spawn_opt(fun() -> exit(lists:sum(lists:seq(1, 5000))) end,
                          [monitor, {priority, Level}]) || Level <- [low, high, max]],
        Sums = [receive {'DOWN', Monitor, _, _, Sum} -> Sum end || {_, Monitor} <- Jobs],
        [exit(Spinner, kill) || Spinner <- Spinners],
        Sums
    end).

crossings() ->
    check(both_ends_agree_after_crossed_unlinks, fun() ->
        lists:usort([cross_unlinks() || _ <- lists:seq(1, 200)])
    end),
    check(monitor_after_kill, fun() ->
        Pid = spawn(fun Spin() -> Spin() end),
        exit(Pid, kill),
        monitor(process, Pid),
        next()
    end),
    check(exit_signal_normal_to_self, fun() -> erlang:exit_signal(self(), normal), survived end),
    check(exit_to_an_old_alias, fun() ->
        Alias = alias(),
        unalias(Alias),
        elsewhere(fun() -> exit(Alias, kill) end)
    end),
    check(unalias_keeps_the_monitor, fun() ->
        Monitor = monitor(process, idle(), [{alias, reply_demonitor}]),
        {unalias(Monitor), unalias(Monitor), demonitor(Monitor, [info])}
    end),
    check(down_holds_the_alias, fun() ->
        Alias = monitor(process, dead(), [{alias, explicit_unalias}]),
        {'DOWN', Same, _, _, noproc} = next(),
        true = Same =:= Alias,
        Same ! still_active,
        next()
    end),
    check(flush_takes_one, fun() ->
        Reference = make_ref(),
        [self() ! {N, Reference, b, c, d} || N <- [1, 2]],
        {demonitor(Reference, [flush, info]), flush()}
    end),
    check(clock_monitor, fun() ->
        Monitor = monitor(time_offset, clock_service),
        {process_info(self(), monitors), demonitor(Monitor, [info, flush])}
    end),
    check(absent_port, fun() -> monitor(port, nothing), next() end).

cross_unlinks() ->
    Parent = self(),
    Child = spawn_link(fun() ->
        unlink(Parent), link(Parent), Parent ! crossed, receive stop -> ok end
    end),
    unlink(Child),
    crossed = next(),
    {links, Theirs} = process_info(Child, links),
    {links, Ours} = process_info(self(), links),
    Child ! stop,
    lists:member(Parent, Theirs) =:= lists:member(Child, Ours).

suspensions() ->
    check(suspensions_count, fun() ->
        Pid = idle(),
        Suspended = [erlang:suspend_process(Pid, Options)
                     || Options <- [[], [unless_suspending], [{asynchronous, tag}]]],
        Reply = next(),
        Pid ! stop,
        erlang:resume_process(Pid),
        Held = {process_info(Pid, [status, messages]), process_info(self(), suspending)},
        monitor(process, Pid),
        erlang:resume_process(Pid),
        {Suspended, Reply, Held, next()}
    end),
    check(exit_resumes, fun() ->
        Pid = idle(),
        elsewhere(fun() -> erlang:suspend_process(Pid) end),
        stop(Pid)
    end),
    check(kill_while_suspended, fun() ->
        {Pid, _} = spawn_monitor(fun Spin() -> Spin() end),
        erlang:suspend_process(Pid),
        exit(Pid, kill),
        next()
    end).

requests() ->
    Request = fun(Options) ->
        Id = spawn_request(fun() -> ok end, Options),
        stop(idle()),
        {spawn_request_abandon(Id), flush()}
    end,
    [check(spawn_request, fun() -> Request(Options) end)
     || Options <- [[{reply_tag, {own}}], [{reply, no}], [{reply, error_only}, wrong],
                    [{reply, success_only}, wrong], [{reply, perhaps}], [a | b]]],
    check(collect_later, fun() ->
        [{erlang:garbage_collect(Pid, [{async, id}, {type, minor}]), next()}
         || Pid <- [idle(), dead(), self()]]
    end).

other_nodes() ->
    Far = binary_to_term(<<131, 88, 119, 3, "a@b", 1:32, 0:32, 1:32>>),
    check(far_pid, fun() ->
        process_flag(trap_exit, true),
        link(Far),
        Exit = next(),
        monitor(process, Far),
        {Exit, next(), node(Far), erlang:send(Far, hello, [noconnect]), exit(Far, x), unlink(Far)}
    end),
    check(far_spawn, fun() -> spawn_request(a@b, m, f, [], [monitor]), next() end),
    calls([{nodes, [[this, visible]]}, {nodes, [this, #{node_type => true}]}, {nodes, [x]},
           {monitor_node, [a@b, true]}, {is_alive, []}, {process_info, [Far]},
           {monitor, [process, {name, a@b}]}]).

errors() ->
    calls([{link, [a]}, {link, [self(), [x]]}, {exit, [a, a]}, {send, [self(), a, [x]]},
           {monitor, [x, self()]}, {monitor, [port, self()]}, {monitor, [process, self(), x]},
           {register, [init, idle()]}, {register, [new, whereis(init)]}, {register, [new, dead()]},
           {spawn_opt, [m, f, [], [{reply, yes}]]}, {spawn_link, [fun(_) -> ok end]},
           {spawn_opt, [m, f, [], [{min_heap_size, 10000}, {max_heap_size, 1000}]]},
           {suspend_process, [dead()]}, {suspend_process, [self(), [x]]},
           {resume_process, [idle()]}, {group_leader, [self(), dead()]}, {alias, [[x]]},
           {halt, [-1]}, {halt, [0, [x]]}, {bump_reductions, [-1]}]).

stop(Pid) ->
    Monitor = monitor(process, Pid),
    Pid ! stop,
    receive {'DOWN', Monitor, _, _, Reason} -> Reason end.

elsewhere(Fun) ->
    {_, Monitor} = spawn_monitor(Fun),
    receive {'DOWN', Monitor, _, _, Reason} -> Reason end.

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
