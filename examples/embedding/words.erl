%% A library for a host program: `host.c` and `host.rs` call these functions.
-module(words).
-export([count/1, longest/1, remember/1, recall/0, crash_partner/0]).

%% Counts the words of each line in a process of its own.
-spec count(binary()) -> #{binary() => pos_integer()}.
count(Text) ->
    Lines = binary:split(Text, <<"\n">>, [global]),
    Workers = [spawn_monitor(fun() -> exit(string:lexemes(Line, " ")) end) || Line <- Lines],
    Words = [Word || {_, Monitor} <- Workers,
                     Word <- receive {'DOWN', Monitor, _, _, Found} -> Found end],
    lists:foldl(fun(Word, Counts) -> maps:update_with(Word, fun(N) -> N + 1 end, 1, Counts) end,
                #{}, Words).

-spec longest([string(), ...]) -> {pos_integer(), string()}.
longest([_ | _] = Words) ->
    lists:max([{length(Word), Word} || Word <- Words]).

%% A process that a call starts goes on after it.
-spec remember(term()) -> ok.
remember(Value) ->
    Keeper = spawn(fun() -> receive {recall, From} -> timer:sleep(10), From ! Value end end),
    register(keeper, Keeper),
    io:format("Erlang keeps ~p~n", [Value]).

-spec recall() -> term().
recall() ->
    keeper ! {recall, self()},
    receive Value -> Value end.

-spec crash_partner() -> no_return().
crash_partner() ->
    spawn_link(fun() -> exit(out_of_words) end),
    receive after infinity -> ok end.
