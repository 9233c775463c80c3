%% The modules `socket` and `net`, on loopback.
-module(socket_module).
-export([main/1]).

-define(HERE, #{family => inet, addr => loopback, port => 0}).

main(_) ->
    [Part() || Part <- [fun stream/0, fun selection/0, fun datagrams/0, fun options/0,
                        fun ownership/0, fun descriptors/0, fun backend/0, fun names/0]].

show(Label, Term) -> io:format("~p: ~kp~n", [Label, Term]).

pair() ->
    {ok, Listener} = socket:open(inet, stream, tcp),
    ok = socket:bind(Listener, ?HERE),
    ok = socket:listen(Listener),
    {ok, Address} = socket:sockname(Listener),
    {ok, Client} = socket:open(inet, stream),
    ok = socket:connect(Client, Address),
    {ok, Server} = socket:accept(Listener),
    {ok, Address} = socket:peername(Client),
    ok = socket:close(Listener),
    {Client, Server}.

stream() ->
    {Client, Server} = pair(),
    ok = socket:send(Client, [<<"ab">>, "cd"]),
    show(exact, socket:recv(Server, 3)),
    show(too_few, socket:recv(Server, 3, 50)),
    show(nothing, socket:recv(Server, 0, 0)),
    Large = << <<N:32>> || N <- lists:seq(1, 2000000) >>,
    spawn_link(fun() -> ok = socket:send(Client, Large), ok = socket:shutdown(Client, write) end),
    show(large, socket:recv(Server, byte_size(Large)) =:= {ok, Large}),
    show(ended, socket:recv(Server)),
    show(closing, [socket:close(Server), socket:close(Server), socket:send(Server, "x")]),
    ok = socket:close(Client).

selection() ->
    {Client, Server} = pair(),
    {select, {select_info, _, First}} = socket:recv(Server, 0, nowait),
    ok = socket:send(Client, "ready"),
    receive {'$socket', Server, select, First} -> ok end,
    show(selected, socket:recv(Server, 0, nowait)),
    {select, Second} = socket:recv(Server, 0, nowait),
    show(cancel, socket:cancel(Server, Second)),
    {select, {select_info, _, Third}} = socket:recv(Server, 0, nowait),
    Parent = self(),
    spawn_link(fun() -> Parent ! {closed, socket:close(Server)} end),
    receive {'$socket', Server, abort, {Third, Reason}} -> show(aborted, Reason) end,
    receive {closed, ok} -> ok = socket:close(Client) end.

datagrams() ->
    [{ok, Sender}, {ok, Receiver}] = [socket:open(inet, dgram, udp) || _ <- [1, 2]],
    [ok, ok] = [socket:bind(Socket, ?HERE) || Socket <- [Sender, Receiver]],
    [{ok, From}, {ok, To}] = [socket:sockname(Socket) || Socket <- [Sender, Receiver]],
    ok = socket:sendto(Sender, "one", To),
    {ok, {From, Data}} = socket:recvfrom(Receiver),
    show(datagram, Data),
    ok = socket:setopt(Receiver, {ip, recvttl}, true),
    ok = socket:setopt(Sender, {ip, ttl}, 7),
    ok = socket:sendmsg(Sender, #{addr => To, iov => [<<"too ">>, <<"long">>]}),
    {ok, #{addr := From} = Message} = socket:recvmsg(Receiver, 3, 64),
    show(message, maps:with([iov, flags], Message)),
    show(controls, [maps:with([level, type, value], It) || It <- map_get(ctrl, Message)]),
    show(in_use, socket:bind(element(2, socket:open(inet, dgram)), To)),
    [ok, ok] = [socket:close(Socket) || Socket <- [Sender, Receiver]].

options() ->
    {ok, Socket} = socket:open(inet, stream),
    Settings = [{{socket, keepalive}, true}, {{tcp, nodelay}, true}, {{otp, rcvbuf}, 100},
                {{socket, linger}, #{onoff => true, linger => 3}}, {{otp, meta}, [any]}],
    [show(Name, {socket:setopt(Socket, Name, Value), socket:getopt(Socket, Name)})
     || {Name, Value} <- Settings],
    [show(Name, socket:getopt(Socket, {socket, Name})) || Name <- [domain, type, protocol]],
    show(unknown, socket:getopt(Socket, {socket, no_such_option})),
    show(info, maps:with([domain, type, protocol, rstates, wstates], socket:info(Socket))),
    show(unconnected, socket:peername(Socket)),
    ok = socket:close(Socket).

ownership() ->
    {Client, Server} = pair(),
    Owner = spawn(fun() -> receive stop -> ok end end),
    ok = socket:setopt(Server, {otp, controlling_process}, Owner),
    show(not_owner, socket:setopt(Server, {otp, controlling_process}, self())),
    Monitor = socket:monitor(Server),
    Owner ! stop,
    receive {'DOWN', Monitor, socket, Server, Reason} -> show(down, Reason) end,
    show(peer, socket:recv(Client)),
    ok = socket:close(Client).

%% A descriptor goes from one local socket to another.
descriptors() ->
    Address = #{family => local, path => <<0, (list_to_binary(os:getpid()))/binary>>},
    [{ok, Sender}, {ok, Receiver}] = [socket:open(local, dgram) || _ <- [1, 2]],
    ok = socket:bind(Receiver, Address),
    {Client, Server} = pair(),
    {ok, Number} = socket:getopt(Client, {otp, fd}),
    Rights = #{level => socket, type => rights, data => <<Number:32/native>>},
    ok = socket:sendmsg(Sender, #{addr => Address, iov => [<<"fd">>], ctrl => [Rights]}),
    {ok, #{ctrl := [#{type := rights, data := <<Copy:32/native>>}]}} = socket:recvmsg(Receiver),
    {ok, Adopted} = socket:open(Copy),
    ok = socket:send(Adopted, "through a copy"),
    show(passed, socket:recv(Server)).

backend() ->
    Options = [{inet_backend, socket}, binary, {packet, 2}, {ip, loopback}],
    {ok, Listener} = gen_tcp:listen(0, Options),
    {ok, Port} = inet:port(Listener),
    {ok, Client} = gen_tcp:connect({127, 0, 0, 1}, Port, [{packet, 2}]),
    {ok, Server} = gen_tcp:accept(Listener),
    ok = gen_tcp:send(Client, "framed"),
    receive {tcp, Server, Data} -> show(backend, {element(2, Server), Data}) end.

names() ->
    {ok, Index} = net:if_name2index("lo"),
    show(interface, {net:if_index2name(Index), net:if_name2index("no_such")}),
    {ok, Own} = net:getifaddrs(#{family => inet, flags => [loopback]}),
    show(loopback, lists:member({127, 0, 0, 1}, [Ip || #{addr := #{addr := Ip}} <- Own])),
    {ok, Found} = net:getaddrinfo("127.0.0.1", "80"),
    show(addresses, lists:usort([Address || #{addr := Address} <- Found])),
    Web = #{family => inet, addr => {127, 0, 0, 1}, port => 80},
    show(name, net:getnameinfo(Web, [numerichost, numericserv])).
