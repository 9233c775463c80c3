%% Ports to subprocesses and descriptors: framing, exit statuses, closing, ownership and errors.
-module(port_options).
-export([main/1]).

main(_) ->
    process_flag(trap_exit, true),
    [show({Script, Options, until_exit(shell(Script, Options))})
     || {Script, Options} <-
            [{"printf 'ab\\r\\ncdefg\\nabcd\\nabcd\\r\\nhi'", [{line, 4}, exit_status]},
             {"printf 'hi'", [{line, 4}, binary]},
             {"printf '\\002ab\\000\\003c'", [{packet, 1}, binary]},
             {"kill -9 $$", [exit_status]},
             {"exec >&-; sleep 0.05; exit 4", [exit_status]},
             {"echo out >&4", [nouse_stdio, exit_status]},
             {"echo $0", [{arg0, "named"}, in, hide, {parallelism, true}]},
             {"echo $A ${HOME-gone}", [{env, [{"A", "é"}, {"HOME", ""}]}, binary]},
             {"pwd", [{cd, <<"/">>}]}]],
    show([try open_port(Name, Options) catch error:Reason -> Reason end
          || {Name, Options} <- [{{spawn, "cat"}, [odd]}, {{spawn, "cat"}, [{packet, 3}]},
                                 {{spawn, "cat"}, [{args, []}]}, {{spawn, 1}, []}, {nonsense, []},
                                 {{spawn, "cat"}, [{line, 0}]}, {{spawn_driver, "none"}, []},
                                 {{spawn, "cat"}, [{env, [{"A=", "b"}]}]},
                                 {{spawn_executable, "sh"}, []}]]),
    conversation(),
    endings(),
    io:format("before "),
    Output = open_port({fd, 0, 1}, [out]),
    port_command(Output, "through a port\n"),
    show(erlang:port_info(Output, name)),
    show([os:cmd(true), length(os:cmd("seq 100000")), os:cmd("echo err >&2"), os:cmd("cat")]).

conversation() ->
    Port = open_port({spawn, "cat"}, [{packet, 4}, binary]),
    Big = binary:copy(<<"x">>, 1 bsl 20),
    [port_command(Port, Big) || _ <- [1, 2, 3]],
    show([receive {Port, {data, Data}} -> Data =:= Big end || _ <- [1, 2, 3]]),
    register(cat, Port),
    cat ! {self(), {command, "by message"}},
    show(receive {Port, Echo} -> Echo end),
    show([case Pair of {Key, _} when Key =:= id; Key =:= os_pid -> Key; _ -> Pair end
          || Pair <- erlang:port_info(cat)]),
    show([erlang:port_info(Port, Key)
          || Key <- [monitors, monitored_by, queue_size, parallelism, locking, registered_name]]),
    show([try Action() catch error:Reason -> Reason end
          || Action <- [fun() -> port_command(Port, "", [force]) end,
                        fun() -> port_control(Port, 1, "") end,
                        fun() -> erlang:port_info(Port, colour) end,
                        fun() -> erlang:port_get_data(Port) end,
                        fun() -> erlang:port_set_data(Port, {a}), erlang:port_get_data(Port) end,
                        fun() -> lists:member(Port, erlang:ports()) end,
                        fun() -> port_close(Port) end,
                        fun() -> port_close(Port) end,
                        fun() -> port_command(Port, "") end]]),
    show(until_exit(Port)).

endings() ->
    Rude = open_port({spawn, "cat"}, []),
    Rude ! nonsense,
    show(until_exit(Rude)),
    Deaf = shell("exec <&-; echo closed; exec sleep 5 2>&-", []),
    receive {Deaf, {data, _}} -> port_command(Deaf, "anyone?") end,
    show(until_exit(Deaf)),
    Slow = shell("sleep 1", []),
    show([port_command(Slow, binary:copy(<<0>>, 1 bsl 18), [nosuspend]) || _ <- [1, 2]]),
    exit(Slow, kill),
    show(until_exit(Slow)),
    Given = open_port({spawn, "cat"}, []),
    Heir = spawn(fun() -> receive stop -> ok end end),
    Given ! {self(), {connect, Heir}},
    show(receive {Given, Connected} -> Connected end),
    port_connect(Given, Heir),
    Heir ! stop,
    show(until_exit(Given)).

shell(Script, Options) ->
    open_port({spawn_executable, "/bin/sh"}, [{args, ["-c", Script]} | Options]).

until_exit(Port) ->
    receive
        {Port, Message} -> [Message | until_exit(Port)];
        {'EXIT', Port, Reason} -> [{exit, Reason}]
    after 20000 -> [timeout]
    end.

show(Term) -> io:format("~tp~n", [anonymous(Term)]).

anonymous(Pid) when is_pid(Pid) -> pid;
anonymous([Head | Tail]) -> [anonymous(Head) | anonymous(Tail)];
anonymous(Tuple) when is_tuple(Tuple) -> list_to_tuple(anonymous(tuple_to_list(Tuple)));
anonymous(Other) -> Other.
