#!/usr/bin/env escript
%% Compiles the generated modules in a folder, and writes what each does to NAME.out.
%% One that the compiler fails on, or that takes too much time or memory, gets no such file.
%% The arguments are the folder and then options for the compiler.
%%
%% Wrong types from the compiler can crash or stall the virtual machine. Started again, this goes
%% on where it stopped: it tries that module without type optimizations, and then gives it up.
-mode(compile).

-define(COMPILE_LIMIT_MS, 10000).
-define(RUN_LIMIT_MS, 2000).
-define(HEAP_LIMIT_WORDS, 10000000).

-spec main([string()]) -> ok.
main([Folder | Arguments]) ->
    ok = file:set_cwd(Folder),
    true = code:add_patha("."),
    {ok, driver} = compile:file("driver.erl"),
    Options = [return | [list_to_atom(Argument) || Argument <- Arguments]],
    lists:foreach(fun(File) -> visit(File, Options) end, filelib:wildcard("p*.erl")).

-spec visit(string(), [atom()]) -> ok.
visit(File, Options) ->
    Mark = File ++ ".tried",
    case file:read_file(Mark) of
        {error, enoent} -> attempt(File, Options, Mark, "typed");
        {ok, <<"typed">>} -> attempt(File, [no_type_opt | Options], Mark, "untyped");
        {ok, _} -> ok
    end.

-spec attempt(string(), [atom()], string(), string()) -> ok.
attempt(File, Options, Mark, Stage) ->
    ok = file:write_file(Mark, Stage),
    record(within(?COMPILE_LIMIT_MS, [], fun() -> compile:file(File, Options) end)),
    ok = file:write_file(Mark, "done").

-spec record(term()) -> ok.
record({ok, Module, _Warnings}) ->
    {module, Module} = code:load_file(Module),
    Limit = {max_heap_size, #{size => ?HEAP_LIMIT_WORDS, error_logger => false}},
    case within(?RUN_LIMIT_MS, [Limit], fun() -> iolist_to_binary(driver:describe(Module)) end) of
        killed -> ok;
        Text -> ok = file:write_file(atom_to_list(Module) ++ ".out", Text)
    end;
record(Refusal) ->
    io:format(standard_error, "~0P~n", [Refusal, 20]).

%% A process that is out of time may be in code that never yields, which only a halt ends.
-spec within(timeout(), list(), fun(() -> Result)) -> Result | killed.
within(Milliseconds, Options, Work) ->
    {_, Monitor} = spawn_opt(fun() -> exit({result, Work()}) end, [monitor | Options]),
    receive
        {'DOWN', Monitor, _, _, {result, Result}} -> Result;
        {'DOWN', Monitor, _, _, _} -> killed
    after Milliseconds ->
        halt(1, [{flush, false}])
    end.
