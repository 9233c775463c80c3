%% Replaces OTP's `prim_inet`, on the runtime's socket natives. SCTP is not supported.
%%
%% A native that cannot finish gives `wait`, and exactly one `inet_async` message follows. When
%% time runs out the wait is cancelled, which hastens that message, so none is ever left behind.
-module(prim_inet).

-export([open/3, open/4, fdopen/4, fdopen/5, close/1, shutdown/2, bind/3, listen/1, listen/2,
         connect/3, connect/4, async_connect/4, accept/1, accept/2, accept/3, async_accept/2,
         send/2, send/3, sendto/4, sendfile/4,
         recv/2, recv/3, async_recv/3, recvfrom/2, recvfrom/3, unrecv/2,
         setopt/3, setopts/2, getopt/2, getopts/2, is_sockopt_val/2,
         peername/1, peernames/1, sockname/1, socknames/1,
         getstat/2, getstatus/1, gettype/1, getfd/1,
         gethostname/1, getservbyname/3, getservbyport/3, getifaddrs/1, getiflist/1, ifget/3]).
-export([ifset/3, ignorefd/2, setpeername/2, setsockname/2]).

-define(DEFAULT_BACKLOG, 5).

%% A close waits for queued data as long as some is written in each such period.
-define(CLOSE_PERIOD_MS, 5000).

-type error() :: {error, atom()}.
-type family() :: inet | inet6 | local.
-type time() :: integer() | infinity.

-spec open(atom(), family(), atom()) -> {ok, port()} | error().
open(Protocol, Family, Type) -> open(Protocol, Family, Type, []).

-spec open(atom(), family(), atom(), [term()]) -> {ok, port()} | error().
open(Protocol, _, _, _) when Protocol =/= tcp, Protocol =/= udp ->
    {error, eprotonosupport};
open(_, Family, Type, Options) ->
    configure(joist:socket_open(Family, Type, new), Options).

-spec configure({ok, port()} | error(), [term()]) -> {ok, port()} | error().
configure({ok, Socket} = Opened, [_ | _] = Options) ->
    case setopts(Socket, Options) of
        ok -> Opened;
        Error -> close(Socket), Error
    end;
configure(Result, _) ->
    Result.

-spec fdopen(atom(), family(), atom(), integer()) -> {ok, port()} | error().
fdopen(_, Family, Type, Number) when is_integer(Number) -> joist:socket_open(Family, Type, Number).

-spec fdopen(atom(), family(), atom(), integer(), boolean()) -> {ok, port()} | error().
fdopen(Protocol, Family, Type, Number, _) -> fdopen(Protocol, Family, Type, Number).

-spec close(port()) -> ok.
close(Socket) when is_port(Socket) ->
    Tag = make_ref(),
    _ = joist:socket_drain(Socket, Tag) =:= wait andalso linger(Socket, Tag),
    _ = erts_internal:port_close(Socket),
    unlink(Socket),
    receive {'EXIT', Socket, _} -> ok after 0 -> ok end.

-spec linger(port(), reference()) -> term().
linger(Socket, Tag) ->
    case getopt(Socket, linger) of
        {ok, {true, Seconds}} -> await(Socket, Tag, Seconds * 1000);
        _ -> linger(Socket, Tag, getstat(Socket, [send_pend]))
    end.

-spec linger(port(), reference(), term()) -> term().
linger(Socket, Tag, Pending) ->
    receive
        {inet_async, Socket, Tag, Result} -> Result
    after ?CLOSE_PERIOD_MS ->
        case getstat(Socket, [send_pend]) of
            Pending -> await(Socket, Tag, 0);
            Less -> linger(Socket, Tag, Less)
        end
    end.

-spec shutdown(port(), read | write | read_write) -> ok | error().
shutdown(Socket, How) when How =:= read; How =:= write; How =:= read_write ->
    joist:socket_shutdown(Socket, How).

-spec bind(port(), term(), inet:port_number()) -> {ok, inet:port_number()} | error().
bind(Socket, Address, Port) -> joist:socket_bind(Socket, address(Address, Port)).

-spec listen(port()) -> ok | error().
listen(Socket) -> listen(Socket, ?DEFAULT_BACKLOG).

-spec listen(port(), integer()) -> ok | error().
listen(Socket, Backlog) -> joist:socket_listen(Socket, Backlog).

