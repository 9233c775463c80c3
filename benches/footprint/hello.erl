%% The least that a program can do.
-module(hello).
-export([main/1]).

main(_) -> io:format("Hello, world!~n").
