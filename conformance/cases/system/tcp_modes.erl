%% TCP on the loopback address: active and packet modes, options, closing and back pressure.
-module(tcp_modes).
-export([main/1]).

-define(LOOPBACK, {127, 0, 0, 1}).

main(_) ->
    process_flag(trap_exit, true),
    [begin io:format("-- ~s~n", [element(2, erlang:fun_info(Part, name))]), Part() end
     || Part <- [fun options/0, fun passive/0, fun closing/0, fun active/0, fun packets/0,
                 fun pressure/0, fun listening/0, fun ownership/0, fun local/0, fun names/0]].

options() ->
    {Client, Server} = pair([]),
    show(inet:getopts(Client, [active, mode, packet, header, deliver, exit_on_close, delay_send,
                               high_watermark, low_watermark, send_timeout, send_timeout_close,
                               packet_size, nodelay, keepalive, linger, reuseaddr, priority, tos,
                               show_econnreset, buffer, high_msgq_watermark, low_msgq_watermark,
                               read_ahead])),
    show(inet:setopts(Client, [list, {nodelay, true}, {linger, {true, 3}}, {send_timeout, 50},
                               {packet, raw}, {recbuf, 30000}, {ttl, 9}, {keepalive, true}])),
    show(inet:getopts(Client, [mode, nodelay, linger, send_timeout, packet, buffer, ttl, keepalive,
                               {raw, 6, 1, 4}])),
    show([inet:setopts(Client, [Bad])
          || Bad <- [{packet, 3}, {active, often}, {colour, red}, odd, {active, 40000}]]),
    show([inet:getopts(Client, [colour]), try gen_tcp:listen(0, [odd]) catch C:R -> {C, R} end]),
    show({inet:sockname(Client) =:= inet:peername(Server), erlang:port_info(Client, name)}),
    ok = gen_tcp:send(Client, "abc"),
    {ok, _} = gen_tcp:recv(Server, 3),
    show([inet:getstat(Socket) || Socket <- [Client, Server]]),
    show(maps:with([states, active], inet:info(Client))).

passive() ->
    {Client, Server} = pair([]),
    ok = gen_tcp:send(Client, ["ab", <<"cd">>, $e]),
    show([gen_tcp:recv(Server, 2), gen_tcp:recv(Server, 9, 20), gen_tcp:recv(Server, 0, 0)]),
    ok = gen_tcp:unrecv(Server, "again"),
    show([gen_tcp:recv(Server, 0), gen_tcp:recv(Server, 1 bsl 27)]),
    Waiter = spawn(fun() -> gen_tcp:recv(Server, 0) end),
    timer:sleep(30),
    show(gen_tcp:recv(Server, 0, 0)),
    exit(Waiter, kill),
    ok = inet:setopts(Client, [{header, 2}]),
    ok = gen_tcp:send(Server, "xyz"),
    show(gen_tcp:recv(Client, 3)),
    ok = file:write_file("sent", binary:copy(<<"0123456789">>, 3000)),
    show({file:sendfile("sent", Server), inet:setopts(Client, [{header, 0}]),
          erlang:crc32(element(2, gen_tcp:recv(Client, 30000)))}).

closing() ->
    {Client, Server} = pair([]),
    ok = gen_tcp:send(Client, "last"),
    ok = gen_tcp:close(Client),
    show([gen_tcp:recv(Server, 0), gen_tcp:recv(Server, 0), gen_tcp:recv(Server, 0),
          gen_tcp:send(Server, "x"), gen_tcp:send(Server, "x"), inet:peername(Server),
          inet:setopts(Server, [{active, once}]), gen_tcp:shutdown(Server, write), mailbox()]),
    show([gen_tcp:recv(Client, 0), gen_tcp:send(Client, "x"), inet:setopts(Client, [binary]),
          inet:peername(Client), inet:getopts(Client, [active]), gen_tcp:close(Client)]),
    {Asker, Answerer} = pair([{exit_on_close, false}]),
    ok = gen_tcp:send(Asker, "question"),
    ok = gen_tcp:shutdown(Asker, write),
    show([gen_tcp:recv(Answerer, 0), gen_tcp:recv(Answerer, 0), gen_tcp:recv(Answerer, 0),
          gen_tcp:send(Answerer, "answer"), gen_tcp:recv(Asker, 0), gen_tcp:send(Asker, "more")]),
    [begin
         {Rude, Victim} = pair(Options),
         ok = inet:setopts(Rude, [{linger, {true, 0}}]),
         ok = gen_tcp:close(Rude),
         timer:sleep(20),
         show([case First of recv -> gen_tcp:recv(Victim, 0); send -> gen_tcp:send(Victim, "x") end,
               gen_tcp:recv(Victim, 0, 0), mailbox()])
     end || First <- [recv, send],
            Options <- [[], [{show_econnreset, true}], [{show_econnreset, true}, {active, true}]]].

