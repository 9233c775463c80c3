%% The options of the module `socket`: the system's, and those of the level `otp`.
-module(joist_socket_options).

-export([numbers/0, level/1, defaults/0, set/5, get/3, get_native/4]).

-type level() :: otp | socket | integer().
-type result() :: ok | {ok, term()} | {error, term()} | {invalid, socket_option | value}.

-define(BUFFER_BYTES, 8192).
-define(CONTROL_BYTES, 1024).
-define(VALUE_BYTES, 256).

%% `prim_socket` passes these by number.
-define(OWN, #{1001 => debug, 1002 => iow, 1003 => controlling_process, 1004 => rcvbuf,
               1006 => rcvctrlbuf, 1007 => sndctrlbuf, 1008 => fd, 1009 => meta,
               1010 => use_registry, 1011 => select_read, 1999 => domain}).

%% Each level with the start of its names in C, and its options by the type of their values.
-spec options() -> [{atom(), string(), [{joist_socket_values:type(), [atom()]}]}].
options() ->
    [{socket, "SO_",
      [{boolean, [acceptconn, broadcast, dontroute, keepalive, oobinline, passcred, reuseaddr,
                  reuseport, timestamp, timestampns]},
       {integer, [debug, peek_off, priority, rcvbuf, rcvlowat, sndbuf, sndlowat]},
       {string, [bindtodevice]}, {linger, [linger]}, {families, [domain]}, {types, [type]},
       {protocols, [protocol]},
       {absent, [acceptfilter, bsp_state, busy_poll, error, exclusiveaddruse, mark, maxdg,
                 max_msg_size, peercred, rcvbufforce, rcvtimeo, rxq_ovfl, setfib, sndbufforce,
                 sndtimeo]}]},
     {ip, "IP_",
      [{boolean, [freebind, hdrincl, multicast_all, multicast_loop, nodefrag, pktinfo, recverr,
                  recvopts, recvorigdstaddr, recvtos, recvttl, retopts, transparent]},
       {integer, [minttl, mtu, multicast_ttl, router_alert, ttl]},
       {group, [add_membership, drop_membership]},
       {source, [add_source_membership, block_source, drop_source_membership, unblock_source]},
       {filter, [msfilter]}, {discovery, [mtu_discover]}, {ip, [multicast_if]}, {tos, [tos]},
       {controls, [pktoptions]},
       {absent, [dontfrag, options, recvdstaddr, recvif, sendsrcaddr]}]},
     {ipv6, "IPV6_",
      [{boolean, [authhdr, dstopts, hoplimit, hopopts, multicast_loop, recverr, recvhoplimit,
                  recvpktinfo, recvtclass, rthdr, v6only]},
       {integer, [mtu, multicast_if, router_alert, tclass]},
       {group, [add_membership, drop_membership]}, {families, [addrform]},
       {discovery, [mtu_discover]}, {hops, [multicast_hops, unicast_hops]},
       {absent, [auth_level, checksum, esp_network_level, esp_trans_level, faith, flowinfo,
                 ipcomp_level, join_group, leave_group, pktoptions, portrange, use_min_mtu]}]},
     {tcp, "TCP_",
      [{boolean, [cork, nodelay]}, {integer, [keepcnt, keepidle, keepintvl, maxseg, user_timeout]},
       {string, [congestion]}, {absent, [info, md5sig, noopt, nopush, syncnt]}]},
     {udp, "UDP_", [{boolean, [cork]}]}].

%% For `prim_socket`, by level and name. It also notes the type of each, by its numbers.
-spec numbers() -> map().
numbers() ->
    All = [{Level, Name, Type, Type =/= absent andalso joist_socket_terms:constant(Prefix, Name)}
           || {Level, Prefix, Kinds} <- options(), {Type, Names} <- Kinds, Name <- Names],
    Key = fun(socket, Number) -> {socket, Number};
             (Level, Number) -> {joist_socket_terms:number(protocols, Level), Number}
          end,
    Types = [{Key(Level, Number), Type} || {Level, _, Type, Number} <- All, is_integer(Number)],
    persistent_term:put(?MODULE, maps:from_list(Types)),
    maps:from_list([{{Level, Name}, case is_integer(Number) of
                                        true -> Key(Level, Number);
                                        false -> undefined
                                    end} || {Level, Name, _, Number} <- All]).

