%% Tracing of messages, processes and exported calls, as debugging tools use it.
-module(trace_calls).
-export([main/1, price/2]).

main(_) ->
    Worker = spawn(fun work/0),
    1 = erlang:trace(Worker, true, [call, send, 'receive', procs]),
    Spec = [{['$1', '_'], [{'>', '$1', 1}], [{exception_trace}]}],
    1 = erlang:trace_pattern({?MODULE, price, 2}, Spec, []),
    Watch = monitor(process, Worker),
    Worker ! {self(), [{1, 10}, {2, 10}, {3, free}]},
    receive [_ | _] = Prices -> io:format("~p~n", [Prices]) end,
    receive {'DOWN', Watch, _, _, _} -> ok end,
    Delivered = erlang:trace_delivered(Worker),
    receive {trace_delivered, _, Delivered} -> ok end,
    drain(#{Worker => worker, self() => main}).

work() ->
    receive
        {From, Orders} ->
            From ! [try ?MODULE:price(N, P) catch error:E -> E end || {N, P} <- Orders]
    end.

price(Count, Each) -> Count * Each.

drain(Names) ->
    receive Message -> io:format("~p~n", [named(Message, Names)]), drain(Names) after 0 -> ok end.

named(Pid, Names) when is_pid(Pid) -> maps:get(Pid, Names);
named(Tuple, Names) when is_tuple(Tuple) ->
    list_to_tuple([named(T, Names) || T <- tuple_to_list(Tuple)]);
named(Other, _) -> Other.
