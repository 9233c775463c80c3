%% Prints the commonest words of its arguments. It uses a dependency, a setting and a priv file.
-module(tally).
-export([main/1]).

-spec main([string()]) -> ok.
main(Arguments) ->
    {ok, _} = application:ensure_all_started(tally),
    {ok, Version} = application:get_key(tally, vsn),
    {ok, Top} = application:get_env(tally, top),
    {ok, Ignored} = file:read_file(filename:join(code:priv_dir(tally), "ignored.txt")),
    Counts = maps:without(words:split(Ignored), words:count(lists:join(" ", Arguments))),
    Ranked = lists:sort([{-Count, Word} || {Word, Count} <- maps:to_list(Counts)]),
    io:format("tally ~s~n", [Version]),
    lists:foreach(fun({Rank, Word}) -> io:format("~b ~ts~n", [-Rank, Word]) end,
                  lists:sublist(Ranked, Top)).
