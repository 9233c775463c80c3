%% Reads standard input that has a byte-order mark, CRLF, Latin-1 and no last newline.
-module(standard_input).
-export([main/1, until_bar/2]).

main(_) ->
    show([io:getopts(), io:getopts(standard_error), io:columns(), io:setopts([odd])]),
    show([io:get_line("line> "), io:get_line(''), io:get_chars("chars> ", 3), io:get_chars("", 0),
          io:get_line(""), io:read("term> "), io:fread("fread> ", "~d ~s"), io:fread("", "~d"),
          io:get_line("")]),
    show([io:request(standard_io, {get_until, unicode, "until> ", ?MODULE, until_bar, []}),
          io:get_line(""), io:scan_erl_exprs(""), io:request(standard_io, odd)]),
    ok = io:setopts([binary]),
    show([io:get_line(""), file:read_line(standard_io), file:read_line(standard_io)]),
    show([try Write() catch error:Reason -> Reason end
          || Write <- [fun() -> io:put_chars([atom]) end, fun() -> io:put_chars(<<200>>) end,
                       fun() -> file:write(standard_io, <<200, $\n>>) end,
                       fun() -> io:requests([{put_chars, unicode, "a"}, nl]) end]]),
    show([byte_size(io:get_line("")) || _ <- [1, 2]]),
    show([io:get_line(""), lists:keyfind(encoding, 1, io:getopts())]),
    io:format("~ts~n", ["é€"]),
    show([io:get_chars("", 99), io:get_line("end> "), io:read(""), file:read(standard_io, 1)]).

until_bar(Seen, Characters) ->
    case lists:splitwith(fun(Character) -> Character =/= $| end, Characters) of
        {Before, [_ | After]} -> {done, Seen ++ Before, After};
        _ -> {more, Seen ++ Characters}
    end.

show(Term) -> io:format("~w~n", [Term]).
