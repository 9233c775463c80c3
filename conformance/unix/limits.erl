%% Runs into the limit that its argument names, which `JOIST_FLAGS` sets.
-module(limits).
-export([main/1]).

main(["child_stack"]) ->
    show(reason(fun() -> try depth(100000000) after show(handler_ran) end end));
main(["main_stack"]) ->
    show(started),
    show(depth(100000000));
main(["heap"]) ->
    erlang:system_flag(system_logger, undefined),
    show(reason(fun() -> exit(length(grow(100000000, []))) end));
main(["memory"]) ->
    show(started),
    show(length(grow(100000000, [])));
main(["processes"]) ->
    erlang:system_flag(system_logger, undefined),
    show({fill(), erlang:system_info(process_count), erlang:system_info(process_limit)});
main(["settings"]) ->
    show([erlang:system_info(Item) || Item <- [schedulers, context_reductions]]);
main(["priorities"]) ->
    process_flag(priority, max),
    Main = self(),
    Job = fun(Level) -> fun() -> Main ! {Level, length(grow(100000, []))} end end,
    Levels = [low, normal, high],
    [spawn_opt(Job(Level), [{priority, Level}]) || Level <- Levels],
    show([receive {Level, _} -> Level end || _ <- Levels]).

show(Term) -> io:format("~w~n", [Term]).

reason(Fun) ->
    {_, Monitor} = spawn_monitor(Fun),
    receive {'DOWN', Monitor, _, _, Reason} -> Reason end.

depth(0) -> 0;
depth(N) -> depth(N - 1) bxor N.

grow(0, List) -> List;
grow(N, List) -> grow(N - 1, [{N} | List]).

fill() ->
    try spawn(fun() -> receive stop -> ok end end) of
        _ -> fill()
    catch
        error:Reason -> Reason
    end.
