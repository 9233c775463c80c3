%% What stack traces hold: folded recursion, their length, arguments and error_info in the first
%% frame, and traces that are passed on or made by hand.
-module(stack_traces).
-export([main/1, id/1]).

main(_) ->
    Fail = fun() -> id(1) =:= ?MODULE:id(1) andalso error(bottom) end,
    trace(folded, fun() -> [plain(50, Fail)] end),
    trace(alternating, fun() -> [ping(50, Fail)] end),
    trace(two_calls_on_a_line, fun() -> [tree(4, Fail)] end),
    trace(native, fun() -> [abs(?MODULE:id(a))] end),
    trace(clause, fun() -> [plain(?MODULE:id(a), b)] end),
    trace(arguments, fun() -> error(a, [1, 2], [{error_info, #{cause => b}}]) end),
    trace(no_arguments, fun() -> error(a, ?MODULE:id(none), [{error_info, 1}]) end),
    trace(nif_error, fun() -> erlang:nif_error(a, [1]) end),
    trace(passed_on, fun() -> try [plain(3, Fail)] catch exit:_ -> no end end),
    trace(after_clause, fun() -> try [plain(3, Fail)] after put(ran, true) end end),
    trace(new_class, fun() -> try [plain(3, Fail)] catch _:R:S -> erlang:raise(exit, R, S) end end),
    [show(by_hand, try erlang:raise(Class, a, Frames) catch C:_:S -> {C, S} end)
     || {Class, Frames} <- ?MODULE:id([
        {error, [{m, f, 1}]}, {throw, [{m, f, [x], [{line, 1}]}]}, {exit, [{fun m:f/0, []}]},
        {exit, lists:duplicate(9, {m, f, 0, []})}, {other, []}, {error, [{m, f}]},
        {error, [{m, f, 1, x}]}, {error, [{1, f, 1}]}, {error, [{m, f, 1} | x]}])],
    [begin
         Old = erlang:system_flag(backtrace_depth, Depth),
         show(depth, try ping(100, Fail) catch _:_:Frames -> {Depth, length(Frames)} end),
         erlang:system_flag(backtrace_depth, Old)
     end || Depth <- [0, 1, 3, 20, 1000]],
    ok.

id(Term) -> Term.

plain(0, Fun) -> [Fun()];
plain(N, Fun) when is_integer(N) -> [plain(N - 1, Fun)].

ping(0, Fun) -> [Fun()];
ping(N, Fun) -> [pong(N, Fun)].

pong(N, Fun) -> {ping(N - 1, Fun)}.

tree(0, Fun) -> Fun();
tree(N, Fun) -> case N rem 2 of 0 -> [tree(N - 1, Fun)]; 1 -> {tree(N - 1, Fun)} end.

trace(Label, Fun) ->
    try Fun()
    catch Class:Reason:Frames ->
        Own = lists:takewhile(fun({_, Name, _, _}) -> Name =/= trace end, Frames),
        show(Label, {Class, Reason, [{F, A, lists:keydelete(file, 1, At)} || {_, F, A, At} <- Own]})
    end.

show(Label, Value) -> io:format("~s: ~0p~n", [Label, Value]).
