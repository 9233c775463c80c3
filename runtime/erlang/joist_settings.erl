%% The emulator flags and the applications' settings that a program is given as it starts.
-module(joist_settings).

-export([take/1, given/0, parse/2, expand/3, cookie/2, cookie_in/1, rename/1, node_name/1,
         override/2]).
-export([apply/2, config/0, from_flags/1, preset/1, restore_added/0, run_calls/0]).

-compile({no_auto_import, [apply/2]}).

-type flag() :: joist_vm_args:flag().

%% Deeper than this, a file of flags is taken to name itself.
-define(MAX_DEPTH, 16).

%% For an open program that is not made from a release. Only a service heeds RELEASE_NODE, which a
%% tool may have inherited from one.
-spec take(joist:program()) -> ok.
take(#{config := Config} = Program) ->
    Name = case Program of #{main := none, library := false} -> rename([]); _ -> [] end,
    case override(Name ++ cookie_in("RELEASE_COOKIE"), given()) of
        [] -> ok;
        Flags -> apply(Flags, Config)
    end.

%% The flags that `JOIST_FLAGS` stands for. Its other options win over those of a `--vm-args` file.
-spec given() -> [flag()].
given() ->
    {Files, Others} = lists:partition(fun({Name, _}) -> Name =:= "--vm-args" end, joist:options()),
    lists:foldl(fun(Option, Flags) -> override(Flags, option(Option)) end, [], Files ++ Others).

-spec option({string(), string()}) -> [flag()].
option({"--name", Name}) ->
    [{name, [Name]}];
option({"--sname", Name}) ->
    [{sname, [Name]}];
option({"--config", File}) ->
    [{config, [File]}];
option({"--pa", Folder}) ->
    case prim_file:list_dir(Folder) of
        {ok, _} -> [{pa, [Folder]}];
        {error, Why} -> joist_config:fail("--pa ~ts: ~ts", [Folder, erl_posix_msg:message(Why)])
    end;
option({"--cookie-file", File}) ->
    Reversed = lists:reverse(joist_config:native_text(joist_config:read(File))),
    case cookie(File, lists:reverse(lists:dropwhile(fun(C) -> C =< $\s end, Reversed))) of
        [] -> joist_config:fail("the cookie file ~ts is empty", [File]);
        Flags -> Flags
    end;
option({"--vm-args", File}) ->
    parse(File, text_of(File));
option(_) ->
    [].

-spec text_of(string()) -> string().
text_of(File) -> joist_config:native_text(joist_config:expand(joist_config:read(File))).

%% Changes the node's name as RELEASE_NODE and RELEASE_DISTRIBUTION ask.
-spec rename([flag()]) -> [flag()].
rename(Flags) ->
    {OldKind, OldName} = case node_name(Flags) of none -> {sname, ""}; Old -> Old end,
    Given = os:getenv("RELEASE_NODE", ""),
    Name = case Given of "" -> OldName; _ -> Given end,
    Host = lists:dropwhile(fun(C) -> C =/= $@ end, Given),
    Kind = case os:getenv("RELEASE_DISTRIBUTION", "") of
               "" -> case lists:member($., Host) of true -> name; false -> OldKind end;
               "name" -> name;
               "sname" -> sname;
               "none" -> none;
               Other -> joist_config:fail("RELEASE_DISTRIBUTION must be sname, name or none, "
                                          "not `~ts`", [Other])
           end,
    case Kind of
        none -> [Flag || Flag <- Flags, subject(Flag) =/= name];
        _ -> override(Flags, [{Kind, [Name]} || Name =/= ""])
    end.

-spec node_name([flag()]) -> {name | sname, string()} | none.
node_name(Flags) ->
    hd([{Kind, Name} || {Kind, [Name]} = Flag <- Flags, subject(Flag) =:= name] ++ [none]).

-spec cookie_in(string()) -> [flag()].
cookie_in(Variable) -> cookie(Variable, os:getenv(Variable, "")).

%% `Source` names where the text is from.
-spec cookie(string(), string()) -> [flag()].
cookie(_, "") ->
    [];
cookie(Source, Text) ->
    length(Text) =< 255 andalso lists:all(fun(C) -> C >= $\s andalso C =< 255 end, Text)
        orelse joist_config:fail("the cookie in ~ts must be one line of at most 255 Latin-1 "
                                 "characters", [Source]),
    [{setcookie, [Text]}].

%% The flags in a text, with those of each `-args_file`. It warns of any that have no effect,
%% unless the build has done so.
-spec parse(string() | built_in, string()) -> [flag()].
parse(Source, Text) -> expand(Source, joist_vm_args:parse(Text), fun(_) -> false end).

%% `IsHeeded` names the flags that the caller sees to.
-spec expand(string() | built_in, [flag()], fun((flag()) -> boolean())) -> [flag()].
expand(Source, Flags, IsHeeded) -> expand(Source, Flags, IsHeeded, 0).

-spec expand(string() | built_in, [flag()], fun((flag()) -> boolean()), non_neg_integer()) ->
          [flag()].
expand(Source, _, _, ?MAX_DEPTH) ->
    joist_config:fail("the -args_file flags of ~ts go round in a circle", [Source]);
expand(Source, Flags, IsHeeded, Depth) ->
    _ = Source =:= built_in
        orelse warn_of_ignored(Source, [Flag || Flag <- Flags, not IsHeeded(Flag)]),
    Expand = fun({args_file, [File]}) ->
                     expand(File, joist_vm_args:parse(text_of(File)), IsHeeded, Depth + 1);
                %% These are what is left of `-setcookie ${COOKIE}` without the variable.
                ({setcookie, []}) -> [];
                ({setcookie, [Cookie]}) -> cookie("-setcookie", Cookie);
                (Flag) -> [Flag]
             end,
    lists:flatmap(Expand, Flags).

%% A cookie that starts with a sign reads as a flag, and must not be printed.
-spec warn_of_ignored(string(), [flag()]) -> ok.
warn_of_ignored(_, []) ->
    ok;
warn_of_ignored(Source, [{setcookie, []}, _ | Flags]) ->
    joist_stdio:complain(["joist: -setcookie in ", Source, " has no value"]),
    warn_of_ignored(Source, Flags);
warn_of_ignored(Source, [Flag | Flags]) ->
    _ = joist_vm_args:is_honoured(Flag) orelse
        joist_stdio:complain(["joist: ", joist_vm_args:spell(Flag), " in ", Source,
                              " has no effect"]),
    warn_of_ignored(Source, Flags).

%% Joins two lists of flags. A node has one name and one cookie, and the later list's win.
-spec override([flag()], [flag()]) -> [flag()].
override(Earlier, Later) ->
    Replaced = [subject(Flag) || Flag <- Later] -- [other || _ <- Later],
    [Flag || Flag <- Earlier, not lists:member(subject(Flag), Replaced)] ++ Later.

-spec subject(flag()) -> name | cookie | other.
subject({Kind, _}) when Kind =:= name; Kind =:= sname -> name;
subject({setcookie, [_]}) -> cookie;
subject(_) -> other.

%% Does what the flags ask, and keeps them for `init`. Their files add to `Config`.
-spec apply([flag()], joist_config:config()) -> ok.
apply(Flags, Config) ->
    joist_tuning:apply(Flags),
    persistent_term:put({init, flags}, lists:flatmap(fun honour/1, Flags)),
    _ = lists:keymember(env, 1, Flags) andalso follow_locale(),
    Files = lists:flatmap(fun config_files/1, Flags),
    Added = lists:append([joist_config:parse(File, joist_config:read(File)) || File <- Files]),
    persistent_term:put({init, config}, {joist_config:merge(Config, Added), Added}),
    persistent_term:put({init, calls}, [Flag || {Name, _} = Flag <- Flags, is_call(Name)]),
    _ = [persistent_term:put({init, arguments}, Plain ++ persistent_term:get({init, arguments}, []))
         || [_ | _] = Plain <- [plain('--', Flags) ++ plain(extra, Flags)]],
    ok.

%% `-env` may choose the locale, and the standard streams are open already.
-spec follow_locale() -> ok | {error, term()}.
follow_locale() ->
    joist:reread_locale(),
    io:setopts(user, [{encoding, joist:locale_encoding()}]).

-spec plain('--' | extra, [flag()]) -> [string()].
plain(Kind, Flags) -> [Word || {Name, Words} <- Flags, Name =:= Kind, Word <- Words].

%% Gives what `init` shows of the flag.
-spec honour(flag()) -> [flag()].
honour({Kind, Values} = Flag) when Kind =:= name; Kind =:= sname ->
    case Values of
        [[_ | _]] -> [Flag];
        _ -> joist_config:fail("-~w takes one node name", [Kind])
    end;
honour({env, [Name, Value]}) ->
    try os:putenv(Name, Value)
    catch error:badarg -> joist_config:fail("-env ~ts does not name a variable", [Name])
    end,
    _ = Name =:= "ERL_LIBS"
        andalso joist:if_reached(joist_code, start, 0, fun() -> joist_code:reread_libraries() end),
    [];
honour({env, _}) ->
    joist_config:fail("-env takes a name and a value", []);
honour({Kind, Folders} = Flag) when Kind =:= pa; Kind =:= pz ->
    Add = fun() when Kind =:= pa -> code:add_pathsa(Folders);
             () -> code:add_pathsz(Folders)
          end,
    _ = joist:if_reached(joist_code, start, 0, Add),
    [Flag];
honour({Name, _} = Flag) ->
    [Flag || not lists:prefix("+", atom_to_list(Name)), not is_call(Name),
             Name =/= extra, Name =/= '--'].

-spec config_files(flag()) -> [string()].
config_files({config, Names}) -> lists:map(fun config_file/1, Names);
config_files({configfd, Names}) -> ["/dev/fd/" ++ filename:rootname(It, ".config") || It <- Names];
config_files(_) -> [].

%% As for `erl`, the name may leave out its ending.
-spec config_file(string()) -> string().
config_file(Name) ->
    case prim_file:read_file_info(Name ++ ".config") of
        {ok, _} -> Name ++ ".config";
        {error, _} -> Name
    end.

-spec is_call(atom()) -> boolean().
is_call(Name) -> Name =:= s orelse Name =:= run orelse Name =:= eval orelse Name =:= 'S'.

%% The settings that the application controller starts with.
-spec config() -> joist_config:config().
config() ->
    element(1, persistent_term:get({init, config}, {map_get(config, joist:program_data()), []})).

%% The settings that flags of the form `-Application Key Value` give.
-spec from_flags(atom()) -> [{term(), term()}].
from_flags(Application) ->
    lists:append([pairs(Application, Values)
                  || {Name, Values} <- lists:reverse(persistent_term:get({init, flags}, [])),
                     Name =:= Application]).

-spec pairs(atom(), [string()]) -> [{term(), term()}].
pairs(Application, [Key, Value | Others]) ->
    Term = fun(Text) ->
               {ok, Tokens, _} = erl_scan:string(Text ++ " ."),
               {ok, Parsed} = erl_parse:parse_term(Tokens),
               Parsed
           end,
    try {Term(Key), Term(Value)} of
        Pair -> [Pair | pairs(Application, Others)]
    catch
        error:{badmatch, _} ->
            joist_config:fail("the value of -~ts ~ts is not an Erlang term; a string needs two "
                              "pairs of quotes, as in '\"text\"'", [Application, Key])
    end;
pairs(_, _) ->
    [].

%% Makes settings visible before their applications are loaded, as Mix does.
-spec preset(joist_config:config()) -> ok.
preset(Config) ->
    _ = [application:set_env(Name, Key, Value, [{persistent, true}])
         || {Name, Settings} <- Config, Name =/= kernel, Name =/= stdlib, {Key, Value} <- Settings],
    ok.

%% Sets again what `--config` added, after Elixir's own settings, so that it has the last word.
-spec restore_added() -> ok.
restore_added() ->
    {_, Added} = persistent_term:get({init, config}, {[], []}),
    preset(map_get(added_config, joist:program_data()) ++ Added).

%% Runs each `-s`, `-run` and `-eval`.
-spec run_calls() -> ok.
run_calls() -> lists:foreach(fun run_call/1, persistent_term:get({init, calls}, [])).

-spec run_call(flag()) -> term().
run_call({eval, Words}) -> joist_expression:evaluate(lists:append(lists:join(" ", Words)));
run_call({'S', []}) ->
    joist_config:fail("Error! The -S option must be followed by at least a module to start", []);
run_call({_, []}) -> ok;
run_call({Kind, [Module]}) -> run_call({Kind, [Module, "start"]});
run_call({'S', [Module, Function | Words]}) ->
    call(list_to_atom(Module), list_to_atom(Function), [Words]);
run_call({Kind, [Module, Function | Words]}) ->
    Arguments = [case Kind of s -> list_to_atom(Word); run -> Word end || Word <- Words],
    call(list_to_atom(Module), list_to_atom(Function), [Arguments || Arguments =/= []]).

%% Scripts look for these words.
-spec call(module(), atom(), [term()]) -> term().
call(Module, Function, Arguments) ->
    Arity = length(Arguments),
    Complain = fun(Format, Values) -> joist_stdio:complain(io_lib:format(Format, Values)) end,
    _ = case {code:ensure_loaded(Module), erlang:function_exported(Module, Function, Arity)} of
            {{error, nofile}, _} ->
                Complain("Error! Failed to load module '~ts' because it cannot be found.",
                         [Module]);
            {{module, _}, false} ->
                Complain("Error! ~ts:~ts/~b is not exported.", [Module, Function, Arity]);
            _ ->
                ok
        end,
    erlang:apply(Module, Function, Arguments).
