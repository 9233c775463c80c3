%% AES-256-GCM: seals and opens a TLS record's worth of bytes.
-module(aes_gcm).
-export([main/1]).

main([Count]) ->
    Plain = binary:copy(<<"sixteen bytes...">>, 1024),
    Round = fun(N, Last) ->
                {Key, Iv} = {<<Last/binary, Last/binary>>, <<N:96>>},
                {Sealed, Tag} =
                    crypto:crypto_one_time_aead(aes_256_gcm, Key, Iv, Plain, "head", true),
                <<_:16384/binary>> =
                    crypto:crypto_one_time_aead(aes_256_gcm, Key, Iv, Sealed, "head", Tag, false),
                Tag
            end,
    Tag = lists:foldl(Round, <<0:128>>, lists:seq(1, list_to_integer(Count))),
    io:format("~s~n", [binary:encode_hex(Tag)]).
