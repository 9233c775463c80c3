%% Sleeps of a millisecond beside processes that copy large terms. Each late one adds to the time.
-module(heartbeat).
-export([main/1]).

main([Beats]) ->
    Big = lists:seq(1, 100000),
    Table = ets:new(table, [public]),
    ets:insert(Table, {key, Big}),
    Holder = spawn(fun() -> put(key, Big), timer:sleep(infinity) end),
    Work = [fun() -> garbage_collect(), Big end,
            fun() -> ets:lookup_element(Table, key, 2) end,
            fun() -> process_info(Holder, dictionary) end],
    [spawn(fun Repeat() -> Job(), Repeat() end) || Job <- Work],
    io:format("~b~n", [length([timer:sleep(1) || _ <- lists:seq(1, list_to_integer(Beats))])]).
