%% Text, lines and keys on a console, for the script that types at it.
-module(console).
-export([main/1]).

main([]) ->
    #{stdin := true, stdout := true, encoding := unicode} = maps:from_list(io:getopts()),
    {{ok, 100}, {ok, 30}} = {io:columns(), io:rows()},
    "Åsa \x{3B1}\n" = io:get_line("näme\x{3B2}:"),
    ok = shell:start_interactive({noshell, raw}),
    "k" = io:get_chars("key:", 1),
    io:format("password:"),
    "sesamé" = io:get_password(),
    ok = shell:start_interactive({noshell, cooked}),
    "Lund\n" = io:get_line("town:"),
    io:format("finished~n");
main(["end"]) ->
    eof = io:get_line("more:"),
    io:format("finished~n");
main(["shell"]) ->
    ok = shell:start_interactive(),
    timer:sleep(infinity).
