%% Copies an ETS table in its own order, and evicts from the copy by ets:first/1.
-module(table_churn).
-export([main/1]).

main([Rows, Evictions]) ->
    Size = list_to_integer(Rows),
    Saved = ets:new(saved, []),
    [ets:insert(Saved, {Key, Key}) || Key <- lists:seq(1, Size)],
    Cache = ets:new(cache, []),
    ets:insert(Cache, ets:tab2list(Saved)),
    Replace = fun(Key) -> ets:delete(Cache, ets:first(Cache)), ets:insert(Cache, {Key, new}) end,
    lists:foreach(Replace, lists:seq(Size + 1, Size + list_to_integer(Evictions))),
    io:format("~b~n", [ets:info(Cache, size)]).
