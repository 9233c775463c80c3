%% Two nodes on loopback exchange large terms, and one sees the other end.
-module(two_nodes).
-export([main/1]).
%% It stands in for epmd, so that the nodes need no port that others may have.
-export([start_link/0, register_node/3, port_please/2, address_please/3, listen_port_please/2]).

main([]) ->
    become(first@localhost),
    ok = net_kernel:monitor_nodes(true),
    Child = open_port({spawn_executable, code:root_dir()}, [{args, ["peer"]}, exit_status]),
    Peer = receive {nodeup, Node} -> Node end,
    Large = [binary:copy(<<Byte>>, 100000) || Byte <- lists:seq(1, 100)],
    Large = lists:reverse(erpc:call(Peer, lists, reverse, [Large])),
    erpc:cast(Peer, erlang, halt, [3]),
    receive {nodedown, Peer} -> ok end,
    receive {Child, {exit_status, Status}} -> io:format("~w ended with ~w~n", [Peer, Status]) end;
main(["peer"]) ->
    become(second@localhost),
    true = net_kernel:connect_node(first@localhost),
    monitor_node(first@localhost, true),
    receive {nodedown, _} -> halt(1) end.

become(Node) ->
    ok = application:set_env(kernel, epmd_module, ?MODULE),
    ok = application:set_env(kernel, inet_dist_use_interface, {127, 0, 0, 1}),
    true = os:putenv("USERPROFILE", element(2, file:get_cwd())),
    true = os:putenv("APPDATA", element(2, file:get_cwd())),
    {ok, _} = net_kernel:start(Node, #{name_domain => shortnames}).

start_link() -> ignore.
listen_port_please(_, _) -> {ok, 0}.
address_please(_, _, _) -> {ok, {127, 0, 0, 1}}.

register_node(Name, Port, _) ->
    ok = prim_file:write_file(lists:concat([Name, ".port"]), integer_to_list(Port)),
    {ok, 4}.

port_please(Name, _) ->
    {ok, Port} = prim_file:read_file(lists:concat([Name, ".port"])),
    {port, binary_to_integer(Port), 6}.
