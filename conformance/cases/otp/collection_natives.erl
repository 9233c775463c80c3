%% The natives on lists, tuples and maps and the type tests: their errors, and inputs on both sides
%% of the sizes at which they change their method.
-module(collection_natives).
-export([main/1]).

main(_) ->
    lists(),
    tuples(),
    types(),
    maps(),
    [sized(N) || N <- [0, 16, 17, 33, 600, 2047, 2048, 2049, 20000]],
    ok.

lists() ->
    [each(Fun, [[[]], [a], [[a | b]], [[1, 2]]]) || Fun <- [fun hd/1, fun tl/1, fun length/1]],
    [each(Fun,
          [[a, b], [[], b], [[a], b], [[a | b], []], [[1, 2, 1.0, 1], [1.0, 1, 7]], [[], [a | b]]])
     || Fun <- [fun erlang:'++'/2, fun erlang:append/2, fun erlang:'--'/2, fun erlang:subtract/2,
                fun lists:reverse/2]],
    each(fun lists:member/2, [[a, [a | b]], [c, [a | b]], [1, [1.0]], [{"x"}, [1, {"x"}]], [a, b]]),
    Rows = [x, {}, {1, a}, {2.0, {b, 1}}, {1 bsl 70, "c"}],
    [each(Fun, [[1.0, 1, Rows], [2, 1, Rows], [{b, 1.0}, 2, Rows], [float(1 bsl 70), 1, Rows],
                ["c", 2, Rows], [a, 3, Rows], [a, 0, []], [a, 1 bsl 70, []], [a, 1, [b | c]],
                [a, 1, [{a} | c]]])
     || Fun <- [fun lists:keyfind/3, fun lists:keymember/3, fun lists:keysearch/3]].

tuples() ->
    Positions = [0, 1, 2, 3, 4, -1, 1.0, 1 bsl 70],
    [each(Fun, [[1, x] | [[N, {a, b}] || N <- Positions]])
     || Fun <- [fun element/2, fun erlang:delete_element/2]],
    [each(Fun, [[1, x, y] | [[N, {a, b}, c] || N <- Positions]])
     || Fun <- [fun setelement/3, fun erlang:insert_element/3]],
    each(fun erlang:append_element/2, [[{}, a], [{a}, b], [[], a]]),
    each(fun erlang:make_tuple/2, [[0, a], [3, [x]], [-1, a], [1 bsl 24, a], [a, a]]),
    each(fun erlang:make_tuple/3,
         [[2, a, Changes] || Changes <- [[], [{1, x}, {1, y}], [{3, x}], [x], x]]),
    [each(Fun, [[{}], [[]], [{a, 1}], [[a, 1]], [[a | b]]])
     || Fun <- [fun tuple_size/1, fun tuple_to_list/1, fun list_to_tuple/1]].

types() ->
    Terms = [1, 1 bsl 70, 1.0, a, true, [], [a], {}, #{}, numbered(40), <<1>>, <<1:1>>, fun hd/1,
             self(), make_ref(), atomics:new(1, []), binary_to_term(<<131, 89, 119, 1, $n, 1:64>>)],
    [show(element(2, erlang:fun_info(Test, name)), [N || {N, T} <- lists:enumerate(Terms), Test(T)])
     || Test <- [fun is_atom/1, fun is_binary/1, fun is_bitstring/1, fun is_boolean/1,
                 fun is_float/1, fun is_function/1, fun is_integer/1, fun is_list/1, fun is_map/1,
                 fun is_number/1, fun is_pid/1, fun is_port/1, fun erlang:is_record/1,
                 fun is_reference/1, fun is_tuple/1]],
    each(fun is_function/2, [[fun hd/1, N] || N <- [1, 2, -1, 1 bsl 70, -(1 bsl 70), a]]),
    each(fun erlang:is_integer/3,
         [[1, 1, 1], [2, 0, 1], [1.0, 0, 2], [5, 0, 1 bsl 70], [a, 1, 2.0]]),
    each(fun is_record/2, [[{a}, a], [{a}, b], [{}, a], [x, 1]]),
    each(fun is_record/3, [[{a}, a, N] || N <- [1, 0, -1, b, 1.0, 1 bsl 70]] ++ [[{1}, 1, 1]]),
    each(fun erlang:'not'/1, [[true], [false], [1]]),
    [each(Fun, [[true, true], [true, false], [false, false], [false, 1], [a, true]])
     || Fun <- [fun erlang:'and'/2, fun erlang:'or'/2, fun erlang:'xor'/2]].

maps() ->
    [each(Fun, [[a, #{a => 1, b => 2}], [c, #{a => 1}], [a, x]])
     || Fun <- [fun map_get/2, fun is_map_key/2, fun maps:get/2, fun maps:find/2, fun maps:is_key/2,
                fun maps:remove/2, fun maps:take/2]],
    [each(Fun, [[a, 2, #{a => 1}], [1.0, 2, #{1 => 1, 2 => 2}], [a, 2, x]])
     || Fun <- [fun maps:put/3, fun maps:update/3]],
    [each(Fun, [[#{2 => a, 1.0 => b, {} => c}], [x]])
     || Fun <- [fun map_size/1, fun maps:keys/1, fun maps:values/1]],
    each(fun maps:merge/2, [[x, y], [#{}, y], [#{1 => a, 3 => b}, #{2 => c, 3 => d, 4 => e}],
                            [#{1 => a, 2 => b}, #{2 => c}], [#{1 => a}, #{1 => b, 2 => c}]]),
    each(fun maps:from_list/1, [[x], [[x]], [[{0.0, a}, {-0.0, b}, {0, c}]]]),
    each(fun maps:from_keys/2, [[x, 1], [[a | b], 1], [lists:duplicate(50, k), 1]]),
    Ordered = maps:iterator(#{1 => a, 2 => b}, reversed),
    show("ordered", {maps:next(Ordered), maps:is_iterator_valid([[7] | #{}]),
                     maps:is_iterator_valid([100000 | numbered(40)])}).

sized(N) ->
    Seq = lists:seq(1, N),
    Map = numbered(N),
    Pairs = maps:to_list(Map),
    Odd = maps:from_keys(lists:seq(1, 2 * N + 1, 2), odd),
    Texts = maps:from_keys([integer_to_binary(K) || K <- Seq], []),
    show("lists", erlang:phash2({length(Seq), Seq ++ Seq, lists:reverse(Seq, x),
                                 (Seq ++ Seq) -- Seq, Seq -- [N, 0], lists:member(N, Seq),
                                 lists:member(0, Seq), lists:keyfind(N, 1, Pairs),
                                 attempt(fun length/1, [Seq ++ x]),
                                 attempt(fun lists:reverse/2, [Seq ++ x, []])})),
    show("maps", [erlang:phash2(M) || M <- [Map, maps:merge(Map, Odd), maps:merge(Odd, Map),
                                            maps:merge(Map, Map#{1 => one}), maps:merge(Texts, Map),
                                            maps:without(Seq, Odd), #{V => K || K := V <- Map}]]),
    show("one order", {Pairs =:= lists:zip(maps:keys(Map), maps:values(Map)),
                       Pairs =:= maps:to_list(maps:iterator(Map)),
                       Pairs =:= [{K, V} || K := V <- Map],
                       lists:sort(Pairs) =:= maps:to_list(maps:iterator(Map, ordered))}).

numbered(N) -> maps:from_list([{K, -K} || K <- lists:seq(1, N)]).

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
