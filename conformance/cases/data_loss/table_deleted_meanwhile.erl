%% An operation that meets the deletion of its table gives its true answer or `badarg`. It never
%% gives the answer of an empty table.
-module(table_deleted_meanwhile).
-export([main/1]).

main(_) ->
    Key = lists:seq(1, 2000),
    Operations = [{lookup, fun(T) -> ets:lookup(T, Key) end},
                  {member, fun(T) -> ets:member(T, Key) end},
                  {lookup_element, fun(T) -> ets:lookup_element(T, Key, 2, absent) end},
                  {insert_new, fun(T) -> ets:insert_new(T, {Key, 1}) end},
                  {insert_new_list, fun(T) -> ets:insert_new(T, [{a, 1}, {Key, 1}]) end},
                  {update_counter, fun(T) -> ets:update_counter(T, Key, 0, {Key, 0}) end},
                  {update_element, fun(T) -> ets:update_element(T, Key, {2, 1}) end},
                  {select, fun(T) -> ets:select(T, [{{Key, '$1'}, [], ['$1']}]) end},
                  {select_count, fun(T) -> ets:select_count(T, [{{Key, '_'}, [], [true]}]) end},
                  {first, fun(T) -> ets:first(T) end}],
    [io:format("~p ~p~n", [Name, lists:usort([race(Key, Operation) || _ <- lists:seq(1, 30)])])
     || {Name, Operation} <- Operations],
    Ordered = ets:new(ordered, [ordered_set]),
    ets:insert(Ordered, [{1}, {a}]),
    io:format("~p~n", [[try ets:Step(Ordered, '$end_of_table') catch error:Reason -> Reason end
                        || Step <- [next, prev]]]).

race(Key, Operation) ->
    Table = ets:new(table, [public]),
    ets:insert(Table, {Key, 1}),
    Answer = Operation(Table),
    {_, Monitor} = spawn_monitor(fun() -> exit(repeat(Operation, Table, Answer)) end),
    %% Staying busy has the two run on different schedulers.
    lists:sum(lists:seq(1, 300000)),
    ets:delete(Table),
    receive {'DOWN', Monitor, _, _, Outcome} -> Outcome end.

repeat(Operation, Table, Answer) ->
    try Operation(Table) of
        Answer -> repeat(Operation, Table, Answer);
        Other -> {wrong, Other}
    catch
        error:badarg -> badarg
    end.
