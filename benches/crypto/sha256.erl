%% SHA-256 of a record's worth of bytes, and of a short key.
-module(sha256).
-export([main/1]).

main([Count]) ->
    Block = binary:copy(<<"sixteen bytes...">>, 1024),
    Round = fun(_, Last) -> crypto:hash(sha256, [Last, crypto:hash(sha256, Block)]) end,
    Digest = lists:foldl(Round, <<>>, lists:seq(1, list_to_integer(Count))),
    io:format("~s~n", [binary:encode_hex(Digest)]).
