%% Stands in for the NIFs of `prim_net`. `joist_overrides` says how an override works.
-module(joist_net_overrides).

-export(['prim_net:p_get'/1, 'prim_net:nif_info'/0, 'prim_net:nif_command'/1,
         'prim_net:nif_gethostname'/0, 'prim_net:nif_getaddrinfo'/3, 'prim_net:nif_getnameinfo'/2,
         'prim_net:nif_getservbyname'/2, 'prim_net:nif_getservbyport'/2,
         'prim_net:nif_getifaddrs'/1, 'prim_net:nif_if_names'/0, 'prim_net:nif_if_name2index'/1,
         'prim_net:nif_if_index2name'/1]).

-define(MOST_NAME_BYTES, 16).

-type result(Value) :: {ok, Value} | {error, atom()}.

-spec 'prim_net:p_get'(load_nif_result) -> ok.
'prim_net:p_get'(load_nif_result) -> ok.

-spec 'prim_net:nif_info'() -> map().
'prim_net:nif_info'() -> #{debug => persistent_term:get(?MODULE, false), netns => false}.

-spec 'prim_net:nif_command'(map()) -> ok.
'prim_net:nif_command'(#{command := debug, data := Flag}) -> persistent_term:put(?MODULE, Flag).

-spec 'prim_net:nif_gethostname'() -> {ok, string()}.
'prim_net:nif_gethostname'() -> {ok, joist:host_name()}.

-spec 'prim_net:nif_getaddrinfo'(string() | undefined, string() | undefined, undefined) ->
          result([map()]).
'prim_net:nif_getaddrinfo'(Host, Service, _) ->
    Found = [joist:resolve_name(case Host of undefined -> "localhost"; _ -> Host end, Family)
             || Family <- [inet6, inet]],
    Kinds = [{stream, tcp, 6}, {dgram, udp, 17}, {raw, raw, 0}],
    Ports = [{Type, Protocol, Port}
             || {Type, Name, Protocol} <- Kinds, {ok, Port} <- [port(Service, Name)]],
    case [Ip || {ok, _, Ips} <- Found, Ip <- Ips] of
        _ when Ports =:= [] -> {error, eservice};
        [] -> {error, failure(lists:last(Found))};
        Ips -> {ok, [#{family => Family, socktype => Type, protocol => Protocol, addr => Address}
                     || Ip <- Ips, {Type, Protocol, Port} <- Ports,
                        #{family := Family} = Address <- [address(Ip, Port)]]}
    end.

-spec port(string() | undefined, atom()) -> result(integer()).
port(undefined, _) ->
    {ok, 0};
port(Service, Protocol) ->
    try {ok, list_to_integer(Service) band 16#FFFF}
    catch error:badarg -> joist_hosts:service_port(Service, Protocol)
    end.

-spec address(inet:ip_address(), integer()) -> map().
address({_, _, _, _} = Ip, Port) -> joist_socket_terms:decode_address({Ip, Port});
address(Ip, Port) -> joist_socket_terms:decode_address({Ip, Port, 0, 0}).

-spec failure(joist:resolved()) -> eagain | enoname.
failure({error, try_again}) -> eagain;
failure(_) -> enoname.

-spec 'prim_net:nif_getnameinfo'(map(), [atom()] | undefined) -> result(map()).
'prim_net:nif_getnameinfo'(Address, undefined) ->
    'prim_net:nif_getnameinfo'(Address, []);
'prim_net:nif_getnameinfo'(#{family := Family, addr := Given, port := Port}, Flags) ->
    Has = fun(Flag) -> lists:member(Flag, Flags) end,
    Ip = case {Given, Family} of
             {_, inet} -> joist_socket_terms:ip(joist_socket_terms:ip_bytes(Given));
             {any, _} -> {0, 0, 0, 0, 0, 0, 0, 0};
             {loopback, _} -> {0, 0, 0, 0, 0, 0, 0, 1};
             _ -> Given
         end,
    Protocol = case Has(dgram) of true -> udp; false -> tcp end,
    Service = case not Has(numericserv) andalso joist_hosts:service_name(Port, Protocol) of
                  {ok, Name} -> Name;
                  _ -> integer_to_list(Port)
              end,
    case {not Has(numerichost) andalso joist:resolve_address(Ip), Has(namereqd), Has(nofqdn)} of
        {{ok, Host, _}, _, true} ->
            {ok, #{host => hd(string:split(Host, ".")), service => Service}};
        {{ok, Host, _}, _, _} -> {ok, #{host => Host, service => Service}};
        {{error, _} = Error, true, _} -> {error, failure(Error)};
        _ -> {ok, #{host => inet:ntoa(Ip), service => Service}}
    end;
'prim_net:nif_getnameinfo'(_, _) ->
    {error, efamily}.

-spec 'prim_net:nif_getservbyname'(string(), string()) -> result(integer()).
'prim_net:nif_getservbyname'(Name, Protocol) -> joist_hosts:service_port(Name, Protocol).

-spec 'prim_net:nif_getservbyport'(integer(), string()) -> result(string()).
'prim_net:nif_getservbyport'(Port, Protocol) -> joist_hosts:service_name(Port, Protocol).

-spec 'prim_net:nif_getifaddrs'(map()) -> result([map()]).
'prim_net:nif_getifaddrs'(#{netns := _}) -> error({joist_unsupported, "the socket option netns"});
'prim_net:nif_getifaddrs'(_) -> joist_interfaces:addresses().

-spec 'prim_net:nif_if_names'() -> {ok, [{integer(), string()}]}.
'prim_net:nif_if_names'() -> {ok, joist_interfaces:names()}.

-spec 'prim_net:nif_if_name2index'(string()) -> result(integer()).
'prim_net:nif_if_name2index'(Name) ->
    IsValid = io_lib:latin1_char_list(Name) andalso length(Name) =< ?MOST_NAME_BYTES,
    case lists:keyfind(Name, 2, joist_interfaces:names()) of
        {Index, _} -> {ok, Index};
        false when IsValid -> {error, enodev};
        false -> {error, einval}
    end.

-spec 'prim_net:nif_if_index2name'(integer()) -> result(string()).
'prim_net:nif_if_index2name'(Index) when Index < 0 ->
    error(badarg);
'prim_net:nif_if_index2name'(Index) ->
    case lists:keyfind(Index, 1, joist_interfaces:names()) of
        {_, Name} -> {ok, Name};
        false -> {error, enxio}
    end.
