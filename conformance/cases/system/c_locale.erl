-module(c_locale).
-export([main/1]).

main(Arguments) ->
    io:format("~w ~w ~w~n", [Arguments, file:native_name_encoding(), os:getenv("WORD")]),
    io:format("~w ~ts~n", [proplists:get_value(encoding, io:getopts()), "é→"]),
    io:format("~w~n", [io:get_line("")]).
