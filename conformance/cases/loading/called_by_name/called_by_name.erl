%% All of an open program's applications is there, though nothing in its code names it.
-module(called_by_name).
-export([main/1]).

-define(SHOW(Expression), show(??Expression, fun() -> Expression end)).

main(_) ->
    call_each(io:read("")),
    Pantry = list_to_atom(lists:reverse("yrtnap")),
    ?SHOW({application:load(larder), application:get_key(larder, modules)}),
    ?SHOW(code:ensure_loaded(Pantry)),
    ?SHOW(list_to_existing_atom(lists:reverse("ylno_edisni"))),
    ?SHOW([Key || {Key, _} <- Pantry:module_info()]),
    ?SHOW(lists:sort(Pantry:module_info(exports))),
    ?SHOW(Pantry:module_info(functions)),
    ?SHOW(Pantry:module_info(attributes)),
    ?SHOW(beam_lib:md5(code:which(Pantry)) =:= {ok, {Pantry, Pantry:module_info(md5)}}),
    ?SHOW(code:ensure_loaded(list_to_atom("no_such_module"))),

    application:load(stdlib),
    {ok, Modules} = application:get_key(stdlib, modules),
    Ebin = filename:join(code:lib_dir(stdlib), "ebin"),
    Files = [list_to_atom(filename:rootname(File)) || File <- filelib:wildcard("*.beam", Ebin)],
    ?SHOW({Modules -- Files, Files -- Modules, length(Modules) > 80}),
    ?SHOW([filelib:is_dir(filename:join(code:lib_dir(Application), Folder))
           || Application <- [kernel, stdlib], Folder <- ["ebin", "include"]]),
    ok = file:write_file("user.erl", "-include_lib(\"kernel/include/file.hrl\").\n"
                                     "-include_lib(\"stdlib/include/assert.hrl\").\n"
                                     "-module(user). check() -> ?assert(true).\n"),
    {ok, Forms} = epp:parse_file("user.erl", []),
    ?SHOW({[Name || {attribute, _, record, {Name, _}} <- Forms], lists:keyfind(error, 1, Forms)}).

call_each({ok, {Module, Function, Arguments}}) ->
    show(io_lib:format("~w:~w", [Module, Function]),
         fun() -> apply(Module, Function, Arguments) end),
    call_each(io:read(""));
call_each(eof) ->
    ok.

show(Text, Fun) ->
    Result = try Fun() catch Class:Reason -> {Class, Reason} end,
    io:format("~s~n    ~0p~n", [Text, Result]).
