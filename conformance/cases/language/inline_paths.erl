%% The edges of operations that have several inline paths: characters of each length, bytes off a
%% byte boundary, classes of characters, copies of records and maps, early returns, and calls that
%% go on alike.
-module(inline_paths).
-export([main/1, id/1]).

-record(odd, {a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9, j = 10}).

main(_) ->
    Edges = [0, 16#7F, 16#80, 16#8F, 16#9F, 16#A0, 16#BF, 16#C0, 16#C1, 16#C2, 16#DF, 16#E0,
             16#ED, 16#EF, 16#F0, 16#F4, 16#FF],
    Texts = [<<A, B, C, 16#80>> || A <- Edges, B <- Edges, C <- Edges],
    show(erlang:phash2([character(shifted(Text, Skip, Size))
                        || Text <- Texts, Skip <- [0, 3], Size <- [7, 8, 15, 16, 23, 24, 32]])),
    show([bytes(shifted(<<1, 128, 255, 7>>, Skip, 29)) || Skip <- lists:seq(0, 8)]),
    show([{C, class(C)} || C <- ?MODULE:id([-1, 47, 48, 57, 58, 64, 65, 90, 91, 95, 96, 97, 122,
                                            123, 48.0, 1 bsl 70, a])]),
    Record = ?MODULE:id(#odd{}),
    show([Record#odd{a = x}, Record#odd{b = x}, Record#odd{j = x}, Record#odd{c = x, f = y}]),
    Keys = [a, k, n, z],
    Maps = [maps:from_keys(lists:sublist(Keys, From, Count), 0)
            || From <- [1, 2, 3, 4], Count <- [0, 1, 2, 3, 4]],
    show([{early(Map), late(Map)} || Map <- lists:usort(Maps)]),
    show([leaves(Tree) || Tree <- ?MODULE:id([1, {1, 2}, {{1, 2.5}, {1 bsl 59, 4}}])]),
    try leaves(?MODULE:id({{1, two}, 3}))
    catch error:Reason:Trace -> show({Reason, [{M, F} || {M, F, _, _} <- lists:sublist(Trace, 3)]})
    end,
    show(signs(?MODULE:id([1, -2, -3, 4, 0, 5]))),
    show(erlang:phash2(signs([N * N rem 7 - 3 || N <- lists:seq(1, 3000)]))),
    try signs(?MODULE:id([1, -2, 3, -4 | improper]))
    catch error:_:Calls -> show([lists:keyfind(line, 1, At) || {_, signs, _, At} <- Calls])
    end.

id(Term) -> Term.

show(Term) -> io:format("~kw~n", [Term]).

%% The bits stay where they are, at the end of a buffer or before others that must not be read.
shifted(Text, Skip, Size) ->
    <<_:Skip, Bits:Size/bits, _/bits>> = ?MODULE:id(<<0:Skip, Text/binary, 0:600>>),
    Bits.

character(<<C/utf8, Rest/bits>>) -> {C, bit_size(Rest)};
character(_) -> none.

bytes(<<Byte, Rest/bits>>) -> [Byte | bytes(Rest)];
bytes(_) -> [].

class(C) when C =:= $0; C =:= $1; C =:= $2; C =:= $3; C =:= $4; C =:= $5; C =:= $6; C =:= $7;
              C =:= $8; C =:= $9 -> digit;
class(C) when C =:= $a; C =:= $b; C =:= $c; C =:= $d; C =:= $e; C =:= $f; C =:= $g; C =:= $h;
              C =:= $_ -> name;
class(_) -> other.

early(#{k := Value} = Map) -> Map#{k := Value + 1};
early(_) -> none.

late(#{n := Value} = Map) -> Map#{n := Value + 1};
late(_) -> none.

leaves({Left, Right}) -> leaves(Left) + leaves(Right);
leaves(Leaf) -> Leaf * 4.

signs([N | Rest]) when N > 0 ->
    [N | signs(Rest)];
signs([0 | Rest]) ->
    [zero | signs(Rest)];
signs([N | Rest]) when N < 0 ->
    Negated = -N,
    [Negated | signs(Rest)];
signs([]) ->
    [].
