%% What the optimizer knows of some calls must not leak into others: a function that is called both
%% directly and through a fun, a test whose operand is then changed in place, and the frames of a
%% native that is called through a fun.
-module(optimized_calls).
-export([main/1, id/1]).

main(_) ->
    show(proplists:get_value(a, i([{b, 1}]), false)),
    show(call(fun proplists:get_value/3, a, i([{b, 1}]), 42)),
    show(call(fun lists:seq/3, 1, 5, 2)),
    show(nibbles(i([1, 0, 1]), <<>>, [])),
    show(frames(fun erlang:hd/1)),
    show(frames(fun erlang:throw/1)).

call(Fun, A, B, C) -> {Fun(A, B, C)}.

nibbles([], Bits, Names) -> {Bits, Names};
nibbles([X | Xs], Bits, Names) ->
    Whole = is_binary(Bits),
    Longer = <<Bits/bits, X:4>>,
    nibbles(Xs, Longer, [name(Whole) | Names]).

name(true) -> whole;
name(false) -> partial.

frames(Fun) ->
    try (i(Fun))(a)
    catch _:_:Trace -> [{Module, Name} || {Module, Name, _, _} <- lists:sublist(Trace, 2)]
    end.

show(Term) -> io:format("~w~n", [Term]).

i(X) -> ?MODULE:id(X).

id(X) -> X.
