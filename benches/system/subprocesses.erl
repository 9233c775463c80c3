%% Runs short commands while the program holds a few hundred megabytes.
-module(subprocesses).
-export([main/1]).

main([Megabytes, Commands]) ->
    Held = [binary:copy(<<N>>, 1 bsl 20) || N <- lists:seq(1, list_to_integer(Megabytes))],
    Output = [os:cmd("echo") || _ <- lists:seq(1, list_to_integer(Commands))],
    io:format("~b ~b~n", [iolist_size(Held), iolist_size(Output)]).