-spec connect(port(), term(), time()) -> ok | error().
connect(Socket, Address, Time) when is_map(Address); tuple_size(Address) =:= 2 ->
    connect(Socket, Address, 0, Time);
connect(Socket, Ip, Port) ->
    connect(Socket, Ip, Port, infinity).

-spec connect(port(), term(), term(), time()) -> ok | error().
connect(Socket, Address, Port, Time) when is_integer(Time); Time =:= infinity ->
    Tag = make_ref(),
    case joist:socket_connect(Socket, address(Address, Port), Tag) of
        wait -> await(Socket, Tag, Time);
        Result -> Result
    end;
connect(_, _, _, _) ->
    {error, einval}.

-spec async_connect(port(), term(), term(), time()) -> {ok, port(), integer()} | error().
async_connect(Socket, Address, Port, Time) ->
    Connect = fun(Tag) -> joist:socket_connect(Socket, address(Address, Port), Tag) end,
    case start(Socket, Connect, Time) of
        {ok, Tag} -> {ok, Socket, Tag};
        Error -> Error
    end.

-spec accept(port()) -> {ok, port()} | error().
accept(Listener) -> accept(Listener, infinity).

-spec accept(port(), time() | [atom()]) -> {ok, port()} | error().
accept(Listener, Inherited) when is_list(Inherited) ->
    accept(Listener, infinity);
accept(Listener, Time) when is_integer(Time); Time =:= infinity ->
    Tag = make_ref(),
    Result = case joist:socket_accept(Listener, Tag) of
                 wait -> await(Listener, Tag, Time);
                 Accepted -> Accepted
             end,
    %% The runtime and the host pass on the listener's other options.
    case getopts(Listener, [priority, active]) of
        {ok, Options} -> configure(Result, Options -- [{priority, 0}, {active, false}]);
        _ -> Result
    end.

-spec accept(port(), time(), [atom()]) -> {ok, port()} | error().
accept(Listener, Time, _) -> accept(Listener, Time).

-spec async_accept(port(), time()) -> {ok, integer()} | error().
async_accept(Listener, Time) ->
    start(Listener, fun(Tag) -> joist:socket_accept(Listener, Tag) end, Time).

-spec send(port(), iodata()) -> ok | error().
send(Socket, Data) ->
    Tag = make_ref(),
    case joist:socket_send(Socket, Data, Tag) of
        {wait, Time} -> await(Socket, Tag, Time);
        Result -> Result
    end.

-spec send(port(), iodata(), [force | nosuspend]) -> ok | error().
send(Socket, Data, Flags) ->
    case {lists:member(force, Flags), lists:member(nosuspend, Flags) andalso is_busy(Socket)} of
        {true, _} -> joist:socket_send(Socket, Data, force);
        {false, true} -> {error, busy};
        {false, false} -> send(Socket, Data)
    end.

-spec is_busy(port()) -> boolean().
is_busy(Socket) ->
    case {getstat(Socket, [send_pend]), getopt(Socket, high_watermark)} of
        {{ok, [{_, Pending}]}, {ok, Limit}} -> Pending >= Limit;
        _ -> false
    end.

-spec sendto(port(), term(), inet:port_number() | [term()], iodata()) -> ok | error().
sendto(Socket, Ip, Port, Data) when is_integer(Port) ->
    sendto(Socket, {Ip, Port}, [], Data);
sendto(Socket, Address, Ancillary, Data) ->
    case joist:socket_send_to(Socket, address(Address, 0), Ancillary, Data) of
        {error, eagain} -> receive after 1 -> sendto(Socket, Address, Ancillary, Data) end;
        Result -> Result
    end.

%% This answer makes `file:sendfile/5` read and send the file itself.
-spec sendfile(port(), binary(), integer(), integer()) -> {error, enotsup}.
sendfile(_, _, _, _) -> {error, enotsup}.

-spec recv(port(), non_neg_integer()) -> {ok, term()} | error().
recv(Socket, Length) -> recv(Socket, Length, infinity).

-spec recv(port(), non_neg_integer(), time()) -> {ok, term()} | error().
recv(Socket, Length, Time)
  when is_integer(Length), Length >= 0, is_integer(Time) orelse Time =:= infinity ->
    Tag = make_ref(),
    case joist:socket_receive(Socket, Length, Tag) of
        wait -> await(Socket, Tag, Time);
        Result -> Result
    end.

