%% Replaces OTP's `erts_code_purger`. Each purge has a process of its own, so that it is finished
%% even if it kills its caller.
-module(erts_code_purger).

-export([purge/1, soft_purge/1, finish_after_on_load/2]).

-spec purge(module()) -> {WasOld :: boolean(), HasKilled :: boolean()}.
purge(Module) when is_atom(Module) ->
    purging(Module, old, {false, false}, fun() -> {true, kill_users(Module)} end).

-spec soft_purge(module()) -> boolean().
soft_purge(Module) when is_atom(Module) ->
    Purge = fun() ->
                IsUnused = joist:finish_purge(Module) =:= [],
                _ = IsUnused orelse joist:cancel_purge(Module),
                IsUnused
            end,
    purging(Module, old, true, Purge).

%% Makes the code whose `on_load` function has run current, or else discards it.
-spec finish_after_on_load(module(), Keep :: boolean()) -> ok.
finish_after_on_load(Module, Keep) ->
    _ = (Keep andalso joist:accept_pending_code(Module))
        orelse purging(Module, pending, false, fun() -> kill_users(Module) end),
    ok.

%% Runs `Action` once nothing can enter that version of the module, if there is one.
-spec purging(module(), old | pending, Result, fun(() -> Result)) -> Result.
purging(Module, Version, IfNone, Action) ->
    Purge = fun() -> exit({done, attempt(Module, Version, IfNone, Action)}) end,
    {_, Monitor} = spawn_monitor(Purge),
    receive
        {'DOWN', Monitor, _, _, {done, Result}} -> Result;
        {'DOWN', Monitor, _, _, Reason} -> exit(Reason)
    end.

-spec attempt(module(), old | pending, Result, fun(() -> Result)) -> Result.
attempt(Module, Version, IfNone, Action) ->
    case joist:begin_purge(Module, Version) of
        true -> Action();
        false -> IfNone;
        busy -> receive after 1 -> attempt(Module, Version, IfNone, Action) end
    end.

%% Gives whether there were any.
-spec kill_users(module()) -> boolean().
kill_users(Module) ->
    case joist:finish_purge(Module) of
        [] ->
            false;
        Users ->
            Monitors = [monitor(process, User) || User <- Users],
            _ = [exit(User, kill) || User <- Users],
            _ = [receive {'DOWN', Monitor, _, _, _} -> ok end || Monitor <- Monitors],
            _ = kill_users(Module),
            true
    end.
