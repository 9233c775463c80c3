%% The type of service and the time to live of single datagrams.
-module(udp_ancillary).
-export([main/1]).

-define(HOST, {127, 0, 0, 1}).

main(_) ->
    {ok, In} = gen_udp:open(0, [binary, {ip, ?HOST}, {active, false}, {recvtos, true}]),
    {ok, Out} = gen_udp:open(0, [{ip, ?HOST}, {tos, 32}, {ttl, 9}]),
    {ok, Port} = inet:port(In),
    Send = fun(Ancillary) -> gen_udp:send(Out, ?HOST, Port, Ancillary, <<"data">>) end,
    Passively = fun(Ancillary) ->
                    ok = Send(Ancillary),
                    {ok, Fields} = gen_udp:recv(In, 0),
                    show(lists:nthtail(2, tuple_to_list(Fields)))
                end,
    Passively([]),
    Passively([{tos, 96}]),
    ok = inet:setopts(In, [{recvtos, false}, {recvttl, true}]),
    Passively([]),
    ok = inet:setopts(In, [{active, once}]),
    ok = Send([{ttl, 3}]),
    receive {udp, In, _, _, Ancillary, Data} -> show({Ancillary, Data}) end,
    ok = inet:setopts(In, [{recvttl, false}]),
    Passively([{ttl, 3}]),
    show(Send([{colour, 1}])).

show(Term) -> io:format("~p~n", [Term]).
