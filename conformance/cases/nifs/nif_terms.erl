%% A module with no `-nifs`, whose stubs have bodies that an optimizer would like to use.
-module(nif_terms).
-export([main/1, arguments/1, private_data/0]).

main(_) ->
    Early = {fun arguments/1, fun ?MODULE:arguments/1, fun hidden/1},
    show(before, callers(Early)),
    ok = erlang:load_nif(filename:join(os:getenv("NIFS"), ?MODULE), 42),
    show(replaced, callers(Early)),
    show(private_data, private_data()),
    show(many, arguments(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, [ten], {11})),
    show(listed, {lists:member({hidden, 1}, module_info(nifs)),
                  lists:member(?MODULE, erlang:system_info(taints))}),
    show(in_a_match, in_a_match(<<1, 2, 3>>)),
    terms(), text(), binaries(), queues(), exceptions(), surroundings().

callers({Local, External, Private}) ->
    [arguments(1), ?MODULE:arguments(2), apply(?MODULE, list_to_atom("arguments"), [3]), Local(4),
     External(5), hidden(6), Private(7), lists:map(fun hidden/1, [8])].

in_a_match(<<Byte, Rest/binary>>) -> [{Byte, hidden(Rest)} | in_a_match(Rest)];
in_a_match(<<>>) -> [].

