%% TLS with OpenSSL's client and server and with curl, and the certificates that must be refused.
-module(tls_peers).
-export([main/1]).

-include_lib("public_key/include/public_key.hrl").

main(_) ->
    {ok, _} = application:ensure_all_started(ssl),
    logger:set_primary_config(level, none),
    Folder = string:trim(os:cmd("mktemp -d")),
    ok = file:set_cwd(Folder),
    [begin
         save(Name, certificates(Key, [])),
         [serve(Name, Version) || Version <- ["1.2", "1.3"]],
         [visit(Name, Version, Name, "localhost") || Version <- ["1.2", "1.3"]]
     end
     || {Name, Key} <- [{"ecdsa", {namedCurve, secp256r1}}, {"rsa", {rsa, 2048, 65537}}]],
    save("expired",
         certificates({namedCurve, secp384r1}, [{validity, {{2020, 1, 1}, {2021, 1, 1}}}])),
    [visit(Name, Version, Trusted, Host)
     || {Name, Trusted, Host} <- [{"ecdsa", "ecdsa", "other.example"},
                                  {"expired", "expired", "localhost"},
                                  {"ecdsa", "rsa", "localhost"}],
        Version <- ["1.2", "1.3"]],
    ok = public_key:cacerts_load("rsa.ca"),
    io:format("~b trusted~n", [length(public_key:cacerts_get())]),
    ok = file:set_cwd("/"),
    ok = file:del_dir_r(Folder).

certificates(Key, Extra) ->
    Options = [{key, Key}, {digest, sha256}],
    Names = #'Extension'{extnID = ?'id-ce-subjectAltName', extnValue = [{dNSName, "localhost"}],
                         critical = false},
    #{cert := Root} = Authority =
        public_key:pkix_test_root_cert(lists:concat([element(1, Key), " CA"]), Options),
    Peer = public_key:pkix_test_data(#{root => Authority,
                                       peer => [{extensions, [Names]} | Extra ++ Options]}),
    {Type, Private} = proplists:get_value(key, Peer),
    [{".ca", 'Certificate', Root}, {".crt", 'Certificate', proplists:get_value(cert, Peer)},
     {".key", Type, Private}].

save(Name, Files) ->
    [ok = file:write_file(Name ++ Extension, public_key:pem_encode([{Type, Der, not_encrypted}]))
     || {Extension, Type, Der} <- Files].

serve(Name, Version) ->
    {ok, Listener} = ssl:listen(0, [binary, {ip, loopback}, {active, false}, {packet, line},
                                    {certfile, Name ++ ".crt"}, {keyfile, Name ++ ".key"}]),
    {ok, {_, Port}} = ssl:sockname(Listener),
    Commands = ["curl -q -sS --noproxy '*' --resolve localhost:~b:127.0.0.1 https://localhost:~b/ "
                "--cacert ~s.ca --tls-max ~s",
                "printf 'GET /~b\\r\\n\\r\\n' | openssl s_client -quiet -verify_quiet "
                "-connect 127.0.0.1:~b -verify_return_error -verify_hostname localhost "
                "-CAfile ~s.ca -max_protocol TLSv~s"],
    [begin
         spawn_link(fun() -> answer(Listener) end),
         Printed = os:cmd(lists:flatten(io_lib:format(Command, [Port, Port, Name, Version]))),
         io:format("served ~s: ~s~n", [Name, lists:last(string:split(Printed, "\r\n\r\n"))])
     end
     || Command <- Commands],
    ssl:close(Listener).

answer(Listener) ->
    {ok, Raw} = ssl:transport_accept(Listener),
    {ok, Socket} = ssl:handshake(Raw),
    skip_headers(Socket),
    {ok, [{protocol, Protocol}]} = ssl:connection_information(Socket, [protocol]),
    ok = ssl:send(Socket, ["HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\n", atom_to_list(Protocol)]),
    ssl:close(Socket).

skip_headers(Socket) ->
    ssl:recv(Socket, 0) =:= {ok, <<"\r\n">>} orelse skip_headers(Socket).

visit(Name, Version, Trusted, Host) ->
    Arguments = ["s_server", "-accept", "127.0.0.1:0", "-naccept", "1", "-rev",
                 "-cert", Name ++ ".crt", "-key", Name ++ ".key",
                 "-max_protocol", "TLSv" ++ Version],
    Server = open_port({spawn_executable, os:find_executable("openssl")},
                       [{args, Arguments}, {line, 200}, stderr_to_stdout, exit_status]),
    Port = receive
               {Server, {data, {eol, "ACCEPT 127.0.0.1:" ++ Digits}}} -> list_to_integer(Digits)
           end,
    Options = [{active, false}, {packet, line}, {verify, verify_peer},
               {cacertfile, Trusted ++ ".ca"}, {server_name_indication, Host}],
    Result = case ssl:connect({127, 0, 0, 1}, Port, Options) of
                 {ok, Socket} ->
                     ok = ssl:send(Socket, "stressed\n"),
                     Answer = {ssl:recv(Socket, 0), ssl:connection_information(Socket, [protocol])},
                     ssl:close(Socket),
                     Answer;
                 {error, {tls_alert, {Alert, Text}}} ->
                     {Alert, string:find(Text, "hostname_check_failed") =/= nomatch}
             end,
    receive {Server, {exit_status, _}} -> ok end,
    io:format("visited ~s as ~s: ~0p~n", [Name, Host, Result]).
