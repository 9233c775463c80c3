%% The edges of what generated code does without the runtime.
-module(inline_paths).
-export([main/1]).

main(_) ->
    Terms = id([1, 1.0, 2, 1 bsl 70, a, {}, {1, a}, {1.0, a}, {a, 1}, [], "ab", "ac", [$a | b],
                <<>>, <<"ab">>, <<"ac">>, <<"ab", 1:1>>, tail(<<"xab">>)]),
    [io:format("~s~n", [[Compare(Left, Right) || Left <- Terms, Right <- Terms]])
     || Compare <- [fun order/2, fun equal_first/2, fun at_most/2]],
    show([literal(Term) || Term <- Terms]),
    appends(),
    [tails(binary:copy(<<"0123456789">>, Count)) || Count <- id([1, 6, 7, 20])],
    [show(unicode:characters_to_binary([lists:duplicate(Count, $a) | Rest]))
     || Count <- id([0, 63, 64, 65]), Rest <- [[955], [<<206>>, $b], [-1], <<"z">>]].

id(Term) -> case get(absent) of undefined -> Term; Other -> Other end.

show(Term) -> io:format("~w~n", [Term]).

order(Left, Right) when Left < Right -> $<;
order(Left, Right) when Left > Right -> $>;
order(_, _) -> $=.

equal_first(Left, Right) when Left == Right -> $=;
equal_first(Left, Right) when Left < Right -> $<;
equal_first(Left, Right) when Right < Left -> $>.

at_most(Left, Right) when Left > Right -> $>;
at_most(Left, Right) when Left == Right -> $=;
at_most(_, _) -> $<.

literal(Term) ->
    [Term =:= {}, Term =:= {1, a}, Term =:= "ab", Term =:= [$a | b], Term =:= <<>>,
     Term =:= <<"ab">>, Term =:= <<"ab", 1:1>>].

%% Only the first append to a binary may use its buffer.
appends() ->
    Base = count_up(id(<<>>), 1000),
    First = <<Base/binary, 1>>,
    Second = <<Base/binary, 2:16>>,
    Odd = <<(id(First))/binary, 1:1>>,
    Parts = [Base, First, Second, <<(id(Odd))/bits, 255>>, <<(id(Second))/binary, 955/utf8>>,
             << <<Byte, Byte>> || <<Byte>> <= Base >>],
    show([{bit_size(Part), erlang:crc32(bitstring_to_bytes(Part))} || Part <- Parts]),
    show([catch_reason(fun() -> count_up(Bad, 1) end) || Bad <- id([Odd, atom, {}])]).

count_up(Binary, 0) -> Binary;
count_up(Binary, Count) -> count_up(<<Binary/binary, Count:24>>, Count - 1).

bitstring_to_bytes(Bits) -> <<Bits/bits, 0:(-bit_size(Bits) band 7)>>.

catch_reason(Fun) -> try Fun() catch error:Reason -> Reason end.

tail(<<_, Rest/bits>>) -> Rest.

%% A tail that shares its bytes must behave as a copy does.
tails(Binary) ->
    Tails = all_tails(Binary),
    Copies = [binary:copy(Tail) || Tail <- Tails],
    Places = maps:from_list([{Copy, byte_size(Copy)} || Copy <- Copies]),
    garbage_collect(),
    self() ! Tails,
    show({receive Sent -> Sent =:= Copies end,
          term_to_binary(Tails) =:= term_to_binary(Copies),
          lists:sum([maps:get(Tail, Places) || Tail <- Tails]),
          [binary:referenced_byte_size(Tail) || Tail <- Tails, byte_size(Tail) < 4],
          [<<Tail/binary, "!">> || Tail <- Tails, byte_size(Tail) < 3],
          [Part || Size <- lists:seq(0, 66, 11), <<_:3, Part:Size/bits, _/bits>> <- [Binary]]}).

all_tails(<<_, Rest/binary>>) -> [Rest | all_tails(Rest)];
all_tails(<<>>) -> [].
