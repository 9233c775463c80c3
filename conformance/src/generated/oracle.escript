#!/usr/bin/env escript
%% Compiles the generated modules in a folder, and writes what each does to NAME.out.
%% One that the compiler fails on, or that takes too much time or memory, gets no such file.
%% The arguments are the folder and then options for the compiler.
-mode(compile).

-define(TIME_LIMIT_MS, 2000).
-define(HEAP_LIMIT_WORDS, 1000000).

-spec main([string()]) -> ok.
main([Folder | Arguments]) ->
    ok = file:set_cwd(Folder),
    true = code:add_patha("."),
    {ok, driver} = compile:file("driver.erl"),
    Options = [return | [list_to_atom(Argument) || Argument <- Arguments]],
    lists:foreach(fun(File) -> record(compile:file(File, Options)) end, filelib:wildcard("p*.erl")).

-spec record(tuple() | error) -> ok.
record({ok, Module, _Warnings}) ->
    {module, Module} = code:load_file(Module),
    Limit = {max_heap_size, #{size => ?HEAP_LIMIT_WORDS, error_logger => false}},
    Describe = fun() -> exit({described, iolist_to_binary(driver:describe(Module))}) end,
    {Process, Monitor} = spawn_opt(Describe, [monitor, Limit]),
    receive
        {'DOWN', Monitor, _, _, {described, Text}} ->
            ok = file:write_file(atom_to_list(Module) ++ ".out", Text);
        {'DOWN', Monitor, _, _, _} ->
            ok
    after ?TIME_LIMIT_MS ->
        exit(Process, kill),
        ok
    end;
record(Refusal) ->
    io:format(standard_error, "~0P~n", [Refusal, 20]).
