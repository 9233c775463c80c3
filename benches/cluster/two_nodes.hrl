%% Starts a second run of this program as a node on loopback, and calls `run/2` with its name.

-export([main/1]).

main(["peer", Port]) ->
    start(peer, Port, true),
    io:format("ready~n"),
    io:get_line("");
main([Count]) ->
    {ok, Probe} = gen_tcp:listen(0, [{ip, loopback}]),
    {ok, Number} = inet:port(Probe),
    gen_tcp:close(Probe),
    Port = integer_to_list(Number),
    start(driver, Port, false),
    Script = escript:script_name(),
    Escript = [filename:join([code:root_dir(), bin, escript]) || lists:suffix(".beam", Script)],
    [Program | Arguments] = Escript ++ [Script, "peer", Port],
    Peer = open_port({spawn_executable, Program}, [{args, Arguments}, {line, 80}, exit_status]),
    receive {Peer, {data, {eol, "ready"}}} -> ok end,
    io:format("~p~n", [run(name(peer, Port), list_to_integer(Count))]),
    port_command(Peer, "\n"),
    receive {Peer, {exit_status, 0}} -> ok end.

name(Role, Port) -> list_to_atom(lists:concat([Role, Port, "@127.0.0.1"])).

start(Role, Port, Listens) ->
    application:set_env(kernel, erl_epmd_node_listen_port, list_to_integer(Port)),
    application:set_env(kernel, inet_dist_use_interface, {127, 0, 0, 1}),
    {ok, _} = net_kernel:start(name(Role, Port), #{dist_listen => Listens}).
