%% Finds the repeated parts of query plans, with whole trees as keys of maps, sets and tables.
-module(deep_keys).
-export([main/1]).

-type plan() :: {scan, binary(), [atom()]}
              | {filter, {atom(), {column, atom()}, term()}, plan()}
              | {sort, #{by := atom(), order := atom()}, plan()}
              | {join, atom(), plan(), plan()}.

-spec main([string()]) -> ok.
main([Count, Seed]) ->
    _ = rand:seed(exsss, list_to_integer(Seed)),
    Plans = [plan(rand:uniform(5)) || _ <- lists:seq(1, list_to_integer(Count))],
    Parts = lists:flatmap(fun parts/1, Plans),
    io:format("~w~n", [[repeats(Parts), overlap(Parts), costs(Plans), ranking(Parts)]]).

-spec plan(non_neg_integer()) -> plan().
plan(0) ->
    {scan, <<"table_", (integer_to_binary(rand:uniform(6)))/binary>>, [id, column()]};
plan(Depth) ->
    case rand:uniform(4) of
        1 -> {filter, {pick(['<', '=']), {column, column()}, pick([0, 2.5, "open"])},
              plan(Depth - 1)};
        2 -> {sort, #{by => column(), order => pick([up, down])}, plan(Depth - 1)};
        _ -> {join, pick([inner, left]), plan(Depth - 1), plan(rand:uniform(Depth) - 1)}
    end.

-spec column() -> atom().
column() ->
    pick([customer, created, total]).

-spec pick([T, ...]) -> T.
pick(Choices) ->
    lists:nth(rand:uniform(length(Choices)), Choices).

-spec inputs(plan()) -> [plan()].
inputs({scan, _, _}) -> [];
inputs({join, _, Left, Right}) -> [Left, Right];
inputs({_, _, Input}) -> [Input].

-spec parts(plan()) -> [plan()].
parts(Plan) ->
    [Plan | lists:flatmap(fun parts/1, inputs(Plan))].

-spec repeats([plan()]) -> {non_neg_integer(), non_neg_integer()}.
repeats(Parts) ->
    Count = fun(Part, Seen) -> maps:update_with(Part, fun(N) -> N + 1 end, 1, Seen) end,
    Counts = lists:foldl(Count, #{}, Parts),
    {map_size(Counts), length([Part || Part <- Parts, maps:get(Part, Counts) > 1])}.

-spec overlap([plan()]) -> {non_neg_integer(), non_neg_integer()}.
overlap(Parts) ->
    {Early, Late} = lists:split(length(Parts) div 2, Parts),
    [Old, New] = [sets:from_list(Half, [{version, 2}]) || Half <- [Early, Late]],
    {sets:size(sets:intersection(Old, New)), sets:size(sets:subtract(New, Old))}.

-spec costs([plan()]) -> {non_neg_integer(), non_neg_integer()}.
costs(Plans) ->
    Cache = ets:new(costs, [set]),
    Total = lists:sum([cost(Plan, Cache) || Plan <- Plans]),
    {Total, ets:info(Cache, size)}.

-spec cost(plan(), ets:table()) -> pos_integer().
cost(Plan, Cache) ->
    case ets:lookup(Cache, Plan) of
        [{_, Cost}] ->
            Cost;
        [] ->
            Cost = tuple_size(Plan) + 2 * lists:sum([cost(Input, Cache) || Input <- inputs(Plan)]),
            true = ets:insert(Cache, {Plan, Cost}),
            Cost
    end.

%% The hash takes the counts in the order of their keys.
-spec ranking([plan()]) -> non_neg_integer().
ranking(Parts) ->
    Table = ets:new(ranking, [ordered_set]),
    lists:foreach(fun(Part) -> ets:update_counter(Table, Part, 1, {Part, 0}) end, Parts),
    erlang:phash2(ets:select(Table, [{{'_', '$1'}, [], ['$1']}])).
