%% Plays other nodes against this one, by hand over loopback, and sends what no node should.
%% `nodes mutants SEED COUNT` tries any number of damaged signals, handshakes and epmd requests.
-module(bad_peer).
-export([start/0, state/1, faults/0, too_many_atoms/0, mutants/1]).

%% All that OTP 29 offers but an atom cache. The node is hidden, so `global` leaves it alone.
-define(FLAGS, 16#6D07DF5FBC).
-define(HEADER, 131, 68, 0).

start() ->
    register(echo, spawn(fun echo/0)),
    connect().

echo() ->
    receive {ping, From} -> From ! pong; _ -> ok end,
    echo().

dial(Port, Packet) ->
    {ok, Socket} = gen_tcp:connect({127, 0, 0, 1}, Port, [binary, {active, false}, {packet, Packet},
                                                         {nodelay, true}]),
    Socket.

dial() ->
    [Name, Host] = string:split(atom_to_list(node()), "@"),
    {port, Port, _} = erl_epmd:port_please(Name, Host),
    dial(Port, 2).

epmd_port() -> list_to_integer(os:getenv("ERL_EPMD_PORT")).

new_name() ->
    iolist_to_binary(["n", integer_to_list(erlang:unique_integer([positive])), "@localhost"]).

hello(Name, Flags) -> <<$N, Flags:64, 7:32, (byte_size(Name)):16, Name/binary>>.

handshake(Cookie) ->
    {Socket, Name} = {dial(), new_name()},
    ok = gen_tcp:send(Socket, hello(Name, ?FLAGS)),
    {ok, <<"sok">>} = gen_tcp:recv(Socket, 0),
    {ok, <<$N, _:64, Challenge:32, _/binary>>} = gen_tcp:recv(Socket, 0),
    ok = gen_tcp:send(Socket, [$r, <<1:32>>, erlang:md5([Cookie, integer_to_list(Challenge)])]),
    {Socket, binary_to_term(<<131, 88, 119, (byte_size(Name)), Name/binary, 1:32, 0:32, 7:32>>)}.

connect() ->
    {Socket, _} = Peer = handshake(atom_to_list(erlang:get_cookie())),
    {ok, <<$a, _/binary>>} = gen_tcp:recv(Socket, 0),
    ok = inet:setopts(Socket, [{packet, 4}]),
    Peer.

encode(Term) -> <<131, Bytes/binary>> = term_to_binary(Term), Bytes.

signal(Terms) -> iolist_to_binary([?HEADER | [encode(Term) || Term <- Terms]]).

to_echo({_, Pid}) -> encode({6, Pid, '', echo}).

fragment(Kind, Sequence, Number, Bytes) ->
    iolist_to_binary([131, Kind, <<Sequence:64, Number:64>>, [0 || Kind =:= 69], Bytes]).

%% Whether the node still answers on this connection.
state({Socket, Pid} = Peer) ->
    gen_tcp:send(Socket, [?HEADER, to_echo(Peer), encode({ping, Pid})]),
    await_pong(Socket).

await_pong(Socket) ->
    case gen_tcp:recv(Socket, 0, 60000) of
        {ok, Packet} ->
            case binary:longest_common_suffix([Packet, encode(pong)]) of
                6 -> open;
                _ -> await_pong(Socket)
            end;
        {error, timeout} -> stuck;
        {error, _} -> gen_tcp:close(Socket), closed
    end.

after_packets(Packets) ->
    fun() ->
        {Socket, _} = Peer = connect(),
        [gen_tcp:send(Socket, Packet) || Packet <- Packets(Peer)],
        try state(Peer) after gen_tcp:close(Socket) end
    end.

%% The node must close the socket by itself, unless `Then` ends the input.
after_bytes(Open, Bytes, Then) ->
    fun() ->
        Socket = Open(),
        ok = inet:setopts(Socket, [{packet, raw}]),
        gen_tcp:send(Socket, Bytes),
        Then =:= cut andalso gen_tcp:shutdown(Socket, write),
        await_pong(Socket)
    end.

%% The sizes suit `--max-memory 128M`, of which a connection may use 16.
faults() ->
    Connected = fun() -> element(1, connect()) end,
    Framed = fun(Bytes) -> <<(byte_size(Bytes)):16, Bytes/binary>> end,
    Payload = fun(Bytes) -> after_packets(fun(Peer) -> [[?HEADER, to_echo(Peer), Bytes]] end) end,
    Block = binary:copy(<<0>>, 65536),
    [{wrong_cookie, fun() -> await_pong(element(1, handshake("guess"))) end},
     {no_handshake, after_bytes(fun dial/0, Framed(<<"GET / HTTP/1.1">>), wait)},
     {cut_handshake, after_bytes(fun dial/0, <<40:16, $N, 0>>, cut)},
     {long_name,
      after_bytes(fun dial/0, Framed(hello(binary:copy(<<"a@">>, 30000), ?FLAGS)), wait)},
     {too_few_flags, after_bytes(fun dial/0, Framed(hello(new_name(), 4)), wait)},
     {long_epmd_request, after_bytes(fun() -> dial(epmd_port(), 2) end, <<60000:16, $x>>, wait)},
     {tick, after_packets(fun(_) -> [<<>>] end)},
     {cut_packet, after_bytes(Connected, <<100:32, ?HEADER>>, cut)},
     {largest_packet, after_bytes(Connected, <<-1:32>>, wait)},
     {packet_beyond_memory, after_bytes(Connected, <<(100 bsl 20):32>>, wait)},
     {no_header, after_packets(fun(_) -> [<<"hello">>] end)},
     {cached_atoms, after_packets(fun(_) -> [<<131, 68, 1, 8, 0, 1, $a, 82, 0>>] end)},
     {unknown_operation, after_packets(fun(_) -> [signal([{99, a}])] end)},
     {no_payload, Payload(<<>>)},
     {two_payloads, Payload(<<106, 106>>)},
     {false_length, Payload(<<108, -1:32, 106>>)},
     {compressed, Payload(binary:part(term_to_binary(Block, [compressed]), 1, 60))},
     {deep_term, Payload([binary:copy(<<104, 1>>, 50000), 106])},
     {growing_list, Payload([<<108, 8000000:32>>, binary:copy(<<106>>, 8000001)])},
     {growing_strings, Payload([104, 200, lists:duplicate(200, [107, <<-1:16, 0:65535/unit:8>>])])},
     {large_binary, Payload([<<109, (100 bsl 16):32>>, lists:duplicate(100, Block)])},
     {fragment_without_first, after_packets(fun(_) -> [fragment(70, 1, 1, <<106>>)] end)},
     {fragments_out_of_order,
      after_packets(fun(Peer) -> [fragment(69, 1, 3, to_echo(Peer)), fragment(70, 1, 1, [])] end)},
     {first_fragment_twice,
      after_packets(fun(Peer) -> lists:duplicate(2, fragment(69, 1, 2, to_echo(Peer))) end)},
     {endless_fragments, after_packets(fun(_) -> [fragment(69, 1, 1 bsl 60, Block)] end)},
     {growing_fragments,
      after_packets(fun(_) -> [fragment(69, 1, 1000, [0])
                               | [[131, 70, <<1:64, N:64>>, Block] || N <- lists:seq(999, 600, -1)]]
                    end)},
     {many_unfinished,
      after_packets(fun(_) -> [[131, 69, <<N:64, 2:64>>, 0, Block] || N <- lists:seq(1, 400)] end)},
     {interleaved_fragments,
      after_packets(fun(Peer) -> [fragment(69, N, 2, to_echo(Peer)) || N <- [1, 2]]
                                     ++ [fragment(70, N, 1, [106]) || N <- [2, 1]]
                    end)}].

%% Afterwards the node takes no new names, so this comes alone.
too_many_atoms() ->
    Name = fun(N) -> Text = integer_to_binary(N), <<119, (byte_size(Text)), Text/binary>> end,
    Atoms = << (Name(N)) || N <- lists:seq(1, erlang:system_info(atom_limit)) >>,
    List = [<<108, (erlang:system_info(atom_limit)):32>>, Atoms, 106],
    State = (after_packets(fun(Peer) -> [[?HEADER, to_echo(Peer), List]] end))(),
    Hello = hello(new_name(), ?FLAGS),
    {State, (after_bytes(fun dial/0, <<(byte_size(Hello)):16, Hello/binary>>, wait))()}.

%% One signal of each kind. No two changed bytes turn the target into a process of the system.
samples({_, From} = Peer, To) ->
    Name = atom_to_binary(node(From)),
    Theirs = binary_to_term(<<131, 90, 3:16, 119, (byte_size(Name)), Name/binary, 7:32, 1:96>>),
    Term = {[1, 2.5, "text", 1 bsl 70], #{key => <<1:9>>}, fun lists:sum/1, fun() -> To end},
    [signal(Terms)
     || Terms <- [[{22, From, To}, Term], [{33, From, alias()}, Term], [{37, 5, From, alias()}, hi],
                  [{1, From, To}], [{35, 9, From, To}], [{36, 9, From, To}], [{24, From, To}, Term],
                  [{8, From, To, normal}], [{19, From, To, Theirs}], [{19, From, nobody, Theirs}],
                  [{20, From, To, Theirs}], [{28, From, To, make_ref()}, Term], [{7, From, To}],
                  [{29, Theirs, From, From, {nowhere, f, 1}, [link, monitor]}, [Term]],
                  [{31, make_ref(), To, 3, From}]]]
        ++ [fragment(69, 5, 1, [to_echo(Peer), encode(Term)]),
            <<112, (term_to_binary({2, '', To}))/binary, (term_to_binary(Term))/binary>>].

target() ->
    Pid = spawn(fun Ignore() -> process_flag(trap_exit, true), receive _ -> Ignore() end end),
    case binary:part(encode(Pid), byte_size(encode(Pid)) - 12, 4) of
        <<_, High, Middle, Low>> when High > 0, Middle > 0, Low > 127 -> Pid;
        _ -> exit(Pid, kill), erlang:yield(), target()
    end.

pick(List) -> lists:nth(rand:uniform(length(List)), List).

damage(<<>>) ->
    <<0>>;
damage(Bytes) ->
    {Before, <<Byte, After/binary>>} = split_binary(Bytes, rand:uniform(byte_size(Bytes)) - 1),
    Other = pick([0, 1, 255, Byte + 1, Byte - 1, rand:uniform(255), 87 + rand:uniform(34)]),
    pick([Before, <<Before/binary, After/binary>>, <<Before/binary, Other, Byte, After/binary>>
          | lists:duplicate(6, <<Before/binary, Other, After/binary>>)]).

mutant(Samples) -> pick([damage(pick(Samples)), damage(damage(pick(Samples)))]).

mutants(Count) ->
    %% One changed bit makes a message to this process's alias an exit signal.
    process_flag(trap_exit, true),
    To = target(),
    Try = fun(_, {Socket, _} = Peer) ->
              gen_tcp:send(Socket, mutant(samples(Peer, To))),
              case state(Peer) of open -> {open, Peer}; closed -> {closed, connect()} end
          end,
    {States, {Last, _}} = lists:mapfoldl(Try, connect(), lists:seq(1, Count)),
    gen_tcp:close(Last),
    exit(To, kill),
    Requests = [<<"n">>, <<"zname">>, <<$x, 1:16, $M, 0, 6:16, 6:16, 4:16, "name", 0:16>>],
    [closed = (after_bytes(Open, <<(byte_size(Bytes)):16, Bytes/binary>>, cut))()
     || _ <- lists:seq(1, Count div 10),
        {Open, Bytes} <- [{fun dial/0, mutant([hello(new_name(), ?FLAGS)])},
                          {fun() -> dial(epmd_port(), 2) end, mutant(Requests)}]],
    [length([It || It <- States, It =:= State]) > Count div 10 || State <- [open, closed]].
