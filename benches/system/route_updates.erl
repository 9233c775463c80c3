%% Replaces a large persistent term again and again, while idle processes exist.
-module(route_updates).
-export([main/1]).

main([Count]) ->
    [spawn(fun() -> timer:sleep(infinity) end) || _ <- lists:seq(1, 1000)],
    io:format("~b~n", [lists:sum([update(N) || N <- lists:seq(1, list_to_integer(Count))])]).

update(Version) ->
    persistent_term:put(routes, maps:from_list([{N, {Version, N}} || N <- lists:seq(1, 5000)])),
    lists:sum([element(1, map_get(N, persistent_term:get(routes))) || N <- lists:seq(1, 5000)]).
