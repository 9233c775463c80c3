#!/usr/bin/env escript
%%! +fnu +A0 +sbtu +sbwt none -noinput -mode minimal
%% Does all that one build needs of OTP in one start of the VM, the tasks side by side.
%%
%% The argument is a folder with the file `tasks`. For task N this writes there:
%%   N.log    the messages, as erlc would print them
%%   N.out    the result, if it succeeded
%%   N.reads  the files that the result depends on, each ended by a zero byte; absent if they
%%            cannot be known
%% It is interpreted, since compiling it would take longer than most tasks do. Before OTP 27 the
%% interpreter cannot take `fun name/1`.
-mode(interpret).

%% More would only take memory and file descriptors.
-define(TASKS_AT_ONCE, 32).

%% `hold` puts off a module that uses a transform from outside OTP, whose helpers may not be built
%% yet. `postpone` puts off one that needs a missing module, and `insist` none.
-type policy() :: hold | postpone | insist.
-type task() :: {Name :: string(), tuple()}.

-spec main([string()]) -> ok.
main([Folder]) ->
    {ok, [{Libraries, Tasks}]} = file:consult(filename:join(Folder, "tasks")),
    %% The program's own parse transforms and behaviours are loaded from here, ahead of any stale
    %% copy in the current folder.
    Built = filename:join(Folder, "built"),
    ok = filelib:ensure_path(Built),
    code:del_path("."),
    code:add_pathsz([Built | Libraries] ++ ["."]),
    Named = [{filename:join(Folder, integer_to_list(Number)), Task} || {Number, Task} <- Tasks],
    rounds(Named, Built, hold).

-spec rounds([task()], string(), policy()) -> ok.
rounds([], _Built, _Policy) ->
    ok;
