%% Stands in for the NIFs of `prim_socket`. `joist_overrides` says how an override works.
-module(joist_socket_overrides).

-export([registry/0]).
-export(['socket_registry:whoami'/0, 'prim_socket:p_get'/1, 'prim_socket:nif_supports'/0,
         'prim_socket:nif_supports'/1, 'prim_socket:nif_command'/1, 'prim_socket:nif_info'/0,
         'prim_socket:nif_info'/1]).
-export(['prim_socket:nif_open'/2, 'prim_socket:nif_open'/4, 'prim_socket:nif_bind'/2,
         'prim_socket:nif_listen'/2, 'prim_socket:nif_accept'/2, 'prim_socket:nif_connect'/1,
         'prim_socket:nif_connect'/3, 'prim_socket:nif_shutdown'/2, 'prim_socket:nif_close'/1,
         'prim_socket:nif_finalize_close'/1, 'prim_socket:nif_cancel'/3,
         'prim_socket:nif_sockname'/1, 'prim_socket:nif_peername'/1]).
-export(['prim_socket:nif_send'/4, 'prim_socket:nif_sendto'/5, 'prim_socket:nif_sendmsg'/5,
         'prim_socket:nif_sendmmsg'/4, 'prim_socket:nif_sendv'/3, 'prim_socket:nif_sendfile'/4,
         'prim_socket:nif_sendfile'/5]).
-export(['prim_socket:nif_recv'/4, 'prim_socket:nif_recvfrom'/4, 'prim_socket:nif_recvmsg'/5,
         'prim_socket:nif_recvmmsg'/6]).
-export(['prim_socket:nif_setopt'/5, 'prim_socket:nif_getopt'/3, 'prim_socket:nif_getopt'/4,
         'prim_socket:nif_getopt'/5, 'prim_socket:nif_ioctl'/2, 'prim_socket:nif_ioctl'/3,
         'prim_socket:nif_ioctl'/4]).

-import(joist_socket_terms, [number/2, name/2, encode_address/1, decode_address/1]).

-type socket() :: reference().
-type handle() :: reference() | zero.
-type result() :: atom() | tuple().

%% Starts the process that lists sockets and monitors them, unless it runs.
-spec registry() -> pid().
registry() ->
    case whereis(socket_registry) of
        undefined ->
            Leader = whereis(init),
            %% Of two that start at once, one fails to take the name.
            _ = spawn(fun() ->
                          group_leader(Leader, self()),
                          try socket_registry:start() catch error:badarg -> ok end
                      end),
            receive after 1 -> registry() end;
        Registry ->
            Registry
    end.

-spec 'socket_registry:whoami'() -> pid().
'socket_registry:whoami'() -> registry().

-spec 'prim_socket:p_get'(atom()) -> ok | map().
'prim_socket:p_get'(load_nif_result) -> ok;
'prim_socket:p_get'(Table) -> joist_socket_terms:table(Table).

-spec 'prim_socket:nif_supports'() -> [{atom(), boolean()}].
'prim_socket:nif_supports'() ->
    [{sctp, false}, {ipv6, true}, {local, true}, {netns, false}, {sendfile, true}].

-spec 'prim_socket:nif_supports'(term()) -> [].
'prim_socket:nif_supports'(_) -> [].

