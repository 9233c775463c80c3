%% Full TLS 1.3 handshakes on loopback with ssl's defaults, each with the certificate checked.
-module(tls_connect).
-export([main/1]).

main([Count]) ->
    {ok, _} = application:ensure_all_started(ssl),
    Key = [{key, {namedCurve, secp256r1}}, {digest, sha256}],
    Chain = #{root => Key, intermediates => [], peer => Key},
    #{server_config := Server, client_config := Client} =
        public_key:pkix_test_data(#{server_chain => Chain, client_chain => Chain}),
    Common = [binary, {active, false}, {nodelay, true}, {versions, ['tlsv1.3']}],
    {ok, Listener} = ssl:listen(0, [{ip, loopback} | Common ++ Server]),
    {ok, {_, Port}} = ssl:sockname(Listener),
    spawn_link(fun() -> serve(Listener) end),
    Options = [{verify, verify_peer}, {server_name_indication, disable} | Common ++ Client],
    Visit = fun(_, Total) ->
                {ok, Socket} = ssl:connect({127, 0, 0, 1}, Port, Options),
                {ok, Greeting} = ssl:recv(Socket, 5),
                ssl:close(Socket),
                Total + byte_size(Greeting)
            end,
    io:format("~b~n", [lists:foldl(Visit, 0, lists:seq(1, list_to_integer(Count)))]).

serve(Listener) ->
    {ok, Raw} = ssl:transport_accept(Listener),
    {ok, Socket} = ssl:handshake(Raw),
    ok = ssl:send(Socket, "hello"),
    {error, closed} = ssl:recv(Socket, 0),
    serve(Listener).
