%% ETS objects on every type of table and every kind of locking, and the causes of its errors.
-module(ets_objects).
-export([main/1]).

-define(T(Expr), show(??Expr, fun() -> Expr end)).

main(_) ->
    [objects(Type) || Type <- [set, ordered_set, bag, duplicate_bag]],
    counters(ets:new(t, [{keypos, 2}])),
    elements(ets:new(t, [ordered_set])),
    ordering(),
    [model(Type, Options)
     || Type <- [set, ordered_set, bag, duplicate_bag],
        Options <- [[], [public, {write_concurrency, true}, {read_concurrency, true}]]],
    [contended(Type) || Type <- [set, ordered_set]],
    ok.

objects(Type) ->
    io:format("== ~w~n", [Type]),
    T = ets:new(t, [Type]),
    ?T({ets:first(T), ets:last(T), ets:first_lookup(T), ets:last_lookup(T), ets:slot(T, 0)}),
    ?T(ets:insert(T, [{1, a}, {1, b}, {1, a}, {1.0, c}, {k}])),
    ?T({ets:lookup(T, 1), ets:lookup(T, 1.0), ets:member(T, k), ets:info(T, size)}),
    ?T({ets:select(T, [{{1, '$1'}, [], ['$1']}]), ets:match(T, {1.0, '$1'})}),
    ?T({ets:lookup_element(T, 1, 2), ets:lookup_element(T, none, 2, default)}),
    ?T(ets:lookup_element(T, 1, 3)),
    ?T(ets:lookup_element(T, k, 2, default)),
    ?T(ets:lookup_element(T, none, 1)),
    ?T(ets:lookup_element(T, none, 0, default)),
    ?T({ets:insert_new(T, [{new}, {k}]), ets:insert_new(T, [{n, 1}, {n, 2}]), ets:lookup(T, n)}),
    ?T({ets:insert_new(T, []), ets:insert(T, []), ets:member(T, new)}),
    ?T(ets:insert(T, [{x} | y])),
    ?T(ets:insert(T, [{x}, {}])),
    ?T(ets:insert_new(T, x)),
    ?T(ets:member(T, x)),
    ?T({ets:delete_object(T, {1, a}), ets:delete_object(T, {1, c}), ets:lookup(T, 1)}),
    ?T(ets:delete_object(T, {})),
    ?T({ets:take(T, n), ets:take(T, n), ets:delete(T, 1), ets:delete(T, 1.0), ets:tab2list(T)}),
    ?T({ets:first_lookup(T), ets:last(T), ets:next(T, k), ets:prev_lookup(T, k)}),
    ?T(ets:next(T, absent)),
    ?T(ets:prev_lookup(T, zebra)),
    ?T(ets:slot(T, -1)),
    ?T(ets:slot(T, 100000)),
    ?T(slots(T, 0)),
    ?T(ets:update_counter(T, c, 1, {c, 0})),
    ?T(ets:update_element(T, c, {2, x})),
    ?T({ets:select_delete(T, [{'_', [], [true]}]), ets:delete_all_objects(T), ets:info(T, size)}),
    ?T({ets:delete(T), ets:info(T), ets:info(T, size)}),
    ?T(ets:lookup(T, k)).

slots(T, N) ->
    case ets:slot(T, N) of
        '$end_of_table' -> [];
        Objects -> Objects ++ slots(T, N + 1)
    end.

counters(T) ->
    ets:insert(T, {10, k, 20, text}),
    ?T([ets:update_counter(T, k, Op) || Op <- [1, {1, -3}, [], [{3, 1}, {3, 1}, {1, 0}]]]),
    ?T([ets:update_counter(T, k, {3, By, Limit, 7})
        || {By, Limit} <- [{1, 24}, {1, 24}, {-1, 6}, {-1, 6}, {0, 3}, {0, 100}]]),
    ?T([ets:update_counter(T, k, By) || By <- [1 bsl 59, 1 bsl 70, -(1 bsl 70), -(1 bsl 59)]]),
    [show(Op, fun() -> ets:update_counter(T, k, Op) end)
     || Op <- [{2, 1}, {0, 1}, {-1, 1}, {5, 1}, {4, 1}, {a, 1}, {1, a}, 1.0, {1, 1, 1},
               {1, 1, a, 1}, {1, 1, 1, a}, [{1, 1} | x], [{1, 1}, {4, 1}], [1], {1 bsl 70, 1},
               {2, a}, {9, a}]],
    ?T(ets:update_counter(T, absent, 1)),
    ?T(ets:update_counter(T, absent, bad)),
    [show(Default, fun() -> ets:update_counter(T, new, {3, 1}, Default) end)
     || Default <- [x, {}, {a}, {a, b}, {a, b, c}, {a, b, 5}]],
    ?T(ets:update_counter(T, k, 1, x)),
    ?T(ets:update_counter(T, k, 1, {a})),
    ?T(ets:update_counter(T, other, [], {a, b})),
    ?T(lists:sort(ets:tab2list(T))).

