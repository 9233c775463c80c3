%% OTP's compiler runs in the program, and what it makes is loaded.
-module(compiled_at_run_time).
-export([main/1, parse_transform/2]).

-define(SHOW(Expression), show(??Expression, fun() -> Expression end)).

main(_) ->
    ok = file:write_file("plugin.erl",
                         "-module(plugin).\n"
                         "-export([size/1, stamp/0]).\n"
                         "-compile({parse_transform, compiled_at_run_time}).\n"
                         "-include_lib(\"kernel/include/file.hrl\").\n"
                         "size(#file_info{size = Size}) ->\n"
                         "    Size * ?UNIT.\n"),
    ?SHOW(compile:file("plugin", [{d, 'UNIT', 2}, report, debug_info])),
    ?SHOW(code:load_abs("plugin")),
    {ok, Info} = file:read_file_info("plugin.erl"),
    ?SHOW({plugin:size(Info), plugin:stamp()}),
    ?SHOW(try plugin:size(setelement(2, Info, big)) catch _:_:Stack -> lists:nth(2, Stack) end),
    ?SHOW(lists:member(debug_info, proplists:get_value(options, plugin:module_info(compile)))),

    Forms = [{attribute, 1, module, plugin}, {attribute, 1, export, [{stamp, 0}]}],
    ?SHOW(compile:forms(Forms, [return_errors])),
    {ok, plugin, Code} = compile:forms(Forms ++ [stamp(second)]),
    ?SHOW({code:load_binary(plugin, "forms", Code), plugin:stamp()}),
    ?SHOW(erlang:function_exported(plugin, size, 1)).

parse_transform(Forms, _) -> lists:droplast(Forms) ++ [stamp(transformed), lists:last(Forms)].

stamp(Atom) -> {function, 9, stamp, 0, [{clause, 9, [], [], [{atom, 9, Atom}]}]}.

show(Text, Fun) ->
    Result = try Fun() catch Class:Reason -> {Class, Reason} end,
    io:format("~s~n    ~0p~n", [Text, Result]).
