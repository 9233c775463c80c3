%% Every kind of signal, between the caller and processes of `Node`.
-module(signals).
-export([trials/0, count/1, echo/0]).
-export([values/1, identifiers/1, funs/1, order/1, large/1, pressure/1, links/1, unlinks/1,
         exits/1, monitors/1, aliases/1, spawns/1, leaders/1, wrong_arguments/1]).

trials() ->
    [values, identifiers, funs, order, large, pressure, links, unlinks, exits, monitors, aliases,
     spawns, leaders, wrong_arguments].

echo() ->
    receive
        {exit, Reason} -> exit(Reason);
        {From, Term} -> From ! Term, echo()
    end.

echo(Node) -> spawn(Node, ?MODULE, echo, []).

echoed(Echo, Term) -> Echo ! {self(), Term}, next().

next() -> receive Message -> Message after 60000 -> timeout end.

%% All that the node has sent so far has arrived.
rest(Node) ->
    erpc:call(Node, erlang, self, []),
    receive Message -> [Message | rest(Node)] after 0 -> [] end.

down(Monitor) -> receive {'DOWN', Monitor, _, _, Reason} -> Reason end.

dead(Node) ->
    {Pid, Monitor} = spawn_monitor(Node, erlang, self, []),
    normal = down(Monitor),
    Pid.

count(Bytes) ->
    receive
        done -> Bytes;
        Block when is_binary(Block) -> count(Bytes + byte_size(Block))
    end.

