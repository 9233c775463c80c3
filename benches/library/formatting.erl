%% Formats terms, numbers and columns with io_lib.
-module(formatting).
-export([main/1]).

main([Count]) ->
    Add = fun(N, Sum) -> erlang:crc32(Sum, unicode:characters_to_binary(report(N))) end,
    io:format("~b~n", [lists:foldl(Add, 0, lists:seq(1, list_to_integer(Count)))]).

report(N) ->
    Term = {order, N, [{item, <<"part-", (integer_to_binary(I))/binary>>, I * 1.25, "in stock"}
                       || I <- lists:seq(N, N + 5)], #{N => 'Paid'}},
    [io_lib:format("~p~n", [Term]),
     io_lib:format("~-12s|~8b|~10.3f|~8.16.0b|~ts~n", [total, N, N / 7, N, [955, 8594]]),
     io_lib:format("~W~n", [Term, 6])].
