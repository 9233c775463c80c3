%% A program that chooses the method `dns` gets the answers of the server that it names.
-module(own_name_server).
-export([main/1]).

main(_) ->
    {ok, Socket} = gen_udp:open(0, [binary, {ip, loopback}, {active, false}]),
    {ok, Port} = inet:port(Socket),
    spawn_link(fun() -> serve(Socket) end),
    inet_db:res_option(resolv_conf, ""),
    inet_db:res_option(nameservers, [{{127, 0, 0, 1}, Port}]),
    inet_db:set_lookup([dns]),
    io:format("~p~n~p~n", [inet:getaddrs("db.test", inet), inet:gethostbyaddr({127, 1, 2, 3})]).

serve(Socket) ->
    {ok, {Ip, Port, Bytes}} = gen_udp:recv(Socket, 0),
    {ok, Request} = inet_dns:decode(Bytes),
    [Query] = inet_dns:msg(Request, qdlist),
    Type = inet_dns:dns_query(Query, type),
    Answer = inet_dns:make_rr([{domain, inet_dns:dns_query(Query, domain)},
                               {type, Type}, {class, in},
                               {data, map_get(Type, #{a => {127, 1, 2, 3}, ptr => "db.test"})}]),
    Header = inet_dns:make_header(inet_dns:msg(Request, header), [{qr, true}, {ra, true}]),
    Reply = inet_dns:make_msg([{header, Header}, {qdlist, [Query]}, {anlist, [Answer]}]),
    ok = gen_udp:send(Socket, Ip, Port, inet_dns:encode(Reply)),
    serve(Socket).
