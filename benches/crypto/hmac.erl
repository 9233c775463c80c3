%% HMAC-SHA-256 of a signed cookie's worth of bytes, each under a new key.
-module(hmac).
-export([main/1]).

main([Count]) ->
    Cookie = binary:copy(<<"sixteen bytes...">>, 64),
    Round = fun(_, Key) -> crypto:mac(hmac, sha256, Key, Cookie) end,
    Mac = lists:foldl(Round, <<"key">>, lists:seq(1, list_to_integer(Count))),
    io:format("~s~n", [binary:encode_hex(Mac)]).
