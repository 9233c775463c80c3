%% The names that the module `socket` has for the system's numbers, and its forms of addresses.
-module(joist_socket_terms).

-export([table/1, constant/2, number/2, name/2, names_of_bits/2]).
-export([encode_address/1, decode_address/1, address_in/1, address_bytes/1, ip/1, ip_bytes/1]).

-export_type([address/0]).

%% As the natives have it.
-type address() :: {term(), term()} | {term(), term(), term(), term()} | {raw, integer(), binary()}.
-type table() :: families | types | msg_flags | ioctl_flags | ioctl_requests | protocols | options.

-define(REQUESTS, [gifaddr, gifbrdaddr, gifdstaddr, gifflags, gifhwaddr, gifindex, gifmap, gifmtu,
                   gifname, gifnetmask, giftxqlen, sifaddr, sifbrdaddr, sifdstaddr, sifflags,
                   sifmtu, sifnetmask, siftxqlen]).

%% Each is made at its first use.
-spec table(table() | constants) -> map().
table(Name) ->
    case persistent_term:get({?MODULE, Name}, none) of
        none ->
            Table = make(Name),
            persistent_term:put({?MODULE, Name}, Table),
            Table;
        Table ->
            Table
    end.

-spec make(table() | constants) -> map().
make(constants) ->
    maps:from_list(joist:network_constants());
make(families) ->
    constants("AF_", [unspec, inet, inet6, local, packet]);
make(types) ->
    constants("SOCK_", [stream, dgram, raw, rdm, seqpacket]);
make(msg_flags) ->
    constants("MSG_", [cmsg_cloexec, confirm, ctrunc, dontroute, eor, errqueue, more, nosignal, oob,
                       peek, trunc]);
make(ioctl_flags) ->
    constants("IFF_", [up, broadcast, debug, loopback, pointopoint, notrailers, running, noarp,
                       promisc, allmulti, master, slave, multicast, portsel, automedia, dynamic]);
%% The last two are not passed to the system as they are.
make(ioctl_requests) ->
    maps:merge(maps:merge(constants("SIOC", ?REQUESTS), constants("FIO", [nread])),
               #{atmark => -1, gifconf => -2});
make(protocols) ->
    Usual = [{0, ip}, {1, icmp}, {2, igmp}, {6, tcp}, {17, udp}, {41, ipv6}, {58, 'ipv6-icmp'},
             {132, sctp}],
    File = case os:type() of {win32, _} -> "protocol"; _ -> "protocols" end,
    Listed = [{binary_to_integer(Number), binary_to_atom(Name)}
              || [First, Number | Others] <- joist_hosts:database(File),
                 Name <- [First | Others]],
    Add = fun({Number, Name}, Table) ->
              Table#{Name => Number, Number => [Name | maps:get(Number, Table, []) -- [Name]]}
          end,
    lists:foldr(Add, #{}, Usual ++ Listed);
make(options) ->
    joist_socket_options:numbers().

-spec constants(string(), [atom()]) -> #{atom() => integer()}.
constants(Prefix, Names) ->
    maps:from_list([{Name, Number} || Name <- Names, Number <- [constant(Prefix, Name)],
                                      Number =/= none]).

%% `constant("SO_", linger)` is C's `SO_LINGER`.
-spec constant(string(), atom()) -> integer() | none.
constant(Prefix, Name) ->
    Capitals = [if C >= $a -> C - $a + $A; true -> C end || C <- atom_to_list(Name)],
    maps:get(list_to_binary([Prefix | Capitals]), table(constants), none).

%% An integer stands for itself.
-spec number(table(), term()) -> integer() | none.
number(_, Number) when is_integer(Number) -> Number;
number(Table, Name) -> maps:get(Name, table(Table), none).

%% A number that has no name stands for itself.
-spec name(table(), integer()) -> atom() | integer().
name(protocols, Number) -> hd(maps:get(Number, table(protocols), [Number]));
name(Table, Number) ->
    hd([Name || {Name, N} <- maps:to_list(table(Table)), N =:= Number] ++ [Number]).

-spec names_of_bits(table(), integer()) -> [atom()].
names_of_bits(_, 0) -> [];
names_of_bits(Table, Bits) ->
    [Name || {Name, Bit} <- lists:keysort(2, maps:to_list(table(Table))), Bits band Bit =/= 0].

%% The natives refuse `invalid`.
-spec encode_address(term()) -> address() | invalid.
encode_address(#{family := inet, addr := broadcast, port := Port}) ->
    {{255, 255, 255, 255}, Port};
encode_address(#{family := inet, addr := Ip, port := Port})
  when Ip =:= any; Ip =:= loopback; tuple_size(Ip) =:= 4 ->
    {Ip, Port};
encode_address(#{family := inet6, addr := Ip, port := Port, flowinfo := Flow, scope_id := Scope})
  when is_atom(Ip); tuple_size(Ip) =:= 8 ->
    {Ip, Port, Flow, Scope};
encode_address(#{family := local, path := Path}) ->
    {local, Path};
encode_address(#{family := Family, addr := Bytes}) when Family =:= unspec; is_integer(Family) ->
    {raw, number(families, Family), Bytes};
encode_address(_) ->
    invalid.

-spec decode_address(address()) -> map();
                    (undefined) -> undefined.
decode_address({local, Path}) ->
    #{family => local, path => Path};
decode_address({Ip, Port}) ->
    #{family => inet, addr => Ip, port => Port};
decode_address({Ip, Port, Flow, Scope}) ->
    #{family => inet6, addr => Ip, port => Port, flowinfo => Flow, scope_id => Scope};
decode_address({raw, Family, Bytes}) ->
    #{family => name(families, Family), addr => Bytes};
decode_address(undefined) ->
    undefined.

%% The address in a `sockaddr`, as Linux lays one out.
-spec address_in(binary()) -> map().
address_in(<<Family:16/native, Rest/binary>>) ->
    decode_address(
        case {name(families, Family), Rest} of
            {inet, <<Port:16, Ip:4/binary, _/binary>>} -> {ip(Ip), Port};
            {inet6, <<Port:16, Flow:32, Ip:16/binary, Scope:32/native, _/binary>>} ->
                {ip(Ip), Port, Flow, Scope};
            _ -> {raw, Family, Rest}
        end).

-spec address_bytes(map()) -> binary().
address_bytes(#{family := inet, addr := Ip, port := Port}) ->
    <<(number(families, inet)):16/native, Port:16, (ip_bytes(Ip))/binary, 0:64>>.

-spec ip(binary()) -> inet:ip_address().
ip(<<A, B, C, D>>) -> {A, B, C, D};
ip(<<Bytes:16/binary>>) -> list_to_tuple([Part || <<Part:16>> <= Bytes]).

-spec ip_bytes(term()) -> binary().
ip_bytes(any) -> <<0:32>>;
ip_bytes(loopback) -> <<127, 0, 0, 1>>;
ip_bytes({_, _, _, _} = Ip) -> list_to_binary(tuple_to_list(Ip));
ip_bytes(Ip) when tuple_size(Ip) =:= 8 -> << <<Part:16>> || Part <- tuple_to_list(Ip) >>.
