%% Fills, searches and empties gb_trees, gb_sets, dict, array and queue.
-module(containers).
-export([main/1]).

main([Count]) ->
    Keys = [N * 7919 rem 1000003 || N <- lists:seq(1, list_to_integer(Count))],
    io:format("~w~n", [[Use(Keys) || Use <- [fun tree/1, fun set/1, fun dict/1, fun array/1,
                                             fun queue/1]]]).

tree(Keys) ->
    Tree = lists:foldl(fun(Key, In) -> gb_trees:enter(Key, -Key, In) end, gb_trees:empty(), Keys),
    Sum = lists:sum([gb_trees:get(Key, Tree) || Key <- Keys]),
    {Sum, gb_trees:size(lists:foldl(fun gb_trees:delete_any/2, Tree, tl(Keys)))}.

set(Keys) ->
    Set = lists:foldl(fun gb_sets:add/2, gb_sets:empty(), Keys),
    gb_sets:size(gb_sets:intersection(Set, gb_sets:from_list([Key + 1 || Key <- Keys]))).

dict(Keys) ->
    Count = fun(Key, In) -> dict:update_counter(Key rem 5000, 1, In) end,
    dict:fold(fun(Key, Seen, Sum) -> Sum + Key * Seen end, 0, lists:foldl(Count, dict:new(), Keys)).

array(Keys) ->
    Array = lists:foldl(fun(Key, In) -> array:set(Key, Key, In) end, array:new(), Keys),
    array:sparse_foldl(fun(_, Value, Sum) -> Sum + Value end, 0, Array).

queue(Keys) ->
    Turn = fun(Key, In) -> queue:in(Key, queue:in(queue:get(In), queue:drop(In))) end,
    queue:len(lists:foldl(Turn, queue:from_list([0]), Keys)).