active() ->
    {Client, Server} = pair([{packet, 1}]),
    [ok = gen_tcp:send(Client, [N]) || N <- "abcdef"],
    [show({Mode, inet:setopts(Server, [{active, Mode}]), mailbox(), inet:getopts(Server, [active])})
     || Mode <- [once, 2, 0, -1, true, 5, -2]],
    show(gen_tcp:recv(Server, 0)),
    ok = inet:setopts(Server, [{deliver, port}, list]),
    ok = gen_tcp:send(Client, "g"),
    ok = gen_tcp:close(Client),
    show({mailbox(), erlang:port_info(Server)}).

packets() ->
    [begin
         {Client, Server} = pair([]),
         ok = inet:setopts(Server, [{active, true} | Options]),
         ok = gen_tcp:send(Client, Bytes),
         ok = gen_tcp:close(Client),
         show({Options, mailbox()})
     end || {Options, Bytes} <-
                [{[{packet, 2}], <<0, 0, 0, 1, "a", 0, 5, "cut">>},
                 {[{packet, 4}, {packet_size, 3}], <<4:32, "long">>},
                 {[{packet, line}, list], "one\r\ntwo\nrest"},
                 {[{packet, line}, {line_delimiter, $;}], "a;b;"},
                 {[{packet, line}, {buffer, 4}], "abcdefg\n"},
                 {[{packet, http}], "GET /a HTTP/1.0\r\nHost: h\r\n\r\nHTTP/1.1 200 OK\r\n"},
                 {[{packet, httph_bin}], "A: 1\r\n\r\nB: 2\r\n\r\n"},
                 {[{packet, tpkt}], <<3, 0, 0, 5, 9>>},
                 {[{packet, ssl_tls}], <<22, 3, 1, 0, 1, 7>>}]],
    {Client, Server} = pair([{packet, 1}, {packet_size, 4}]),
    show([gen_tcp:recv(Server, 1),
          gen_tcp:send(Client, "too long"), gen_tcp:recv(Server, 0, 5000),
          gen_tcp:recv(Server, 0, 0)]).

pressure() ->
    Big = binary:copy(<<"x">>, 20 bsl 20),
    {Client, Server} = pair([{send_timeout, 30}]),
    show([gen_tcp:send(Client, Big), element(1, gen_tcp:send(Client, "more"))]),
    show(byte_size(element(2, gen_tcp:recv(Server, byte_size(Big))))),
    {Sender, Receiver} = pair([{packet, 4}]),
    spawn(fun() -> [ok = gen_tcp:send(Sender, Big) || _ <- [1, 2, 3]], gen_tcp:close(Sender) end),
    show([gen_tcp:recv(Receiver, 0) =:= {ok, Big} || _ <- [1, 2, 3, 4]]),
    {Stuck, _} = pair([{send_timeout, 30}, {send_timeout_close, true}]),
    show([gen_tcp:send(Stuck, Big) || _ <- [1, 2, 3]]),
    mailbox().

