%% The natives behind ASN.1's codecs, on seeded random values and on damaged encodings.
-module(ber_values).
-export([main/1]).

main(_) ->
    rand:seed(exsss, 3),
    Encodings = [asn1rt_nif:encode_ber_tlv(value(4)) || _ <- lists:seq(1, 300)],
    show(encoded, Encodings),
    show(decoded, [decode(<<It/binary, "rest">>) || It <- Encodings]),
    Damaged = [decode(damage(damage(It))) || It <- Encodings, _ <- lists:seq(1, 10)],
    show(lists:usort([Reason || {error, {asn1, {Reason, _}}} <- Damaged]), Damaged),
    [io:format("~0p~n", [decode(It)])
     || It <- [<<>>, <<48, 128, 4, 1, 7, 48, 128, 0, 0, 0, 0, 9>>, <<48, 128, 4, 0>>,
               <<4, 128, 0, 0>>,
               <<31, 255, 255, 0>>, <<31, 129, 1>>, <<4, 133, 1, 0, 0, 0, 0>>, <<4, 130, 0, 1, 5>>,
               [4, <<1>>, [2]]]],
    {error, {asn1, {unknown, _}}} = decode(binary:copy(<<48, 128>>, 100000)),
    [io:format("~0p~n", [asn1rt_nif:encode_ber_tlv(It)])
     || It <- [atom, {tag, <<>>}, {1, value}, {1, [{2, <<>>} | tail]}, {16#3FFFF, []}]],
    [io:format("~w~n", [catch asn1rt_nif:encode_per_complete(It)])
     || It <- [[], [2], [1, 0, 1], [10, 3, 5, 2, 1], [1, 20, 2, 7, 8], [21, 0, 1, 9],
               [30, 4, 1, 240, 1],
               [40, 3, 3, 1, 0, 1, 1], [42, 0, 5, 2, 1, 1, 1], [1, 45, 12, 2, 255, 240],
               [47, 0, 9, 0, 1, 255, 1],
               [99], [20, 5, 1]]].

value(Depth) ->
    Tag = (rand:uniform(4) - 1) bsl 16 + rand:uniform(lists:nth(rand:uniform(3), [30, 127, 16383])),
    case rand:uniform(Depth + 1) of
        1 -> {Tag, rand:bytes(lists:nth(rand:uniform(6), [0, 1, 5, 127, 128, 300]))};
        _ -> {Tag, [value(Depth - 1) || _ <- lists:seq(2, rand:uniform(4))]}
    end.

damage(<<>>) -> <<>>;
damage(Bytes) ->
    {Start, <<_, Rest/binary>>} = split_binary(Bytes, rand:uniform(min(byte_size(Bytes), 12)) - 1),
    case rand:uniform(5) of
        1 -> Start;
        2 -> <<Start/binary, 128, Rest/binary, 0, 0>>;
        _ -> <<Start/binary, (rand:uniform(256)), Rest/binary>>
    end.

decode(Bytes) ->
    try asn1rt_nif:decode_ber_tlv(Bytes) catch exit:Reason -> Reason end.

show(Label, Results) ->
    Digest = erlang:md5(term_to_binary(Results, [{minor_version, 2}])),
    io:format("~0p ~s~n", [Label, binary:encode_hex(Digest)]).
