%% The values of the system's socket options and of ancillary data, to and from their bytes.
-module(joist_socket_values).

-export([encode/2, decode/2, encode_controls/1, decode_controls/1]).

-export_type([type/0, control/0]).

-import(joist_socket_terms, [ip/1, ip_bytes/1]).

-type type() :: absent | native | boolean | integer | string | linger | families | types | protocols
              | group | source | filter | discovery | ip | tos | hops | controls | timeval
              | timespec | packet | address | error.
-type control() :: {Level :: integer(), Type :: integer(), binary()}.

-define(INT, 32/signed-native).

%% In the order of their numbers, or with them.
-define(DISCOVERY, [dont, want, do, probe]).
-define(PRECEDENCES, [routine, priority, immediate, flash, flashoverride, critical_ecp,
                      internetcontrol, netcontrol]).
-define(SERVICES, [{default, 0}, {mincost, 1}, {reliability, 2}, {throughput, 4}, {lowdelay, 8}]).
-define(CODE_POINTS,
        [{cs0, 0}, {le, 1}, {cs1, 8}, {af11, 10}, {af12, 12}, {af13, 14}, {cs2, 16}, {af21, 18},
         {af22, 20}, {af23, 22}, {cs3, 24}, {af31, 26}, {af32, 28}, {af33, 30}, {cs4, 32},
         {af41, 34}, {af42, 36}, {af43, 38}, {cs5, 40}, {voice_admit, 44}, {nqb, 45}, {ef, 46},
         {cs6, 48}, {cs7, 56}]).

