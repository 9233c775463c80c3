%% Replaces OTP's `net_kernel` in a closed program, with the answers of a node that has no name.
-module(net_kernel).

-export([get_state/0, nodename/0, longnames/0, allow/1, allowed/0,
         connect_node/1, hidden_connect_node/1, disconnect/1, monitor_nodes/1, monitor_nodes/2,
         get_net_ticktime/0, set_net_ticktime/1, set_net_ticktime/2, epmd_module/0,
         start/1, start/2, stop/0]).

-spec get_state() -> #{started := no}.
get_state() -> #{started => no}.

-spec nodename() -> ignored.
nodename() -> ignored.

-spec longnames() -> ignored.
longnames() -> ignored.

-spec allow([node()]) -> ignored.
allow(_) -> ignored.

-spec allowed() -> ignored.
allowed() -> ignored.

-spec connect_node(node()) -> ignored.
connect_node(Node) when is_atom(Node) -> ignored.

-spec hidden_connect_node(node()) -> ignored.
hidden_connect_node(Node) when is_atom(Node) -> ignored.

-spec disconnect(node()) -> ignored.
disconnect(_) -> ignored.

%% No node ever comes or goes, so there is nothing to remember.
-spec monitor_nodes(boolean()) -> ok | error.
monitor_nodes(Flag) -> monitor_nodes(Flag, []).

-spec monitor_nodes(boolean(), list() | map()) -> ok | error | {error, term()}.
monitor_nodes(Flag, _) when not is_boolean(Flag) -> error;
monitor_nodes(_, Options) when is_list(Options); is_map(Options) -> ok;
monitor_nodes(_, Options) -> {error, {invalid_options, Options}}.

-spec get_net_ticktime() -> ignored.
get_net_ticktime() -> ignored.

-spec set_net_ticktime(pos_integer()) -> ignored.
set_net_ticktime(Time) -> set_net_ticktime(Time, 0).

-spec set_net_ticktime(pos_integer(), non_neg_integer()) -> ignored.
set_net_ticktime(Time, Period) when is_integer(Time), Time > 0, is_integer(Period) -> ignored.

-spec epmd_module() -> erl_epmd.
epmd_module() -> erl_epmd.

-spec start([term()]) -> no_return().
start(_) -> erlang:nif_error(unsupported).

-spec start(atom(), map()) -> no_return().
start(_, _) -> erlang:nif_error(unsupported).

-spec stop() -> {error, not_found}.
stop() -> {error, not_found}.
