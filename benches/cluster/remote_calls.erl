%% Twenty processes call one gen_server on another node.
-module(remote_calls).
-export([init/1, handle_call/3]).
-include("two_nodes.hrl").

-define(CLIENTS, 20).

run(Node, Count) ->
    {ok, Server} = erpc:call(Node, gen_server, start, [?MODULE, #{}, []]),
    Clients = [spawn_monitor(fun() -> exit(call(Server, Id, Count div ?CLIENTS, 0)) end)
               || Id <- lists:seq(1, ?CLIENTS)],
    lists:sum([receive {'DOWN', Monitor, _, _, Last} -> Last end || {_, Monitor} <- Clients]).

call(_, _, 0, Last) -> Last;
call(Server, Id, N, _) -> call(Server, Id, N - 1, gen_server:call(Server, {add, Id, N})).

init(Totals) -> {ok, Totals}.

handle_call({add, Id, N}, _, Totals) ->
    Total = maps:get(Id, Totals, 0) + N,
    {reply, Total, Totals#{Id => Total}}.