terms() ->
    [show(types, types(Term))
     || Term <- [a, <<1>>, <<1:1>>, 1.0, fun main/1, 0, 1 bsl 70, [], [a | b], #{}, self(),
                 list_to_port("#Port<0.0>"), make_ref(), {}]],
    [show(numbers, catch_error(fun() -> numbers(Number) end))
     || Number <- [0, -1, 1 bsl 31, 1 bsl 32, 1 bsl 61, -1 bsl 63, 1 bsl 63, 1 bsl 64,
                   1.5, 1.0e300]],
    Large = maps:from_list([{N, {N - 1}} || N <- lists:seq(0, 99)]),
    Nested = [0, {0, {1, 0}, []}, #{0 => 0, a => [0 | 0]}, <<"text">>, 2.5, 1 bsl 80],
    show(rebuild, {rebuild(Nested), rebuild(Large) =:= Large}),
    show(variadic, variadic([x])),
    show(lists, [lists(List) || List <- [[], [0, 1, 2], [a | b], a]]),
    show(order, [order(A, B) || {A, B} <- [{0, 0}, {1, 2.0}, {b, a}, {{[a]}, {[a]}}]]),
    show(order, element(2, order(1, 1.0))),
    show(wide_hash, wide_hash({a})),
    show(phash2, [phash2(Term) =:= erlang:phash2(Term) || Term <- [0, Nested, Large]]),
    show(maps, [maps(Map, Key) || {Map, Key} <- [{#{a => 0}, a}, {#{a => 1}, 2}, {none, 0}]]),
    show(walk, [walk(Map) || Map <- [#{}, #{a => 1, b => 2}, Large]]),
    show(encode, [binary_to_term(encode(Term)) =:= Term || Term <- [0, Nested, Large, self()]]),
    show(decode,
         [decode(Bytes) || Bytes <- [<<131, 97, 0, "more">>, <<131, 119, 4, "n0ne">>, <<>>]]).

text() ->
    [show(read_text, read_text(Text, Size, Encoding))
     || Text <- ["", "héllo", [a], "π", [$a | b], hé, 'π'], Size <- [3, 8], Encoding <- [1, 2]],
    [show(make_text, catch_error(fun() -> make_text(Text) end))
     || Text <- [<<"ok">>, <<"n", 233, "w", 0>>, binary:copy(<<"a">>, 256)]],
    show(make_utf8, [make_utf8(Text) || Text <- [<<"πé"/utf8>>, <<255>>]]).

binaries() ->
    Long = list_to_binary(lists:seq(1, 100)),
    <<_:3, Unaligned:70/binary, _/bits>> = Long,
    show(twice, [catch_error(fun() -> twice(Data) end)
                 || Data <- [<<1>>, [1, [<<2>>] | <<3>>], [256]]]),
    show(twice, [twice(Data) =:= {<<Data/binary, Data/binary>>,
                                  binary:part(<<Data/binary, Data/binary>>, 1, 2 * size(Data) - 2)}
                 || Data <- [Long, Unaligned]]),
    show(too_large, too_large()),
    Mapped = [mapped(Size, Gap) || Size <- [0, 3, 100], Gap <- [0, 1, 64]],
    erlang:garbage_collect(),
    show(mapped, [{lists:sum([N || <<N:4>> <= Bytes]), is_mapped(Bytes)} || Bytes <- Mapped]),
    Table = ets:new(t, []),
    ets:insert(Table, {key, mapped(100, 64), element(1, twice(Long))}),
    persistent_term:put(?MODULE, mapped(100, 64)),
    erlang:garbage_collect(),
    [{key, Sevens, Twice}] = ets:lookup(Table, key),
    show(stored, {Sevens =:= persistent_term:get(?MODULE),
                  erlang:crc32(<<Twice/binary, Sevens/binary>>)}).

queues() ->
    Long = binary:copy(<<"0123456789">>, 7),
    [show(queue, queue(List, Taken))
     || {List, Taken} <- [{[<<"abc">>, <<>>, Long, <<"rest">>], 0}, {[<<"abc">>, Long], 3},
                          {[<<"a">>], 2}, {[a], 0}, {[<<"a">> | b], 0}]].

exceptions() ->
    [try fail(Reason) catch Class:Caught:Trace ->
         [Top, {?MODULE, Caller, _, _} | _] = Trace,
         show(fail, {Class, Caught, Top, Caller =/= fail})
     end || Reason <- [0, {some, "reason"}]].

surroundings() ->
    show(format, format({a, [1, 2], <<"b">>, "c"})),
    Before = {erlang:monotonic_time(microsecond), erlang:unique_integer([positive, monotonic])},
    [Time, Offset, {_, _, _}, {_, _, _}, Unique, Reference, Converted] = clocks(),
    show(clocks, [element(1, Before) =< Time, Time =< erlang:monotonic_time(microsecond),
                  abs(Offset - erlang:time_offset(second)) =< 1, element(2, Before) < Unique,
                  is_reference(Reference), Converted]),
    show(variable, [variable() | [os:putenv("NIF_VARIABLE", Value) andalso variable()
                                  || Value <- ["1234567", "12345678"]]]),
    show(system_info,
         system_info() =:= {erlang:system_info(otp_release), erlang:system_info(schedulers), 2}).

catch_error(Fun) -> try Fun() catch error:Reason -> {error, Reason} end.

show(Label, Value) -> io:format("~w: ~0p~n", [Label, Value]).

private_data() -> stub.
arguments(X) -> {stub, X}.
arguments(_, _, _, _, _, _, _, _, _, _, _, _) -> stub.
hidden(<<Rest/binary>>) -> {stub, byte_size(Rest)};
hidden(X) -> X + 1.
types(_) -> stub.
numbers(_) -> stub.
rebuild(_) -> stub.
variadic(_) -> stub.
lists(_) -> stub.
order(_, _) -> exit(stub).
wide_hash(_) -> exit(stub).
phash2(_) -> exit(stub).
maps(_, _) -> exit(stub).
walk(_) -> exit(stub).
read_text(_, _, _) -> exit(stub).
make_text(_) -> exit(stub).
make_utf8(_) -> exit(stub).
twice(_) -> erlang:nif_error(stub).
too_large() -> erlang:nif_error(stub).
mapped(_, _) -> erlang:nif_error(stub).
is_mapped(_) -> erlang:nif_error(stub).
encode(_) -> erlang:nif_error(stub).
decode(_) -> erlang:nif_error(stub).
queue(_, _) -> erlang:nif_error(stub).
format(_) -> erlang:nif_error(stub).
fail(_) -> erlang:nif_error(stub).
clocks() -> erlang:nif_error(stub).
variable() -> erlang:nif_error(stub).
system_info() -> erlang:nif_error(stub).
