%% An HTTP/1.1 server on the loopback address: a supervisor, a few acceptors, and a process for
%% each connection. It runs until SIGTERM. Port 0 means any that is free.
%%
%%     joist run examples/http_server.erl -- PORT
-module(http_server).
-behaviour(supervisor).
-export([main/1, init/1, start_acceptor/1]).

-define(ACCEPTORS, 4).
-define(IDLE_TIMEOUT_MS, 60000).

-spec main([string()]) -> no_return().
main([]) ->
    main(["8080"]);
main(Arguments) ->
    Options = [binary, {ip, loopback}, {packet, http_bin}, {active, false}, {reuseaddr, true},
               {nodelay, true}, {backlog, 4096}],
    case [string:to_integer(Argument) || Argument <- Arguments] of
        [{Port, ""}] when Port >= 0, Port < 65536 -> serve(gen_tcp:listen(Port, Options));
        _ -> fail(2, "usage: http_server [PORT]")
    end.

-spec serve({ok, gen_tcp:socket()} | {error, inet:posix()}) -> no_return().
serve({ok, Listener}) ->
    {ok, _} = supervisor:start_link(?MODULE, Listener),
    {ok, Port} = inet:port(Listener),
    io:format("Listening on http://127.0.0.1:~b~n", [Port]),
    receive after infinity -> ok end;
serve({error, Reason}) ->
    fail(1, ["cannot listen: ", inet:format_error(Reason)]).

-spec fail(pos_integer(), iodata()) -> no_return().
fail(Status, Message) ->
    io:format(standard_error, "~s~n", [Message]),
    halt(Status).

-spec init(gen_tcp:socket()) -> {ok, {supervisor:sup_flags(), [supervisor:child_spec()]}}.
init(Listener) ->
    Acceptors = [#{id => Number, start => {?MODULE, start_acceptor, [Listener]}}
                 || Number <- lists:seq(1, ?ACCEPTORS)],
    {ok, {#{intensity => 10}, Acceptors}}.

-spec start_acceptor(gen_tcp:socket()) -> {ok, pid()}.
start_acceptor(Listener) ->
    {ok, proc_lib:spawn_link(fun() -> accept(Listener) end)}.

-spec accept(gen_tcp:socket()) -> no_return().
accept(Listener) ->
    case gen_tcp:accept(Listener) of
        {ok, Socket} ->
            Handler = spawn(fun() -> receive yours -> converse(Socket) end end),
            _ = gen_tcp:controlling_process(Socket, Handler),
            Handler ! yours;
        {error, emfile} ->
            %% Descriptors come free as connections end.
            timer:sleep(100)
    end,
    accept(Listener).

-spec converse(gen_tcp:socket()) -> ok.
converse(Socket) ->
    case gen_tcp:recv(Socket, 0, ?IDLE_TIMEOUT_MS) of
        {ok, {http_request, Method, Target, Version}} ->
            KeepsAlive = read_headers(Socket, Version >= {1, 1}),
            case gen_tcp:send(Socket, respond(Method, Target)) of
                ok when KeepsAlive, Method =:= 'GET' -> converse(Socket);
                _ -> gen_tcp:close(Socket)
            end;
        _ ->
            gen_tcp:close(Socket)
    end.

%% Gives whether the client wants to keep the connection.
-spec read_headers(gen_tcp:socket(), boolean()) -> boolean().
read_headers(Socket, KeepsAlive) ->
    case gen_tcp:recv(Socket, 0, ?IDLE_TIMEOUT_MS) of
        {ok, {http_header, _, 'Connection', _, Value}} ->
            read_headers(Socket, string:equal(Value, "keep-alive", true));
        {ok, {http_header, _, _, _, _}} -> read_headers(Socket, KeepsAlive);
        {ok, http_eoh} -> KeepsAlive;
        _ -> false
    end.

-spec respond(atom() | binary(), term()) -> iodata().
respond('GET', {abs_path, <<"/">>}) -> response(<<"200 OK">>, <<"Hello, world!\n">>);
respond('GET', _) -> response(<<"404 Not Found">>, <<"Not found\n">>);
respond(_, _) -> response(<<"501 Not Implemented">>, <<"Only GET is served\n">>).

-spec response(binary(), binary()) -> iodata().
response(Status, Body) ->
    [<<"HTTP/1.1 ">>, Status, <<"\r\nContent-Type: text/plain\r\nContent-Length: ">>,
     integer_to_binary(byte_size(Body)), <<"\r\n\r\n">>, Body].
