%% Purges beside callers of high priority, and after a module was deleted and loaded again.
-module(purge_corners).
-export([main/1]).

main(_) ->
    {maker, Code, File} = code:get_object_code(maker),
    {Quick, Early} = {maker:quick(), maker:waiter()},
    true = code:delete(maker),
    done = Quick(),
    self() ! stop,
    ok = Early(self()),
    receive waiting -> ok end,
    {module, maker} = code:load_binary(maker, File, Code),
    Main = self(),
    Waiter = spawn(fun() -> (maker:waiter())(Main) end),
    receive waiting -> ok end,
    io:format("~p~n", [{check_process_code(Waiter, maker), code:purge(maker)}]),
    exit(Waiter, kill),

    Old = maker:quick(),
    true = code:delete(maker),
    Callers = [spawn_opt(fun() -> call(Old) end, [{priority, high}, monitor])
               || _ <- lists:seq(1, 2 * erlang:system_info(schedulers))],
    _ = code:purge(maker),
    [Pid ! stop || {Pid, _} <- Callers],
    [receive {'DOWN', Monitor, _, _, _} -> ok end || {_, Monitor} <- Callers],
    io:format("~p~n", [erlang:check_old_code(maker)]).

%% Pauses between bursts, which lets the others start.
call(Fun) ->
    _ = [try Fun() catch error:_ -> gone end || _ <- lists:seq(1, 20)],
    receive stop -> ok after 1 -> call(Fun) end.