-spec 'prim_socket:nif_command'(map()) -> ok.
'prim_socket:nif_command'(#{command := Name, data := Flag}) when is_boolean(Flag) ->
    persistent_term:put({?MODULE, Name}, Flag);
'prim_socket:nif_command'(Command) ->
    error({invalid, {command, Command}}).

-spec flag(debug | socket_debug | use_registry) -> boolean().
flag(use_registry) ->
    Default = os:getenv("ESOCK_USE_SOCKET_REGISTRY") =/= "false",
    persistent_term:get({?MODULE, use_registry}, Default);
flag(Name) ->
    persistent_term:get({?MODULE, Name}, false).

%% The counters are of the sockets that the registry knows.
-spec 'prim_socket:nif_info'() -> map().
'prim_socket:nif_info'() ->
    Kinds = [{Key, map_get(Key, Info)}
             || {_, Socket} <- socket_registry:which_sockets(true),
                Info <- [prim_socket:info(Socket)], Key <- [domain, type, protocol]],
    Counted = #{num_dinet => {domain, inet}, num_dinet6 => {domain, inet6},
                num_dlocal => {domain, local}, num_tstreams => {type, stream},
                num_tdgrams => {type, dgram}, num_tseqpkgs => {type, seqpacket},
                num_pip => {protocol, ip}, num_ptcp => {protocol, tcp},
                num_pudp => {protocol, udp}, num_psctp => {protocol, sctp}},
    Counters = maps:map(fun(_, Kind) -> length([It || It <- Kinds, It =:= Kind]) end, Counted),
    #{counters => Counters#{num_sockets => length(Kinds) div 3, num_cnt_bits => 64},
      debug => flag(debug), socket_debug => flag(socket_debug), use_registry => flag(use_registry),
      iow => false, eei => true, iov_max => 1024, io_backend => #{name => unix_essio}}.

-spec 'prim_socket:nif_info'(socket()) -> map().
'prim_socket:nif_info'(Socket) ->
    {Owner, History, Settings, {Read, Accept, Write, Connect}} = joist:endpoint_info(Socket),
    Counters = [Pair || {Names, Lane} <- [{[read_tries, read_waits, read_fails, read_pkg, read_byte,
                                            read_pkg_max], Read},
                                          {[acc_tries, acc_waits, acc_fails, acc_success], Accept},
                                          {[write_tries, write_waits, write_fails, write_pkg,
                                            write_byte, write_pkg_max], Write}],
                        Pair <- lists:zip(Names, lists:sublist(tuple_to_list(Lane), 2,
                                                               length(Names)))],
    States = fun(Known, {Lane, Waiting}) ->
                 [It || It <- Known, lists:member(It, History)]
                     ++ [Waiting || element(1, Lane) > 0]
                     ++ [It || Owner =:= undefined, It <- [closing, closed]]
             end,
    Kinds = maps:with([domain, type, protocol, ctype], maps:from_list(Settings)),
    Kinds#{counters => maps:from_list(Counters), owner => Owner, num_readers => element(1, Read),
           num_acceptors => element(1, Accept), num_writers => element(1, Write),
           rstates => States([bound, listening, selected], {Accept, accepting}),
           wstates => States([connected], {Connect, connecting})}.

%% The descriptor is always copied, so the caller's stays open.
-spec 'prim_socket:nif_open'(integer(), map()) -> result().
'prim_socket:nif_open'(Descriptor, Options) ->
    case open(Descriptor, [{ctype, fromfd}], Options) of
        {ok, Socket} ->
            _ = [joist:endpoint_set(Socket, Name, kind(Socket, Name, Options))
                 || Name <- [domain, type, protocol]],
            {ok, Socket};
        Error ->
            Error
    end.

