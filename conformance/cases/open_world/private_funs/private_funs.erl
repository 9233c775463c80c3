%% An external fun or a remote call finds only exports, wherever in a literal it lies.
-module(private_funs).
-export([main/1]).

main(_) ->
    hidden = hidden(),
    secret = keeper:reveal(),
    put(funs, {[fun private_funs:hidden/0 | fun keeper:secret/0],
               #{fun keeper:secret/0 => {fun keeper:reveal/0}}}),
    {[Own | Other], Map} = get(funs),
    [{Key, {Exported}}] = maps:to_list(Map),
    [io:format("~p ~p~n", [Fun, attempt(Fun)]) || Fun <- [Own, Other, Key, Exported]],
    io:format("~p~n", [attempt(fun() -> keeper:secret() end)]).

attempt(Fun) ->
    try Fun() catch error:Reason -> Reason end.

hidden() ->
    case get(nothing) of undefined -> hidden; Other -> Other end.
