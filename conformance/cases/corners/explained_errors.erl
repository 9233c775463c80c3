%% The functions that joist replaces fail under their own names, with a cause for the shell to show.
-module(explained_errors).
-export([main/1]).

main(_) ->
    show(fun() -> erlang:check_process_code(self(), lists, binary_to_atom(<<"options">>)) end),
    show(fun() -> erlang:is_builtin(1, 2, binary_to_atom(<<"arity">>)) end),
    show(fun() -> erlang:display_string({no, text}) end),
    show(fun() -> erlang:halt({no, status}) end).

show(Fun) ->
    try Fun()
    catch error:Reason:Stack ->
        [{Module, Name, Arguments, [{error_info, Info}]} | _] = Stack,
        Frame = {Module, Name, length(Arguments)},
        io:format("~p ~p ~p~n", [Reason, Frame, lists:sort(maps:to_list(Info))])
    end.
