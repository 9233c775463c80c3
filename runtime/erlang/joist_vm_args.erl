%% The text of a `vm.args` file, read as `erl -args_file` reads it.
%%
%% The build runs this module on OTP too, to warn of flags, so it calls nothing of joist's.
-module(joist_vm_args).

-export([parse/1, flags/1, is_honoured/1, needs_open_program/1, spell/1, ignored/2]).

-export_type([flag/0]).

%% `-name a` is `{name, ["a"]}`, and `+S 2` is `{'+S', ["2"]}`. Plain arguments are `--`'s, or
%% `extra`'s if they follow that flag.
-type flag() :: {atom(), [string()]}.

-define(IS_SPACE(C), (C =:= $\s orelse (C >= $\t andalso C =< $\r))).

-spec parse(string()) -> [flag()].
parse(Text) -> flags(words(Text)).

-spec words(string()) -> [string()].
words([]) -> [];
words([C | Text]) when ?IS_SPACE(C) -> words(Text);
words([$# | Text]) -> words(lists:dropwhile(fun(C) -> C =/= $\n end, Text));
words(Text) -> word(Text, []).

-spec word(string(), string()) -> [string()].
word([Quote | Text], Reversed) when Quote =:= $"; Quote =:= $' ->
    {Quoted, Rest} = lists:splitwith(fun(C) -> C =/= Quote end, Text),
    word(case Rest of [] -> []; [_ | After] -> After end, lists:reverse(Quoted, Reversed));
word([$\\, C | Text], Reversed) ->
    word(Text, [C | Reversed]);
word([C | Text], Reversed) when not ?IS_SPACE(C), C =/= $# ->
    word(Text, [C | Reversed]);
word(Text, Reversed) ->
    [lists:reverse(Reversed) | words(Text)].

-spec flags([string()]) -> [flag()].
flags([]) ->
    [];
flags(["-extra" | Plain]) ->
    [{extra, Plain}];
flags(["-S" | Words]) ->
    [{'S', Words}];
flags(["--" | Words]) ->
    flags(Words);
flags(["-args_file", File | Words]) ->
    [{args_file, [File]} | flags(Words)];
flags(["-env", Name, Value | Words]) ->
    [{env, [Name, Value]} | flags(Words)];
flags(["+S", [$-, C | _] = Counts | Words]) when C >= $0, C =< $9 ->
    [{'+S', [Counts]} | flags(Words)];
flags([[Sign | Name] | Words]) when Sign =:= $-; Sign =:= $+ ->
    {Values, Rest} = lists:splitwith(fun is_value/1, Words),
    [flag(Sign, Name, Values) | flags(Rest)];
flags([Plain | Words]) ->
    [{'--', [Plain]} | flags(Words)].

-spec is_value(string()) -> boolean().
is_value([Sign | _]) -> Sign =/= $- andalso Sign =/= $+;
is_value([]) -> true.

-spec flag($- | $+, string(), [string()]) -> flag().
flag($-, Name, Values) ->
    {atom(Name), Values};
flag($+, Word, []) when Word =:= "Ww"; Word =:= "Wi"; Word =:= "We" ->
    {'+W', [tl(Word)]};
flag($+, [A, B | [_ | _] = Value], []) when [A, B] =:= "fn"; [A, B] =:= "pc" ->
    {atom([$+, A, B]), [Value]};
flag($+, Word, Values) ->
    %% A number or a colon may follow the name without a space.
    {Name, Number} = lists:splitwith(fun(C) -> C < $0 orelse C > $: end, Word),
    {atom([$+ | Name]), [Number || Number =/= ""] ++ Values}.

-spec atom(string()) -> atom().
atom(Name) -> list_to_atom(lists:sublist(Name, 255)).

%% Flags that are not the emulator's own are for applications to read, and so count as honoured.
-spec is_honoured(flag()) -> boolean().
is_honoured({Name, Values}) ->
    case atom_to_list(Name) of
        "+sbwt" ->
            Values =:= ["none"];
        [$+ | _] ->
            lists:member(Name, ['+S', '+SP', '+P', '+C', '+hms', '+hmbs', '+hmax', '+hmaxk',
                                '+hmaxel', '+hmaxib', '+hmqd', '+pad', '+pc', '+W', '+fn', '+zdbbl',
                                '+zhft', '+zosrl']);
        "emu_" ++ _ ->
            false;
        "mode" ->
            Values =:= ["interactive"];
        _ ->
            not lists:member(Name, [boot, boot_var, code_path_choice, detached,
                                    'disable-feature', 'enable-feature', epmd, heart, hosts,
                                    init_debug, loader, man, oldshell, path, remsh,
                                    shutdown_time, smp, user])
    end.

-spec needs_open_program(flag()) -> boolean().
needs_open_program({Name, _}) -> lists:member(Name, [name, sname, pa, pz, s, run, eval, 'S']).

%% Without its values, which may be secret.
-spec spell(flag()) -> string().
spell({Name, _}) ->
    case atom_to_list(Name) of
        [$+ | _] = Spelt -> Spelt;
        Bare -> [$- | Bare]
    end.

%% The flags in the text that have no effect.
-spec ignored(string(), open | closed) -> [string()].
ignored(Text, World) ->
    [spell(Flag) || Flag <- parse(Text),
                    not is_honoured(Flag) orelse World =:= closed andalso needs_open_program(Flag)].
