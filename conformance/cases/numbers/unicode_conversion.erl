%% Character data in every encoding, cut within characters, invalid and malformed.
-module(unicode_conversion).
-export([main/1]).

main(Arguments) ->
    put(verbose, Arguments =:= ["verbose"]),
    put(seed, 5),
    Text = lists:append(lists:duplicate(3000, [$a, 229, 8364, 16#1F600])),
    Long = unicode:characters_to_binary(Text),
    Data = [Text, Long, [Long, <<226>>], <<Long/binary, 255, "rest">>, [Text, -1], atom, <<1:1>>,
            [<<255>>, atom], [97 | 98], 97, [1 bsl 70] | times(1500, fun() -> data(3) end)],
    [digest(F, [{D, call(unicode, F, [D, Encoding])} || D <- Data])
     || F <- [characters_to_list, characters_to_binary], Encoding <- [unicode, latin1]],
    Wide = [utf16, {utf16, big}, {utf16, little}, utf32, {utf32, little}],
    [digest(F, [{E, D, flatten_rest(call(unicode, F, [D, E]))}
                || E <- Wide, D <- times(100, fun() -> wide(E) end)])
     || F <- [characters_to_list, characters_to_binary]],
    digest(encodings, [call(unicode, characters_to_list, ["a", E])
                       || E <- [utf8, bad, {utf8, big}]]),
    digest(bin_is_7bit, [unicode:bin_is_7bit(D) || D <- Data]),
    io:format("~s~n", [io:printable_range()]).

data(0) ->
    pick([97, 229, 8364, 97, 229, 8364, pick([16#D800, 16#110000, 16#FFFE]), [],
          bytes(), bytes(), <<"plain">>, <<226>>, <<130, 172>>, <<130>>]);
data(Depth) ->
    times(random(4), fun() -> data(random(Depth)) end) ++ pick([[], [], [], bytes()]).

bytes() ->
    Pieces = [97, 97, <<229/utf8>>, <<8364/utf8>>, <<16#1F600/utf8>>,
              128, 159, 192, 224, 237, 240, 255],
    list_to_binary(times(random(4), fun() -> pick(Pieces) end)).

wide(Encoding) ->
    Text = times(random(4), fun() -> pick([97, 8364, 16#1F600]) end),
    Whole = <<(unicode:characters_to_binary(Text, unicode, Encoding))/binary,
              (pick([<<>>, <<>>, <<0>>, <<16#DC, 16#DC, 16#DC, 16#DC>>]))/binary>>,
    pick([Whole, [8364, Whole], tuple_to_list(split_binary(Whole, random(byte_size(Whole) + 1)))]).

%% The documentation leaves open how the rest is nested.
flatten_rest({Tag, Converted, Rest}) -> {Tag, Converted, iolist_to_binary([Rest])};
flatten_rest(Converted) -> Converted.

%% Prints a checksum of many results; with the argument "verbose", each of them.
digest(Label, Results) ->
    [io:format("~0p~n", [Result]) || get(verbose), Result <- Results],
    io:format("~s: ~b results, ~b~n", [Label, length(Results), erlang:phash2(Results)]).

%% The result of a call, or its error and what the trace's first frame says about it.
call(Module, Function, Arguments) ->
    try apply(Module, Function, Arguments)
    catch error:Reason:Trace ->
        {_, Name, _, Location} = hd(Trace),
        {raised, Reason, Name, maps:get(cause, proplists:get_value(error_info, Location, #{}), [])}
    end.

%% From 0 to Limit - 1, the same in every run.
random(Limit) ->
    put(seed, get(seed) * 48271 rem 2147483647),
    get(seed) rem Limit.

pick(Choices) -> lists:nth(1 + random(length(Choices)), Choices).

times(Count, Make) -> [Make() || _ <- lists:seq(1, Count)].
