%% A compressed table answers as a plain one does, in less memory.
-module(ets_compressed).
-export([main/1]).

main(_) ->
    rand:seed(exsss, 1),
    [io:format("~w: ~w~n", [{Type, Position}, differences(Type, Position)])
     || Type <- [set, ordered_set, bag, duplicate_bag], Position <- [1, 5]],
    Memory = fun(Options) ->
                 Table = ets:new(t, Options),
                 ets:insert(Table, [{N, integer_to_list(N bsl 20), [#{id => N}, <<N:32>>]}
                                    || N <- lists:seq(1, 1000)]),
                 ets:info(Table, memory)
             end,
    io:format("smaller: ~w~n", [Memory([compressed]) < 0.8 * Memory([])]),
    Deep = lists:foldl(fun(N, Inner) -> {[N | Inner]} end, {}, lists:seq(1, 20000)),
    Table = ets:new(t, [compressed]),
    ets:insert(Table, {deep, Deep, atomics:new(1, [])}),
    garbage_collect(),
    [{deep, Kept, Counter}] = ets:lookup(Table, deep),
    io:format("deep: ~w~n", [{Kept =:= Deep, atomics:add_get(Counter, 1, 2)}]).

pick(List) -> lists:nth(rand:uniform(length(List)), List).

term(0) ->
    pick([0, 247, 248, 255, 16384, -1, 1 bsl 58, 1 bsl 70, 1.0, atom, [], {}, #{}, "text", <<>>,
          <<1:3>>, <<255:512>>, <<1:520>>, self(), fun term/1,
          maps:from_keys(lists:seq(1, 40), x)]);
term(Depth) ->
    [A, B] = [term(rand:uniform(Depth) - 1) || _ <- [a, b]],
    pick([A, {A}, {A, B}, [A, B], [A | B], #{A => B, key => A}]).

object(Position) ->
    Elements = [pick([1, 2, term(3)]) || _ <- lists:seq(1, Position + rand:uniform(3) - 1)],
    setelement(Position, list_to_tuple(Elements), pick([1, 2, 3, {key, "text"}, <<"key">>])).

differences(Type, Position) ->
    Tables = [ets:new(t, [Type, {keypos, Position} | More]) || More <- [[], [compressed]]],
    [Name || _ <- lists:seq(1, 300),
             {Name, Operation} <- [pick(operations(object(Position), Position))],
             [Plain, Compressed] <- [[outcome(Operation, Table) || Table <- Tables]],
             Plain =/= Compressed].

outcome(Operation, Table) ->
    {try Operation(Table) catch error:Reason -> Reason end, lists:sort(ets:tab2list(Table))}.

operations(Object, Position) ->
    Key = element(Position, Object),
    Size = Position + 1,
    Head = erlang:make_tuple(Size, '_', [{Position, 1}]),
    IsOne = [{'$1', [{'=:=', {element, Position + 1, '$1'}, 1}], [true]}],
    [{insert, fun(T) -> ets:insert(T, Object) end},
     {insert_twice, fun(T) -> ets:insert(T, [Object, Object]) end},
     {insert_new, fun(T) -> ets:insert_new(T, Object) end},
     {lookup, fun(T) -> ets:lookup(T, Key) end},
     {element, fun(T) -> ets:lookup_element(T, Key, Position + 1) end},
     {take, fun(T) -> ets:take(T, Key) end},
     {delete, fun(T) ->
                  [ets:delete_object(T, It) || It <- lists:sublist(ets:lookup(T, Key), 1)]
              end},
     {counter, fun(T) -> ets:update_counter(T, Key, {Position + 1, 200}, Object) end},
     {update, fun(T) -> ets:update_element(T, Key, {Position + 1, Object}) end},
     {count, fun(T) -> ets:select_count(T, IsOne) end},
     {select_delete, fun(T) -> ets:select_delete(T, IsOne) end},
     {replace, fun(T) -> ets:select_replace(T, [{Head, [], [{erlang:make_tuple(Size, 1)}]}]) end},
     {slots, fun(T) -> lists:sort(slots(T, 0)) end}].

slots(Table, Number) ->
    case ets:slot(Table, Number) of
        '$end_of_table' -> [];
        Objects -> Objects ++ slots(Table, Number + 1)
    end.
