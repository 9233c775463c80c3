%% OTP's services for clusters, between the caller's node and `Node`.
-module(services).
-export([names/1, groups/1, calls/1, tables/1]).
-export([init/1, handle_call/3]).

init(Count) -> {ok, Count}.

handle_call(next, _, Count) -> {reply, Count, Count + 1}.

until(Holds) -> Holds() orelse receive after 10 -> until(Holds) end.

names(Node) ->
    {ok, Server} = erpc:call(Node, gen_server, start, [{global, counter}, ?MODULE, 1, []]),
    Counts = [gen_server:call(To, next) || To <- [{global, counter}, Server]],
    Taken = global:register_name(counter, self()),
    Try = fun() -> erpc:call(Node, global, set_lock, [{lock, other}, [node(), Node], 0]) end,
    Locked = global:trans({lock, self()}, Try),
    ok = gen_server:stop(Server),
    [Counts, Taken, Locked, until(fun() -> global:whereis_name(counter) =:= undefined end)].

groups(Node) ->
    [erpc:call(It, pg, start, [scope]) || It <- [node(), Node]],
    Member = spawn(Node, fun() -> pg:join(scope, group, self()), receive stop -> ok end end),
    Joined = until(fun() -> pg:get_members(scope, group) =:= [Member] end),
    Member ! stop,
    [Joined, until(fun() -> pg:get_members(scope, group) =:= [] end)].

calls(Node) ->
    Outcome = fun(Arguments) ->
                  try apply(erpc, call, [Node | Arguments])
                  catch error:{exception, Reason, _} -> Reason; Class:Reason -> {Class, Reason}
                  end
              end,
    [[Outcome(It) || It <- [[erlang, throw, [ball]], [erlang, exit, [door]], [nowhere, f, []],
                            [timer, sleep, [infinity], 10]]],
     erpc:multicall([node(), Node], lists, sum, [[1, 2]]), rpc:block_call(Node, lists, max, [[3]])].

%% A table is copied to the peer, and then each node's transactions reach both copies.
tables(Node) ->
    [ok = erpc:call(It, mnesia, start, []) || It <- [node(), Node]],
    {ok, [Node]} = mnesia:change_config(extra_db_nodes, [Node]),
    {atomic, ok} = mnesia:create_table(account, [{ram_copies, [node()]}]),
    [mnesia:dirty_write({account, Key, 0}) || Key <- lists:seq(1, 500)],
    {atomic, ok} = mnesia:add_table_copy(account, Node, ram_copies),
    Add = fun() -> mnesia:write({account, 1, element(3, hd(mnesia:wread({account, 1}))) + 1}) end,
    Many = fun() -> [{atomic, ok} = mnesia:sync_transaction(Add) || _ <- lists:seq(1, 50)] end,
    [{ok, _}, {ok, _}] = erpc:multicall([node(), Node], Many),
    Copies = erpc:multicall([node(), Node],
                            fun() -> {ets:lookup(account, 1), ets:info(account, size)} end),
    [stopped = erpc:call(It, mnesia, stop, []) || It <- [node(), Node]],
    Copies.