%% `prim_socket` has found the numbers in the table that `numbers/0` made.
-spec type(level(), integer()) -> joist_socket_values:type().
type(Level, Number) -> map_get({Level, Number}, persistent_term:get(?MODULE)).

-spec level(socket | integer()) -> integer().
level(socket) -> joist_socket_terms:constant("SOL_", socket);
level(Number) -> Number.

-spec defaults() -> [{atom(), term()}].
defaults() ->
    [{rcvbuf, ?BUFFER_BYTES}, {rcvctrlbuf, ?CONTROL_BYTES}, {sndctrlbuf, ?CONTROL_BYTES},
     {iow, false}, {select_read, false}].

-spec set(reference(), level(), integer(), term(), IsNative :: 0 | 1) -> result().
set(Socket, otp, Number, Value, _) ->
    set_own(Socket, map_get(Number, ?OWN), Value);
set(Socket, Level, Number, Value, IsNative) ->
    Type = case IsNative of 0 -> type(Level, Number); 1 -> native end,
    try joist_socket_values:encode(Type, Value) of
        Bytes -> joist:endpoint_set_option(Socket, level(Level), Number, Bytes)
    catch
        error:_ -> {invalid, value}
    end.

-spec set_own(reference(), atom(), term()) -> result().
set_own(_, Name, _) when Name =:= fd; Name =:= domain ->
    {invalid, socket_option};
set_own(Socket, Name, default) when Name =:= rcvbuf; Name =:= rcvctrlbuf; Name =:= sndctrlbuf ->
    set_own(Socket, Name, proplists:get_value(Name, defaults()));
set_own(Socket, Name, Value) ->
    IsSize = fun(Size) -> is_integer(Size) andalso Size > 0 andalso Size < 1 bsl 31 end,
    IsValid = case {Name, Value} of
                  {meta, _} -> true;
                  {controlling_process, _} -> is_pid(Value) andalso node(Value) =:= node();
                  {rcvbuf, {Count, Size}} -> IsSize(Count) andalso IsSize(Size);
                  _ when Name =:= rcvbuf; Name =:= rcvctrlbuf; Name =:= sndctrlbuf -> IsSize(Value);
                  _ -> is_boolean(Value)
              end,
    _ = Name =:= use_registry andalso joist_socket_overrides:registry(),
    case IsValid of
        true -> joist:endpoint_set(Socket, Name, Value);
        false -> {invalid, value}
    end.

-spec get(reference(), level(), integer()) -> result().
get(Socket, otp, Number) ->
    joist:endpoint_setting(Socket, map_get(Number, ?OWN));
get(Socket, Level, Number) ->
    case type(Level, Number) of
        Type when Type =:= group; Type =:= source; Type =:= filter -> {invalid, socket_option};
        protocols ->
            %% A local socket's number 0 is not IP's.
            case {read(Socket, {Level, Number}, protocols, <<0:32>>),
                  joist:endpoint_setting(Socket, domain)} of
                {{ok, ip}, {ok, local}} -> {ok, default};
                {Result, _} -> Result
            end;
        Type -> read(Socket, {Level, Number}, Type, <<0:?VALUE_BYTES/unit:8>>)
    end.

%% `Room` is a type, a size, or the bytes that the system is given.
-spec get_native(reference(), level(), integer(), term()) -> result().
get_native(Socket, Level, Number, Room) when Room =:= integer; Room =:= boolean ->
    read(Socket, {Level, Number}, Room, <<0:32>>);
get_native(Socket, Level, Number, Room) when is_integer(Room), Room >= 0, Room < 1 bsl 24 ->
    get_native(Socket, Level, Number, <<0:Room/unit:8>>);
get_native(Socket, Level, Number, Room) when is_binary(Room) ->
    read(Socket, {Level, Number}, native, Room);
get_native(_, _, _, _) ->
    {invalid, value}.

-spec read(reference(), {level(), integer()}, joist_socket_values:type(), binary()) -> result().
read(Socket, {Level, Number}, Type, Room) ->
    case joist:endpoint_option(Socket, level(Level), Number, Room) of
        {ok, Bytes} -> {ok, joist_socket_values:decode(Type, Bytes)};
        Error -> Error
    end.
