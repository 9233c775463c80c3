-module(model_dets).
-export([exercise/0, open/0, write/1, recover/1]).
-import(model, [same/2]).

exercise() ->
    [begin
         {ok, Type} = dets:open_file(Type, [{type, Type}]),
         lists:foldl(fun(_, Rows) -> step(Type, Rows) end, [], lists:seq(1, 400)),
         {Type, dets:close(Type)}
     end || Type <- [set, bag, duplicate_bag]].

%% The table is named after its type.
step(T, Rows) ->
    {Key, Value} = Row = {model:key(), model:value()},
    same(model:at(Key, Rows), dets:lookup(T, Key)),
    case rand:uniform(16) of
        1 -> ok = dets:delete(T, Key), model:without(Key, Rows);
        2 -> ok = dets:delete_object(T, Row), [Other || Other <- Rows, Other =/= Row];
        3 -> dets:select_delete(T, [{{'_', '$1'}, [{'=:=', '$1', {const, Value}}], [true]}]),
             [Other || {_, Held} = Other <- Rows, Held =/= Value];
        4 -> IsNew = dets:insert_new(T, Row),
             IsNew = not lists:keymember(Key, 1, Rows),
             [Row || IsNew] ++ Rows;
        5 -> ok = dets:close(T), {ok, T} = dets:open_file(T, [{type, T}]), check(T, Rows);
        6 -> ok = dets:close(T), {ok, T} = dets:open_file(T, [{type, T}, {repair, force}]), Rows;
        7 -> Copy = dets:to_ets(T, ets:new(copy, [T])), ok = dets:from_ets(T, Copy), check(T, Rows);
        _ -> ok = dets:insert(T, Row), model:insert(T, Row, Rows)
    end.

check(T, Rows) ->
    same(Rows, dets:foldl(fun(Row, Seen) -> [Row | Seen] end, [], T)),
    same(Rows, model:pages(dets:select(T, [{'_', [], ['$_']}], 3), fun dets:select/1)),
    same(lists:usort([Key || {Key, _} <- Rows]),
         model:walk(dets:first(T), fun(Key) -> dets:next(T, Key) end)),
    Size = length(Rows),
    Size = dets:info(T, size),
    Rows.

open() -> {ok, killed} = dets:open_file(killed, [{file, "killed.dets"}]), ok.

write(Step) -> ok = dets:insert(killed, model:row(Step)), dets:sync(killed).

%% dets has no log, so the key that was being written may have any value or none.
recover(Steps) ->
    {Key, _} = model:row(Steps + 1),
    Found = dets:match_object(killed, '_'),
    same(model:without(Key, model:rows(Steps)), model:without(Key, Found)).
