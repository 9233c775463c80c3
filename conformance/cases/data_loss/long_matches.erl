%% A match that comes close to the default limit is still found. Past the limit it is `nomatch`.
-module(long_matches).
-export([main/1]).

main(_) ->
    [io:format("~w~n", [re:run([binary:copy(<<"ab">>, Pairs), $c], Pattern, [{capture, first}])])
     || {Pattern, Pairs} <- [{"^(?:a|b)*c", 1950000}, {"^(?:x|y|a|b)*c", 1050000}]].
