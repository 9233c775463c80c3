%% erlc leaves out a line that equals the one before, and OTP's loader drops that of some calls.
-module(inherited_line).
-export([main/1, remote/1, unmoved/1, local/1, native/1]).

main(_) ->
    [try ?MODULE:Name(neither) catch error:_:Trace -> io:format("~w~n", [place(hd(Trace))]) end
     || Name <- [remote, unmoved, local, native]].

place({_, Name, _, Place}) -> {Name, proplists:get_value(line, Place)}.

remote(Choice) ->
    lists:nth(case Choice of one -> 1; two -> 2 end,
              lists:seq(1, 2)).

unmoved(Choice) ->
    First = case Choice of one -> 1; two -> 2 end, lists:sum(
        lists:seq(First, 2)).

local(Choice) ->
    pair(case Choice of one -> 1; two -> 2 end,
         lists:seq(1, 2)).

native(Choice) ->
    lists:member(case Choice of one -> 1; two -> 2 end,
                 lists:seq(1, 2)).

pair(Left, Right) -> {Left, Right}.
