%% Starts a program that was made from a release, as the release's own script and boot file would.
-module(joist_release).

-export([launch/2, boot/1]).

-export_type([release/0]).

-type flag() :: joist_vm_args:flag().
-type step() :: {load, atom()} | {start, atom(), application:restart_type()}
              | {apply, module(), atom(), [term()]}.
%% The variables of a `sys.config` are replaced if it is a template, or the user asks for that.
-type text() :: {template | plain, binary()}.
-type release() :: #{tool := mix | relx,
                     name := string(),
                     version := string(),
                     steps := [step()],
                     %% Those of a system that starts none of its own applications.
                     clean_steps := [step()],
                     vm_args := binary(),
                     remote_vm_args := binary(),
                     %% Whether a cookie is enough to make it a node, named as the release is.
                     has_default_name := boolean(),
                     cookie := string(),
                     env_script := binary(),
                     %% The carried file, and whether the build has read all that it holds.
                     config_file := {binary(), built_in | plain | template} | none,
                     %% Only an open program has them.
                     commands => fun((string(), [joist:argument()], [flag()], joist:program()) ->
                                         joist:program())}.

-define(COMMANDS, ["start", "version", "eval", "rpc", "remote", "stop", "pid"]).

-spec launch(joist:program(), [joist:argument()]) -> joist:program().
launch(#{release := Release} = Program, Arguments) ->
    {Command, Plain} = command(Program, Arguments),
    persistent_term:put({init, arguments}, Plain),
    case {Command, Release} of
        {"version", #{name := Name, version := Version}} ->
            joist_stdio:print([Name, " ", Version, "\n"]),
            joist:halt(0, []);
        {"start", #{steps := Steps}} ->
            joist_settings:apply(prepare(Command, Release), config(Program)),
            Program#{start := [], prelude => fun() -> boot(Steps) end};
        {_, #{commands := Run}} ->
            Run(Command, Plain, prepare(Command, Release), Program#{config := config(Program)});
        _ ->
            needs_open_program(Command)
    end.

-spec command(joist:program(), [joist:argument()]) -> {string(), [joist:argument()]}.
command(#{main := none}, [First | Others] = Arguments) ->
    case lists:member(First, ?COMMANDS) of
        true -> {First, Others};
        false -> {"start", Arguments}
    end;
command(_, Arguments) ->
    {"start", Arguments}.

-spec needs_open_program(string()) -> no_return().
needs_open_program(What) ->
    joist_config:fail("~ts needs an open program; build this one without --closed", [What]).

%% Sets the environment up, and gives the emulator flags.
-spec prepare(string(), release()) -> [flag()].
prepare(Command, #{tool := Tool} = Release) ->
    export_identity(Command, Release),
    joist_env_script:run(map_get(env_script, Release), Command),
    _ = [joist_stdio:complain(["joist: ", Name, " has no effect"])
         || {Name, Usual} <- [{"RELEASE_BOOT_SCRIPT", "start"},
                              {"RELEASE_BOOT_SCRIPT_CLEAN", "start_clean"}],
            Tool =:= mix, os:getenv(Name, Usual) =/= Usual],
    Flags = flags(Command, Release),
    _ = Tool =:= mix andalso export_node(Flags),
    Flags.

-spec export_identity(string(), release()) -> term().
export_identity(Command, #{tool := Tool, name := Name, version := Version}) ->
    Program = filename:basename(joist:program_name()),
    Variables =
        case Tool of
            mix -> [{"RELEASE_ROOT", joist:executable()}, {"RELEASE_COMMAND", Command},
                    {"RELEASE_NAME", variable("RELEASE_NAME", Name)},
                    {"RELEASE_PROG", variable("RELEASE_PROG", Program)}];
            relx -> [{"ROOTDIR", joist:executable()}, {"REL_NAME", Name}, {"RELEASE_NAME", Name},
                     {"RELEASE_PROG", Program}]
        end,
    [os:putenv(Key, Value) || {Key, Value} <- [{"RELEASE_VSN", Version} | Variables]].

-spec export_node([flag()]) -> true.
export_node(Flags) ->
    {Kind, Node} = case joist_settings:node_name(Flags) of
                       none -> {none, variable("RELEASE_NODE", os:getenv("RELEASE_NAME", ""))};
                       Named -> Named
                   end,
    os:putenv("RELEASE_DISTRIBUTION", atom_to_list(Kind)),
    os:putenv("RELEASE_NODE", Node).

%% As in a shell's `${NAME:-default}`, an empty variable counts as none.
-spec variable(string(), Default) -> string() | Default.
variable(Name, Default) ->
    case os:getenv(Name, "") of "" -> Default; Value -> Value end.

-spec flags(string(), release()) -> [flag()].
flags(Command, #{tool := Tool, cookie := Cookie} = Release) ->
    Lists = [joist_settings:cookie("the release's options", Cookie),
             in_variable("ERL_AFLAGS"),
             [Flag || Tool =:= mix, Flag <- in_variable("ELIXIR_ERL_OPTIONS")],
             vm_args(Command, Release),
             in_variable("ERL_FLAGS"),
             in_variable("ERL_ZFLAGS"),
             joist_settings:cookie_in("RELEASE_COOKIE")],
    Own = lists:foldl(fun(Later, Flags) -> joist_settings:override(Flags, Later) end, [], Lists),
    Named = case Tool of
                %% Mix's `none` leaves the name to `vm.args`.
                mix -> joist_settings:override(Own, joist_settings:rename([]));
                relx -> joist_settings:rename(Own) ++ fixed_port(Own)
            end,
    case Release of
        #{commands := _} ->
            with_default_name(joist_settings:override(Named, joist_settings:given()), Release);
        _ ->
            _ = [needs_open_program(Name) || Name <- ["RELEASE_NODE", "RELEASE_COOKIE"],
                                             variable(Name, none) =/= none],
            [Flag || Flag <- Named, not joist_vm_args:needs_open_program(Flag)]
    end.

-spec in_variable(string()) -> [flag()].
in_variable(Name) -> joist_settings:parse(Name, os:getenv(Name, "")).

-spec vm_args(string(), release()) -> [flag()].
vm_args(Command, #{tool := Tool} = Release) ->
    {Variable, Key} = case Tool of
                          relx -> {"VMARGS_PATH", vm_args};
                          mix when Command =:= "start"; Command =:= "eval" ->
                              {"RELEASE_VM_ARGS", vm_args};
                          mix -> {"RELEASE_REMOTE_VM_ARGS", remote_vm_args}
                      end,
    {Source, {_, Text}} = case variable(Variable, none) of
                              none -> {built_in, {template, map_get(Key, Release)}};
                              File -> given_file(File, Tool)
                          end,
    %% Even where the tool would not: `-setcookie ${COOKIE}` must never be taken as it stands.
    joist_settings:parse(Source, joist_config:native_text(joist_config:expand(Text))).

%% relx prefers a template that lies beside the file.
-spec given_file(string(), mix | relx) -> {string(), text()}.
given_file(File, Tool) ->
    Template = File ++ ".src",
    case Tool =:= relx andalso prim_file:read_file_info(Template) of
        {ok, _} -> {Template, {template, joist_config:read(Template)}};
        _ -> {File, {plain, joist_config:read(File)}}
    end.

-spec expand(text(), mix | relx) -> binary().
expand({Kind, Text}, Tool) ->
    case Kind =:= template orelse Tool =:= relx andalso variable("RELX_REPLACE_OS_VARS", false) of
        false -> Text;
        _ -> joist_config:expand(Text)
    end.

-spec fixed_port([flag()]) -> [flag()].
fixed_port(Flags) ->
    case variable("ERL_DIST_PORT", none) of
        none -> [];
        Port -> [{erl_epmd_port, [Port]}
                 | [{start_epmd, ["false"]} || not lists:keymember(start_epmd, 1, Flags)]]
    end.

%% The tools make every release a node, with a cookie of their own making. Here it takes a cookie
%% of the user's, or a word in RELEASE_DISTRIBUTION.
-spec with_default_name([flag()], release()) -> [flag()].
with_default_name(Flags, #{has_default_name := HasDefault}) ->
    IsAsked = lists:keymember(setcookie, 1, Flags) orelse variable("RELEASE_DISTRIBUTION", false),
    case HasDefault andalso joist_settings:node_name(Flags) =:= none andalso IsAsked of
        false -> Flags;
        _ -> Flags ++ joist_settings:rename([{sname, [os:getenv("RELEASE_NAME", "")]}])
    end.

-spec config(joist:program()) -> joist_config:config().
config(#{release := #{tool := Tool} = Release, config := BuiltIn, added_config := Added}) ->
    {Carried, Kind} = case Release of
                          #{config_file := {Path, Its}} ->
                              {joist:executable() ++ "/" ++ joist_config:native_text(Path), Its};
                          _ -> {none, built_in}
                      end,
    Given = case Tool of
                relx -> variable("RELX_CONFIG_PATH", Carried);
                mix ->
                    %% Elixir's providers read the file again, and find it by this variable.
                    Stem = variable("RELEASE_SYS_CONFIG", filename:rootname(Carried)),
                    os:putenv("RELEASE_SYS_CONFIG", Stem),
                    Stem ++ ".config"
            end,
    Parse = fun({File, Text}) ->
                Config = joist_config:parse(File, expand(Text, Tool)),
                %% For relx, `--config` only took the place of the release's file.
                joist_config:merge(Config, [Entry || Tool =:= mix, Entry <- Added])
            end,
    case Given of
        Carried when Kind =:= built_in -> BuiltIn;
        Carried -> Parse({Carried, {Kind, joist_config:read(Carried)}});
        _ -> Parse(given_file(Given, Tool))
    end.

-spec boot([step()]) -> ok.
boot(Steps) -> lists:foreach(fun step/1, Steps).

-spec step(step()) -> term().
step({load, Name}) ->
    case application:load(Name) of
        {error, {already_loaded, _}} -> ok;
        Result -> joist_applications:require(Name, Result)
    end;
step({start, Name, Type}) ->
    Result = application:ensure_all_started(Name, Type),
    Type =:= temporary orelse joist_applications:require(Name, Result),
    Name =:= elixir andalso give_elixir_arguments();
step({apply, Module, Function, Arguments}) ->
    _ = apply(Module, Function, Arguments),
    joist_settings:restore_added().

-spec give_elixir_arguments() -> term().
give_elixir_arguments() ->
    Arguments = [joist_boot:argument_bytes(Word) || Word <- persistent_term:get({init, arguments})],
    'Elixir.System':argv(Arguments).
