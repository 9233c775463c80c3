-module(gate_a).
-export([version/0]).
-on_load(open/0).

version() -> a.

open() ->
    persistent_term:put(gate_runs, persistent_term:get(gate_runs, 0) + 1),
    persistent_term:put(gate_fun, fun() -> {made_by_hook, version()} end),
    referee ! {loading, version(), self()},
    receive Outcome -> Outcome() end.
