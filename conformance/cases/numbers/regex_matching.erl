%% Random patterns over the whole syntax, on random subjects and with random options.
-module(regex_matching).
-export([main/1]).

main(Arguments) ->
    put(verbose, Arguments =:= ["verbose"]),
    put(seed, 7),
    [digest(Level, lists:append(times(500, fun() -> put(level, Level), trial() end)))
     || Level <- [plain, references, verbs]],
    ok.

trial() ->
    Pattern = lists:flatten(alternatives(3)),
    Options = [O || O <- [caseless, multiline, dotall, ungreedy, extended, dollar_endonly,
                          firstline, unicode, ucp, {newline, pick([cr, crlf, anycrlf, any])}],
                    random(6) =:= 0]
        ++ [no_start_optimize || get(level) =:= verbs],
    case re:compile(Pattern, Options) of
        {ok, Compiled} -> times(4, fun() -> {Pattern, Options, run(Compiled)} end);
        {error, _} -> [{Pattern, Options, refused}]
    end.

run(Compiled) ->
    Subject = times(random(9), fun() -> pick("aaabbcA1 \n\r\xE5") end),
    Options = [O || O <- [global, global, anchored, notbol, noteol, notempty, notempty_atstart,
                          {offset, 1}], random(8) =:= 0],
    Result = try re:run(Subject, Compiled, Options) catch error:Reason -> Reason end,
    {Subject, Options, Result}.

alternatives(Depth) -> lists:join($|, times(pick([1, 1, 2, 3]), fun() -> sequence(Depth) end)).

sequence(Depth) -> times(pick([0, 1, 1, 2, 2, 3]), fun() -> item(Depth) end).

item(Depth) ->
    case {random(12), get(level)} of
        {0, _} ->
            pick(["^", "$", "\\b", "\\B", "\\A", "\\Z", "\\z", "\\G", "(?i)", "(?-s)", "\\K"]);
        {1, references} ->
            [pick(["\\1", "\\2", "\\g{-1}", "(?1)", "(?2)"]), quantifier()];
        {1, verbs} ->
            ["(*", pick(["COMMIT", "PRUNE", "SKIP", "THEN", "ACCEPT", "F",
                         ":m)a?(*SKIP:m"]), ")"];
        {Roll, _} when Roll >= 8, Depth > 0 ->
            [group(Depth - 1), quantifier()];
        _ ->
            [pick(["a", "a", "b", "b", "c", ".", "[ab]", "[^a]", "\\w", "\\s", "(?:\\R)", "\\n",
                   [229]]),
             quantifier()]
    end.

group(Depth) ->
    case {random(6), get(level)} of
        {0, references} ->
            ["(?(", pick(["1", "2", "R", "?=a", "?!b", "?<=a"]), ")", sequence(Depth),
             pick([[], [$| | sequence(Depth)]]), ")"];
        {1, _} ->
            [pick(["(?<=", "(?<!"]), pick(["a", "b|ab", "(a)", "a?b", "[ab]{1,3}", "^."]), ")"];
        _ ->
            ["(", pick(["", "", "", "", "?:", "?>", "?=", "?!", "?|"]), alternatives(Depth), ")"]
    end.

quantifier() ->
    case random(2) of
        0 -> [];
        1 -> [pick(["*", "+", "?", "{2}", "{0,2}", "{2,}"]), pick(["", "", "?", "+"])]
    end.

%% Prints a checksum of many results; with the argument "verbose", each of them.
digest(Label, Results) ->
    [io:format("~0p~n", [Result]) || get(verbose), Result <- Results],
    io:format("~s: ~b results, ~b~n", [Label, length(Results), erlang:phash2(Results)]).

%% From 0 to Limit - 1, the same in every run.
random(Limit) ->
    put(seed, get(seed) * 48271 rem 2147483647),
    get(seed) rem Limit.

pick(Choices) -> lists:nth(1 + random(length(Choices)), Choices).

times(Count, Make) -> [Make() || _ <- lists:seq(1, Count)].
