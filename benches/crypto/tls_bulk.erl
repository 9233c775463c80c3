%% A stream of megabytes through one TLS 1.3 connection on loopback, 64 KiB at a time.
-module(tls_bulk).
-export([main/1]).

main([Megabytes]) ->
    {ok, _} = application:ensure_all_started(ssl),
    Key = [{key, {namedCurve, secp256r1}}, {digest, sha256}],
    Chain = #{root => Key, intermediates => [], peer => Key},
    #{server_config := Server, client_config := Client} =
        public_key:pkix_test_data(#{server_chain => Chain, client_chain => Chain}),
    Common = [binary, {active, false}, {versions, ['tlsv1.3']}],
    {ok, Listener} = ssl:listen(0, [{ip, loopback} | Common ++ Server]),
    {ok, {_, Port}} = ssl:sockname(Listener),
    Chunks = 16 * list_to_integer(Megabytes),
    spawn_link(fun() -> serve(Listener, Chunks) end),
    Options = [{verify, verify_peer}, {server_name_indication, disable} | Common ++ Client],
    {ok, Socket} = ssl:connect({127, 0, 0, 1}, Port, Options),
    io:format("~b~n", [drain(Socket, 0, Chunks * 65536)]).

serve(Listener, Chunks) ->
    {ok, Raw} = ssl:transport_accept(Listener),
    {ok, Socket} = ssl:handshake(Raw),
    Chunk = binary:copy(<<"sixteen bytes...">>, 4096),
    [ok = ssl:send(Socket, Chunk) || _ <- lists:seq(1, Chunks)],
    ssl:recv(Socket, 0).

drain(_, Total, Total) -> Total;
drain(Socket, Received, Total) ->
    {ok, Bytes} = ssl:recv(Socket, 0),
    drain(Socket, Received + byte_size(Bytes), Total).
