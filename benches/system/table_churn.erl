%% Loads an ETS table in its own order, as from a saved copy, and evicts from it by ets:first/1.
-module(table_churn).
-export([main/1]).

main([Rows, Evictions]) ->
    Size = list_to_integer(Rows),
    Cache = ets:new(cache, []),
    [ets:insert(Cache, {Key, Key}) || Key <- lists:seq(1, Size)],
    Saved = ets:tab2list(Cache),
    ets:delete_all_objects(Cache),
    ets:insert(Cache, Saved),
    Replace = fun(Key) -> ets:delete(Cache, ets:first(Cache)), ets:insert(Cache, {Key, new}) end,
    lists:foreach(Replace, lists:seq(Size + 1, Size + list_to_integer(Evictions))),
    io:format("~b~n", [ets:info(Cache, size)]).
