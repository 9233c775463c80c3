#!/usr/bin/env escript
%% Prints `module name arity` for each documented function that the VM implements natively.

-spec main([string()]) -> ok.
main(_) ->
    Files = filelib:wildcard(code:lib_dir() ++ "/{erts,kernel,stdlib}-*/ebin/*.beam"),
    Modules = lists:usort([list_to_atom(filename:basename(File, ".beam")) || File <- Files]),
    lists:foreach(fun(Native) -> io:format("~s ~s ~b~n", Native) end,
                  lists:usort(lists:flatmap(fun natives/1, Modules))).

-spec natives(module()) -> [[atom() | arity()]].
natives(Module) ->
    case code:get_doc(Module, #{sources => [eep48]}) of
        {ok, {docs_v1, _, _, _, Text, _, Entries}} when Text =/= hidden ->
            [[Module, Name, Arity] || {{function, Name, Arity}, _, _, Entry, _} <- Entries,
                                      Entry =/= hidden, erlang:is_builtin(Module, Name, Arity)];
        _ ->
            []
    end.