-spec async_recv(port(), non_neg_integer(), time()) -> {ok, integer()} | error().
async_recv(Socket, Length, Time) ->
    start(Socket, fun(Tag) -> joist:socket_receive(Socket, Length, Tag) end, Time).

-spec recvfrom(port(), non_neg_integer()) -> {ok, term()} | error().
recvfrom(Socket, Length) -> recv(Socket, Length).

-spec recvfrom(port(), non_neg_integer(), time()) -> {ok, term()} | error().
recvfrom(Socket, Length, Time) -> recv(Socket, Length, Time).

-spec unrecv(port(), iodata()) -> ok | error().
unrecv(Socket, Data) -> joist:socket_unreceive(Socket, Data).

-spec await(port(), term(), time()) -> term().
await(Socket, Tag, Time) ->
    receive
        {inet_async, Socket, Tag, Result} -> Result
    after timeout(Time) ->
        _ = joist:socket_cancel(Socket, Tag),
        receive {inet_async, Socket, Tag, Result} -> Result end
    end.

-spec timeout(time()) -> timeout().
timeout(Time) when Time < 0 -> infinity;
timeout(Time) -> Time.

%% Starts an operation whose result comes as a message, even if it is there at once.
-spec start(port(), fun((integer()) -> term()), time()) -> {ok, integer()} | error().
start(Socket, Operation, Time) ->
    Tag = erlang:unique_integer([positive]),
    case {Operation(Tag), timeout(Time)} of
        {{error, Reason} = Error, _} when Reason =/= closed ->
            Error;
        {wait, infinity} ->
            {ok, Tag};
        {wait, Timeout} ->
            _ = spawn(fun() -> receive after Timeout -> joist:socket_cancel(Socket, Tag) end end),
            {ok, Tag};
        {Result, _} ->
            self() ! {inet_async, Socket, Tag, Result},
            {ok, Tag}
    end.

