#!/usr/bin/env escript
%%! +fnu +A0 +sbtu +sbwt none -noinput -mode minimal
%% Does all that one build needs of OTP in one start of the VM, the tasks side by side.
%%
%% The argument is a folder with the file `tasks`. For task N this writes there:
%%   N.log    the messages, as erlc would print them
%%   N.out    the result, if it succeeded
%%   N.reads  the files that the result depends on, each ended by a zero byte; absent if they
%%            cannot be known
%% It is interpreted, since compiling it would take longer than most tasks do.
-mode(interpret).

-spec main([string()]) -> ok.
main([Folder]) ->
    {ok, [{Libraries, Tasks}]} = file:consult(filename:join(Folder, "tasks")),
    %% The program's own parse transforms and behaviours are loaded from here.
    Built = filename:join(Folder, "built"),
    ok = filelib:ensure_path(Built),
    code:add_pathsz([Built | Libraries]),
    Named = [{filename:join(Folder, integer_to_list(Number)), Task} || {Number, Task} <- Tasks],
    rounds(Named, Built, postpone).

%% A module waits for a later round while one that it needs is missing, as long as others finish.
-spec rounds([{string(), tuple()}], string(), postpone | insist) -> ok.
rounds([], _Built, _Policy) ->
    ok;
rounds(Tasks, Built, Policy) ->
    Workers = [{Task, spawn_monitor(fun() -> exit(attempt(Task, Built, Policy)) end)}
               || Task <- Tasks],
    case [Task || {Task, {_, Monitor}} <- Workers, ending(Monitor) =:= postponed] of
        Tasks -> rounds(Tasks, Built, insist);
        Postponed -> rounds(Postponed, Built, postpone)
    end.

-spec ending(reference()) -> term().
ending(Monitor) ->
    receive {'DOWN', Monitor, process, _, Reason} -> Reason end.

-spec attempt({string(), tuple()}, string(), postpone | insist) -> done | postponed.
attempt({Name, Task}, Built, Policy) ->
    {ok, Log} = file:open(Name ++ ".log", [write, {encoding, utf8}]),
    group_leader(Log, self()),
    Outcome =
        try perform(Task, Built, Policy)
        catch _:Reason -> io:format("~tP~n", [Reason, 20]), failed
        end,
    ok = file:close(Log),
    case Outcome of
        {Result, Reads} ->
            Reads =:= unknown orelse
                save(Name ++ ".reads", [[unicode:characters_to_binary(R), 0] || R <- Reads]),
            save(Name ++ ".out", Result),
            done;
        failed -> done;
        postponed -> postponed
    end.

%% By a rename, so that a full disk leaves no part of a file.
-spec save(string(), iodata()) -> ok.
save(File, Bytes) ->
    Part = File ++ pid_to_list(self()),
    ok = file:write_file(Part, Bytes),
    ok = file:rename(Part, File).

-spec perform(tuple(), string(), postpone | insist) ->
          {iodata(), [string()] | unknown} | failed | postponed.
perform({runtime, File}, _Built, _Policy) ->
    case compile:file(File, [binary, deterministic, report_errors]) of
        {ok, _Module, Beam} -> {Beam, []};
        error -> failed
    end;
perform({Kind, File, ShownAs, Includes, Defines}, Built, Policy) ->
    Macros = [macro(Define) || Define <- Defines],
    Search = [".", filename:dirname(ShownAs) | Includes],
    {ok, Forms} = epp:parse_file(File, [{includes, Search}, {macros, Macros},
                                        {source_name, ShownAs}, {location, {1, 1}}]),
    Transforms = [Module || {attribute, _, compile, Options} <- Forms,
                            {Stage, Module} <- lists:flatten([Options]),
                            Stage =:= parse_transform orelse Stage =:= core_transform],
    Behaviours = [Module || {attribute, _, Spelling, Module} <- Forms,
                            Spelling =:= behaviour orelse Spelling =:= behavior],
    Missing = [Module || Module <- Transforms ++ Behaviours, is_atom(Module),
                         code:which(Module) =:= non_existing],
    if
        Missing =/= [], Policy =:= postpone ->
            postponed;
        true ->
            Options = [binary, report] ++ [{i, Include} || Include <- Includes]
                      ++ [macro_option(Macro) || Macro <- Macros],
            case compile(Kind, File, ShownAs, Forms, Options) of
                {ok, Module, Beam} ->
                    Loadable = not lists:member($/, atom_to_list(Module)),
                    Loadable andalso
                        save(lists:concat([Built, "/", Module, ".beam"]), Beam),
                    {Beam, reads(Forms, Transforms)};
                error ->
                    failed
            end
    end;
perform({consult, File, ShownAs}, _Built, _Policy) ->
    case file:consult(File) of
        {ok, Terms} ->
            {term_to_binary(Terms), []};
        {error, Reason} ->
            io:format("~ts:~ts~n", [ShownAs, file:format_error(Reason)]),
            failed
    end;
perform({unpack, File, Into, Limit}, _Built, _Policy) ->
    {ok, Table} = zip:list_dir(File),
    Size = lists:sum([element(2, Info) || {zip_file, _, Info, _, _, _} <- Table]),
    Size =< Limit orelse error({unpacks_to_over, Limit, bytes}),
    {ok, Members} = zip:extract(File, [memory]),
    [unpack(Name, Bytes, Into) || {Name, Bytes} <- Members, lists:last(Name) =/= $/],
    {<<>>, unknown}.

-spec compile(module | script, string(), string(), list(), list()) ->
          {ok, module(), binary()} | error.
compile(module, File, _ShownAs, _Forms, Options) ->
    compile:file(File, Options);
compile(script, _File, ShownAs, Forms, Options) ->
    %% An escript need not export main/1.
    Exported = [Export || {attribute, _, export, Exports} <- Forms, Export <- Exports],
    Needed = [{main, 1} || {function, _, main, 1, _} <- Forms] -- Exported,
    Completed = lists:flatmap(
        fun({attribute, Place, module, _} = Form) -> [Form, {attribute, Place, export, Needed}];
           (Form) -> [Form]
        end,
        Forms),
    compile:forms(Completed, [{source, ShownAs} | Options]).

%% OTP's own transforms look at nothing but the module. Any other may read whatever it likes.
-spec reads(list(), [module()]) -> [string()] | unknown.
reads(Forms, Transforms) ->
    case [Module || Module <- Transforms, not lists:prefix(code:lib_dir(), code:which(Module))] of
        [] -> lists:usort([File || {attribute, _, file, {File, _}} <- Forms]);
        _ -> unknown
    end.

-spec macro(string()) -> atom() | {atom(), term()}.
macro(Define) ->
    case string:split(Define, "=") of
        [Name, Text] when Text =/= "" ->
            try
                {ok, Tokens, _} = erl_scan:string(Text ++ " ."),
                {ok, Value} = erl_parse:parse_term(Tokens),
                {list_to_atom(Name), Value}
            catch error:{badmatch, _} -> error({not_an_erlang_term, "-D " ++ Define})
            end;
        [Name | _] ->
            list_to_atom(Name)
    end.

-spec macro_option(atom() | {atom(), term()}) -> tuple().
macro_option({Name, Value}) -> {d, Name, Value};
macro_option(Name) -> {d, Name}.

-spec unpack(string(), binary(), string()) -> ok.
unpack(Name, Bytes, Into) ->
    case filelib:safe_relative_path(Name, Into) of
        unsafe ->
            error({path_leaves_the_archive, Name});
        Relative ->
            File = filename:join(Into, Relative),
            ok = filelib:ensure_dir(File),
            ok = file:write_file(File, Bytes)
    end.
