%% Fields of every type, size and order at every bit offset, appends that share a buffer, and the
%% causes of failed constructions.
-module(bit_fields).
-export([main/1, id/1]).

-define(FAILS(Construction), failure(??Construction, fun() -> Construction end)).

main(Arguments) ->
    put(verbose, Arguments =:= ["verbose"]),
    put(seed, 3),
    Noise = list_to_binary(times(200, fun() -> random(256) end)),
    Sizes = lists:seq(0, 72) ++ [127, 128, 129, 135, 200, 600],
    Values = [5, -5, 16#0123456789ABCDEF, -16#FEDCBA9876543210F, 1 bsl 128, -1 bsl 128],
    digest(built_integers, [<<1:Offset, V:Size, V:Size/little, 1:1>>
                            || Offset <- [0, 1, 7], Size <- Sizes, V <- Values]),
    digest(matched_integers, [integers(Noise, Offset, Size) || Offset <- [0, 3, 7], Size <- Sizes]),
    digest(parts, [parts(Noise, Offset, Size) || Offset <- [0, 5, 8], Size <- Sizes]),
    Floats = [1, 1 bsl 200, -0.0, 65519.0, 65520.0, 2.9802322387695312e-8, 3.0e-8, 6.1e-5, 1.0e39
              | times(100, fun() -> random(1 bsl 20) * math:pow(2, random(50) - 45) end)],
    digest(built_floats, [<<1:Offset, F:Size/float, F:Size/float-little>>
                          || Offset <- [0, 3], Size <- [16, 32, 64], F <- Floats]),
    digest(matched_floats, [floats(Bits, Offset, Size) || Bits <- [Noise, <<-1:300>>, <<1:240>>],
                            Offset <- lists:seq(0, 150), Size <- [0, 8, 16, 32, 64, 128]]),
    Byte = fun() -> pick([0, 0, 16#10, 16#41, 16#80, 16#9F, 16#BF, 16#C0, 16#C2, 16#D8, 16#DC,
                          16#E0, 16#ED, 16#F0, 16#F4, 16#F8]) end,
    Encoded = times(2000, fun() -> list_to_binary(times(random(6), Byte)) end),
    digest(characters, [characters(<<0:Offset, B/binary>>, Offset)
                        || B <- Encoded, Offset <- [0, 3]]),
    digest(appends, lists:foldl(fun append/2, [<<>>], times(600, fun() -> random(90) end))),
    shared_buffer(),
    failures().

integers(Bits, Offset, Size) ->
    <<_:Offset, Rest/bits>> = Bits,
    <<_:Offset, Big:Size, _/bits>> = Bits,
    <<_:Offset, Little:Size/little, _/bits>> = Bits,
    <<Last:Size/bits, _/bits>> = Rest,
    <<Signed:Size/signed>> = Last,
    <<_:Offset, SignedLittle:Size/signed-little, _/bits>> = Bits,
    {Big, Little, Signed, SignedLittle}.

parts(Bits, Offset, Size) ->
    <<_:Offset, Part:Size/bits, Tail/bits>> = Bits,
    {<<Part/bits, Tail:Size/bits>>, <<1:3, Tail/bits, Part/bits>>}.

floats(Bits, Offset, Size) ->
    {[F || <<_:Offset, F:Size/float, _/bits>> <- [Bits]],
     [F || <<_:Offset, F:Size/float-little, _/bits>> <- [Bits]]}.

characters(Bits, Offset) ->
    [[{C, Rest, <<C/utf8>>} || <<_:Offset, C/utf8, Rest/bits>> <- [Bits]],
     [{C, Rest, <<C/utf16>>} || <<_:Offset, C/utf16, Rest/bits>> <- [Bits]],
     [{C, Rest, <<C/utf16-little>>} || <<_:Offset, C/utf16-little, Rest/bits>> <- [Bits]],
     [{C, Rest, <<C/utf32>>} || <<_:Offset, C/utf32, Rest/bits>> <- [Bits]],
     [{C, Rest, <<C/utf32-little>>} || <<_:Offset, C/utf32-little, Rest/bits>> <- [Bits]]].

%% Mostly to the newest version, and now and then to an older one, which must not disturb it.
append(Size, Versions) ->
    Base = lists:nth(min(length(Versions), pick([1, 1, 1, 1, 1, 2, 3])), Versions),
    [<<Base/bits, (-random(1000)):Size>> | Versions].

shared_buffer() ->
    Base = <<(i(binary:copy(<<1>>, 100)))/binary, 1:3>>,
    Self = self(),
    Others = [spawn(fun() -> Self ! {self(), <<Base/bits, N:13>>} end) || N <- [1, 2, 3]],
    Own = <<Base/bits, -1:13>>,
    digest(shared_buffer, [Base, Own | [receive {Pid, Bits} -> Bits end || Pid <- Others]]).

failures() ->
    ?FAILS(<<"abc", (i(a))>>),
    ?FAILS(<<(i(a)):(i(8)), 1:(i(b))>>),
    ?FAILS(<<(i(a)):8, (i(b))/binary>>),
    ?FAILS(<<1:(i(-1))>>),
    ?FAILS(<<1:(i(-1 bsl 70))>>),
    ?FAILS(<<1:(i(1 bsl 70))>>),
    ?FAILS(<<1:(i(1 bsl 58))/unit:256>>),
    ?FAILS(<<(i(a))/float>>),
    ?FAILS(<<(i(1 bsl 1024)):32/float>>),
    ?FAILS(<<(i(a)):(i(3))/float-unit:8>>),
    ?FAILS(<<(i(<<1:1>>))/binary>>),
    ?FAILS(<<1, (i(a)), (i(<<1:1>>))/binary>>),
    ?FAILS(<<1, (i(<<1, 2, 3>>))/binary-unit:16>>),
    ?FAILS(<<(i(<<1>>)):2/binary>>),
    ?FAILS(<<(i(a)):2/binary>>),
    ?FAILS(<<(i(-1))/utf8>>),
    ?FAILS(<<(i(16#D800))/utf16>>),
    ?FAILS(<<(i(a))/utf32>>).

failure(Label, Construct) ->
    try Construct() of
        Bits -> io:format("~s: ~w~n", [Label, Bits])
    catch error:Reason:Trace ->
        {?MODULE, _, _, Location} = hd(Trace),
        {error_info, Info} = lists:keyfind(error_info, 1, Location),
        io:format("~s: ~w ~kw~n", [Label, Reason, Info])
    end.

i(X) -> ?MODULE:id(X).

id(X) -> X.

%% Prints a checksum of many results; with the argument "verbose", each of them.
digest(Label, Results) ->
    [io:format("~0p~n", [Result]) || get(verbose), Result <- Results],
    io:format("~s: ~b results, ~b~n", [Label, length(Results), erlang:phash2(Results)]).

%% From 0 to Limit - 1, the same in every run.
random(Limit) ->
    put(seed, get(seed) * 48271 rem 2147483647),
    get(seed) rem Limit.

pick(Choices) -> lists:nth(1 + random(length(Choices)), Choices).

times(Count, Make) -> [Make() || _ <- lists:seq(1, Count)].
