-module(model_mnesia).
-export([exercise/0, open/0, write/1, recover/1]).
-export([init/1, handle_event/2]).
-import(model, [same/2]).

-define(STORAGE, [ram_copies, disc_copies, disc_only_copies]).
-define(KILLED, [disc_copies, disc_only_copies]).

exercise() ->
    ok = mnesia:create_schema([node()]),
    ok = mnesia:start(),
    Tables = [create(list_to_atom(lists:concat([Storage, "_", Type])), Storage, Type)
              || Storage <- ?STORAGE, Type <- [set, ordered_set, bag],
                 {Storage, Type} =/= {disc_only_copies, ordered_set}],
    check(lists:foldl(fun step/2, maps:from_keys(Tables, []), lists:seq(1, 1200))),
    {length(Tables), mnesia:stop()}.

create(Name, Storage, Type) ->
    Options = [{Storage, [node()]}, {type, Type}, {attributes, [key, value]}, {index, [value]}],
    {atomic, ok} = mnesia:create_table(Name, Options),
    Name.

start() ->
    ok = mnesia:start(),
    ok = mnesia:wait_for_tables(mnesia:system_info(tables), infinity).

step(Step, Model) when Step rem 400 =:= 100 ->
    stopped = mnesia:stop(),
    start(),
    Kept = fun(T, Rows) ->
                   [Row || mnesia:table_info(T, storage_type) =/= ram_copies, Row <- Rows]
           end,
    check(maps:map(Kept, Model));
step(Step, Model) when Step rem 400 =:= 250 ->
    Everything = [{max, mnesia:system_info(tables)}, {ram_overrides_dump, true}],
    {ok, Point, _} = mnesia:activate_checkpoint(Everything),
    lists:foldl(fun(_, Later) -> change(Later) end, Model, lists:seq(1, 30)),
    ok = mnesia:backup_checkpoint(Point, "backup"),
    ok = mnesia:deactivate_checkpoint(Point),
    {atomic, _} = mnesia:restore("backup", [{default_op, recreate_tables}]),
    check(Model);
step(Step, Model) when Step rem 100 =:= 80 ->
    T = model:pick(lists:sort(maps:keys(Model))),
    {atomic, ok} = mnesia:del_table_index(T, value),
    {atomic, ok} = mnesia:add_table_index(T, value),
    dumped = mnesia:dump_log(),
    check(Model);
step(_, Model) ->
    change(Model).

change(Model) ->
    T = model:pick(lists:sort(maps:keys(Model))),
    {Key, Value} = Row = {model:key(), model:value()},
    Rows = map_get(T, Model),
    same(model:at(Key, Rows), rows(mnesia:dirty_read(T, Key))),
    Do = fun(Action) -> ok = mnesia:activity(model:pick([transaction, sync_dirty]), Action) end,
    Model#{T := case rand:uniform(8) of
        1 -> Do(fun() -> mnesia:delete({T, Key}) end), model:without(Key, Rows);
        2 -> Do(fun() -> mnesia:delete_object({T, Key, Value}) end), Rows -- [Row];
        3 -> Undone = fun() -> mnesia:write({T, Key, Value}), mnesia:abort(no) end,
             {aborted, no} = mnesia:transaction(Undone),
             Rows;
        _ -> Do(fun() -> mnesia:write({T, Key, Value}) end),
             model:insert(mnesia:table_info(T, type), Row, Rows)
    end}.

rows(Records) -> [{Key, Value} || {_, Key, Value} <- Records].

check(Model) ->
    [mnesia:activity(transaction, fun() -> check(T, Rows) end)
     || {T, Rows} <- lists:sort(maps:to_list(Model))],
    Model.

check(T, Rows) ->
    Gather = fun(Record, Seen) -> [Record | Seen] end,
    same(Rows, rows(mnesia:foldl(Gather, [], T))),
    same(Rows, rows(mnesia:foldr(Gather, [], T))),
    FirstPage = mnesia:select(T, [{'_', [], ['$_']}], 4, read),
    same(Rows, rows(model:pages(FirstPage, fun mnesia:select/1))),
    same(lists:usort([Key || {Key, _} <- Rows]),
         model:walk(mnesia:first(T), fun(Key) -> mnesia:next(T, Key) end)),
    [same([Row || {_, Held} = Row <- Rows, Held =:= Value],
          rows(mnesia:index_read(T, Value, value)))
     || Value <- lists:usort([red | [Value || {_, Value} <- Rows]])].

%% The run that is killed never dumps the log. mnesia can lose a synced transaction if it is killed
%% just after that, on OTP too: a disc-only row may still be in the cache of dets.
open() ->
    application:set_env(mnesia, dump_log_write_threshold, 1000000),
    application:set_env(mnesia, event_module, ?MODULE),
    IsNew = mnesia:create_schema([node()]) =:= ok,
    start(),
    [create(Storage, Storage, set) || IsNew, Storage <- ?KILLED],
    ok.

write(Step) ->
    {Key, Value} = model:row(Step),
    Write = fun() -> [mnesia:write({T, Key, Value}) || T <- ?KILLED] end,
    {atomic, _} = mnesia:sync_transaction(Write),
    mnesia:sync_log().

%% Both tables have the last transaction, or neither has.
recover(Steps) ->
    Held = [lists:sort(rows(mnesia:dirty_match_object({T, '_', '_'}))) || T <- ?KILLED],
    [Rows] = lists:usort(Held),
    [same([Row], rows(mnesia:dirty_index_read(T, Value, value)))
     || T <- ?KILLED, {_, Value} = Row <- Rows],
    lists:member(Rows, [model:rows(Steps), model:rows(Steps + 1)]).

%% What mnesia says of a repair depends on the moment of the kill, so it is not printed.
init(_) -> {ok, quiet}.

handle_event(_, quiet) -> {ok, quiet}.