rounds(Tasks, Built, Policy) ->
    case side_by_side(fun(Task) -> attempt(Task, Built, Policy) end, Tasks, #{}) of
        All when length(All) =:= length(Tasks), Policy =:= postpone -> rounds(All, Built, insist);
        Postponed -> rounds(Postponed, Built, postpone)
    end.

%% Gives the tasks that were postponed.
-spec side_by_side(fun((task()) -> done | postponed), [task()], #{reference() => task()}) ->
          [task()].
side_by_side(_Attempt, [], Running) when map_size(Running) =:= 0 ->
    [];
side_by_side(Attempt, [Task | Waiting], Running) when map_size(Running) < ?TASKS_AT_ONCE ->
    {_, Monitor} = spawn_monitor(fun() -> exit(Attempt(Task)) end),
    side_by_side(Attempt, Waiting, Running#{Monitor => Task});
side_by_side(Attempt, Waiting, Running) ->
    receive {'DOWN', Monitor, process, _, Ending} ->
        {Task, Others} = maps:take(Monitor, Running),
        [Task || Ending =:= postponed] ++ side_by_side(Attempt, Waiting, Others)
    end.

-spec attempt(task(), string(), policy()) -> done | postponed.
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

-spec perform(tuple(), string(), policy()) ->
          {iodata(), [string()] | unknown} | failed | postponed.
perform({runtime, File}, _Built, _Policy) ->
    case compile:file(File, [binary, deterministic, report_errors]) of
        {ok, _Module, Beam} -> {Beam, []};
        error -> failed
    end;
perform({builtins}, _Built, _Policy) ->
    {term_to_binary(erlang:system_info(snifs)), []};
perform({ignored_flags, Source, File, World}, _Built, _Policy) ->
    {ok, Module, Beam} = compile:file(Source, [binary, report_errors]),
    {module, _} = code:load_binary(Module, Source, Beam),
    {ok, Text} = file:read_file(File),
    {term_to_binary(Module:ignored(binary_to_list(Text), World)), []};
perform({consult, File, ShownAs, Limit}, _Built, _Policy) ->
    case spelt_bits(File) =< 8 * Limit andalso file:consult(File) of
        {ok, Terms} ->
            {term_to_binary(Terms), []};
        {error, Reason} ->
            io:format("~ts:~ts~n", [ShownAs, file:format_error(Reason)]),
            failed;
        false ->
            io:format("~ts: its binaries are over the limit of ~b MiB~n", [ShownAs, Limit bsr 20]),
            failed
    end;
perform({Kind, File, ShownAs, Includes, Defines}, Built, Policy) ->
    Macros = [macro(Define) || Define <- Defines],
    Search = [".", filename:dirname(ShownAs) | Includes],
    Options = [binary, report] ++ [{i, Include} || Include <- Includes]
              ++ [macro_option(Macro) || Macro <- Macros],
    case forms(Kind, File, ShownAs, Search, Macros, Built) of
        error -> failed;
        Forms -> compile_when_ready(Kind, ShownAs, Forms, Options, Built, Policy)
    end.

-spec compile_when_ready(atom(), string(), list(), list(), string(), policy()) ->
          {binary(), [string()] | unknown} | failed | postponed.
compile_when_ready(Kind, File, Forms, Options, Built, Policy) ->
    Transforms = [Module || {attribute, _, compile, Settings} <- Forms,
                            {Stage, Module} <- lists:flatten([Settings]), is_atom(Module),
                            Stage =:= parse_transform orelse Stage =:= core_transform],
    Behaviours = [Module || {attribute, _, Spelling, Module} <- Forms, is_atom(Module),
                            Spelling =:= behaviour orelse Spelling =:= behavior],
    Missing = [Module || Module <- Transforms ++ Behaviours, code:which(Module) =:= non_existing],
    %% OTP's own transforms look at nothing but the module. Any other may read whatever it likes.
    IsPure = lists:all(fun(Module) -> is_otps(Module) end, Transforms),
    if
        Missing =/= [], Policy =/= insist; not IsPure, Policy =:= hold ->
            postponed;
        true ->
            [build_sibling(File, Module, Options, Built) || Module <- Missing],
            Compiled = case Kind of
                           module -> compile:file(File, Options);
                           _ -> compile:forms(Forms, [{source, File} | Options])
                       end,
            Reads = lists:usort([Read || {attribute, _, file, {Read, _}} <- Forms]),
            case keep(Compiled, Built) of
                error -> failed;
                Beam when IsPure -> {Beam, Reads};
                Beam -> {Beam, unknown}
            end
    end.

-spec is_otps(module()) -> boolean().
is_otps(Module) ->
    File = code:which(Module),
    is_list(File) andalso lists:prefix(code:lib_dir(), File).

%% A lone file's transform or behaviour is no input, but may lie beside it.
-spec build_sibling(string(), module(), list(), string()) -> binary() | error | false.
build_sibling(File, Module, Options, Built) ->
    Sibling = filename:join(filename:dirname(File), atom_to_list(Module) ++ ".erl"),
    filelib:is_regular(Sibling)
        andalso keep(compile:file(Sibling, [report_errors | Options -- [report]]), Built).

%% Puts a compiled module where later tasks can load it.
-spec keep({ok, module(), binary()} | error, string()) -> binary() | error.
keep({ok, Module, Beam}, Built) ->
    IsLoadable = not lists:member($/, atom_to_list(Module)),
    IsLoadable andalso save(lists:concat([Built, "/", Module, ".beam"]), Beam),
    Beam;
keep(error, _Built) ->
    error.

-spec forms(module | script | yecc | leex, string(), string(), [string()], list(), string()) ->
          list() | error.
forms(module, File, ShownAs, Search, Macros, _Built) ->
    preprocess(File, 1, ShownAs, Search, Macros);
forms(script, File, ShownAs, Search, Macros, _Built) ->
    %% An escript need not name its module or export main/1. This name hides no library's.
    Name = filename:rootname(filename:basename(ShownAs)) ++ "__escript",
    Module = list_to_atom(Name),
    Own = [{'MODULE', Module, redefine}, {'MODULE_STRING', Name, redefine}],
    [Place | Forms] = preprocess(File, 2, ShownAs, Search, Own ++ Macros),
    Exported = [Export || {attribute, _, export, Exports} <- Forms, Export <- Exports],
    Needed = [{main, 1} || {function, _, main, 1, _} <- Forms] -- Exported,
    Declared = [Form || {attribute, _, module, _} = Form <- Forms],
    Declaration = hd(Declared ++ [{attribute, 1, module, Module}]),
    [Place, Declaration, {attribute, 1, export, Needed} | Forms -- [Declaration]];
forms(Generator, File, _ShownAs, Search, Macros, Built) ->
    ShownAs = filename:rootname(File) ++ ".erl",
    Source = filename:join(Built, filename:basename(ShownAs)),
    Output = case Generator of yecc -> parserfile; leex -> scannerfile end,
    %% The scratch folder's name must not get into the code.
    Rename = fun({attribute, At, file, {Name, Line}}) when Name =:= Source ->
                     {attribute, At, file, {ShownAs, Line}};
                (Form) ->
                     Form
             end,
    case Generator:file(File, [{Output, Source}, report]) of
        {ok, _} -> lists:map(Rename, preprocess(Source, 1, ShownAs, Search, Macros));
        error -> error
    end.

-spec preprocess(string(), pos_integer(), string(), [string()], list()) -> list().
preprocess(File, FirstLine, ShownAs, Search, Macros) ->
    {ok, Forms} = epp:parse_file(File, [{includes, Search}, {macros, Macros},
                                        {source_name, ShownAs}, {location, {FirstLine, 1}}]),
    Forms.

%% The bits that the sizes in a file of terms ask for: `<<0:99999999999>>` is short to write.
-spec spelt_bits(string()) -> non_neg_integer().
spelt_bits(File) ->
    {ok, Text} = file:read_file(File),
    {ok, Device} = file:open(File, [read]),
    epp:set_encoding(Device),
    case binary:match(Text, <<"<<">>) of
        nomatch -> 0;
        _ -> bits_to_end(Device)
    end.

-spec bits_to_end(file:io_device()) -> non_neg_integer().
bits_to_end(Device) ->
    case io:parse_erl_exprs(Device, '') of
        {ok, Expressions, _} -> bits(Expressions) + bits_to_end(Device);
        _ -> 0
    end.

-spec bits(term()) -> non_neg_integer().
bits({bin_element, _, Value, Size, Types}) ->
    Copies = case Value of {string, _, Characters} -> length(Characters); _ -> 1 end,
    Units = [Unit || is_list(Types), {unit, Unit} <- Types],
    Copies * segment_size(Size) * lists:max([1 | Units]) + bits([Value, Size]);
bits({string, _, _}) -> 0;
bits(Node) when is_tuple(Node) -> bits(tuple_to_list(Node));
bits([Node | Others]) -> bits(Node) + bits(Others);
bits(_) -> 0.

-spec segment_size(term()) -> non_neg_integer().
segment_size({_, _, Size}) when is_integer(Size) -> Size;
segment_size({op, _, _, Size}) -> segment_size(Size);
segment_size(_) -> 0.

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
