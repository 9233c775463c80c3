%% Runs the `env.sh` of a Mix release in a shell, and takes over the environment that it leaves.
-module(joist_env_script).

-export([run/2]).

%% The text comes in a variable, since arguments are for all to see and it may hold a cookie. The
%% environment goes to descriptor 4, so that the script has the program's own streams.
-define(SHELL_COMMAND,
        "set -e; joist_script=$JOIST_ENV_SCRIPT; unset JOIST_ENV_SCRIPT\n"
        "REL_VSN_DIR=$RELEASE_ROOT/releases/$RELEASE_VSN\n"
        "joist_run() { eval \"$joist_script\"; }; joist_run \"$@\" 3<&- 4>&-\n"
        "export RELEASE_COOKIE RELEASE_NODE RELEASE_DISTRIBUTION RELEASE_TMP RELEASE_SYS_CONFIG "
        "RELEASE_VM_ARGS RELEASE_REMOTE_VM_ARGS\n"
        "exec /usr/bin/env -0 >&4").

%% What the shell sets for itself.
-define(SHELLS_OWN, ["_", "OLDPWD", "PWD", "SHLVL"]).

-spec run(binary(), string()) -> ok.
run(<<>>, _) ->
    ok;
run(Script, Command) ->
    Options = [{args, ["-c", ?SHELL_COMMAND, "env.sh", Command]},
               {env, [{"JOIST_ENV_SCRIPT", joist_config:native_text(Script)}]},
               nouse_stdio, exit_status, binary],
    try open_port({spawn_executable, "/bin/sh"}, Options) of
        Port ->
            take_over(collect(Port, <<>>)),
            %% The application controller's start would take the port's end for its own.
            unlink(Port),
            receive {'EXIT', Port, _} -> ok after 0 -> ok end
    catch
        error:Reason -> joist_config:fail("the release's env.sh needs /bin/sh (~tw)", [Reason])
    end.

-spec collect(port(), binary()) -> binary().
collect(Port, Bytes) ->
    receive
        {Port, {data, More}} ->
            collect(Port, <<Bytes/binary, More/binary>>);
        {Port, {exit_status, 0}} when Bytes =/= <<>> ->
            Bytes;
        {Port, {exit_status, Status}} ->
            joist_stdio:complain(io_lib:format("joist: the release's env.sh ended with status ~b",
                                               [Status])),
            joist:halt(Status, [])
    end.

-spec take_over(binary()) -> ok.
take_over(Bytes) ->
    Left = maps:from_list([{joist_config:native_text(Name), joist_config:native_text(Value)}
                           || Entry <- binary:split(Bytes, <<0>>, [global]),
                              [Name, Value] <- [binary:split(Entry, <<"=">>)]]),
    _ = [os:unsetenv(Name) || {Name, _} <- os:env(), not is_map_key(Name, Left), is_shells(Name)],
    _ = [os:putenv(Name, Value) || {Name, Value} <- maps:to_list(maps:without(?SHELLS_OWN, Left)),
                                   os:getenv(Name) =/= Value],
    ok.

%% A shell may drop a variable whose name it cannot spell, which the script has not asked for.
-spec is_shells(string()) -> boolean().
is_shells(Name) ->
    lists:all(fun(C) -> C =:= $_ orelse (C bor 32 >= $a andalso C bor 32 =< $z)
                            orelse (C >= $0 andalso C =< $9)
              end, Name).
