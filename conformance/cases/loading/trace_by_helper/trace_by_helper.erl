%% Another module starts the trace, and the calls of a function that is already running are seen.
-module(trace_by_helper).
-export([main/1]).

main(Arguments) ->
    Tracer = call_counter:start(?MODULE, add, 2),
    Sum = add(add(length(Arguments), 1), 2),
    io:format("~p ~p~n", [Sum, call_counter:stop(Tracer)]).

add(A, B) -> A + B.
