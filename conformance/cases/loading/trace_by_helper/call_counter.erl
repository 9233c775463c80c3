-module(call_counter).
-export([start/3, stop/1]).

start(Module, Name, Arity) ->
    Tracer = spawn(fun() -> gather([]) end),
    switch_on(Tracer, {Module, Name, Arity}),
    Tracer.

switch_on(Tracer, Function) ->
    1 = erlang:trace_pattern(Function, true, [local]),
    1 = erlang:trace(self(), true, [call, {tracer, Tracer}]).

stop(Tracer) ->
    Delivered = erlang:trace_delivered(self()),
    receive {trace_delivered, _, Delivered} -> Tracer ! {stop, self()} end,
    receive {calls, Calls} -> Calls end.

gather(Calls) ->
    receive
        {trace, _, call, Call} -> gather([Call | Calls]);
        {stop, To} -> To ! {calls, lists:reverse(Calls)}
    end.
