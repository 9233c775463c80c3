%% A table as a list of `{Key, Value}`, and seeded keys and values for it.
-module(model).
-export([key/0, value/0, pick/1, insert/3, at/2, without/2, same/2, walk/2, pages/2]).
-export([row/1, rows/1]).

pick(Choices) -> lists:nth(rand:uniform(length(Choices)), Choices).

key() ->
    N = rand:uniform(12),
    pick([N, {user, N}, integer_to_binary(N), N bsl 70, [N / 4 + 0.125], #{id => N}]).

%% Few, so that they repeat, and of sizes that move an object about in a file.
value() ->
    pick([red, green, 7, "text", <<>>, binary:copy(<<"long">>, 700), #{a => [1.5]}, <<5:3>>]).

insert(Type, {Key, _} = Row, Rows) when Type =:= set; Type =:= ordered_set ->
    [Row | without(Key, Rows)];
insert(bag, Row, Rows) -> [Row | Rows -- [Row]];
insert(duplicate_bag, Row, Rows) -> [Row | Rows].

at(Key, Rows) -> [Row || {Other, _} = Row <- Rows, Other =:= Key].

without(Key, Rows) -> Rows -- at(Key, Rows).

same(Expected, Found) ->
    lists:sort(Expected) =:= lists:sort(Found) orelse error({Expected -- Found, Found -- Expected}).

%% The keys from this one on.
walk('$end_of_table', _) -> [];
walk(Key, Next) -> [Key | walk(Next(Key), Next)].

pages('$end_of_table', _) -> [];
pages({Rows, More}, Next) -> Rows ++ pages(Next(More), Next).

%% What a step of the run that is killed writes, and what a set holds after so many steps.
row(Step) -> {erlang:phash2(Step, 50), {Step, binary:copy(<<Step>>, erlang:phash2({Step}, 600))}}.

rows(Steps) -> lists:sort(maps:to_list(maps:from_list([row(Step) || Step <- lists:seq(1, Steps)]))).
