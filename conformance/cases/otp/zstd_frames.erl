%% `zstd`, whole and streamed. Compressed bytes differ between encoders, so none is printed.
-module(zstd_frames).
-export([main/1]).

-define(EVENT, <<"{\"user\":\"name7\",\"event\":\"click\",\"page\":\"/shop/item/49\"}">>).

main(_) ->
    whole(),
    streamed(),
    dictionaries(),
    parameters(),
    damage(),
    files().

whole() ->
    show(reference, unpack(reference_frame(), #{}) =:= rows(200)),
    Text = rows(3000),
    show(levels, [is_packed(Text, #{compressionLevel => Level}) || Level <- [-20, 0, 1, 7, 19]]),
    show(small_window, is_packed(Text, #{windowLog => 10, checksumFlag => true})),
    show(several_jobs, is_packed(binary:copy(Text, 100), #{checksumFlag => true})),
    show(short, [zstd:decompress(zstd:compress(Data)) || Data <- [<<>>, "a", ["b", <<"c">>]]]),
    Skippable = <<16#184D2A53:32/little, 2:32/little, "no">>,
    show(frames, unpack([zstd:compress("a"), Skippable, zstd:compress("b")], #{})),
    [show(header, zstd:get_frame_header(Frame))
     || Frame <- [zstd:compress(Text), zstd:compress("a", #{contentSizeFlag => false}),
                  reference_frame(), Skippable, <<"no frame">>]].

streamed() ->
    {ok, Packer} = zstd:context(compress),
    {ok, Unpacker} = zstd:context(decompress),
    {continue, First} = zstd:stream(Packer, <<"one, ">>),
    [show(in_frame, attempt(fun() -> zstd:set_parameter(Packer, Key, Value) end))
     || {Key, Value} <- [{compressionLevel, 3}, {windowLog, 20}, {dictionary, "a"}]],
    {continue, Flushed} = zstd:flush(Packer),
    show(flushed, feed(Unpacker, [First, Flushed])),
    show(in_frame, attempt(fun() -> zstd:set_parameter(Unpacker, windowLogMax, 20) end)),
    {done, Last} = zstd:finish(Packer, <<"two">>),
    show(finished, feed(Unpacker, Last)),
    show(header, zstd:get_frame_header([First, Flushed])),
    show(bytewise, << <<(feed(Unpacker, <<Byte>>))/binary>> || <<Byte>> <= reference_frame() >>
                       =:= rows(200)),
    Zeros = iolist_to_binary(zstd:compress(<<0:3000000/unit:8>>)),
    {continue, _, Part} = zstd:stream(Unpacker, Zeros),
    ok = zstd:reset(Unpacker),
    show(bounded, {byte_size(Part) < 300000, byte_size(feed(Unpacker, Zeros))}),
    [show(pledged, attempt(fun() ->
         ok = zstd:set_parameter(Packer, pledgedSrcSize, Size),
         Start = feed(Packer, <<"abc">>),
         {done, End} = zstd:finish(Packer, <<"d">>),
         map_get(frameContentSize, element(2, zstd:get_frame_header([Start, End])))
     end)) || Size <- [2, 5, 4]],
    {_, Monitor} = spawn_monitor(fun() -> exit(attempt(fun() -> zstd:flush(Packer) end)) end),
    receive {'DOWN', Monitor, _, _, Reason} -> show(other_process, Reason) end,
    ok = zstd:close(Packer),
    show(closed, attempt(fun() -> zstd:flush(Packer) end)).

dictionaries() ->
    {ok, ForPacking} = zstd:dict(compress, dictionary(), #{compressionLevel => 5}),
    {ok, ForUnpacking} = zstd:dict(decompress, dictionary()),
    Frame = zstd:compress(?EVENT, #{dictionary => ForPacking}),
    show(ids, [zstd:get_dict_id(Each)
               || Each <- [dictionary(), ForPacking, ForUnpacking, Frame, <<"plain words">>]]),
    show(gain, iolist_size(Frame) < iolist_size(zstd:compress(?EVENT))),
    show(trained, [unpack(Each, #{dictionary => ForUnpacking}) || Each <- [Frame, event_frame()]]),
    show(missing, attempt(fun() -> zstd:decompress(Frame) end)),
    Plain = #{dictionary => ?EVENT},
    show(plain, unpack(zstd:compress(?EVENT, Plain), Plain)).

parameters() ->
    [show(Key, attempt(fun() ->
         {ok, Context} = zstd:context(Mode, #{Key => Value}),
         zstd:get_parameter(Context, Key)
     end))
     || {Mode, Key, Values} <- [{compress, compressionLevel, [0, 99, -5, high]},
                                {compress, windowLog, [0, 9, 12, 32]},
                                {compress, minMatch, [2, 7]},
                                {compress, strategy, [lazy2, 1]},
                                {compress, targetCBlockSize, [5, 200000]},
                                {compress, colour, [1]},
                                {decompress, windowLogMax, [0, 9, 12, wide]}],
        Value <- Values].

damage() ->
    Frame = reference_frame(),
    <<Body:(byte_size(Frame) - 1)/binary, Last>> = Frame,
    <<Header:6/binary, _/binary>> = Frame,
    [show(damaged, attempt(fun() -> byte_size(unpack(Data, #{})) end))
     || Data <- [<<"x">>, <<"no frame">>, <<Frame/binary, "!">>,
                 <<Body/binary, (Last bxor 1)>>, <<Header/binary, 7:24/little, 0>>,
                 <<Header/binary, (200000 bsl 3):24/little, 0>>, binary:part(Frame, 0, 20)]],
    show(window, attempt(fun() -> zstd:decompress(Frame, #{windowLogMax => 10}) end)).

files() ->
    {ok, Out} = file:open("rows.zst", [write, {zstd, #{}}]),
    [ok = file:write(Out, rows(Count)) || Count <- [2, 1]],
    ok = file:close(Out),
    {ok, In} = file:open("rows.zst", [read, binary, {zstd, #{}}]),
    show(file, file:read(In, 100)).

feed(Context, Data) ->
    case zstd:stream(Context, Data) of
        {continue, Output} -> Output;
        {continue, Rest, Output} -> <<Output/binary, (feed(Context, Rest))/binary>>
    end.

is_packed(Data, Options) ->
    Frame = zstd:compress(Data, Options),
    iolist_size(Frame) < byte_size(Data) + 20 andalso unpack(Frame, #{}) =:= Data.

unpack(Frame, Options) -> iolist_to_binary(zstd:decompress(Frame, Options)).

rows(Count) -> << <<"row ", (integer_to_binary(N))/binary, "\n">> || N <- lists:seq(1, Count) >>.

attempt(Action) -> try Action() catch error:Reason -> {error, Reason} end.

show(Label, Value) -> io:format("~p: ~0kp~n", [Label, Value]).

%% The command `zstd` made these three: `rows(200)`, a dictionary of events, and `?EVENT` with it.
reference_frame() ->
    base64:decode(
        "KLUv/QRoPQcAZhQmErAVpNUH9DB0ghCJ7N7jOQoHAigAHwAaAFNuiHBWNMWGCGdFU2qIcFY0hYYIZ0VTZhTDayud"
        "yyHCWdEEAQYCBALz//+llFJKKaUcIpwVTRlDhLOiKWKIcFY0JQwRzooC91prrbXWWltrrbXWWiullFJKKaVzzjnn"
        "nDOByIzjOI7jOI6jKIqiKIqiKIZhGIZhGIbhvffee2+Ax6gQaD4H4JU1EBDlAxQMY1SMYVKGYUqGMSp6EkmKBCQe"
        "6chGMGIRyjo8Jwx8CZ2l8BwNx2voLIXnaDhe5jbubmZqzYy7M+9mwE4Bck6vfA==").

dictionary() ->
    base64:decode(
        "N6Qw7JIQAAAWEOgK0wEAAAARAfAopZRbSpnGyWmEkDMEAAAAhAL6AwAABEAAAAFzIgYAAADsVAwAAAAAAAAEAAAA"
        "ABhQrQ4BAE4jAwAAAAAAAIRTtPsCAAAAAAAAAAAAAAAAAAABAAAABAAAAAgAAAA6Im5hbWUxMDQiLCJldmVudCI6"
        "ImNsaWNrIiwicGFnZSI6Ii9zaG9wL2l0ZW0vNzI4ImsiLCJwYWdlIjoiL3Nob3AvaXRlbS8zMDgifXsidXNlciI6"
        "Im5hbWUzNTUiLCJldmVuIjoibmFtZTMzMCIsImV2ZW50IjoiY2xpY2siLCJwYWdlIjoiL3Nob3AvaQ==").

event_frame() ->
    base64:decode(
        "KLUv/QZYkhB9AAAoNzQ5In0C/C7HhYwanQHgacEU").
