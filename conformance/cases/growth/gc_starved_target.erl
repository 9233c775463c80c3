%% Requests from a max-priority process to a low-priority process that cannot run
%% because high-priority ones fill every scheduler. OTP lends the caller's priority to the
%% target; without that the call never returns. The watchdog turns the hang into output.
-module(gc_starved_target).
-export([main/1, spin/0]).

main(_) ->
    process_flag(priority, max),
    Hogs = [spawn_opt(?MODULE, spin, [], [{priority, high}, {scheduler, N}])
            || N <- lists:seq(1, erlang:system_info(schedulers_online)), _ <- [a, b]],
    receive after 200 -> ok end,
    Results = [{Name, within(20000, Fun)} || {Name, Fun} <- [
        {garbage_collect, fun(T) -> garbage_collect(T) end},
        {check_process_code, fun(T) -> check_process_code(T, lists) end},
        {group_leader, fun(T) -> group_leader(self(), T) end},
        {process_info, fun(T) -> element(1, process_info(T, messages)) end},
        {is_process_alive, fun(T) -> monitor(process, T), is_process_alive(T) end}]],
    [exit(P, kill) || P <- Hogs],
    [io:format("~p~n", [R]) || R <- Results].

within(Ms, Fun) ->
    Target = spawn_opt(?MODULE, spin, [], [{priority, low}]),
    {P, Ref} = spawn_opt(fun() -> exit(Fun(Target)) end, [monitor, {priority, max}]),
    Result = receive {'DOWN', Ref, process, P, Value} -> Value after Ms -> never_returned end,
    exit(P, kill),
    exit(Target, kill),
    Result.

spin() -> ?MODULE:spin().
