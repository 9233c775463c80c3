%% TCP stops a read at urgent data, so a short read does not mean that a socket is drained.
-module(tcp_urgent).
-export([main/1]).

-define(SENDER, "use Socket; socket(S, PF_INET, SOCK_STREAM, 0);
                 connect(S, pack_sockaddr_in($ARGV[0], INADDR_LOOPBACK));
                 setsockopt(S, Socket::IPPROTO_TCP, Socket::TCP_NODELAY, 1);
                 send(S, 'ab', 0); send(S, '!', MSG_OOB); send(S, 'cd', 0);
                 syswrite(STDOUT, 'sent'); <STDIN>").

main(_) ->
    {ok, Listener} = gen_tcp:listen(0, [binary, {active, false}, {ip, loopback}]),
    {ok, Number} = inet:port(Listener),
    Sender = open_port({spawn_executable, os:find_executable("perl")},
                       [{args, ["-e", ?SENDER, integer_to_list(Number)]}]),
    {ok, Socket} = gen_tcp:accept(Listener),
    receive {Sender, _} -> timer:sleep(100) end,
    io:format("~p~n", [gen_tcp:recv(Socket, 0)]),
    ok = inet:setopts(Socket, [{active, true}]),
    receive {tcp, Socket, Rest} -> io:format("~p~n", [Rest]) end.
