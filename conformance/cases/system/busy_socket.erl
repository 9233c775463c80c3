%% A socket that has become busy holds every sender back, until its queue is low again.
-module(busy_socket).
-export([main/1]).

main(_) ->
    Options = [binary, {active, false}, {ip, loopback}, {sndbuf, 4096}, {recbuf, 4096}],
    {ok, Listener} = gen_tcp:listen(0, Options),
    {ok, Port} = inet:port(Listener),
    {ok, Out} = gen_tcp:connect({127, 0, 0, 1}, Port, Options),
    {ok, In} = gen_tcp:accept(Listener),
    Block = binary:copy(<<0>>, 100000),
    Send = fun() -> element(2, spawn_monitor(fun() -> exit(gen_tcp:send(Out, Block)) end)) end,
    Outcome = fun(Watch, Time) -> receive {_, Watch, _, _, It} -> It after Time -> held end end,
    show(Outcome(Send(), infinity)),
    First = Send(),
    await_queue(Out, byte_size(Block)),
    ok = inet:setopts(Out, [{high_watermark, 10000000}]),
    Second = Send(),
    show([Outcome(Watch, 100) || Watch <- [First, Second]]),
    {ok, _} = gen_tcp:recv(In, 3 * byte_size(Block)),
    show([Outcome(Watch, infinity) || Watch <- [First, Second]]).

await_queue(Socket, Bytes) ->
    {ok, [{send_pend, Queued}]} = inet:getstat(Socket, [send_pend]),
    Queued > Bytes orelse (timer:sleep(1) =:= ok andalso await_queue(Socket, Bytes)).

show(Term) -> io:format("~p~n", [Term]).
