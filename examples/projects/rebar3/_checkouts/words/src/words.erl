%% A library that the project depends on.
-module(words).
-export([split/1, count/1]).

-spec split(unicode:chardata()) -> [binary()].
split(Text) ->
    binary:split(unicode:characters_to_binary(Text), [<<" ">>, <<"\n">>], [global, trim_all]).

-spec count(unicode:chardata()) -> #{binary() => pos_integer()}.
count(Text) ->
    Add = fun(Word, Counts) -> maps:update_with(Word, fun(Count) -> Count + 1 end, 1, Counts) end,
    lists:foldl(Add, #{}, split(Text)).