%% A value that is not of the type raises an error.
-spec encode(type(), term()) -> binary().
encode(native, Bytes) when is_binary(Bytes) -> Bytes;
encode(native, Flag) when is_boolean(Flag) -> encode(boolean, Flag);
encode(native, Number) -> encode(integer, Number);
encode(boolean, true) -> <<1:?INT>>;
encode(boolean, false) -> <<0:?INT>>;
encode(integer, Number) when Number >= -(1 bsl 31), Number < 1 bsl 32 -> <<Number:?INT>>;
encode(string, Text) when is_list(Text) -> list_to_binary(Text);
encode(linger, abort) -> encode(linger, #{onoff => true, linger => 0});
encode(linger, #{onoff := IsOn, linger := Seconds}) when Seconds >= 0 ->
    <<(encode(boolean, IsOn))/binary, Seconds:?INT>>;
encode(Table, Name) when Table =:= families; Table =:= types; Table =:= protocols ->
    encode(integer, joist_socket_terms:number(Table, Name));
encode(group, #{multiaddr := Group, interface := Index}) when is_integer(Index) ->
    <<(ip_bytes(Group))/binary, Index:?INT>>;
encode(group, #{multiaddr := Group, interface := Interface}) ->
    << <<(ip_bytes(Ip))/binary>> || Ip <- [Group, Interface] >>;
encode(source, #{sourceaddr := Source} = Group) ->
    <<(encode(group, Group))/binary, (ip_bytes(Source))/binary>>;
encode(filter, null) -> <<>>;
encode(filter, #{mode := Mode, slist := Sources} = Group) ->
    Start = <<(encode(group, Group))/binary, (number(Mode, [exclude, include])):?INT>>,
    list_to_binary([Start, <<(length(Sources)):?INT>> | [ip_bytes(Ip) || Ip <- Sources]]);
encode(discovery, Mode) -> <<(number(Mode, ?DISCOVERY)):?INT>>;
encode(ip, Ip) -> ip_bytes(Ip);
encode(hops, default) -> <<-1:?INT>>;
encode(hops, Hops) when Hops >= 0, Hops =< 255 -> <<Hops:?INT>>;
encode(tos, Value) -> <<(tos(Value)):?INT>>;
encode(timeval, #{sec := Seconds, usec := Part}) ->
    Bits = 8 * erlang:system_info(wordsize),
    <<Seconds:Bits/native, Part:Bits/native>>.

-spec tos(term()) -> byte().
tos(Number) when is_integer(Number), Number >= 0, Number =< 255 -> Number;
tos(#{native := Number}) -> tos(Number);
tos(#{precedence := Precedence, tos := Service}) ->
    tos(number(Precedence, ?PRECEDENCES) bsl 5 bor (number(Service, ?SERVICES) bsl 1));
tos(Name) when is_atom(Name) ->
    case lists:keymember(Name, 1, ?SERVICES) of
        true -> number(Name, ?SERVICES) bsl 1;
        false -> number(Name, ?CODE_POINTS) bsl 2
    end.

-spec decode(type(), binary()) -> term().
decode(boolean, Bytes) -> decode(integer, Bytes) =/= 0;
decode(integer, <<Number:?INT, _/binary>>) -> Number;
decode(integer, <<Byte>>) -> Byte;
decode(string, Bytes) -> lists:takewhile(fun(C) -> C =/= 0 end, binary_to_list(Bytes));
decode(linger, <<IsOn:?INT, Seconds:?INT>>) -> #{onoff => IsOn =/= 0, linger => Seconds};
decode(Table, Bytes) when Table =:= families; Table =:= types; Table =:= protocols ->
    joist_socket_terms:name(Table, decode(integer, Bytes));
decode(discovery, Bytes) -> name(decode(integer, Bytes), ?DISCOVERY);
decode(ip, <<Ip:4/binary, _/binary>>) -> ip(Ip);
decode(hops, Bytes) -> decode(integer, Bytes);
decode(tos, Bytes) ->
    Number = decode(integer, Bytes) band 255,
    <<Precedence:3, Service:4, _:1>> = <<Number>>,
    #{native => Number, dscp => name(Number bsr 2, ?CODE_POINTS),
      tos => #{precedence => name(Precedence, ?PRECEDENCES), tos => name(Service, ?SERVICES)}};
decode(controls, Bytes) ->
    [Control#{level := joist_socket_terms:name(protocols, Level)}
     || #{level := Level} = Control <- decode_controls(joist:split_controls(Bytes))];
decode(Time, Bytes) when Time =:= timeval; Time =:= timespec ->
    Bits = bit_size(Bytes) div 2,
    <<Seconds:Bits/native, Part:Bits/native>> = Bytes,
    #{sec => Seconds, case Time of timeval -> usec; timespec -> nsec end => Part};
decode(packet, <<Index:?INT, Local:4/binary, Ip:4/binary>>) ->
    #{ifindex => Index, spec_dst => ip(Local), addr => ip(Ip)};
decode(packet, <<Ip:16/binary, Index:?INT>>) -> #{ifindex => Index, addr => ip(Ip)};
decode(address, Bytes) -> joist_socket_terms:address_in(Bytes);
decode(error, <<Errno:?INT, From, Kind, Code, _, Info:32/native, Data:32/native, Rest/binary>>) ->
    Origin = name(From, [none, local, icmp, icmp6]),
    {Type, Detail} = icmp(Origin, Kind, Code),
    Offender = case Rest of <<Family:16, _/binary>> when Family > 0 -> decode(address, Rest);
                            _ -> undefined
               end,
    #{error => joist:errno_name(Errno), origin => Origin, type => Type, code => Detail,
      info => Info, data => Data, offender => Offender};
decode(_, Bytes) -> Bytes.

-spec icmp(atom() | integer(), byte(), byte()) -> {atom() | byte(), atom() | byte()}.
icmp(icmp, 3, Code) ->
    {dest_unreach, name(Code, [{net_unreach, 0}, {host_unreach, 1}, {port_unreach, 3},
                               {frag_needed, 4}, {net_unknown, 6}, {host_unknown, 7}])};
icmp(icmp6, 1, Code) ->
    {dest_unreach, name(Code, [noroute, adm_prohibited, not_neighbour, addr_unreach, port_unreach,
                               policy_fail, reject_route])};
icmp(icmp, Type, Code) -> {name(Type, [{time_exceeded, 11}]), Code};
icmp(icmp6, Type, Code) -> {name(Type, [{pkt_toobig, 2}, {time_exceeded, 3}]), Code};
icmp(_, Type, Code) -> {Type, Code}.

-spec numbered([atom() | {atom(), integer()}]) -> [{atom(), integer()}].
numbered([{_, _} | _] = Pairs) -> Pairs;
numbered(Names) -> lists:zip(Names, lists:seq(0, length(Names) - 1)).

-spec number(term(), [atom() | {atom(), integer()}]) -> integer().
number(Number, _) when is_integer(Number) -> Number;
number(Name, Names) -> element(2, lists:keyfind(Name, 1, numbered(Names))).

-spec name(integer(), [atom() | {atom(), integer()}]) -> atom() | integer().
name(Number, Names) ->
    case lists:keyfind(Number, 2, numbered(Names)) of {Name, _} -> Name; false -> Number end.

%% The kinds of ancillary data at a level: each one's name, number and type.
-spec kinds(socket | integer()) -> [{atom(), integer() | none, type()}].
kinds(Level) ->
    {Prefix, Kinds} =
        case Level of
            socket -> {"SCM_", [{rights, native}, {credentials, native}, {timestamp, timeval},
                                {timestampns, timespec}]};
            0 -> {"IP_", [{tos, tos}, {ttl, integer}, {pktinfo, packet}, {origdstaddr, address},
                          {recverr, error}, {recvtos, tos}, {recvttl, integer}]};
            41 -> {"IPV6_", [{pktinfo, packet}, {hoplimit, integer}, {tclass, integer},
                             {recverr, error}]};
            _ -> {"", []}
        end,
    [{Name, joist_socket_terms:constant(Prefix, Name), Type} || {Name, Type} <- Kinds].

%% One that is not valid raises an error.
-spec encode_controls([map()]) -> [control()].
encode_controls(Controls) -> [encode_control(Control) || Control <- Controls].

-spec encode_control(map()) -> control().
encode_control(#{level := Level, type := Kind} = Control) ->
    Matches = [{N, T} || {Name, N, T} <- kinds(Level), Kind =:= Name orelse Kind =:= N],
    {Number, Type} = case Matches of
                         [Known | _] -> Known;
                         [] when is_integer(Kind) -> {Kind, native}
                     end,
    Bytes = case Control of
                #{value := Value} -> encode(Type, Value);
                #{data := Data} -> encode(native, Data)
            end,
    {joist_socket_options:level(Level), Number, Bytes}.

-spec decode_controls([control()]) -> [map()].
decode_controls(Controls) -> [decode_control(Control) || Control <- Controls].

-spec decode_control(control()) -> map().
decode_control({LevelNumber, Number, Bytes}) ->
    Level = case joist_socket_options:level(socket) of LevelNumber -> socket; _ -> LevelNumber end,
    Control = #{level => Level, type => Number, data => Bytes},
    case lists:keyfind(Number, 2, kinds(Level)) of
        {Name, _, Type} ->
            %% An item that was cut short has no value.
            case try decode(Type, Bytes) catch error:_ -> Bytes end of
                Bytes -> Control#{type := Name};
                Value -> Control#{type := Name, value => Value}
            end;
        false ->
            Control
    end.