values(Node) ->
    Echo = echo(Node),
    Values = [0, -1, 1 bsl 200, -0.0, 1.5e300, '', 'å∂',
              list_to_atom(lists:duplicate(255, 16#20AC)),
              [], "text", [a | b], {}, <<>>, <<1:3>>, <<7:8003>>, #{}, #{1 => a, 1.0 => b},
              maps:from_keys(lists:seq(1, 100), x), erlang:make_tuple(300, y), fun lists:sum/1],
    [Value || Value <- Values, echoed(Echo, Value) =/= Value].

identifiers(Node) ->
    Table = ets:new(table, []),
    {ok, Socket} = gen_udp:open(0, [{ip, loopback}]),
    Own = [self(), make_ref(), alias(), Table, Socket, whereis(init)],
    Theirs = erpc:call(Node, fun() -> [self(), make_ref(), alias(), whereis(init)] end),
    Both = Own ++ Theirs,
    Back = echoed(echo(Node), Both),
    Hashes = fun() -> [erlang:phash2(It) || It <- Both] end,
    [Back =:= Both, ets:info(lists:nth(4, Back), size), [node(It) =:= Node || It <- Both],
     erpc:call(Node, lists, sort, [Both]) =:= lists:sort(Both),
     erpc:call(Node, Hashes) =:= Hashes(),
     list_to_pid(pid_to_list(hd(Theirs))) =:= hd(Theirs),
     list_to_ref(ref_to_list(lists:nth(2, Theirs))) =:= lists:nth(2, Theirs)].

funs(Node) ->
    Step = length(atom_to_list(?MODULE)),
    Add = fun(X) -> X + Step end,
    Made = erpc:call(Node, fun() -> fun Loop(0) -> Step; Loop(N) -> Add(Loop(N - 1)) end end),
    [erpc:call(Node, lists, map, [Add, [1, 2]]), Made(3), echoed(echo(Node), Add) =:= Add].

%% By pid, by name and by alias, small and large, and then the sender's end.
order(Node) ->
    {Self, Name, Alias} = {self(), {in_order, node()}, alias()},
    register(in_order, Self),
    Numbers = lists:seq(1, 3000),
    Padding = fun(N) -> binary:copy(<<0>>, case N rem 500 of 0 -> 200000; _ -> 0 end) end,
    Send = fun(N) -> element(N rem 3 + 1, {Self, Name, Alias}) ! {N, Padding(N)} end,
    {_, Monitor} = spawn_monitor(Node, lists, foreach, [Send, Numbers]),
    Got = [element(1, next()) || _ <- Numbers],
    unregister(in_order),
    {Got =:= Numbers, down(Monitor)}.

large(Node) ->
    Echo = echo(Node),
    Bytes = << <<N:32>> || N <- lists:seq(1, 300000) >>,
    Edges = [binary:part(Bytes, 1, Size) || Size <- lists:seq(65520, 65545) ++ [131062, 131067]],
    Values = [Bytes, {Bytes, Bytes}, <<Bytes/binary, 1:1>>, lists:seq(1, 50000),
              [binary:part(Bytes, At, 3000) || At <- lists:seq(0, 100000, 1000)] | Edges],
    {[erlang:external_size(Value) || Value <- Values, echoed(Echo, Value) =/= Value],
     exit_reason(Node, Bytes)}.

exit_reason(Node, Reason) ->
    {_, Monitor} = spawn_monitor(Node, erlang, exit, [Reason]),
    down(Monitor) =:= Reason.

%% Several senders at once, whose fragments OTP interleaves.
pressure(Node) ->
    Self = self(),
    Block = binary:copy(<<"block">>, 100000),
    Send = fun() ->
               Sink = spawn(Node, fun() -> Self ! count(0) end),
               [Sink ! Message || Message <- lists:duplicate(8, Block) ++ [done]]
           end,
    [next() || _ <- [spawn(Send) || _ <- lists:seq(1, 4)]].

links(Node) ->
    process_flag(trap_exit, true),
    Self = self(),
    Echo = echo(Node),
    [true = link(Echo) || _ <- [once, twice]],
    Listed = {process_info(Self, links), erpc:call(Node, erlang, process_info, [Echo, links])},
    Echo ! {exit, {gone, 1}},
    {'EXIT', Echo, Reason} = next(),
    Dead = dead(Node),
    link(Dead),
    {'EXIT', Dead, Absent} = next(),
    {Bystander, Monitor} = spawn_monitor(Node, ?MODULE, echo, []),
    spawn(fun() -> link(Bystander), exit(kill) end),
    [Listed =:= {{links, [Echo]}, {links, [Self]}}, Reason, Absent, down(Monitor), rest(Node)].

%% Both ends link and unlink at once, and must agree in the end.
unlinks(Node) ->
    process_flag(trap_exit, true),
    Self = self(),
    Toggle = fun(Other) -> [{link(Other), unlink(Other)} || _ <- lists:seq(1, 200)] end,
    Other = spawn(Node, fun() -> Toggle(Self), Self ! toggled, echo() end),
    Toggle(Other),
    toggled = next(),
    settled = echoed(Other, settled),
    Links = [process_info(Self, links), erpc:call(Node, erlang, process_info, [Other, links])],
    link(Other),
    Monitor = monitor(process, Other),
    Other ! {exit, late},
    unlink(Other),
    receive {'EXIT', Other, late} -> ok after 0 -> ok end,
    {Links, down(Monitor), rest(Node)}.

exits(Node) ->
    Self = self(),
    Ended = fun(Reasons) ->
                {Echo, Monitor} = spawn_monitor(Node, ?MODULE, echo, []),
                [exit(Echo, Reason) || Reason <- Reasons],
                down(Monitor)
            end,
    Trapping = spawn(Node, fun() -> process_flag(trap_exit, true), Self ! ready, Self ! next() end),
    ready = next(),
    exit(Trapping, normal),
    [Ended([normal, {why, [1]}]), Ended([kill]), next() =:= {'EXIT', Self, normal}].

monitors(Node) ->
    Echo = echo(Node),
    true = erpc:call(Node, erlang, register, [watched, Echo]),
    [ByPid, ByName, Dropped] = [monitor(process, It) || It <- [Echo, {watched, Node}, Echo]],
    Tagged = monitor(process, Echo, [{tag, {my, tag}}]),
    true = demonitor(Dropped, [info]),
    {monitors, Own} = process_info(self(), monitors),
    Watchers = erpc:call(Node, erlang, process_info, [Echo, monitored_by]),
    Echo ! {exit, over},
    Messages = [next(), next(), next()],
    Expected = [{'DOWN', ByPid, process, Echo, over}, {{my, tag}, Tagged, process, Echo, over},
                {'DOWN', ByName, process, {watched, Node}, over}],
    [lists:sort(Own) =:= [{process, Echo}, {process, Echo}, {process, {watched, Node}}],
     Watchers =:= {monitored_by, [self(), self(), self()]}, Messages -- Expected,
     [down(monitor(process, Gone)) || Gone <- [Echo, {watched, Node}]], rest(Node)].

aliases(Node) ->
    Echo = echo(Node),
    [Plain, Once, Dropped] = [alias(), alias([reply]), alias()],
    unalias(Dropped),
    Replying = monitor(process, Echo, [{alias, reply_demonitor}]),
    [Echo ! {Alias, Name} || {Alias, Name} <- [{Plain, plain}, {Once, once}, {Dropped, dropped},
                                               {Replying, reply}], _ <- [1, 2]],
    Echo ! {self(), last},
    [[next() || _ <- lists:seq(1, 5)], erpc:call(Node, erlang, process_info, [Echo, monitored_by])].

spawns(Node) ->
    process_flag(trap_exit, true),
    Self = self(),
    Info = fun() -> exit(process_info(self(), [parent, priority, group_leader])) end,
    {Child, Monitor} = spawn_opt(Node, Info, [link, monitor, {priority, high}]),
    Expected = [{parent, Self}, {priority, high}, {group_leader, group_leader()}],
    Both = {down(Monitor), next()} =:= {Expected, {'EXIT', Child, Expected}},
    Request = fun(Options) ->
                  Id = spawn_request(Node, erlang, exit, [ended], Options),
                  case next() of
                      {Tag, Id, ok, Pid} -> {Tag, node(Pid) =:= Node};
                      {Tag, Id, process, _, Reason} -> {Tag, Reason};
                      {Tag, Id, error, Reason} -> {Tag, Reason}
                  end
              end,
    Replies = [Request(Options)
               || Options <- [[], [{reply_tag, mine}], [{reply, no}, {monitor, [{tag, over}]}],
                              [{priority, wrong}], [{reply, wrong}], [{monitor, wrong}]]],
    [Both, Replies, spawn_request_abandon(make_ref())].

%% A group leader on another node is inherited, and takes output.
leaders(Node) ->
    Self = self(),
    Echo = echo(Node),
    true = group_leader(Self, Echo),
    Given = erpc:call(Node, erlang, process_info, [Echo, group_leader]),
    Leader = group_leader(),
    group_leader(Self, Self),
    spawn(Node, fun() -> spawn(fun() -> Self ! io:put_chars("é") end) end),
    group_leader(Leader, Self),
    {io_request, From, Tag, Request} = next(),
    From ! {io_reply, Tag, ok},
    [Given =:= {group_leader, Self}, Request, next()].

wrong_arguments(Node) ->
    Pid = echo(Node),
    {ok, Port} = erpc:call(Node, gen_udp, open, [0, [{ip, loopback}]]),
    Reference = erpc:call(Node, erlang, make_ref, []),
    Attempts = [fun() -> is_process_alive(Pid) end, fun() -> process_info(Pid) end,
                fun() -> register(name, Pid) end, fun() -> erlang:send_after(1, Pid, late) end,
                fun() -> Port ! data end, fun() -> link(Port) end, fun() -> exit(Port, why) end,
                fun() -> monitor(port, Port) end, fun() -> monitor(process, Port) end,
                fun() -> demonitor(Reference) end, fun() -> unalias(Reference) end,
                fun() -> {"name", Node} ! hello end, fun() -> unlink(Port) end,
                fun() -> spawn_opt(Node, erlang, self, [], [wrong]) end],
    [try Attempt() catch error:Reason -> Reason end || Attempt <- Attempts].
