%% What programs store: the external format with all its options and old forms, and both hashes.
-module(stored_terms).
-export([main/1]).

main(_) ->
    hashes(),
    options(),
    identifiers(),
    funs(),
    damaged(),
    large().

hashes() ->
    Simple = [0, 1, -1, 255, 256, 1 bsl 27, -(1 bsl 27), 1 bsl 32, -(1 bsl 60), 1 bsl 64,
              -(1 bsl 100), 0.0, -0.0, 2.5, a, '', 'a rather long atom', list_to_atom([229, 8364]),
              [], "abcdefghi", [1, 2, a, 3, 300, 4 | 5], [[]], {}, #{}, #{a => #{1 => []}}, <<>>,
              <<1:1>>, <<1, 2:7>>, fun lists:map/2, foreign(88, <<1:32, 2:32, 3:32>>),
              foreign(120, <<5:32, 6:32, 3:32>>), foreign(89, <<6:32, 3:32>>),
              foreign(101, <<9:32, 1>>)],
    [show(io_lib:format("hash ~w", [N]),
          [Hash(Whole, 1 bsl 32) || Hash <- [fun erlang:phash/2, fun erlang:phash2/2],
                                    Whole <- [Term, {Term, [Term, Term]}]])
     || {N, Term} <- lists:enumerate(Simple)],
    Bytes = list_to_binary([N rem 251 || N <- lists:seq(1, 10000)]),
    Slices = [Slice || Skip <- [0, 3], Size <- [79000 | lists:seq(0, 210, 7)],
                       <<_:Skip, Slice:Size/bits, _/bits>> <- [Bytes]],
    show("slices",
         {erlang:phash2(Slices), erlang:phash(Slices, 1000), erlang:md5(term_to_binary(Slices))}),
    each(fun erlang:phash/2, [[a, 0], [a, (1 bsl 32) + 1], [a, b]]).

