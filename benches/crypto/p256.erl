%% P-256: a key exchange, a signature and its check.
-module(p256).
-export([main/1]).

main([Count]) ->
    {Peer, _} = crypto:generate_key(ecdh, secp256r1, <<7:256>>),
    Round = fun(_, Last) ->
                {Public, Private} = crypto:generate_key(ecdh, secp256r1, Last),
                Signature = crypto:sign(ecdsa, sha256, Last, [Private, secp256r1]),
                true = crypto:verify(ecdsa, sha256, Last, Signature, [Public, secp256r1]),
                crypto:compute_key(ecdh, Peer, Private, secp256r1)
            end,
    Secret = lists:foldl(Round, <<1:256>>, lists:seq(1, list_to_integer(Count))),
    io:format("~s~n", [binary:encode_hex(Secret)]).
