%% Writes to a socket, a subprocess and a named pipe whose other ends are gone.
-module(peers).
-export([socket/0, subprocess/0, named_pipe/0]).

socket() ->
    {ok, Listener} = gen_tcp:listen(0, [{ip, loopback}, {active, false}]),
    {ok, Number} = inet:port(Listener),
    {ok, Socket} = gen_tcp:connect({127, 0, 0, 1}, Number, [{active, false}]),
    {ok, Peer} = gen_tcp:accept(Listener),
    gen_tcp:close(Peer),
    until_error(fun() -> gen_tcp:send(Socket, "data") end).

subprocess() ->
    process_flag(trap_exit, true),
    Port = open_port({spawn, "sh -c 'exec <&-; echo closed; sleep 1'"}, [{line, 80}]),
    receive {Port, {data, _}} -> port_command(Port, "data") end,
    receive {'EXIT', Port, epipe} -> ok end.

named_pipe() ->
    os:cmd("mkfifo pipe"),
    open_port({spawn, "head -c 1 pipe"}, []),
    {ok, File} = file:open("pipe", [write, raw]),
    until_error(fun() -> file:write(File, "data") end).

until_error(Write) ->
    case Write() of
        ok -> timer:sleep(1), until_error(Write);
        {error, _} -> ok
    end.
