%% `eprof` asks about every function of every loaded module, those of the runtime too.
-module(profiled_system).
-export([main/1]).

main(_) ->
    Unknown = [{Module, Name, Arity}
               || {Module, _} <- code:all_loaded(), {Name, Arity} <- Module:module_info(functions),
                  erlang:trace_info({Module, Name, Arity}, call_time) =:= {call_time, undefined}],
    io:format("~p~n", [Unknown]).
