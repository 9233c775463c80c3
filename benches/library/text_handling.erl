%% Splits, folds, trims and searches Unicode text with the string module.
-module(text_handling).
-export([main/1]).

main([Count]) ->
    Add = fun(N, Sum) -> erlang:crc32(Sum, unicode:characters_to_binary(edit(line(N)))) end,
    io:format("~b~n", [lists:foldl(Add, 0, lists:seq(1, list_to_integer(Count)))]).

line(N) ->
    Text = "  Größe " ++ integer_to_list(N) ++ ", the QUICK brown fox; Ærø og Ελλάδα, naïve café ",
    case N rem 2 of
        0 -> Text;
        1 -> unicode:characters_to_binary(Text)
    end.

edit(Line) ->
    Words = string:lexemes(string:trim(Line), " ,;"),
    [[string:pad(string:titlecase(string:casefold(Word)), 10) || Word <- Words],
     string:replace(Line, "quick", "slow", all),
     string:uppercase(string:find(Line, "brown")),
     string:reverse(string:slice(Line, 4, 20)),
     integer_to_list(string:length(Line))].
