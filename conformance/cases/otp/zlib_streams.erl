%% zlib's streams: formats, flushes, dictionaries, the end of a stream, and misuse.
-module(zlib_streams).
-export([main/1]).

-define(T(Expr), show(??Expr, fun() -> Expr end)).

main(_) ->
    Text = iolist_to_binary([[integer_to_list(N * N), " squared\n"] || N <- lists:seq(1, 9000)]),
    ?T([Unpack(Pack(Data)) =:= iolist_to_binary(Data)
        || Data <- [<<>>, "a", [<<"b">>, [Text]], binary:copy(<<0>>, 16384),
                    binary:copy(<<0>>, 16385)],
           {Pack, Unpack} <- [{fun zlib:compress/1, fun zlib:uncompress/1},
                              {fun zlib:zip/1, fun zlib:unzip/1},
                              {fun zlib:gzip/1, fun zlib:gunzip/1}]]),
    ?T({zlib:compress("a"), zlib:zip("a"), zlib:gzip("a"), byte_size(zlib:gzip(Text)) < 50000}),
    ?T(zlib:gunzip([zlib:gzip("one"), zlib:gzip("two")])),
    ?T(zlib:gunzip([zlib:gzip("one"), "trailing"])),
    ?T(zlib:uncompress([zlib:compress("one"), "trailing"])),
    ?T(zlib:uncompress(binary:part(zlib:compress(Text), 0, 100))),
    ?T(zlib:gunzip(<<"this is not gzip">>)),
    ?T(zlib:unzip(<<>>)),
    ?T(lists:usort([round_trip(Text, Level, 15, Strategy)
                    || Level <- [0, 1, 9], Strategy <- [default, filtered, huffman_only, rle]])),
    [show(Bits, fun() -> {attempt(fun() -> round_trip(<<"abc">>, 6, Bits, default) end),
                          attempt(fun() -> zlib:inflateInit(zlib:open(), Bits) end)} end)
     || Bits <- [-15, -9, -8, 8, 9, 16, 17, 24, 25, 31, 32, 33, 40, 47]],
    pieces(Text),
    dictionaries(),
    misuse().

round_trip(Data, Level, Bits, Strategy) ->
    Packer = zlib:open(),
    ok = zlib:deflateInit(Packer, Level, deflated, Bits, 8, Strategy),
    Packed = zlib:deflate(Packer, Data, finish),
    ok = zlib:deflateEnd(Packer),
    iolist_to_binary(zlib:inflate(inflater(if Bits > 0 -> 47; true -> Bits end, cut), Packed))
        =:= Data.

pieces(Text) ->
    Packer = deflater(),
    Unpacker = inflater(15, error),
    ?T([iolist_to_binary(zlib:inflate(Unpacker, zlib:deflate(Packer, Piece, Flush)))
        || {Piece, Flush} <- [{"a", none}, {"b", sync}, {"", sync}, {"c", full}]]),
    ?T({zlib:deflateParams(Packer, 9, filtered), zlib:inflateGetDictionary(Unpacker)}),
    ?T(iolist_to_binary(zlib:inflate(Unpacker, zlib:deflate(Packer, "d", finish)))),
    ?T(zlib:deflate(Packer, [], finish)),
    ?T(zlib:deflate(Packer, "late", none)),
    ?T(zlib:inflate(Unpacker, "more")),
    ?T({zlib:deflateReset(Packer), zlib:inflateReset(Unpacker)}),
    ?T(chunks(Unpacker, zlib:safeInflate(Unpacker, zlib:deflate(Packer, Text, finish))) =:= Text),
    ?T({zlib:deflateEnd(Packer), zlib:inflateEnd(Unpacker)}),
    Bomb = inflater(15, cut),
    ?T(begin
           {continue, Chunk} = zlib:safeInflate(Bomb, zlib:compress(<<0:800000>>)),
           iolist_size(Chunk)
       end),
    Slow = inflater(31, reset),
    ?T(iolist_to_binary([zlib:inflate(Slow, <<Byte>>) || <<Byte>> <= zlib:gzip("byte by byte")])).

chunks(_, {finished, Chunk}) -> iolist_to_binary(Chunk);
chunks(Z, {continue, Chunk}) -> iolist_to_binary([Chunk, chunks(Z, zlib:safeInflate(Z, []))]).

dictionaries() ->
    Packer = deflater(),
    ?T(zlib:deflateSetDictionary(Packer, ["common ", <<"words">>])),
    Packed = zlib:deflate(Packer, "common words again", finish),
    Unpacker = inflater(15, cut),
    ?T(zlib:inflateSetDictionary(Unpacker, "too early")),
    ?T(zlib:inflate(Unpacker, Packed)),
    ?T(zlib:inflateSetDictionary(Unpacker, "wrong")),
    ?T({zlib:inflateSetDictionary(Unpacker, "common words"), zlib:inflate(Unpacker, [])}),
    ?T(zlib:inflateGetDictionary(inflater(15, cut))),
    ?T(zlib:inflate(inflater(15, cut), Packed, [{exception_on_need_dict, false}])),
    ?T(zlib:deflateSetDictionary(deflater(), atom)).

misuse() ->
    Z = zlib:open(),
    ?T(zlib:deflate(Z, "x")),
    ?T(zlib:inflateEnd(Z)),
    ?T(zlib:deflateInit(make_ref())),
    ?T({zlib:deflateInit(Z), zlib:deflateEnd(Z), zlib:deflateInit(Z)}),
    ?T(zlib:inflateInit(Z)),
    ?T(zlib:inflate(Z, [])),
    ?T({zlib:deflate(Z, "unfinished"), zlib:deflateEnd(Z)}),
    ?T({zlib:inflateInit(Z), zlib:inflateEnd(Z)}),
    ?T(zlib:set_controlling_process(Z, name)),
    ?T(zlib:close(Z)),
    ?T(zlib:close(Z)),
    ?T(zlib:deflateInit(Z)),
    Given = zlib:open(),
    ?T(zlib:set_controlling_process(Given, spawn(fun() -> receive _ -> ok end end))),
    ?T(zlib:close(Given)).

deflater() ->
    Z = zlib:open(),
    ok = zlib:deflateInit(Z),
    Z.

inflater(Bits, AtEnd) ->
    Z = zlib:open(),
    ok = zlib:inflateInit(Z, Bits, AtEnd),
    Z.

attempt(Fun) -> try Fun() catch error:Reason -> {raised, Reason} end.

show(Label, Fun) when is_integer(Label) -> show(integer_to_list(Label), Fun);
show(Label, Fun) ->
    io:format("~s -> ~0p~n", [[Character || Character <- Label, Character =/= $\s], attempt(Fun)]).
