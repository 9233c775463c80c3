%% Two nodes on loopback. Each trial runs on both, with the other as its target, and must give the
%% same. The arguments are the carrier, `tcp` or `tls`, and the command that starts the peer.
-module(mixed_cluster).
-export([main/1]).

-define(PEER, peer@localhost).

main(["peer"]) ->
    start(?PEER),
    io:format("ready~n"),
    io:get_line("");
main(["tls" | Command]) ->
    {module, _} = code:ensure_loaded(inet_tls_dist),
    start(driver@localhost),
    Peer = start_peer(Command),
    {ok, {net_address, _, _, Protocol, _}} = net_kernel:node_info(?PEER, address),
    show(protocol, Protocol),
    [both(signals, Trial) || Trial <- [values, large, pressure]],
    show(killed, lose(fun() -> signal(Peer, "KILL") end));
main(["tcp" | Command]) ->
    show(unnamed, {node(), is_alive(), nodes(known), global:whereis_name(nobody)}),
    Before = self(),
    Saved = [term_to_binary(Before, Options) || Options <- [[], [local]]],
    ok = net_kernel:monitor_nodes(true, [{node_type, all}, nodedown_reason]),
    start(driver@localhost),
    show(named, {node(Before), is_alive(), next()}),
    show(saved, [binary_to_term(Bytes) =:= Before || Bytes <- Saved]),
    Peer = start_peer(Command),
    show(joined, {next(), nodes(), nodes(hidden), nodes([this, visible], #{node_type => true})}),
    ok = net_kernel:monitor_nodes(false, [{node_type, all}, nodedown_reason]),
    [both(signals, Trial) || Trial <- signals:trials()],
    [both(services, Trial) || Trial <- [names, groups, calls]],
    show(mnesia, services:tables(?PEER)),
    show(absent, absent(nobody@localhost)),
    show(disconnected, lose(fun() -> disconnect_node(?PEER) end)),
    show(wrong_cookie, with_cookie(wrong)),
    show(right_cookie, with_cookie(erlang:get_cookie())),
    show(busy, busy(Peer)),
    show(orphans, orphans(Peer)),
    [set_tick_time(Node) || Node <- [node(), ?PEER]],
    timer:sleep(2500),
    show(idle, nodes()),
    show(partitioned, lose(fun() -> signal(Peer, "STOP") end)),
    signal(Peer, "CONT"),
    show(healed, until(fun() -> net_adm:ping(?PEER) =:= pong end)),
    Old = spawn(?PEER, timer, sleep, [infinity]),
    show(killed, lose(fun() -> signal(Peer, "KILL") end)),
    until(fun() -> net_adm:names(localhost) =:= {ok, [{"driver", own_port()}]} end),
    start_peer(Command),
    show(earlier_node, {down(monitor(process, Old)), Old =:= erpc:call(?PEER, fun() -> Old end)}),
    show(stopped, lose(fun net_kernel:stop/0)),
    show(unnamed, {node(), is_alive(), nodes(), node(Before)}).

start(Name) ->
    logger:set_primary_config(level, none),
    application:set_env(kernel, inet_dist_use_interface, {127, 0, 0, 1}),
    {ok, _} = net_kernel:start(Name, #{name_domain => shortnames}).

start_peer([Program | Arguments]) ->
    Port = open_port({spawn_executable, Program}, [{args, Arguments}, {line, 200}]),
    receive {Port, {data, {eol, "ready"}}} -> ok end,
    true = net_kernel:connect_node(?PEER),
    [{module, _} = erpc:call(?PEER, code, load_binary, [Module, File, Code])
     || Module <- [?MODULE, signals, services],
        erpc:call(?PEER, code, which, [Module]) =:= non_existing,
        {_, Code, File} <- [code:get_object_code(Module)]],
    ok = global:sync(),
    Port.

own_port() ->
    {port, Port, _} = erl_epmd:port_please("driver", "localhost"),
    Port.

signal(Port, Name) ->
    {os_pid, Number} = erlang:port_info(Port, os_pid),
    os:cmd(lists:concat(["kill -", Name, " ", Number])).

both(Module, Trial) ->
    Here = alone(fun() -> Module:Trial(?PEER) end),
    case erpc:call(?PEER, Module, Trial, [node()]) of
        Here -> show(Trial, Here);
        There -> show(Trial, {here, Here, there, There})
    end.

alone(Fun) ->
    {_, Monitor} = spawn_monitor(fun() -> exit(Fun()) end),
    down(Monitor).

show(Label, Value) -> io:format("~w: ~0p~n", [Label, Value]).

next() -> receive Message -> Message after 60000 -> timeout end.

down(Monitor) -> receive {'DOWN', Monitor, _, _, Reason} -> Reason end.

until(Holds) -> Holds() orelse receive after 20 -> until(Holds) end.

with_cookie(Cookie) ->
    erlang:set_cookie(?PEER, Cookie),
    net_adm:ping(?PEER).

set_tick_time(Node) ->
    change_initiated = erpc:call(Node, net_kernel, set_net_ticktime, [2, 0]),
    %% The ticker takes the new time only after the transition.
    until(fun() -> erpc:call(Node, net_kernel, get_net_ticktime, []) =:= 2 end).

absent(Node) ->
    alone(fun() ->
        Request = spawn_request(Node, erlang, self, [], []),
        true = monitor_node(Node, true),
        Reason = down(monitor(process, {name, Node})),
        [Reason, receive {spawn_reply, Request, Outcome, Why} -> {Outcome, Why} end, next(),
         erlang:send({name, Node}, hello, [noconnect]), net_adm:ping(Node),
         rpc:call(Node, m, f, [])]
    end).

%% What each tie to the peer says when its connection is lost. Subscribers hear of it last.
lose(Cause) ->
    alone(fun() ->
        process_flag(trap_exit, true),
        Linked = spawn_link(?PEER, timer, sleep, [infinity]),
        [monitor(process, Target) || Target <- [Linked, {init, ?PEER}]],
        [true = monitor_node(?PEER, Flag) || Flag <- [true, true, true, false]],
        ok = net_kernel:monitor_nodes(true, #{nodedown_reason => true}),
        Cause(),
        Ties = [case next() of
                    {'EXIT', Linked, Reason} -> {link, Reason};
                    {'DOWN', _, process, Linked, Reason} -> {pid, Reason};
                    {'DOWN', _, process, Name, Reason} -> {Name, Reason};
                    Other -> Other
                end || _ <- lists:seq(1, 5)],
        {lists:sort(Ties), next(), nodes(), process_info(self(), [links, monitors])}
    end).

%% A peer that does not read holds senders back, and loses nothing.
busy(Peer) ->
    Self = self(),
    Sink = spawn(?PEER, fun() -> Self ! {received, signals:count(0)} end),
    Block = binary:copy(<<0>>, 100000),
    signal(Peer, "STOP"),
    Watcher = spawn(fun() -> {monitor, _, Event, _} = next(), Self ! Event end),
    erlang:system_monitor(Watcher, [busy_dist_port]),
    Sender = spawn(fun() -> [Sink ! Block || _ <- lists:seq(1, 500)], Sink ! done end),
    until(fun() ->
        process_info(Sender, status) =:= {status, suspended}
            andalso erlang:send(Sink, ignored, [nosuspend]) =:= nosuspend
    end),
    Event = next(),
    Async = alone(fun() -> process_flag(async_dist, true), Sink ! ignored, returned end),
    signal(Peer, "CONT"),
    {Event, Async, next()}.

%% A linked child ends if its parent has ended, or given up, before the reply to its request.
orphans(Peer) ->
    Echoes = fun() ->
        [Pid || Pid <- processes(),
                process_info(Pid, initial_call) =:= {initial_call, {signals, echo, 0}}]
    end,
    Before = erpc:call(?PEER, Echoes),
    Request = fun() -> spawn_request(?PEER, signals, echo, [], [link]) end,
    signal(Peer, "STOP"),
    Abandoned = spawn_request_abandon(Request()),
    gone = alone(fun() -> Request(), gone end),
    signal(Peer, "CONT"),
    {Abandoned, Before =/= [], until(fun() -> erpc:call(?PEER, Echoes) -- Before =:= [] end)}.
