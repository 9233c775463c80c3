%% OTP's libraries that stand on ETS, the external format and the portable hashes.
-module(table_libraries).
-export([main/1]).

-include_lib("stdlib/include/ms_transform.hrl").
-include_lib("stdlib/include/qlc.hrl").

main(_) ->
    Table = ets:new(parts, [ordered_set]),
    ets:insert(Table, [{N, N rem 7, integer_to_list(N)} || N <- lists:seq(1, 300)]),
    show(fun2ms, ets:select(Table, ets:fun2ms(fun({N, 3, Name}) when N > 270 -> #{N => Name} end))),
    queries(Table),
    on_disk(Table),
    graphs(),
    hashed().

queries(Table) ->
    Colours = ets:new(colours, [bag]),
    ets:insert(Colours, [{0, red}, {0, pink}, {5, blue}]),
    Join = qlc:q([{N, Colour} || {N, Class, _} <- ets:table(Table), N < 15,
                                 {Other, Colour} <- ets:table(Colours), Class =:= Other]),
    show(join, lists:sort(qlc:e(Join))),
    Cursor = qlc:cursor(qlc:q([Name || {_, _, Name} <- ets:table(Table, [{traverse, last_prev}])])),
    show(cursor, {qlc:next_answers(Cursor, 2), qlc:delete_cursor(Cursor)}).

on_disk(Table) ->
    {ok, parts} = dets:open_file(parts, [{file, "parts.dets"}]),
    parts = ets:to_dets(Table, parts),
    show(dets, {dets:update_counter(parts, 7, 10), dets:delete(parts, 8), dets:close(parts)}),
    {ok, parts} = dets:open_file(parts, [{file, "parts.dets"}]),
    %% The order of a dets table is that of its hashes.
    show(reopened,
         {dets:info(parts, size), dets:lookup(parts, 7), dets:match(parts, {'$1', 6, '_'})}),
    Copy = ets:new(copy, []),
    show(copied, {ets:from_dets(Copy, parts), ets:info(Copy, size), dets:close(parts)}),
    ok = ets:tab2file(Table, "parts.tab", [{extended_info, [md5sum, object_count]}]),
    {ok, Loaded} = ets:file2tab("parts.tab", [{verify, true}]),
    show(loaded, {ets:info(Loaded, type), ets:tab2list(Loaded) =:= ets:tab2list(Table)}).

graphs() ->
    Graph = digraph:new([acyclic]),
    [digraph:add_vertex(Graph, N) || N <- lists:seq(1, 40)],
    [digraph:add_edge(Graph, A, B) || A <- lists:seq(1, 40), B <- [2 * A, 3 * A], B =< 40],
    show(cycle, digraph:add_edge(Graph, 2, 1)),
    show(path, digraph:get_short_path(Graph, 1, 32)),
    digraph:del_vertex(Graph, 2),
    show(reachable, {lists:sort(digraph_utils:reachable([1], Graph)), digraph:no_edges(Graph)}),
    digraph:delete(Graph).

hashed() ->
    Words = [pear, "fig", <<"lime">>, {plum, 2}, 3.5, 17],
    show(dict,
         dict:to_list(dict:from_list(lists:enumerate(Words) ++ [{Word, x} || Word <- Words]))),
    show(old_sets, sets:to_list(sets:from_list(Words, [{version, 1}]))),
    [Twos, Threes] = [sets:from_list(lists:seq(0, 600, Step)) || Step <- [2, 3]],
    show(sets, [sets:size(Combine(Twos, Threes))
                || Combine <- [fun sets:union/2, fun sets:intersection/2, fun sets:subtract/2]]).

show(Label, Value) -> io:format("~s: ~0kp~n", [Label, Value]).
