%% What an open program does when it is started under the name `erl`: it takes that command's
%% arguments, and runs neither its main function nor its applications. So it can be its own peer.
-module(joist_erl).

-export([is_wanted/0, launch/2, children/0]).

-type flag() :: joist_vm_args:flag().

%% Each of these gives the name `user` to another process than joist's.
-define(USER_FLAGS, [user, nouser, master]).
%% Flags that only `erl` heeds, or that choose what a compiled program has anyway.
-define(OWN_FLAGS, [boot, boot_var, detached, oldshell, remsh, 'S', '+B', '+Bd', '+Bi', '+Bc'
                    | ?USER_FLAGS]).

-spec is_wanted() -> boolean().
is_wanted() ->
    Ends = case os:type() of
               {win32, _} -> ["/erl", "\\erl", "/erl.exe", "\\erl.exe"];
               _ -> ["/erl"]
           end,
    lists:any(fun(End) -> lists:suffix(End, [$/ | joist:program_name()]) end, Ends).

-spec launch(joist:program(), [joist:argument()]) -> joist:program().
launch(#{config := Config} = Program, Arguments) ->
    lists:all(fun is_list/1, Arguments)
        orelse joist_config:fail("an argument of erl is not UTF-8 text", []),
    _ = lists:member("-detached", lists:takewhile(fun(Word) -> Word =/= "-extra" end, Arguments))
        andalso detach(Arguments),
    Given = joist_settings:expand("the arguments", joist_vm_args:flags(Arguments), fun is_own/1),
    [First, Later, Last] = [in_variable(Name) || Name <- ["ERL_AFLAGS", "ERL_FLAGS", "ERL_ZFLAGS"]],
    Flags = lists:flatmap(fun spell_out/1, First ++ Given ++ Later ++ Last),
    persistent_term:put({init, arguments}, []),
    persistent_term:put({init, is_erl}, true),
    persistent_term:put({init, starter}, spawn(fun await_start/0)),
    true = code:add_pathz("."),
    joist_settings:apply(Flags, Config),
    Script = joist_boot_script:read(),
    _ = has_any(?USER_FLAGS) andalso give_user_up(),
    maps:without([presets_config], Program#{main := none, start := [], on_load => [],
                                            prelude => fun() -> finish_start(Script) end}).

-spec in_variable(string()) -> [flag()].
in_variable(Name) ->
    joist_settings:expand(Name, joist_vm_args:parse(os:getenv(Name, "")), fun is_own/1).

-spec is_own(flag()) -> boolean().
is_own({Name, _}) -> lists:member(Name, ?OWN_FLAGS).

-spec spell_out(flag()) -> [flag()].
spell_out({compile, Files}) -> [{noshell, []}, {s, ["c", "lc_batch" | Files]}];
spell_out({make, []}) -> [{noinput, []}, {s, ["make", "all_or_nothing"]}];
spell_out({noinput, []} = Flag) -> [{noshell, []}, Flag];
spell_out({configfd, ["0"]} = Flag) -> spell_out({noinput, []}) ++ [Flag];
spell_out({'S', Words}) -> [{noshell, []}, {'S', Words}];
spell_out(Flag) -> [Flag].

%% Starts the program again in the background, where it outlives this one.
-spec detach([string()]) -> no_return().
detach(Arguments) ->
    Words = ["-c", "\"$@\" </dev/null >/dev/null 2>&1 &", "sh", joist:program_name(), "-noinput"],
    Options = [{args, Words ++ (Arguments -- ["-detached"])}, exit_status],
    Shell = open_port({spawn_executable, "/bin/sh"}, Options),
    receive {Shell, {exit_status, Status}} -> joist:halt(Status, []) end.

%% `init` passes requests on to whichever process has the name.
-spec give_user_up() -> true.
give_user_up() ->
    unregister(user),
    group_leader(self(), self()).

%% What `kernel_sup` starts besides.
-spec children() -> [supervisor:child_spec()].
children() ->
    User = #{id => user, start => {user_sup, start, []}, restart => temporary, shutdown => 2000,
             type => supervisor},
    case persistent_term:get({init, is_erl}, false) andalso has_any(?USER_FLAGS) of
        true -> [Peer || {module, peer} <- [code:ensure_loaded(peer)],
                         erlang:function_exported(peer, supervision_child_spec, 0),
                         {ok, Peer} <- [peer:supervision_child_spec()]] ++ [User];
        false -> []
    end.

%% Answers `init:notify_when_started/1`. It stays, for a caller that has found it just before.
-spec await_start() -> no_return().
await_start() -> receive started -> notify() end.

-spec notify() -> no_return().
notify() ->
    receive {notify, Pid} -> Pid ! {init, started} end,
    notify().

-spec finish_start(joist_boot_script:script()) -> term().
finish_start(Script) ->
    joist_boot_script:run(Script),
    persistent_term:get({init, starter}) ! started,
    persistent_term:put({init, starter}, none),
    has_any([noshell | ?USER_FLAGS]) orelse
        case init:get_argument(remsh) of
            {ok, [[Node] | Others]} -> start_remote_shell(Node, Others);
            _ -> shell:start_interactive()
        end.

-spec start_remote_shell(string(), [[string()]]) -> ok.
start_remote_shell(Node, Others) ->
    Others =:= [] orelse joist_stdio:complain(["Multiple -remsh flags: only ", Node, " counts"]),
    case joist_remote_shell:start({remote, Node}) of
        ok ->
            ok;
        {error, _} ->
            io:format(standard_error, "Could not connect to ~tp~n", [Node]),
            halt(1)
    end.

-spec has_any([atom()]) -> boolean().
has_any(Names) -> lists:any(fun(Name) -> init:get_argument(Name) =/= error end, Names).
