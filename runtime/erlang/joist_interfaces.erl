%% The machine's network interfaces, as `net` lists them and as `socket:ioctl` asks about them.
-module(joist_interfaces).

-export([addresses/0, names/0, request/3]).

-import(joist_socket_terms, [name/2, number/2]).

-define(INT, 32/signed-native).
-define(NAME_BYTES, 16).

-type result() :: ok | {ok, term()} | {error, atom()}.

-spec addresses() -> {ok, [map()]} | {error, atom()}.
addresses() ->
    case joist:interfaces() of
        {ok, Entries} -> {ok, [describe(Entry) || Entry <- Entries]};
        Error -> Error
    end.

-spec describe(joist:interface()) -> map().
describe({Name, Flags, Addresses, Index, Bits}) ->
    Address = fun({hwaddr, Bytes}) ->
                      Kind = case lists:member(loopback, Flags) of true -> loopback; _ -> ether end,
                      {addr, #{family => packet, addr => list_to_binary(Bytes), protocol => 0,
                               hatype => Kind, ifindex => Index, pkttype => host}};
                 ({Key, {_, _, _, _} = Ip}) ->
                      {Key, joist_socket_terms:decode_address({Ip, 0})};
                 ({Key, Ip}) ->
                      Scope = case element(1, Ip) of 16#fe80 -> Index; _ -> 0 end,
                      {Key, joist_socket_terms:decode_address({Ip, 0, 0, Scope})}
              end,
    maps:from_list([{name, Name}, {flags, joist_socket_terms:names_of_bits(ioctl_flags, Bits)}
                    | lists:map(Address, Addresses)]).

-spec names() -> [{Index :: integer(), string()}].
names() ->
    lists:usort([{Index, Name}
                 || {ok, All} <- [joist:interfaces()], {Name, _, _, Index, _} <- All]).

-spec request(reference(), integer(), [term()]) -> result().
request(Socket, Number, Arguments) ->
    case {name(ioctl_requests, Number), Arguments} of
        {atmark, []} ->
            joist:endpoint_request(Socket, atmark, <<>>);
        {gifconf, []} ->
            List = [#{name => Name, addr => Address}
                    || {ok, All} <- [addresses()],
                       #{name := Name, addr := #{family := inet} = Address} <- All],
            case joist:endpoint_setting(Socket, fd) of {ok, _} -> {ok, List}; Closed -> Closed end;
        {nread, []} ->
            ask(Socket, Number, <<>>, fun(<<Count:?INT, _/binary>>) -> Count end);
        {gifname, [Index]} ->
            Name = fun(Bytes) -> joist_socket_values:decode(string, Bytes) end,
            ask(Socket, Number, <<0:?NAME_BYTES/unit:8, Index:?INT>>, Name);
        {Request, [Name]} ->
            Read = fun(<<_:?NAME_BYTES/binary, Value/binary>>) -> decode(Request, Value) end,
            ask(Socket, Number, padded(Name), Read);
        {sifflags, [Name, Changes]} ->
            change_flags(Socket, padded(Name), Changes);
        {_, [Name, Value]} ->
            Bytes = case is_map(Value) of
                        true -> joist_socket_terms:address_bytes(Value);
                        false -> <<Value:?INT>>
                    end,
            tell(Socket, Number, <<(padded(Name))/binary, Bytes/binary>>);
        _ ->
            {error, enotsup}
    end.

-spec padded(string()) -> binary().
padded(Name) ->
    Bytes = list_to_binary(lists:sublist(Name, ?NAME_BYTES - 1)),
    <<Bytes/binary, 0:(?NAME_BYTES - byte_size(Bytes))/unit:8>>.

-spec ask(reference(), integer(), binary(), fun((binary()) -> term())) -> result().
ask(Socket, Number, Bytes, Read) ->
    case joist:endpoint_request(Socket, Number, Bytes) of
        {ok, Answer} -> {ok, Read(Answer)};
        Error -> Error
    end.

-spec tell(reference(), integer(), binary()) -> result().
tell(Socket, Number, Bytes) ->
    case joist:endpoint_request(Socket, Number, Bytes) of {ok, _} -> ok; Error -> Error end.

-spec change_flags(reference(), binary(), #{integer() => boolean()}) -> result().
change_flags(Socket, Name, Changes) ->
    case joist:endpoint_request(Socket, number(ioctl_requests, gifflags), Name) of
        {ok, <<_:?NAME_BYTES/binary, Old:16/native, _/binary>>} ->
            Change = fun(Bit, true, Bits) -> Bits bor Bit;
                        (Bit, false, Bits) -> Bits band bnot Bit
                     end,
            New = maps:fold(Change, Old, Changes),
            tell(Socket, number(ioctl_requests, sifflags), <<Name/binary, New:16/native>>);
        Error ->
            Error
    end.

-spec decode(atom() | integer(), binary()) -> term().
decode(gifflags, <<Bits:16/native, _/binary>>) ->
    joist_socket_terms:names_of_bits(ioctl_flags, Bits);
decode(gifhwaddr, <<Kind:16/native, Bytes:14/binary, _/binary>>) ->
    #{family => case Kind of 1 -> ether; 772 -> loopback; _ -> Kind end, addr => Bytes};
decode(gifmap, Bytes) ->
    Word = 8 * erlang:system_info(wordsize),
    <<Start:Word/native, End:Word/native, Base:16/native, Irq, Dma, Port, _/binary>> = Bytes,
    #{mem_start => Start, mem_end => End, base_addr => Base, irq => Irq, dma => Dma, port => Port};
decode(Request, <<Number:?INT, _/binary>>)
  when Request =:= gifindex; Request =:= gifmtu; Request =:= giftxqlen ->
    Number;
decode(_, <<Address:16/binary, _/binary>>) ->
    joist_socket_terms:address_in(Address).
