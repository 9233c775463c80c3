%% RSA-2048 signatures, with PKCS #1 v1.5 and with PSS.
-module(rsa_sign).
-export([main/1]).

main([Count]) ->
    {Public, Key} = crypto:generate_key(rsa, {2048, 65537}),
    Private = [binary:decode_unsigned(Part) || Part <- Key],
    Pss = [{rsa_padding, rsa_pkcs1_pss_padding}, {rsa_pss_saltlen, -1}],
    Sign = fun(Text) -> crypto:sign(rsa, sha256, Text, Private) end,
    Round = fun(_, Last) -> crypto:sign(rsa, sha256, Sign(Last), Private, Pss) end,
    Text = lists:foldl(Round, <<>>, lists:seq(1, list_to_integer(Count))),
    io:format("~p~n", [crypto:verify(rsa, sha256, Text, Sign(Text), Public)]).
