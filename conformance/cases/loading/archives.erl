%% Code in an `.ez` archive, and a parse transform of OTP's that is unloaded.
-module(archives).
-export([main/1]).

main(_) ->
    Pack = fun(Answer, Options) ->
               Forms = [{attribute, 1, module, packed}, {attribute, 1, export, [{answer, 0}]},
                        {function, 1, answer, 0, [{clause, 1, [], [], [{integer, 1, Answer}]}]}],
               {ok, _, Code} = compile:forms(Forms),
               Files = [{"app-1/ebin/packed.beam", Code}, {"app-1/priv/text", <<"text">>},
                        {"app-1/ebin/app.app", <<"{application, app, [{vsn, \"1\"}]}.">>}],
               {ok, _} = zip:create("app-1.ez", Files, Options),
               erl_prim_loader:purge_archive_cache()
           end,
    Pack(1, []),
    show(code:add_path("app-1.ez/app-1/ebin")),
    show(code:add_path("app-1.ez/app-1/missing")),
    Module = list_to_atom("packed"),
    show(Module:answer()),
    show(lists:suffix("app-1.ez/app-1/ebin/packed.beam", code:which(Module))),
    {ok, Folders} = erl_prim_loader:list_dir("app-1.ez/app-1"),
    show(lists:sort(Folders)),
    show(element(2, erl_prim_loader:get_file("app-1.ez/app-1/priv/text"))),
    show({application:load(list_to_atom("app")), application:get_key(app, vsn)}),
    Pack(2, [{compress, []}]),
    show(code:load_file(Module)),
    show(Module:answer()),
    show([{code:purge(Module), code:delete(Module)} || _ <- [1, 2]]),
    ok = file:write_file("damaged.ez", <<"PK", 5, 6, 1, 2>>),
    logger:set_primary_config(level, none),
    show(code:add_path("damaged.ez/damaged/ebin")),

    {module, _} = code:ensure_loaded(ms_transform),
    show({code:delete(ms_transform), code:is_loaded(ms_transform)}),
    show(is_list(ms_transform:format_error(2))).

show(Term) -> io:format("~p~n", [Term]).
