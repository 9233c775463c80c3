%% Maps that one expression makes share their keys, and so take half the memory.
-module(shared_map_keys).
-export([main/1, decimal/1, pair/2, single/1]).

main(_) ->
    show(?MODULE:decimal(1), ?MODULE:decimal([])),
    show(?MODULE:pair(1, 2), ?MODULE:pair([], [])),
    show(?MODULE:single(1), ?MODULE:single([])).

decimal(Integer) -> #{type => decimal, int => Integer, exp => 0}.
pair(X, Y) -> #{x => X, y => Y}.
single(X) -> #{x => X}.

show(First, Second) ->
    [Keys, Others] = [erts_internal:map_to_tuple_keys(Map) || Map <- [First, Second]],
    Pairs = [lists:sort(maps:to_list(Map)) || Map <- [First, Second]],
    io:format("~w ~w~n", [erts_debug:same(Keys, Others), Pairs]).
