%% What the mutants are made from. It uses every kind of instruction, and calls nothing that could
%% reach beyond its own process.
-module(specimen).
-compile(nowarn_deprecated_catch).
-export([terms/0, maps/0, floats/0, funs/0, exceptions/0, receives/0, matching/0, building/0,
         native_records/0, id/1]).

-record(item, {name, count = 0, data = <<>>}).

id(Term) -> Term.

terms() ->
    Item = lists:foldl(fun bump/2, #item{name = id(first)}, id([1, 2, 3])),
    Wide = setelement(2, setelement(3, id({a, b, c, d}), x), y),
    Terms = id([{}, {1}, {1, 2}, {1, 2, 3, 4}, Item, [], "text", 1.5, 1 bsl 70, <<1:3>>, one, 7]),
    {Item, Wide, [kind(Term) || Term <- Terms], sum(id([4, 5, 6]))}.

bump(Step, #item{count = Count, data = Data} = Item) ->
    Item#item{count = Count + Step, data = <<Data/binary, Step>>}.

kind({}) -> empty;
kind({Only}) -> Only;
kind({Left, Right}) when Left < Right -> Right;
kind(#item{name = Name}) -> Name;
kind([Head | Tail]) -> {Tail, Head};
kind(one) -> 1;
kind(7) -> seven;
kind(Term) when is_float(Term); is_bitstring(Term) -> Term;
kind(Term) when is_integer(Term), Term rem 2 =:= 0 -> Term bsr 3;
kind(_) -> other.

sum([]) -> 0;
sum([Head | Tail]) -> Head + sum(Tail).

maps() ->
    Large = maps:from_list([{Key, -Key} || Key <- lists:seq(1, 40)]),
    #{a := First, {b} := Second} = Small = (id(#{a => 1, {b} => 2.0}))#{id(<<"c">>) => 3},
    #{7 := Seven} = Changed = Large#{id(3) := First, Small => Second},
    {Small#{a := Seven}, map_size(Changed), is_map_key(Small, Changed)}.

floats() -> orbit(id(1.5), id(2), 3).

orbit(X, Y, 0) -> {X, Y};
orbit(X, Y, Turns) when is_float(X) -> orbit(X * X - Y / 3, -(X + 0.5) * float(Y), Turns - 1).

funs() ->
    {Base, Name} = id({10, reverse}),
    Add = fun(Number) -> {Number + Base, Name} end,
    Down = fun Down(0) -> [Base]; Down(Number) -> [Add(Number) | Down(Number - 1)] end,
    {lists:map(Add, [1, 2]), (id(lists)):Name(Down(2)), (id(fun lists:last/1))("ab"),
     is_function(id(Add), 1), ?MODULE:id(Base), (id(?MODULE)):id(Name)}.

exceptions() -> [guarded(Way) || Way <- id([throw, exit, error, match, clause, none])].

guarded(Way) ->
    try
        try fail(Way) of
            Value when is_atom(Value) -> {Value, catch fail(throw)}
        catch
            throw:Thrown -> Thrown;
            exit:Cause:Where -> erlang:raise(error, {Cause}, Where)
        after
            put(way, Way)
        end
    catch
        Class:Reason:Trace -> {Class, Reason, is_list(id(Trace)), get(way)}
    end.

fail(throw) -> throw(ball);
fail(exit) -> exit(door);
fail(error) -> 1 div id(0);
fail(match) -> {_} = id([]);
fail(Way) -> case id(Way) of none -> fine end.

receives() ->
    [self() ! {number, Number} || Number <- [1, 2, 3]],
    Reference = make_ref(),
    self() ! {Reference, <<"reply">>},
    Reply = receive {Reference, <<Letter, _/binary>>} -> Letter end,
    Third = receive {number, Large} when Large > 2 -> Large after 1 -> late end,
    {Reply, Third, flush(), receive after id(0) -> done end}.

flush() -> receive Message -> [Message | flush()] after 0 -> [] end.

matching() ->
    Long = binary:copy(id(<<"abcdefgh">>), 12),
    Packet = <<1, 2:16, "GET", 2, 3, "xyz", 3, 2.5/float, 4, 300/utf8, 70000/utf16, 9/utf32-little,
               5, -3:77/little, 0:3, 6, Long/binary>>,
    {fields(id(Packet), []), [Byte || <<Byte:5, _:3>> <= id(<<"four">>)], fields(id(none), [])}.

fields(<<1, Number:16, "GET", Rest/binary>>, Found) -> fields(Rest, [Number | Found]);
fields(<<2, Size, Text:Size/binary, Rest/binary>>, Found) -> fields(Rest, [Text | Found]);
fields(<<3, Float/float, Rest/binary>>, Found) -> fields(Rest, [Float | Found]);
fields(<<4, A/utf8, B/utf16, C/utf32-little, Rest/binary>>, Found) ->
    fields(Rest, [{A, B, C, byte_size(Rest)} | Found]);
fields(<<5, Big:77/signed-little, _:3, Rest/binary>>, Found) -> fields(Rest, [Big | Found]);
fields(<<6, Part:70/binary, Rest/bits>>, Found) -> {Part, Rest, Found};
fields(Other, Found) -> {Other, Found}.

building() ->
    {Size, Text} = id({11, binary:copy(<<"long">>, 20)}),
    Doubled = << <<Byte, Byte:Size>> || <<Byte>> <= Text >>,
    Joined = join([Text, <<1:3>>, Doubled], <<>>),
    {Joined, <<Joined/bits, Size/utf8, 1.5:32/float, Text:3/binary, "end", Size:Size/little>>,
     #{Doubled => Size}}.

join([], Whole) -> Whole;
join([Part | Parts], Whole) -> join(Parts, <<Whole/bits, Part/bits>>).

-if(?OTP_RELEASE >= 29).
-record #point{x = 0, y, tags = [new]}.

native_records() ->
    Point = id(#point{y = id(2)}),
    #point{x = X, tags = Tags} = Moved = id(Point#point{x = 5}),
    {X, Tags, Moved#point.y, records:get(y, Point), Point < Moved}.
-else.
native_records() -> none.
-endif.
