%% Match specifications, and the ETS functions that select with them.
-module(ets_matching).
-export([main/1]).

-define(T(Expr), show(??Expr, fun() -> Expr end)).

main(_) ->
    heads(),
    bodies(),
    refused(),
    [selecting(Type) || Type <- [set, ordered_set, duplicate_bag]],
    ranges(),
    replacing(),
    compiled().

heads() ->
    Terms = [{1, 1}, {1, 1.0}, {a, [1, 2]}, {#{k => 1, j => 2}, <<"b">>}, {'$1', '_'}, atom,
             [x | y]],
    [show(Head, fun() -> run([{Head, [], ['$$']}], Terms) end)
     || Head <- ['_', '$5', {'$1', '$1'}, {'$2', '$0'}, {1, 1.0}, {'_', ['$1' | '$2']}, ['$1' | y],
                 {#{k => '$1'}, '_'}, {#{}, <<"b">>}, {#{k => 1}, '_'}, {#{'$1' => 1}, '_'},
                 {#{'_' => 1}, '_'}, {#{{'$1'} => 1}, '_'}, {'$01', '_'}, {'$100000000', '_'},
                 {'$_', '$$'}]].

bodies() ->
    Object = {7, 2.5, [a, b], #{k => v}, <<"bytes">>, {r, 1}},
    Head = {'$1', '$2', '$3', '$4', '$5', '$6'},
    Try = fun(Guards, Body) -> run([{Head, Guards, [Body]}], [Object]) end,
    [show(Body, fun() -> {Try([], Body), Try([Body], y)} end)
     || Body <- ['_', {const, '$1'}, {{'$1', {{}}}}, ['$1' | '$2'], #{'$1' => {'+', '$1', 1}},
                 #{'$1' => a, 7 => b}, {element, 1, '$_'}, {hd, '$$'}, {{{hd, 1}, 2}},
                 {is_atom, {hd, 1}}, {'+', 1, 2, 3}, {'+', '$1'}, {'-', '$2'}, {'-', '$1', '$2'},
                 {'*', '$1', 1 bsl 62}, {'/', '$1', 2}, {'div', '$1', 2}, {'rem', '$1', 0},
                 {'band', '$1', 5}, {'bor', '$1', 8}, {'bxor', '$1', 1}, {'bnot', '$1'},
                 {'bsl', '$1', 70}, {'bsr', '$1', 1}, {abs, -3}, {round, '$2'}, {trunc, '$2'},
                 {floor, '$2'}, {ceil, '$2'}, {float, '$1'}, {max, '$1', 7.0}, {min, '$1', 7.0},
                 {'>', '$1', '$2'}, {'>=', 1, 1.0}, {'<', a, 1}, {'=<', 1, 1}, {'==', 1, 1.0},
                 {'=:=', 1, 1.0}, {'/=', 1, 1.0}, {'=/=', 1, 1.0}, {'and', true, true, false},
                 {'and', false, 1}, {'or', false, true}, {'or', true, 1}, {'xor', true, true, true},
                 {'not', false}, {'not', 1}, {'andalso', false, {hd, 1}}, {'andalso', true, 1},
                 {'andalso', true, true, true}, {'orelse', true, {hd, 1}}, {'orelse', false, false},
                 {'orelse', 1, true}, {'and', true}, {'and'}, {'orelse'}, {tl, '$3'},
                 {length, '$3'}, {size, '$5'}, {size, '$6'}, {tuple_size, '$6'}, {byte_size, '$5'},
                 {bit_size, '$5'}, {binary_part, '$5', 1, 2}, {binary_part, '$5', {{5, -2}}},
                 {map_size, '$4'}, {map_get, k, '$4'}, {map_get, j, '$4'}, {is_map_key, k, '$4'},
                 {is_record, '$6', r, 2}, {is_record, '$6', r}, {is_record, '$6'},
                 {is_integer, '$1', 1, 9}, {node}, {node, {self}}, {is_pid, {self}},
                 {is_function, '$1', 1}, {is_boolean, true}, {is_bitstring, '$5'},
                 [{Test, '$2'}
                  || Test <- [is_atom, is_float, is_integer, is_list, is_number, is_port,
                              is_reference, is_tuple, is_map, is_binary, is_function]]]].

refused() ->
    [show(Spec, fun() -> {run(Spec, [{1}]), erlang:match_spec_test({1}, Spec, table)} end)
     || Spec <- [[], [{'_', [], [a, b]}], [{{2}, [], [a]}],
                 [{{2}, [], [a]}, {'_', [true, true], [b]}]]],
    [show(Spec, fun() -> {catch_error(fun() -> ets:match_spec_compile(Spec) end),
                          erlang:match_spec_test({1}, Spec, table)} end)
     || Spec <- [x, [x], [{'_', [], [a]} | x], [{'_', []}], [{'_', [], []}], [{'_', x, [a]}],
                 [{'_', [], x}], [{'_', [], [a | b]}], [{'_', [], ['$1']}], [{'_', [], [{}]}],
                 [{'_', [], [{1, 2}]}], [{'_', [], [{nothing, 1}]}], [{'_', [], [{const}]}],
                 [{'_', [], [{const, 1, 2}]}], [{'_', [{message, 1}], [a]}],
                 [{'_', [], [{return_trace}]}], [{'_', [], [{hd}]}], [{'_', [], [{'andalso'}]}],
                 [{#{'$1' => 1}, [], [a]}], [{#{'_' => 1}, [], [a]}], [{'_', [], [{{1}, 2}]}]]],
    ?T(erlang:match_spec_test({1}, [{'_', [], [a]}], other)),
    ?T(erlang:match_spec_test(x, [{'_', [], ['$_']}], table)).

selecting(Type) ->
    io:format("== ~w~n", [Type]),
    T = ets:new(t, [Type]),
    ?T({ets:match(T, '_', 1), ets:select(T, []), ets:select(T, [], 1),
        ets:select('$end_of_table')}),
    ets:insert(T, [{N rem 2500, N} || N <- lists:seq(1, 5000)]),
    Odd = [{{'$1', '$2'}, [{'==', {'rem', '$1', 2}, 1}], ['$2']}],
    ?T({lists:sum(ets:select(T, Odd)), lists:sum(ets:select_reverse(T, Odd))}),
    ?T(lists:sum(lists:append(pages(ets:select(T, Odd, 7), fun ets:select/1)))),
    ?T([length(Page) || Page <- pages(ets:match(T, {'$1', '_'}, 2000), fun ets:match/1)]),
    ?T(lists:sort(pages(ets:match_object(T, {9, '_'}, 1), fun ets:match_object/1))),
    ?T(lists:sort(ets:select(T, [{{K, '$1'}, [], [{{Tag, '$1'}}]}
                                 || {K, Tag} <- [{2, a}, {1, b}, {2, c}]]))),
    ?T({ets:select_count(T, Odd), ets:select_count(T, [{{'$1', '_'}, [], [{'<', '$1', 10}]}])}),
    ?T({ets:select_delete(T, [{{'_', '$1'}, [], [{'>', '$1', 2600}]}]), ets:info(T, size)}),
    ?T(begin
           {_, More} = ets:select(T, Odd, 1),
           Repaired = ets:repair_continuation(binary_to_term(term_to_binary(More)), Odd),
           length(element(1, ets:select(Repaired)))
       end),
    ?T(ets:select(T, Odd, 0)),
    ?T(ets:select(T, x)),
    ?T(ets:select_count(T, [x])),
    ?T(ets:select_delete(T, [x])),
    ?T(ets:match(T, '_', x)),
    ?T(ets:select({a, b})),
    ?T(ets:match(x)),
    ?T(begin {_, More} = ets:select(T, Odd, 1), ets:delete(T), ets:select(More) end).

ranges() ->
    T = ets:new(t, [ordered_set, {keypos, 2}]),
    ets:insert(T, [{v, Key}
                   || A <- [1, 2, 3.0], B <- [x, y], Key <- [{A, B}, [A, B], {A, {B, 0}, 0}]]),
    ets:insert(T, {v, #{a => 1, b => 2}}),
    [show(Key, fun() -> Spec = [{{'_', Key}, [], [{element, 2, '$_'}]}],
                        {ets:select(T, Spec), ets:select_reverse(T, Spec),
                         pages(ets:select(T, Spec, 1), fun ets:select/1),
                         pages(ets:select_reverse(T, Spec, 2), fun ets:select/1)} end)
     || Key <- [{2, '_'}, {'_', y}, [1 | '_'], {2, {'_', 0}, 0}, {3, '_'}, {3.0, x}, {9, '_'},
                #{a => 1}]],
    ?T(ets:select(T, [{{'_', {2, '$1'}}, [], ['$1']}, {{'_', [1, '$1']}, [], [['$1']]},
                      {{v}, [], [no]}])),
    ?T(ets:select_reverse(T, [{{'_', {K, x}}, [], [K]} || K <- [1, 3.0, 2]])),
    ?T({ets:match(T, {v}), ets:match(T, x), ets:slot(T, 1), ets:slot(T, 19)}).

replacing() ->
    [begin
         T = ets:new(t, [Type]),
         ets:insert(T, [{1, a}, {1, b}, {{k, 2}, c}, {[3], d}]),
         [show(Type, fun() -> {ets:select_replace(T, [Clause]), lists:sort(ets:tab2list(T))} end)
          || Clause <- [{{'$1', '$2'}, [], [{{'$1', ['$2']}}]}, {{1, '_'}, [], [{const, {1, e}}]},
                        {{{k, '$1'}, '_'}, [], [{{{{k, '$1'}}, f}}]},
                        {{['$1'], '_'}, [], [{{['$1']}}]}, {'_', [], ['$_']},
                        {'$1', [], [{{{element, 1, '$1'}, g}}]},
                        {'_', [], [{{{element, 1, '$_'}, h}}]}, {{1, '_'}, [], [{{{const, 1}, i}}]},
                        {{'$1', '$2'}, [], [{{'$2', '$1'}}]}, {{'_', '_'}, [], [{{'_', j}}]},
                        {{1, '_'}, [], [{{1.0, k}}]}, {{1, '_'}, [], [true]}, {'$1', [], ['$1']},
                        {{1, '_'}, [], [a, {{1, l}}]}, {{'$1', '_'}, [], [{{'$1', {hd, 1}}}]}]]
     end || Type <- [set, duplicate_bag]],
    ?T(ets:select_replace(ets:new(t, [bag]), [{'_', [], ['$_']}])).

compiled() ->
    Compiled = ets:match_spec_compile([{{'$1'}, [], [{{'$1', "text"}}]}]),
    ?T({is_reference(Compiled), ets:is_compiled_ms(Compiled), ets:is_compiled_ms(make_ref())}),
    ?T(length(ets:match_spec_run([{N} || N <- lists:seq(1, 20000)], Compiled))),
    ?T(ets:match_spec_run([{1} | x], Compiled)),
    ?T(ets:match_spec_run([{1}], x)),
    ?T(ets:select(ets:new(t, []), Compiled)).

run(Spec, Terms) -> ets:match_spec_run(Terms, ets:match_spec_compile(Spec)).

catch_error(Fun) -> try is_reference(Fun()) catch error:Reason -> Reason end.

pages('$end_of_table', _) -> [];
pages({Page, More}, Continue) -> [Page | pages(Continue(More), Continue)].

show(Label, Fun) ->
    Result = try Fun()
             catch error:Reason:Trace ->
                 [{_, Name, _, Place} | _] = Trace,
                 {Reason, Name, maps:get(cause, proplists:get_value(error_info, Place), none)}
             end,
    Text = case io_lib:printable_list(Label) of
               true -> [Character || Character <- Label, Character =/= $\s];
               false -> io_lib:format("~w", [Label])
           end,
    io:format("~s -> ~0kp~n", [Text, Result]).
