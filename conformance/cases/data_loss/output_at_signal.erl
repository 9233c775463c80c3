%% A line whose `io:format` has returned reaches the file, though a signal ends the program.
-module(output_at_signal).
-export([main/1]).

main([Signal]) ->
    {ok, File} = file:open("last", [raw, write]),
    count(File, 1, Signal).

count(File, N, Signal) ->
    io:format("~p~n", [N]),
    ok = file:pwrite(File, 0, integer_to_list(N)),
    N =:= 1000 andalso spawn(fun() -> os:cmd("kill -" ++ Signal ++ " " ++ os:getpid()) end),
    count(File, N + 1, Signal).