listening() ->
    {ok, Listener} = gen_tcp:listen(0, [{ip, loopback}]),
    {ok, Port} = inet:port(Listener),
    show([gen_tcp:accept(Listener, 0), gen_tcp:accept(Listener, 10), inet:peername(Listener),
          gen_tcp:send(Listener, "x"), gen_tcp:listen(Port, [{ip, loopback}]),
          maps:get(states, inet:info(Listener))]),
    Main = self(),
    [spawn(fun() ->
               Main ! case gen_tcp:accept(Listener) of
                          {ok, Socket} -> inet:getopts(Socket, [active, mode]);
                          Error -> Error
                      end
           end) || _ <- [1, 2, 3]],
    [{ok, _} = gen_tcp:connect(Host, Port, [{active, false}])
     || Host <- ["localhost", '127.0.0.1']],
    show(mailbox()),
    ok = gen_tcp:close(Listener),
    show([mailbox(), gen_tcp:accept(Listener), gen_tcp:connect(?LOOPBACK, Port, [])]).

ownership() ->
    {Client, Server} = pair([]),
    Heir = spawn(fun() -> receive stop -> ok end end),
    show([gen_tcp:controlling_process(Server, Heir), gen_tcp:controlling_process(Server, self())]),
    Monitor = inet:monitor(Server),
    Heir ! stop,
    show([gen_tcp:recv(Client, 0),
          receive {'DOWN', Monitor, Kind, Server, Why} -> {Kind, Why} end]).

local() ->
    {ok, Listener} = gen_tcp:listen(0, [{ifaddr, {local, "socket"}}, {active, false}]),
    {ok, Client} = gen_tcp:connect({local, "socket"}, 0, [local]),
    {ok, Server} = gen_tcp:accept(Listener),
    ok = gen_tcp:send(Client, "near"),
    show([gen_tcp:recv(Server, 0), inet:peername(Client), inet:peername(Server)]),
    {ok, First} = gen_udp:open(0, [{ip, loopback}, {active, 2}]),
    {ok, Second} = gen_udp:open(0, [{ip, loopback}, binary, {active, false}]),
    {ok, Port} = inet:port(First),
    ok = gen_udp:connect(Second, ?LOOPBACK, Port),
    [ok = gen_udp:send(Second, Datagram) || Datagram <- ["a", "b", "c"]],
    show([case Message of {udp, _, From, _, Data} -> {From, Data}; _ -> Message end
          || Message <- mailbox()]),
    show([element(3, element(2, gen_udp:recv(First, 0))),
          gen_udp:send(Second, binary:copy(<<0>>, 70000)), gen_udp:close(First),
          gen_udp:send(Second, "nobody"), gen_udp:recv(Second, 0, 500)]).

names() ->
    show([inet:getaddr("localhost", inet), inet:getaddrs(localhost, inet),
          inet:getaddr("127.1", inet), inet:getaddr({1, 2}, inet), inet:getaddr("::1", inet6)]),
    {ok, {hostent, Name, _, inet, 4, _}} = inet:gethostbyaddr(?LOOPBACK),
    {ok, Interfaces} = inet:getifaddrs(),
    {ok, Host} = inet:gethostname(),
    show([Name, Host =:= hd(string:split(os:cmd("uname -n") -- "\n", ".")),
          [lists:sublist(Keys, 3)
           || {_, Keys} <- Interfaces, lists:member({addr, ?LOOPBACK}, Keys)]]).

pair(Options) ->
    All = [binary, {active, false} | Options],
    {ok, Listener} = gen_tcp:listen(0, [{ip, ?LOOPBACK} | All]),
    {ok, Port} = inet:port(Listener),
    {ok, Client} = gen_tcp:connect(?LOOPBACK, Port, All),
    {ok, Server} = gen_tcp:accept(Listener),
    ok = gen_tcp:close(Listener),
    {Client, Server}.

%% It waits in several steps, so that one stall of the machine cannot pass for silence.
mailbox() -> mailbox(4).

mailbox(0) -> [];
mailbox(Steps) -> receive Message -> [Message | mailbox()] after 15 -> mailbox(Steps - 1) end.

show(Term) -> io:format("~p~n", [anonymous(Term)]).

anonymous(Port) when is_port(Port) -> socket;
anonymous([Head | Tail]) -> [anonymous(Head) | anonymous(Tail)];
anonymous(Tuple) when is_tuple(Tuple) -> list_to_tuple(anonymous(tuple_to_list(Tuple)));
anonymous(Other) -> Other.
