%% A loop of io:format, each call of which has written its text when it returns.
-module(printing).
-export([main/1]).

main([Count]) ->
    [io:format("~b", [N rem 10]) || N <- lists:seq(1, list_to_integer(Count))],
    io:nl().