%% Brings the many ways to write an address down to those that the natives take.
-spec address(term(), term()) -> term().
address(#{family := local, path := Path}, _) -> {local, Path};
address(#{family := _} = Map, _) ->
    {maps:get(addr, Map, any), maps:get(port, Map, 0),
     maps:get(flowinfo, Map, 0), maps:get(scope_id, Map, 0)};
address({Family, {_, _} = Address}, _) when Family =:= inet; Family =:= inet6 -> Address;
address({_, _} = Address, _) -> Address;
address(Ip, Port) -> {Ip, Port}.

-spec setopt(port(), atom(), term()) -> ok | error().
setopt(Socket, Name, Value) -> setopts(Socket, [{Name, Value}]).

-spec setopts(port(), [term()]) -> ok | error().
setopts(Socket, Options) when is_port(Socket) -> joist:socket_set(Socket, Options).

-spec getopt(port(), atom()) -> {ok, term()} | error().
getopt(Socket, Name) ->
    case getopts(Socket, [Name]) of
        {ok, [{_, Value}]} -> {ok, Value};
        {ok, []} -> {error, einval};
        Error -> Error
    end.

-spec getopts(port(), [term()]) -> {ok, [tuple()]} | error().
getopts(Socket, Names) when is_port(Socket), is_list(Names) -> joist:socket_get(Socket, Names).

-spec is_sockopt_val(atom(), term()) -> boolean().
is_sockopt_val(netns, Path) -> is_binary(Path);
is_sockopt_val(Name, Value) -> joist:socket_takes(Name, Value).

-spec peername(port()) -> {ok, term()} | error().
peername(Socket) when is_port(Socket) -> joist:socket_name(Socket, peer).

-spec sockname(port()) -> {ok, term()} | error().
sockname(Socket) when is_port(Socket) -> joist:socket_name(Socket, local).

-spec peernames(port()) -> {ok, [term()]} | error().
peernames(Socket) -> map(fun(Name) -> [Name] end, peername(Socket)).

-spec socknames(port()) -> {ok, [term()]} | error().
socknames(Socket) -> map(fun(Name) -> [Name] end, sockname(Socket)).

-spec map(fun((Value) -> Mapped), {ok, Value} | error()) -> {ok, Mapped} | error().
map(Function, {ok, Value}) -> {ok, Function(Value)};
map(_, Error) -> Error.

-spec getstat(port(), [atom()]) -> {ok, [{atom(), integer()}]} | error().
getstat(Socket, Names) when is_port(Socket), is_list(Names) ->
    try map(fun(Info) -> [{Name, statistic(Name, Info)} || Name <- Names] end,
            joist:socket_info(Socket))
    catch error:function_clause -> {error, einval}
    end.

-spec statistic(atom(), joist:socket_info()) -> integer().
statistic(recv_oct, #{received := {Bytes, _, _}}) -> Bytes;
statistic(recv_cnt, #{received := {_, Packets, _}}) -> Packets;
statistic(recv_max, #{received := {_, _, Largest}}) -> Largest;
statistic(recv_avg, #{received := {Bytes, Packets, _}}) -> Bytes div max(Packets, 1);
statistic(recv_dvi, #{deviation := Deviation}) -> Deviation;
statistic(send_oct, #{sent := {Bytes, _, _}}) -> Bytes;
statistic(send_cnt, #{sent := {_, Packets, _}}) -> Packets;
statistic(send_max, #{sent := {_, _, Largest}}) -> Largest;
statistic(send_avg, #{sent := {Bytes, Packets, _}}) -> Bytes div max(Packets, 1);
statistic(send_pend, #{pending := Pending}) -> Pending.

-spec getstatus(port()) -> {ok, [atom()]} | error().
getstatus(Socket) ->
    map(fun(#{phase := closed}) -> [];
           (#{phase := open}) -> [open];
           (#{phase := accepting}) -> [accepting, listen, open];
           (#{phase := Phase}) -> [Phase, open]
        end, joist:socket_info(Socket)).

-spec gettype(port()) -> {ok, {family(), stream | dgram}} | error().
gettype(Socket) ->
    map(fun(#{family := Family, type := Type}) -> {Family, Type} end, joist:socket_info(Socket)).

-spec getfd(port()) -> {ok, integer()} | error().
getfd(Socket) -> map(fun(#{fd := Number}) -> Number end, joist:socket_info(Socket)).

-spec gethostname(port()) -> {ok, string()}.
gethostname(_) -> {ok, joist:host_name()}.

-spec getservbyname(port(), atom() | string(), atom() | string()) -> {ok, integer()} | error().
getservbyname(_, Name, Protocol) -> joist_hosts:service_port(Name, Protocol).

-spec getservbyport(port(), integer(), atom() | string()) -> {ok, string()} | error().
getservbyport(_, Port, Protocol) -> joist_hosts:service_name(Port, Protocol).

-spec getifaddrs(port()) -> {ok, [{string(), [tuple()]}]} | error().
getifaddrs(_) -> joist_hosts:interfaces().

-spec getiflist(port()) -> {ok, [string()]} | error().
getiflist(Socket) ->
    map(fun(All) -> [Name || {Name, Keys} <- All, lists:keymember(addr, 1, Keys)] end,
        getifaddrs(Socket)).

-spec ifget(port(), string(), [atom()]) -> {ok, [tuple()]} | error().
ifget(Socket, Interface, Names) ->
    map(fun(All) ->
            [Found || {Known, Keys} <- All, Known =:= Interface, Name <- Names,
                      {_, _} = Found <- [lists:keyfind(Name, 1, Keys)]]
        end, getifaddrs(Socket)).

-spec ifset(port(), string(), [tuple()]) -> no_return().
ifset(_, _, _) -> erlang:nif_error(unsupported).

%% A passive socket is never read unasked, so others may use its descriptor as it is.
-spec ignorefd(port(), boolean()) -> ok | error().
ignorefd(Socket, IsIgnored) ->
    case getopt(Socket, active) of
        {ok, Active} when Active =:= false; not IsIgnored -> ok;
        {ok, _} -> error({joist_unsupported, "prim_inet:ignorefd/2 on an active socket"});
        Error -> Error
    end.

-spec setpeername(port(), term()) -> no_return().
setpeername(_, _) -> erlang:nif_error(unsupported).

-spec setsockname(port(), term()) -> no_return().
setsockname(_, _) -> erlang:nif_error(unsupported).