-spec 'prim_socket:nif_open'(term(), term(), integer(), map()) -> result().
'prim_socket:nif_open'(_, _, _, #{netns := _}) ->
    error({joist_unsupported, "the socket option netns"});
'prim_socket:nif_open'(Domain, Type, Protocol, Options) ->
    case {number(families, Domain), number(types, Type), Protocol} of
        {none, _, _} -> {invalid, domain};
        {_, none, _} -> {invalid, type};
        {Family, Kind, _} = Numbers ->
            Settings = [{domain, name(families, Family)}, {type, name(types, Kind)}],
            Opened = open(Numbers, [{ctype, normal} | Settings], Options),
            Given = #{protocol => Protocol},
            _ = [joist:endpoint_set(Socket, protocol, kind(Socket, protocol, Given))
                 || {ok, Socket} <- [Opened]],
            Opened
    end.

-spec open(term(), [{atom(), term()}], map()) -> {ok, socket()} | {error, atom()}.
open(What, Settings, Options) ->
    IsListed = maps:get(use_registry, Options, flag(use_registry)),
    _ = IsListed =:= true andalso registry(),
    Own = [{use_registry, IsListed}, {debug, maps:get(debug, Options, flag(socket_debug))}],
    joist:endpoint_open(What, Own ++ Settings ++ joist_socket_options:defaults()).

%% What the system says that the socket is, or else what the caller does.
-spec kind(socket(), domain | type | protocol, map()) -> atom() | integer().
kind(Socket, Name, Given) ->
    case prim_socket:getopt(Socket, {socket, Name}) of
        {ok, default} -> 0;
        {ok, Protocol} when Name =:= protocol -> number(protocols, Protocol);
        {ok, Kind} -> Kind;
        {error, _} -> maps:get(Name, Given, 0)
    end.

-spec 'prim_socket:nif_bind'(socket(), map()) -> result().
'prim_socket:nif_bind'(Socket, Address) -> joist:endpoint_bind(Socket, encode_address(Address)).

-spec 'prim_socket:nif_listen'(socket(), integer()) -> result().
'prim_socket:nif_listen'(Socket, Backlog) -> joist:endpoint_listen(Socket, Backlog).

-spec 'prim_socket:nif_accept'(socket(), handle()) -> result().
'prim_socket:nif_accept'(Socket, Handle) -> joist:endpoint_accept(Socket, Handle).

-spec 'prim_socket:nif_connect'(socket()) -> result().
'prim_socket:nif_connect'(Socket) -> joist:endpoint_connect(Socket, none, zero).

-spec 'prim_socket:nif_connect'(socket(), handle(), map()) -> result().
'prim_socket:nif_connect'(Socket, Handle, Address) ->
    joist:endpoint_connect(Socket, encode_address(Address), Handle).

-spec 'prim_socket:nif_shutdown'(socket(), atom()) -> result().
'prim_socket:nif_shutdown'(Socket, How) -> joist:endpoint_shutdown(Socket, How).

-spec 'prim_socket:nif_close'(socket()) -> result().
'prim_socket:nif_close'(Socket) -> joist:endpoint_close(Socket).

-spec 'prim_socket:nif_finalize_close'(socket()) -> ok.
'prim_socket:nif_finalize_close'(_) -> ok.

-spec 'prim_socket:nif_cancel'(socket(), atom(), handle()) -> result().
'prim_socket:nif_cancel'(Socket, Operation, Handle) ->
    Lane = case atom_to_list(Operation) of
               "recv" ++ _ -> read;
               "send" ++ _ -> write;
               _ -> Operation
           end,
    joist:endpoint_cancel(Socket, Lane, Handle).

-spec 'prim_socket:nif_sockname'(socket()) -> result().
'prim_socket:nif_sockname'(Socket) ->
    convert(joist:endpoint_name(Socket, local), fun joist_socket_terms:decode_address/1).

-spec 'prim_socket:nif_peername'(socket()) -> result().
'prim_socket:nif_peername'(Socket) ->
    convert(joist:endpoint_name(Socket, peer), fun joist_socket_terms:decode_address/1).

%% Changes the value of a result that has one.
-spec convert(result(), fun((term()) -> term())) -> result().
convert({Tag, Value}, Change) when Tag =:= ok; Tag =:= select_read -> {Tag, Change(Value)};
convert(Other, _) -> for_release(Other).

%% Before OTP 27, a read that may not wait has other words for finding too little.
-spec for_release(result()) -> result().
for_release(Result) when Result =:= timeout; element(1, Result) =:= timeout ->
    case {erlang:system_info(compat_rel) < 27, Result} of
        {true, timeout} -> ok;
        {true, {timeout, Data}} -> {ok, Data};
        _ -> Result
    end;
for_release(Result) ->
    Result.

-spec 'prim_socket:nif_send'(socket(), binary(), integer(), handle()) -> result().
'prim_socket:nif_send'(Socket, Data, Flags, Handle) ->
    joist:endpoint_send(Socket, [Data], none, [], Flags, Handle).

-spec 'prim_socket:nif_sendv'(socket(), [binary()], handle()) -> result().
'prim_socket:nif_sendv'(Socket, Parts, Handle) ->
    case joist:endpoint_send(Socket, Parts, none, [], 0, Handle) of
        {invalid, _} = Invalid -> {error, Invalid};
        Result -> Result
    end.

-spec 'prim_socket:nif_sendto'(socket(), binary(), map(), integer(), handle()) -> result().
'prim_socket:nif_sendto'(Socket, Data, Address, Flags, Handle) ->
    case joist:endpoint_send(Socket, [Data], encode_address(Address), [], Flags, Handle) of
        {invalid, _} -> {invalid, sockaddr};
        Result -> Result
    end.

-spec 'prim_socket:nif_sendmsg'(socket(), map(), integer(), handle(), [binary()]) -> result().
'prim_socket:nif_sendmsg'(Socket, Message, Flags, Handle, Parts) ->
    To = case Message of #{addr := Address} -> encode_address(Address); _ -> none end,
    try joist_socket_values:encode_controls(maps:get(ctrl, Message, [])) of
        Controls -> joist:endpoint_send(Socket, Parts, To, Controls, Flags, Handle)
    catch
        error:_ -> {invalid, ctrl}
    end.

%% Once one message has gone, the result names those that have not, each with its bytes that have.
-spec 'prim_socket:nif_sendmmsg'(socket(), [map()], integer(), handle()) -> result().
'prim_socket:nif_sendmmsg'(Socket, Messages, Flags, Handle) ->
    send_each(Socket, Messages, Flags, Handle, 0).

-spec send_each(socket(), [map()], integer(), handle(), non_neg_integer()) -> result().
send_each(_, [], _, _, _) ->
    ok;
send_each(Socket, [Message | Others], Flags, Handle, Index) ->
    Unsent = fun(Bytes) ->
                 _ = joist:endpoint_cancel(Socket, write, Handle),
                 {ok, [{Index, Bytes} | [{Index + N, 0} || N <- lists:seq(1, length(Others))]]}
             end,
    case 'prim_socket:nif_sendmsg'(Socket, Message, Flags, Handle, maps:get(iov, Message, none)) of
        ok -> send_each(Socket, Others, Flags, Handle, Index + 1);
        {Tag, Bytes} when Tag =:= select; Tag =:= ok; Tag =:= iov -> Unsent(Bytes);
        {invalid, _} = Invalid -> {error, Invalid};
        _ when Index > 0 -> Unsent(0);
        select -> {select_write, 0};
        Error -> Error
    end.

-spec 'prim_socket:nif_sendfile'(socket(), handle(), integer(), integer()) -> result().
'prim_socket:nif_sendfile'(Socket, Handle, Offset, Count) ->
    case joist:endpoint_send_file(Socket, same, Offset, Count, Handle) of
        select -> {select, 0};
        Result -> Result
    end.

-spec 'prim_socket:nif_sendfile'(socket(), handle(), integer(), integer(), reference()) -> result().
'prim_socket:nif_sendfile'(Socket, Handle, Offset, Count, File) ->
    joist:endpoint_send_file(Socket, File, Offset, Count, Handle).

-spec 'prim_socket:nif_recv'(socket(), integer(), integer(), handle()) -> result().
'prim_socket:nif_recv'(Socket, Length, Flags, Handle) ->
    for_release(joist:endpoint_receive(Socket, Length, none, Flags, Handle)).

-spec 'prim_socket:nif_recvfrom'(socket(), integer(), integer(), handle()) -> result().
'prim_socket:nif_recvfrom'(Socket, Length, Flags, Handle) ->
    convert(joist:endpoint_receive(Socket, Length, 0, Flags, Handle),
            fun({Data, Sender, _, _}) -> {decode_address(Sender), Data} end).

-spec 'prim_socket:nif_recvmsg'(socket(), integer(), integer(), integer(), handle()) -> result().
'prim_socket:nif_recvmsg'(Socket, Length, 0, Flags, Handle) ->
    case joist:endpoint_setting(Socket, rcvctrlbuf) of
        {ok, Room} -> 'prim_socket:nif_recvmsg'(Socket, Length, Room, Flags, Handle);
        Error -> Error
    end;
'prim_socket:nif_recvmsg'(Socket, Length, Room, Flags, Handle) ->
    convert(joist:endpoint_receive(Socket, Length, Room, Flags, Handle), fun message/1).

-spec message(tuple()) -> map().
message({Data, Sender, Flags, Controls}) ->
    Message = #{iov => [Data], flags => joist_socket_terms:names_of_bits(msg_flags, Flags),
                ctrl => joist_socket_values:decode_controls(Controls)},
    case Sender of undefined -> Message; _ -> Message#{addr => decode_address(Sender)} end.

