%% Calls whose targets only show at run time, and calls that must not find a private function.
-module(dynamic_calls).
-export([main/1, id/1]).

-define(SHOW(Expression), show(??Expression, fun() -> Expression end)).

main(_) ->
    ?SHOW([Module:to_list(Module:from_list([{k, v}])) || Module <- id([orddict, dict, maps])]),
    ?SHOW([lists:Name(id([3, 1, 2])) || Name <- id([sort, max, last])]),
    ?SHOW([apply(erlang, Operator, [7, 2]) || Operator <- id(['+', 'rem', '=<', 'bsl', min])]),
    ?SHOW([erlang:Test(id([])) || Test <- id([is_list, is_atom, length])]),
    ?SHOW([apply(Module, Name, Arguments)
           || {Module, Name, Arguments} <- id([{queue, from_list, [[a]]}, {math, pow, [2, 3]}])]),
    ?SHOW((id(gb_sets)):(id(singleton))(a)),
    ?SHOW((fun(Module, Name) -> fun Module:Name/1 end(id(ordsets), id(is_set)))([b, a])),
    ?SHOW(string:equal([16#E9], [$e, 16#301], false, id(nfc))),
    ?SHOW([try erlang:Class(reason) catch Caught:reason -> Caught end
           || Class <- id([error, exit, throw])]),
    ?SHOW({counted:loads(), counted:uses_private(), hidden(1)}),
    ?SHOW(counted:private(1)),
    ?SHOW(?MODULE:hidden(1)),
    ?SHOW((id(fun ?MODULE:hidden/1))(1)),
    ?SHOW(lists:(id(no_such_function))(1)),
    ?SHOW((id(1)):f()).

id(Term) -> Term.

hidden(Term) -> {hidden, Term}.

show(Text, Fun) ->
    Outcome = try Fun() catch error:Reason:Trace -> {Reason, setelement(4, hd(Trace), [])} end,
    io:format("~s~n    ~0p~n", [Text, Outcome]).
