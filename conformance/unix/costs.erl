%% What operations cost the rest of the program, counted in reductions and threads, not timed.
-module(costs).
-export([main/1]).

%% Each handles 200,000 words, so it must use up a slice. OTP's own counts differ.
main(["reductions"]) ->
    Big = lists:seq(1, 100000),
    Table = ets:new(table, []),
    ets:insert(Table, {key, Big}),
    Main = self(),
    Holder = spawn(fun() -> put(key, Big), Main ! ready, timer:sleep(infinity) end),
    receive ready -> ok end,
    Work = [{send, fun() -> Holder ! Big end},
            {send_after, fun() -> erlang:send_after(100000, Holder, Big) end},
            {spawn, fun() -> spawn(fun() -> length(Big) end) end},
            {insert, fun() -> ets:insert(Table, {other, Big}) end},
            {lookup, fun() -> ets:lookup(Table, key) end},
            {lookup_element, fun() -> ets:lookup_element(Table, key, 2) end},
            {update_element, fun() -> ets:update_element(Table, key, {2, Big}) end},
            {take, fun() -> ets:take(Table, other) end},
            {persistent_term, fun() -> persistent_term:put(key, Big) end},
            {process_info, fun() -> process_info(Holder, dictionary) end},
            {garbage_collect, fun() -> garbage_collect(), Big end}],
    io:format("~w~n", [[Name || {Name, Job} <- Work, reductions(Job) < 2000]]);
main(["owner_exit"]) ->
    Rows = [{Key} || Key <- lists:seq(1, 100000)],
    Before = threads(),
    {_, Monitor} = spawn_monitor(fun() -> ets:insert(ets:new(table, []), Rows) end),
    receive {'DOWN', Monitor, _, _, normal} -> ok end,
    io:format("another thread frees it ~w~n", [threads() > Before]);
main(["failing_children"]) ->
    Open = fun() -> open_port({spawn, "true"}, [{cd, "absent"}]) end,
    Openers = [spawn_monitor(Open) || _ <- lists:seq(1, 400)],
    [receive {'DOWN', Monitor, _, _, _} -> ok end || {_, Monitor} <- Openers];
main(["child"]) ->
    Port = open_port({spawn, "sh -c 'exit 3'"}, [exit_status]),
    receive {Port, Status} -> io:format("~w~n", [Status]) end.

reductions(Job) ->
    {reductions, Before} = process_info(self(), reductions),
    Job(),
    {reductions, After} = process_info(self(), reductions),
    After - Before.

threads() ->
    {ok, Names} = prim_file:list_dir("/proc/self/task"),
    length(Names).
