%% Sockets, where Winsock differs from Unix or must be asked again for each event.
-module(winsock).
-export([main/1]).

-define(HOST, {127, 0, 0, 1}).
-define(OPTIONS, [binary, {active, false}, {ip, ?HOST}]).

main([]) ->
    [begin Check(), io:format("~w~n", [Name]) end
     || {Name, Check} <- [{connecting, fun connecting/0}, {both_ways, fun both_ways/0},
                          {options, fun options/0}, {datagrams, fun datagrams/0},
                          {host, fun host/0}, {refusals, fun refusals/0},
                          {at_halt, fun at_halt/0}]];
main([Port]) ->
    {ok, Socket} = gen_tcp:connect(?HOST, list_to_integer(Port), ?OPTIONS),
    ok = gen_tcp:send(Socket, binary:copy(<<"x">>, 5000000)),
    halt(0).

listen(Options) ->
    {ok, Listener} = gen_tcp:listen(0, Options ++ ?OPTIONS),
    {ok, Port} = inet:port(Listener),
    {Listener, Port}.

connecting() ->
    {Listener, Port} = listen([]),
    {error, timeout} = gen_tcp:accept(Listener, 10),
    {ok, Client} = gen_tcp:connect("localhost", Port, ?OPTIONS),
    {ok, Server} = gen_tcp:accept(Listener),
    {ok, Name} = inet:sockname(Client),
    {ok, Name} = inet:peername(Server),
    ok = gen_tcp:close(Client),
    {error, closed} = gen_tcp:recv(Server, 0),
    ok = gen_tcp:close(Listener),
    {error, econnrefused} = gen_tcp:connect(?HOST, Port, []).

%% Each side waits to read and to write at once.
both_ways() ->
    {Listener, Port} = listen([{packet, 4}]),
    {ok, Client} = gen_tcp:connect(?HOST, Port, [{packet, 4} | ?OPTIONS]),
    {ok, Server} = gen_tcp:accept(Listener),
    Packets = [binary:copy(<<Number:32>>, Number * Number) || Number <- lists:seq(1, 300)],
    Send = fun(Socket) -> [ok = gen_tcp:send(Socket, Packet) || Packet <- Packets] end,
    Take = fun(Socket) -> [{ok, Packet} = gen_tcp:recv(Socket, 0) || Packet <- Packets] end,
    Jobs = [spawn_monitor(fun() -> Job(Socket) end) || Job <- [Send, Take],
                                                       Socket <- [Client, Server]],
    [normal = receive {'DOWN', Monitor, _, _, Why} -> Why end || {_, Monitor} <- Jobs].

options() ->
    Set = [{nodelay, true}, {keepalive, true}, {linger, {true, 7}}, {reuseaddr, true}],
    {Listener, Port} = listen(Set),
    {ok, Set} = inet:getopts(Listener, [Name || {Name, _} <- Set]),
    %% Alone, the option must not let a socket take a port that is in use.
    {error, eaddrinuse} = gen_tcp:listen(Port, [{reuseaddr, true} | ?OPTIONS]),
    Shared = [{reuseaddr, true}, {reuseport, true} | ?OPTIONS],
    {ok, First} = gen_udp:open(0, Shared),
    {ok, _} = gen_udp:open(element(2, inet:port(First)), Shared).

datagrams() ->
    {ok, Sender} = gen_udp:open(0, ?OPTIONS),
    {ok, Receiver} = gen_udp:open(0, [{buffer, 4} | ?OPTIONS]),
    [{ok, From}, {ok, To}] = [inet:port(Socket) || Socket <- [Sender, Receiver]],
    {error, timeout} = gen_udp:recv(Receiver, 0, 10),
    ok = gen_udp:send(Sender, ?HOST, To, "too long"),
    {ok, {?HOST, From, <<"too ">>}} = gen_udp:recv(Receiver, 0),
    ok = inet:setopts(Receiver, [{active, true}]),
    [begin
         ok = gen_udp:send(Sender, ?HOST, To, Bytes),
         receive {udp, Receiver, ?HOST, From, Got} -> Bytes = Got end
     end || Bytes <- [<<"a">>, <<>>, <<"b">>]].

host() ->
    {ok, [_ | _]} = inet:gethostname(),
    {ok, ?HOST} = inet:getaddr("localhost", inet),
    {ok, Interfaces} = inet:getifaddrs(),
    [Loopback] = [Facts || {_, Facts} <- Interfaces, lists:member({addr, ?HOST}, Facts)],
    true = lists:member(loopback, proplists:get_value(flags, Loopback)),
    true = lists:member({netmask, {255, 0, 0, 0}}, Loopback).

refusals() ->
    {error, eafnosupport} = gen_tcp:listen(0, [{ifaddr, {local, "name"}}]),
    {ok, Socket} = gen_udp:open(0, ?OPTIONS),
    {ok, Port} = inet:port(Socket),
    {error, einval} = inet:setopts(Socket, [{recvttl, true}]),
    {error, enotsup} = gen_udp:send(Socket, ?HOST, Port, [{ttl, 3}], "bytes").

%% A program that halts with a socket open has still sent all that it gave the socket.
at_halt() ->
    {Listener, Port} = listen([{show_econnreset, true}]),
    open_port({spawn_executable, code:root_dir()}, [{args, [integer_to_list(Port)]}]),
    {ok, Socket} = gen_tcp:accept(Listener),
    timer:sleep(200),
    {ok, <<_:5000000/binary>>} = gen_tcp:recv(Socket, 5000000),
    {error, closed} = gen_tcp:recv(Socket, 0).
