%% References of two runs must differ, or a table that is keyed by them loses the earlier record.
-module(references_across_runs).
-export([main/1]).

main([Text]) ->
    {ok, Table} = dets:open_file(jobs, [{file, "jobs.dets"}]),
    ok = dets:insert(Table, {make_ref(), Text}),
    io:format("~p~n", [lists:sort([Job || {_, Job} <- dets:match_object(Table, '_')])]),
    ok = dets:close(Table),
    Alias = alias(),
    list_to_ref(ref_to_list(Alias)) ! through_text,
    receive Message -> io:format("~p~n", [Message]) after 5000 -> lost end.