elements(T) ->
    ets:insert(T, {1, a, b}),
    ?T({ets:update_element(T, 1.0, {2, [x]}), ets:update_element(T, 2, {2, x}), ets:tab2list(T)}),
    ?T({ets:update_element(T, 1, [{3, y}, {2, z}, {3, w}]), ets:update_element(T, 1, [])}),
    [show(Change, fun() -> ets:update_element(T, 1, Change) end)
     || Change <- [{1, x}, {0, x}, {4, x}, {a, x}, x, {2}, [{2, x} | y], [{2, x}, {9, y}]]],
    ?T(ets:update_element(T, absent, bad)),
    [show(Default, fun() -> ets:update_element(T, 5, {2, x}, Default) end)
     || Default <- [x, {}, {a}, {a, b, c}]],
    ?T(ets:update_element(T, 1, {2, x}, y)),
    ?T({ets:insert(T, {7, 0}), ets:update_counter(T, 7.0, 1), ets:tab2list(T)}).

ordering() ->
    Simple = [0, 1, -1, -2, 0.5, -0.5, 1.5, 255, 256, -256, 1 bsl 53, (1 bsl 53) + 1, 1.0e18,
              1 bsl 61, -(1 bsl 61), 1 bsl 64, -(1 bsl 64), 1.0e300, -1.0e300, a, ab, abc, abcd,
              abce, b, '', [], [1], [1, 2], [1 | 2], "abc", "abd", {}, #{}, #{a => 1}, <<>>, <<0>>,
              <<1:1>>, <<128>>, <<"long binary a">>, <<"long binary b">>, fun lists:map/2, self(),
              make_ref(), erlang:make_tuple(7, 9), erlang:make_tuple(8, 1),
              erlang:make_tuple(20, 0)],
    Keys = Simple ++ [{A, B} || A <- Simple, B <- Simple] ++ [[A, B] || A <- Simple, B <- [0, a]],
    T = ets:new(t, [ordered_set]),
    ets:insert(T, [{Key} || Key <- Keys]),
    ?T([Key || {Key} <- ets:tab2list(T)] =:= lists:usort(Keys)),
    ?T(lists:all(fun(Key) -> ets:member(T, Key) end,
                 [1.0, -0.0, {256.0, -1.0}, 1000000000000000000])).

%% Random changes, enough to grow and shrink the table, held against a map.
model(Type, Options) ->
    T = ets:new(t, [Type | Options]),
    Step = fun(N, {Seed, Model}) ->
               Key = key(Seed rem 1500),
               Next = Seed * 48271 rem 2147483647,
               case (Seed bsr 12) rem 10 < 8 - N div 1000 of
                   true -> {Next, insert(Type, T, {Key, Seed rem 3}, Model)};
                   false -> ets:delete(T, Key), {Next, maps:remove(Key, Model)}
               end
           end,
    {_, Model} = lists:foldl(Step, {1, #{}}, lists:seq(1, 8000)),
    Objects = lists:sort(lists:append(maps:values(Model))),
    ets:safe_fixtable(T, true),
    show(Type, fun() ->
                   {ets:info(T, size), lists:sort(ets:tab2list(T)) =:= Objects,
                    lists:all(fun({Key, Rows}) -> ets:lookup(T, Key) =:= Rows end,
                              maps:to_list(Model)),
                    lists:sort(ets:foldr(fun(Row, Rows) -> [Row | Rows] end, [], T)) =:= Objects,
                    lists:sort(drain(T, ets:first(T))) =:= Objects, ets:info(T, size)}
               end).

key(N) when N rem 3 =:= 0 -> N;
key(N) when N rem 3 =:= 1 -> {N div 40, N};
key(N) -> integer_to_binary(N).

insert(Type, T, {Key, _} = Row, Model) ->
    ets:insert(T, Row),
    Old = maps:get(Key, Model, []),
    Model#{Key => case {Type, lists:member(Row, Old)} of
                      {bag, true} -> Old;
                      _ when Type =:= bag; Type =:= duplicate_bag -> Old ++ [Row];
                      _ -> [Row]
                  end}.

drain(_, '$end_of_table') -> [];
drain(T, Key) ->
    Rows = ets:take(T, Key),
    Rows ++ drain(T, ets:next(T, Key)).

contended(Type) ->
    T = ets:new(t, [Type, public, {write_concurrency, true}]),
    Work = fun(Id) ->
               [begin
                    ets:insert(T, {{Id, N}, N}),
                    ets:update_counter(T, N rem 7, 1, {key, 0}),
                    N rem 2 =:= 0 andalso ets:delete(T, {Id, N div 2})
                end || N <- lists:seq(1, 4000)]
           end,
    Monitors = [spawn_monitor(fun() -> Work(Id) end) || Id <- lists:seq(1, 4)],
    [receive {'DOWN', Ref, _, _, normal} -> ok end || {_, Ref} <- Monitors],
    ?T({ets:info(T, size), erlang:phash2(lists:sort(ets:tab2list(T))),
        ets:select_count(T, [{{{3, '_'}, '_'}, [], [true]}]),
        length(drain_backwards(T, ets:last(T)))}).

drain_backwards(_, '$end_of_table') -> [];
drain_backwards(T, Key) -> [Key | drain_backwards(T, ets:prev(T, Key))].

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
