%% X25519: one side of a key exchange.
-module(x25519).
-export([main/1]).

main([Count]) ->
    {Peer, _} = crypto:generate_key(ecdh, x25519, <<7:256>>),
    Round = fun(_, Last) ->
                {_, Private} = crypto:generate_key(ecdh, x25519, Last),
                crypto:compute_key(ecdh, Peer, Private, x25519)
            end,
    Secret = lists:foldl(Round, <<1:256>>, lists:seq(1, list_to_integer(Count))),
    io:format("~s~n", [binary:encode_hex(Secret)]).
