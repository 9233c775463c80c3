#!/usr/bin/env escript
%% Greets each of its arguments.

-spec main([string()]) -> ok.
main(Names) ->
    lists:foreach(fun(Name) -> io:format("Hello, ~ts!~n", [Name]) end, Names).
