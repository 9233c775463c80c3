%% Modules and applications come from the code path and ERL_LIBS. The first run installs them.
-module(code_path).
-export([main/1]).

-define(SHOW(Expression), show(??Expression, fun() -> Expression end)).

main(["install"]) ->
    [install(Folder, Module) || {Folder, Module} <- [{"libs/kettle-1.9/ebin", kettle},
                                                     {"libs/kettle-1.10/ebin", kettle},
                                                     {"more/teapot/ebin", teapot},
                                                     {"first", saucer}, {"second", saucer},
                                                     {"apart", teacup}]],
    Keys = [{vsn, "1.10"}, {modules, [kettle]}, {env, [{litres, 2}]}],
    write("libs/kettle-1.10/ebin/kettle.app", io_lib:format("~p.", [{application, kettle, Keys}])),
    write("libs/kettle-1.10/priv/manual", "Fill it first."),
    write("libs/kettle-1.10/include/kettle.hrl", "-define(BOILING, 373.15).\n"),
    write("second/broken.beam", "FOR1 and no more"),
    write("second/misfit.beam", renamed(sample, teacup));
main(["use"]) ->
    logger:set_primary_config(level, none),
    ?SHOW({code:is_loaded(kettle), local(code:which(kettle)), code:module_status(kettle)}),
    ?SHOW({kettle:name(), teapot:name(), code:module_status(kettle)}),
    ?SHOW({local(code:lib_dir(kettle)), file:read_file(code:priv_dir(kettle) ++ "/manual")}),
    ?SHOW({application:ensure_all_started(kettle), application:get_env(kettle, litres)}),
    ?SHOW({application:get_key(kettle, modules), application:get_application(kettle)}),
    write("user.erl", "-include_lib(\"kettle/include/kettle.hrl\").\n-heat(?BOILING).\n"),
    ?SHOW([Heat || {attribute, _, heat, Heat} <- element(2, epp:parse_file("user.erl", []))]),

    ?SHOW(saucer:name()),
    ?SHOW({code:add_pathz("second"), code:add_patha("first"), code:add_path("absent")}),
    ?SHOW({saucer:name(), local(code:which(saucer))}),
    ?SHOW({code:del_path("first"), code:load_file(saucer), local(code:which(saucer))}),
    ?SHOW([code:ensure_loaded(Module) || Module <- [broken, misfit, teacup]]),
    ?SHOW({code:load_abs("apart/teacup"), teacup:name(), code:load_abs("apart/absent")}),
    ?SHOW(lists:sort([{Name, local(File), IsLoaded}
                      || {Name, File, IsLoaded} <- code:all_available(),
                         lists:member(Name, ["kettle", "broken", "teacup"])])),
    ?SHOW(element(2, code:get_object_code(saucer)) =:= renamed(sample, saucer)),
    write("second/saucer.beam", binary:replace(renamed(sample, saucer), <<"name">>, <<"nome">>)),
    ?SHOW({code:module_status(saucer), code:modified_modules()}),
    ?SHOW({file:delete("second/saucer.beam"), code:module_status(saucer)}),
    ?SHOW({code:replace_path(kettle, "libs/kettle-1.9/ebin"), local(code:lib_dir(kettle))}),

    %% All or nothing.
    Good = {napkin, "napkin", renamed(sample, napkin)},
    ?SHOW({code:atomic_load([Good, broken, absent]) =/= ok, code:is_loaded(napkin)}),
    ?SHOW(code:atomic_load([Good, Good])),
    ?SHOW(code:atomic_load([Good, {saucer, "saucer", renamed(sample, saucer)}])),
    {ok, Prepared} = code:prepare_loading([Good, teapot]),
    ?SHOW({code:is_loaded(napkin), code:finish_loading(Prepared), napkin:name()}),
    ?SHOW({code:is_sticky(lists), code:load_file(lists)}).

install(Folder, Module) ->
    write(filename:join(Folder, atom_to_list(Module) ++ ".beam"), renamed(sample, Module)).

write(File, Contents) ->
    ok = filelib:ensure_dir(File),
    ok = file:write_file(File, Contents).

local(Path) ->
    {ok, Here} = file:get_cwd(),
    string:prefix(filename:absname(Path), Here ++ "/").

%% The code of a module under another name of the same length.
renamed(From, To) ->
    {From, File, _} = code:get_object_code(From),
    Plain = case File of <<"FOR1", _/binary>> -> File; _ -> zlib:gunzip(File) end,
    binary:replace(Plain, atom_to_binary(From), atom_to_binary(To), [global]).

show(Text, Fun) ->
    Result = try Fun() catch Class:Reason -> {Class, Reason} end,
    io:format("~s~n    ~0p~n", [Text, Result]).
