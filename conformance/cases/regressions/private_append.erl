%% A comprehension with zip generators goes on with the binary that it appended to, and drops the
%% result. So that binary must grow in place, also when it has survived collections meanwhile.
-module(private_append).
-export([main/1, id/1]).

main(_) ->
    put(ballast, lists:seq(1, 2000)),
    [show(Label, N, Build(lists:seq(1, N))) || N <- [3, 300, 1500], {Label, Build} <- builders()].

builders() ->
    [{bytes, fun(L) -> << <<X, Y>> || X <- L && Y <- L >> end},
     {bits, fun(L) -> << <<X:3, Y:10>> || X <- L && Y <- L >> end},
     {sized, fun(L) -> << <<X:(Y rem 70)>> || X <- L && Y <- L >> end},
     {text, fun(L) -> << <<X/utf8, Y/utf16>> || X <- L && Y <- L >> end},
     {binaries, fun(L) -> << <<(integer_to_binary(X))/binary, Y/float>> || X <- L && Y <- L >> end},
     {filtered, fun(L) -> << <<X:32>> || X <- L && Y <- L, ?MODULE:id(Y) rem 3 > 0 >> end},
     {strict, fun(L) ->
         << <<X:16, Y:16>> || X <:- L && <<Y:16>> <:= << <<Z:16>> || Z <- L >> >>
     end},
     {nested, fun(L) -> << <<X, Y, Z>> || X <- L && Y <- L, Z <- [1, 2] && _ <- [a, b] >> end},
     {collected, fun(L) -> << <<(collect(X)):64, Y>> || X <- L && Y <- L >> end}].

collect(X) when X rem 25 =:= 0 -> garbage_collect(self(), [{type, minor}]), X;
collect(X) -> length(lists:seq(1, X rem 20)).

show(Label, N, Bits) ->
    io:format("~p ~p: ~p bits, ~p~n", [Label, N, bit_size(Bits), erlang:phash2(Bits)]).

id(X) -> X.