%% It waits only for the first.
-spec 'prim_socket:nif_recvmmsg'(socket(), pos_integer(), integer(), integer(), integer(),
                                 handle()) -> result().
'prim_socket:nif_recvmmsg'(Socket, Count, Length, Room, Flags, Handle) ->
    Receive = fun(Its) -> 'prim_socket:nif_recvmsg'(Socket, Length, Room, Flags, Its) end,
    Others = fun Next(0) -> [];
                 Next(Left) -> case Receive(zero) of {ok, It} -> [It | Next(Left - 1)]; _ -> [] end
             end,
    case Receive(Handle) of
        {ok, First} -> {ok, [First | Others(Count - 1)]};
        {select_read, First} -> {select_read, [First]};
        Result -> Result
    end.

-spec 'prim_socket:nif_setopt'(socket(), term(), integer(), term(), 0 | 1) -> result().
'prim_socket:nif_setopt'(Socket, Level, Number, Value, IsNative) ->
    joist_socket_options:set(Socket, Level, Number, Value, IsNative).

-spec 'prim_socket:nif_getopt'(socket(), term(), integer()) -> result().
'prim_socket:nif_getopt'(Socket, Level, Number) -> joist_socket_options:get(Socket, Level, Number).

%% Up to OTP 28.
-spec 'prim_socket:nif_getopt'(socket(), term(), integer(), term()) -> result().
'prim_socket:nif_getopt'(Socket, Level, Number, Room) ->
    joist_socket_options:get_native(Socket, Level, Number, Room).

-spec 'prim_socket:nif_getopt'(socket(), term(), integer(), native | value, term()) -> result().
'prim_socket:nif_getopt'(Socket, Level, Number, native, Room) ->
    joist_socket_options:get_native(Socket, Level, Number, Room);
'prim_socket:nif_getopt'(_, _, _, value, _) ->
    {invalid, socket_option}.

-spec 'prim_socket:nif_ioctl'(socket(), integer()) -> result().
'prim_socket:nif_ioctl'(Socket, Request) -> joist_interfaces:request(Socket, Request, []).

-spec 'prim_socket:nif_ioctl'(socket(), integer(), term()) -> result().
'prim_socket:nif_ioctl'(Socket, Request, Name) -> joist_interfaces:request(Socket, Request, [Name]).

-spec 'prim_socket:nif_ioctl'(socket(), integer(), term(), term()) -> result().
'prim_socket:nif_ioctl'(Socket, Request, Name, Value) ->
    joist_interfaces:request(Socket, Request, [Name, Value]).
