%% The functions of OTP's distribution that joist replaces, as `joist_overrides` does others.
-module(joist_node_overrides).

-export(['erlang:setnode'/3, 'erl_distribution:start'/1, 'net_kernel:create_hostpart'/2,
         'erl_epmd:do_register_node'/3, 'erl_epmd:get_epmd_port'/0, 'auth:create_cookie'/1,
         'net_kernel:create_creation'/0, 'dist_util:gen_challenge'/0,
         'dist_util:check_allowed'/2, 'erlang:monitor_node'/3]).
-export(['global:where'/1, 'global:registered_names'/0, 'global:register_name'/3,
         'global:re_register_name'/3, 'global:set_lock'/4, 'global:del_lock'/2, 'global:sync'/0,
         'global:sync'/1, 'global:disconnect'/0, 'global_group:request'/2]).

%% The private functions that overrides call are the ones that they replace.
-dialyzer(no_missing_calls).

%% A closed program has joist's own `global`, which needs no services.
-define(WITH_SERVICES(Call),
        begin
            _ = joist:if_reached(joist_code, start, 0, fun() -> joist_node:start_services() end),
            Call
        end).

-spec 'erlang:setnode'(node(), pid() | port(), {integer(), integer()}) -> erlang:dist_handle().
'erlang:setnode'(Node, Controller, Options) ->
    Handle = erlang:setnode(Node, Controller, Options),
    _ = is_port(Controller) andalso joist_carrier:start(Handle, Controller),
    Handle.

%% With this option, a node that may not connect waits for the other to do so.
-spec 'erlang:monitor_node'(node(), boolean(), [allow_passive_connect]) -> true.
'erlang:monitor_node'(Node, true, [allow_passive_connect] = Options) when is_atom(Node) ->
    Wait = fun() -> erlang:dmonitor_node(Node, true, Options) end,
    is_alive() andalso not lists:member(Node, nodes([this, connected]))
        andalso joist:if_reached(joist_code, start, 0, Wait)
        orelse erlang:monitor_node(Node, true);
'erlang:monitor_node'(Node, Flag, Options)
  when is_atom(Node), is_boolean(Flag), Options =:= [] orelse Options =:= [allow_passive_connect] ->
    erlang:monitor_node(Node, Flag);
'erlang:monitor_node'(Node, Flag, Options) ->
    error(badarg, [Node, Flag, Options], [{error_info, #{module => erl_erts_errors}}]).

-spec 'erl_distribution:start'(map()) -> {ok, pid()} | {error, term()}.
'erl_distribution:start'(Options) -> ?WITH_SERVICES(erl_distribution:start(Options)).

-spec 'net_kernel:create_hostpart'(atom(), shortnames | longnames) -> {string(), tuple()}.
'net_kernel:create_hostpart'(Name, Kind) ->
    _ = Kind =:= longnames andalso not lists:member($@, atom_to_list(Name))
        andalso joist_node:find_domain(),
    net_kernel:create_hostpart(Name, Kind).

%% The original would want `crypto`.
-spec 'net_kernel:create_creation'() -> 4..16#FFFFFFFF.
'net_kernel:create_creation'() -> joist_epmd:creation().

-spec 'erl_epmd:do_register_node'(atom() | string(), inet:port_number(), inet | inet6) -> term().
'erl_epmd:do_register_node'(Name, Port, Family) ->
    case erl_epmd:do_register_node(Name, Port, Family) of
        {error, econnrefused} ->
            joist_epmd:start(Family),
            erl_epmd:do_register_node(Name, Port, Family);
        Outcome ->
            Outcome
    end.

-spec 'erl_epmd:get_epmd_port'() -> inet:port_number().
'erl_epmd:get_epmd_port'() -> joist_epmd:port().

-spec 'auth:create_cookie'(file:filename()) -> ok | {error, string()}.
'auth:create_cookie'(File) -> joist_node:write_cookie(File).

%% OTP mixes clocks and counters, and those of a program that starts at once are easy to guess.
-spec 'dist_util:gen_challenge'() -> 0..16#FFFFFFFF.
'dist_util:gen_challenge'() -> joist:unpredictable_word().

-spec 'dist_util:check_allowed'(tuple(), string()) -> term().
'dist_util:check_allowed'(Handshake, Name) ->
    joist_node:check_peer_name(Name),
    dist_util:check_allowed(Handshake, Name).

-spec 'global:where'(term()) -> pid() | undefined.
'global:where'(Name) -> ?WITH_SERVICES(global:where(Name)).

-spec 'global:registered_names'() -> [term()].
'global:registered_names'() -> ?WITH_SERVICES(global:registered_names()).

-spec 'global:register_name'(term(), pid(), term()) -> yes | no.
'global:register_name'(Name, Pid, Resolve) ->
    ?WITH_SERVICES(global:register_name(Name, Pid, Resolve)).

-spec 'global:re_register_name'(term(), pid(), term()) -> yes.
'global:re_register_name'(Name, Pid, Resolve) ->
    ?WITH_SERVICES(global:re_register_name(Name, Pid, Resolve)).

-spec 'global:set_lock'(tuple(), [node()], timeout(), pos_integer()) -> boolean().
'global:set_lock'(Id, Nodes, Retries, Times) ->
    ?WITH_SERVICES(global:set_lock(Id, Nodes, Retries, Times)).

-spec 'global:del_lock'(tuple(), [node()]) -> true.
'global:del_lock'(Id, Nodes) -> ?WITH_SERVICES(global:del_lock(Id, Nodes)).

-spec 'global:sync'() -> ok | {error, term()}.
'global:sync'() -> ?WITH_SERVICES(global:sync()).

-spec 'global:sync'([node()]) -> ok | {error, term()}.
'global:sync'(Nodes) -> ?WITH_SERVICES(global:sync(Nodes)).

-spec 'global:disconnect'() -> [node()].
'global:disconnect'() -> ?WITH_SERVICES(global:disconnect()).

%% `global` itself asks as it starts, and is content with no answer.
-spec 'global_group:request'(term(), timeout()) -> term().
'global_group:request'(Request, Timeout) ->
    _ = whereis(global_name_server) =:= undefined andalso ?WITH_SERVICES(ok),
    global_group:request(Request, Timeout).
