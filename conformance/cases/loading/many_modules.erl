%% A program that asks all its modules for their attributes, as plug-in systems do, keeps little of
%% each, and they all still run.
-module(many_modules).
-export([main/1]).

main(_) ->
    Modules = lists:append([modules(Application) || Application <- [stdlib, kernel]]),
    Before = data(),
    io:format("~p~n", [lists:all(fun(M) -> is_list(M:module_info(attributes)) end, Modules)]),
    io:format("~p~n", [data() - Before < 8 bsl 20]),
    [Array, Base64] = [list_to_atom(Name) || Name <- string:lexemes("array base64", " ")],
    io:format("~p~n", [erlang:function_exported(Array, from_list, 1)]),
    io:format("~p~n", [Array:to_list(Array:map(fun(_, X) -> Base64:encode(X) end,
                                               Array:from_list(["a", "bc"])))]).

modules(Application) ->
    {ok, Modules} = application:get_key(Application, modules),
    lists:sort(Modules).

data() -> erlang:memory(system) - erlang:memory(code).
