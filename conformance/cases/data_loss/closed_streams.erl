-module(closed_streams).
-export([main/1]).

main(["many"]) -> [io:format("line ~b~n", [N]) || N <- lists:seq(1, 200000)];
main(["save"]) ->
    {ok, File} = file:open("saved", [write, raw]),
    io:format("progress~n"),
    timer:sleep(50),
    ok = file:write(File, "data\n");
main(["whole"]) -> io:format("~p~n", [file:read_file("/dev/stdin")]);
main(["hello"]) -> io:format("hello~n").
