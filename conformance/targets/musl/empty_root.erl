%% A static program needs no file, and resolves names by /etc/hosts and by DNS.
-module(empty_root).
-export([main/1]).
-include_lib("kernel/src/inet_dns.hrl").

main(["bare", Text]) ->
    {ok, ["program"]} = file:list_dir("/"),
    [233, 8594] = Text,
    {Pid, Monitor} = spawn_monitor(fun() -> exit(lists:sum(lists:seq(1, 100))) end),
    receive {'DOWN', Monitor, process, Pid, Sum} -> io:format("~p~n", [Sum]) end;
main(["names"]) ->
    {ok, Socket} = socket:open(inet, dgram),
    ok = socket:ioctl(Socket, sifflags, "lo", #{up => true}),
    {ok, Server} = gen_udp:open(53, [binary, {ip, {127, 0, 0, 1}}, {active, false}]),
    spawn_link(fun() -> serve(Server) end),
    [io:format("~p~n", [inet:getaddr(Name, inet)])
     || Name <- ["listed.test", "served.test", "absent.test"]],
    {ok, {hostent, Listed, _, _, _, _}} = inet:gethostbyaddr({127, 0, 0, 9}),
    io:format("~s~n", [Listed]).

serve(Server) ->
    {ok, {Address, Port, Packet}} = gen_udp:recv(Server, 0),
    {ok, #dns_rec{header = Header, qdlist = [Query]} = Request} = inet_dns:decode(Packet),
    {Code, Answers} =
        case Query of
            #dns_query{domain = "served.test" = Name, type = a} ->
                {?NOERROR, [#dns_rr{domain = Name, type = a, data = {127, 0, 0, 8}}]};
            _ ->
                {?NXDOMAIN, []}
        end,
    Reply = Request#dns_rec{header = Header#dns_header{qr = true, rcode = Code}, anlist = Answers},
    ok = gen_udp:send(Server, Address, Port, inet_dns:encode(Reply)),
    serve(Server).
