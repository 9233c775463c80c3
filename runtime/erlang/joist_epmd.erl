%% A port mapper, for a node that finds none on its machine. It tells others on which port each node
%% of this machine listens, for as long as the node keeps its registration's socket open.
%%
%% It ends with its node. The others then register again, and the first of them takes over.
-module(joist_epmd).

-export([port/0, creation/0, start/1]).

-define(NAMES, $n).
-define(REGISTERED, $v).
-define(FOUND, $w).
-define(REGISTER, $x).
-define(FIND, $z).

-define(USUAL_PORT, 4369).
-define(REQUEST_TIMEOUT_MS, 10000).
%% A request has a name of at most 255 characters, and few bytes besides.
-define(LONGEST_REQUEST, 2048).
-define(PAUSE_AFTER_ERROR_MS, 100).

-type family() :: inet | inet6.

-spec port() -> inet:port_number().
port() ->
    case {init:get_argument(epmd_port), os:getenv("ERL_EPMD_PORT", "")} of
        {{ok, [[Flag | _] | _]}, _} -> list_to_integer(Flag);
        {_, ""} -> ?USUAL_PORT;
        {_, Variable} -> list_to_integer(Variable)
    end.

%% Tells a node from earlier ones of its name. 0 to 3 belong to older forms of the protocol.
-spec creation() -> 4..16#FFFFFFFF.
creation() -> max(4, joist:unpredictable_word()).

%% Starts one, linked to the caller, unless `-start_epmd false` forbids it.
-spec start(family()) -> ok.
start(Family) ->
    case init:get_argument(start_epmd) of
        {ok, [["false"]]} -> ok;
        _ -> listen(Family, port())
    end.

-spec loopback(family()) -> inet:ip_address().
loopback(inet) -> {127, 0, 0, 1};
loopback(inet6) -> {0, 0, 0, 0, 0, 0, 0, 1}.

%% It is no easier to reach than its node is.
-spec addresses(family()) -> [inet:ip_address() | any, ...].
addresses(Family) ->
    Named = [Ip || Text <- string:lexemes(os:getenv("ERL_EPMD_ADDRESS", ""), ", "),
                   {ok, Ip} <- [inet:getaddr(Text, Family)]],
    Options = application:get_env(kernel, inet_dist_listen_options, []),
    OfNode = [Ip || {ok, Ip} <- [application:get_env(kernel, inet_dist_use_interface)]]
        ++ [Ip || {Key, Ip} <- Options, Key =:= ip orelse Key =:= ifaddr, is_tuple(Ip)],
    Chosen = case os:getenv("ERL_EPMD_ADDRESS", "") of "" -> OfNode; _ -> [loopback | Named] end,
    IsAny = fun(Ip) -> is_tuple(Ip) andalso lists:usort(tuple_to_list(Ip)) =:= [0] end,
    case Chosen =:= [] orelse lists:any(IsAny, Chosen) of
        true -> [any];
        false -> [loopback(Family) | lists:usort(Chosen) -- [loopback, loopback(Family)]]
    end.

%% Of two nodes that start at once, one fails to listen, and then finds the other's.
-spec listen(family(), inet:port_number()) -> ok.
listen(Family, Port) ->
    Options = [Family, binary, {active, false}, {reuseaddr, true}, {backlog, 128}, {packet, 2},
               {packet_size, ?LONGEST_REQUEST}] ++ [{ipv6_v6only, true} || Family =:= inet6],
    Listen = fun(Ip) -> gen_tcp:listen(Port, [{ip, Ip} | Options]) end,
    [First | Others] = addresses(Family),
    case Listen(First) of
        {ok, Main} ->
            Table = ets:new(?MODULE, [public, ordered_set]),
            _ = [spawn_link(fun() -> accept(Listener, Table) end)
                 || Listener <- [Main | [Other || Ip <- Others, {ok, Other} <- [Listen(Ip)]]]],
            ok;
        {error, _} ->
            ok
    end.

-spec accept(gen_tcp:socket(), ets:table()) -> ok.
accept(Listener, Table) ->
    case gen_tcp:accept(Listener) of
        {ok, Socket} ->
            Acceptor = self(),
            Server = spawn(fun() -> receive go -> serve(Socket, Table, Acceptor) end end),
            _ = gen_tcp:controlling_process(Socket, Server),
            Server ! go,
            accept(Listener, Table);
        {error, Reason} when Reason =:= closed; Reason =:= einval ->
            ok;
        {error, _} ->
            receive after ?PAUSE_AFTER_ERROR_MS -> accept(Listener, Table) end
    end.

%% A request has its length before it, and the answer has none. One that is unknown gets none.
-spec serve(gen_tcp:socket(), ets:table(), pid()) -> ok.
serve(Socket, Table, Acceptor) ->
    Request = gen_tcp:recv(Socket, 0, ?REQUEST_TIMEOUT_MS),
    _ = inet:setopts(Socket, [{packet, raw}]),
    _ = case Request of
        {ok, <<?FIND, Name/binary>>} ->
            gen_tcp:send(Socket, case ets:lookup(Table, Name) of
                                     [{_, Entry}] -> [?FOUND, 0, Entry];
                                     [] -> [?FOUND, 1]
                                 end);
        {ok, <<?NAMES>>} ->
            Lines = [["name ", Name, " at port ", integer_to_list(Port), $\n]
                     || {Name, <<Port:16, _/binary>>} <- ets:tab2list(Table)],
            [gen_tcp:send(Socket, [<<Own:32>> | Lines]) || {ok, Own} <- [inet:port(Socket)]];
        {ok, <<?REGISTER, Entry/binary>>} ->
            is_local(Socket) andalso register_node(Socket, Table, Acceptor, Entry);
        _ ->
            ok
    end,
    gen_tcp:close(Socket).

-spec is_local(gen_tcp:socket()) -> boolean().
is_local(Socket) ->
    case {inet:peername(Socket), inet:sockname(Socket)} of
        {{ok, {{127, _, _, _}, _}}, _} -> true;
        {{ok, {Ip, _}}, {ok, {Ip, _}}} -> true;
        _ -> false
    end.

%% An entry is a port, a kind, a protocol, two versions, a name and free bytes. Who looks the name
%% up gets it as it came.
-spec register_node(gen_tcp:socket(), ets:table(), pid(), binary()) -> term().
register_node(Socket, Table, Acceptor,
              <<_:8/binary, Size:16, Name:Size/binary, Extra:16, _:Extra/binary>> = Entry)
  when Size > 0 ->
    case ets:insert_new(Table, {Name, Entry}) of
        true ->
            _ = gen_tcp:send(Socket, <<?REGISTERED, 0, (creation()):32>>),
            Monitor = monitor(process, Acceptor),
            case inet:setopts(Socket, [{active, once}]) =:= ok
                andalso receive Message -> Message end of
                {'DOWN', Monitor, _, _, _} -> ok;
                _ -> ets:delete(Table, Name)
            end;
        false ->
            gen_tcp:send(Socket, <<?REGISTERED, 1, 0:32>>)
    end;
register_node(_, _, _, _) ->
    ok.