options() ->
    Term = {a, list_to_atom([229]), list_to_atom([8364]), -1.5e-300, fun hd/1},
    [each(Fun, [[Term, Options]
                || Options <- [[{minor_version, 0}], [{minor_version, 1}], [deterministic],
                               [{compressed, 0}], [{compressed, 10}], [{minor_version, 3}], [x], x,
                               [compressed | x], [local, deterministic]]])
     || Fun <- [fun term_to_binary/2, fun term_to_iovec/2, fun erlang:external_size/2]],
    show("round trips", [binary_to_term(term_to_binary(T, Options)) =:= T
                         || T <- [Term, lists:duplicate(30000, Term)],
                            Options <- [[{minor_version, 0}], [{compressed, 1}]]]),
    show("local", binary_to_term(term_to_binary({a, "b"}, [local]))),
    Map = maps:from_keys([1.0, a, <<>>, {} | lists:seq(1, 40)], #{b => 1, 2 => 2}),
    show("deterministic", erlang:md5(term_to_binary(Map, [deterministic]))),
    [A, B] = [binary:copy(<<1>>, Size) || Size <- [64, 65]],
    show("iovec", [[byte_size(P) || P <- term_to_iovec(T)] || T <- [A, B, {B, B, x}]]),
    Closure = fun() -> B end,
    show("closure", iolist_to_binary(term_to_iovec(Closure)) =:= term_to_binary(Closure)),
    Packed = term_to_binary(lists:duplicate(100, a), [compressed]),
    show("used", element(2, binary_to_term(<<Packed/binary, "more">>, [used, safe]))
             =:= size(Packed)),
    each(fun binary_to_term/2, [[<<131, 106>>, [x]], [<<131, 106>>, [safe | x]], [x, []], [x, x]]).

identifiers() ->
    Forms = [{103, <<1:32, 2:32, 3>>}, {88, <<-1:32, -1:32, 4:32>>}, {102, <<-1:32, 1>>},
             {89, <<7:32, 1:32>>}, {120, <<1:32, 2:32, 1:32>>}, {101, <<1:32, 1>>}],
    Terms = [foreign(Tag, Rest) || {Tag, Rest} <- Forms]
        ++ [binary_to_term(<<131, 114, 2:16, 115, 1, $n, 1, 1:32, 2:32>>),
            binary_to_term(<<131, 90, 5:16, 119, 1, $n, 9:32, -1:160>>),
            binary_to_term(<<131, 90, 3:16, 119, 13, "nonode@nohost", 0:32, 5:32, -1:64>>),
            binary_to_term(<<131, 88, 119, 13, "nonode@nohost", 5:32, 1:32, 0:32>>)],
    [show(node(Term), term_to_binary(Term)) || Term <- Terms],
    Alias = alias(),
    binary_to_term(term_to_binary(Alias)) ! through_the_alias,
    show("alias", receive Message -> Message end),
    Array = atomics:new(1, []),
    ok = atomics:put(binary_to_term(term_to_binary(Array)), 1, 5),
    show("resource", atomics:get(Array, 1)).

foreign(Tag, Rest) -> binary_to_term(<<131, Tag, 119, 1, $n, Rest/binary>>).

funs() ->
    Seq = lists:seq(1, 3),
    Closure = fun(X) -> {X, Seq} end,
    Encoded = term_to_binary(Closure),
    show("same fun", {binary_to_term(Encoded, [safe]) =:= Closure, (binary_to_term(Encoded))(x)}),
    Stale = <<131, 112, 59:32, 0, 7:128, 3:32, 1:32, 119, 4, "gone", 97, 3, 97, 9,
              88, 119, 13, "nonode@nohost", 0:96, 106>>,
    Gone = binary_to_term(Stale),
    show("stale fun", {Gone, erlang:phash2(Gone), erlang:phash(Gone, 1000),
                       erlang:fun_info(Gone, env), term_to_binary(Gone),
                       try Gone() catch error:Reason -> Reason end}),
    each(fun binary_to_term/2, [[<<131, 113, 119, 1, $a, 119, 1, $b, 97, 1>>, [safe]],
                                [term_to_binary(fun lists:seq/2), [safe]]]).

damaged() ->
    Zipped = zlib:compress(<<97, 1>>),
    each(fun binary_to_term/1,
         [[<<131, Rest/bits>>]
          || Rest <- [<<106, 1:1>>, <<77, 1:32, 8, 1>>, <<77, 1:32, 0, 1>>, <<77, 1:32, 9, 1>>,
                      <<108, 0:32, 97, 1>>, <<110, 0, 0>>, <<110, 1, 2, 5>>, <<111, -1:32, 0>>,
                      <<99, "1.5", 0:224>>, <<99, "15", 0:232>>, <<116, -1:32>>, <<105, -1:32>>,
                      <<100, 256:16, 0:2048>>, <<118, 2:16, 195, 165>>, <<82, 0>>,
                      <<103, 115, 1, $n, 1:64, 4>>, <<101, 115, 1, $n, -1:32, 1>>,
                      <<90, 6:16, 119, 1, $n, 1:32, -1:192>>, <<121, 0:32, 106>>,
                      <<88, 119, 13, "nonode@nohost", -1:64, 0:32>>, <<113, 97, 1, 97, 1, 97, 1>>,
                      <<80, 2:32, Zipped/binary>>, <<80, 1:32, Zipped/binary>>,
                      <<80, 3:32, Zipped/binary>>, <<80, 2:32, 120, 156>>,
                      <<104, 1, 80, 2:32, Zipped/binary>>,
                      <<67, 2:32, 1, 119, 1, $m, 119, 1, $r, 119, 1, $y, 119, 1, $x, 97, 1, 97,
                        2>>]]).

large() ->
    Term = [#{N => {integer_to_binary(N), N / 2, [N | a]}} || N <- lists:seq(1, 5000)],
    Whole = {Term, maps:from_keys(Term, x), list_to_tuple(Term)},
    Encoded = term_to_binary(Whole, [deterministic]),
    show("large", {erlang:md5(Encoded), erlang:external_size(Whole) =:= byte_size(Encoded),
                   binary_to_term(Encoded) =:= Whole, erlang:phash2(Whole),
                   erlang:phash(Whole, 1000)}).

%% Calls a function with each list of arguments. An error shows the top of its trace.
each(Fun, Calls) ->
    {name, Name} = erlang:fun_info(Fun, name),
    [io:format("~w ~0kP -> ~0kp~n", [Name, Arguments, 12, attempt(Fun, Arguments)])
     || Arguments <- Calls].

attempt(Fun, Arguments) ->
    try apply(Fun, Arguments)
    catch error:Reason:Trace ->
        [{Module, Name, _, Place} | _] = Trace,
        {Reason, Module, Name, proplists:get_value(error_info, Place)}
    end.

show(Label, Value) -> io:format("~s: ~0kp~n", [Label, Value]).
