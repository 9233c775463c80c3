%% A persistent term that is replaced is freed, and whatever still held a part of it keeps it.
-module(replaced_literals).
-export([main/1]).

main(_) ->
    Table = ets:new(table, [public]),
    Before = erlang:memory(binary),
    persistent_term:put(key, value()),
    persistent_term:put(unread, binary:copy(<<1>>, 8 bsl 20)),
    Holders = [{Name, start(Hold)} || {Name, Hold} <- holders(Table)],
    persistent_term:put(key, replaced),
    persistent_term:erase(unread),
    await(fun() -> erlang:memory(binary) < Before + (4 bsl 20) end),
    %% New terms take the place of the old.
    [persistent_term:put({other, N}, lists:seq(N, N + 300)) || N <- lists:seq(1, 10)],
    [begin Pid ! go, receive {Pid, Held} -> io:format("~p ~p~n", [Name, Held =:= value()]) end end
     || {Name, Pid} <- Holders],
    io:format("relayed ~p~n", [relay()]).

value() ->
    Text = binary:copy(<<"short">>, 4),
    {lists:seq(1, 50), Text, binary:copy(Text, 20), maps:from_keys(lists:seq(1, 40), Text),
     1 bsl (length(get_keys(none)) + 100)}.

read() -> persistent_term:get(key).

start(Hold) ->
    Main = self(),
    Wait = fun() -> Main ! {self(), ready}, receive go -> ok end end,
    Pid = spawn_link(fun() -> Main ! {self(), Hold(Wait)} end),
    receive {Pid, ready} -> Pid end.

holders(Table) ->
    [{frame, fun(Wait) -> Value = read(), Wait(), Value end},
     {old_heap, fun(Wait) ->
         Held = [{read()} | lists:seq(1, 1500)], garbage_collect(), Wait(), element(1, hd(Held))
      end},
     {dictionary, fun(Wait) -> put(key, read()), Wait(), get(key) end},
     {match, fun(Wait) ->
         {_, <<"s", Rest/binary>>, <<_, Long/binary>>, _, _} = read(),
         Wait(),
         setelement(3, setelement(2, value(), <<"s", Rest/binary>>), <<"s", Long/binary>>)
      end},
     {mailbox, fun(Wait) ->
         Self = self(),
         {_, Monitor} = spawn_monitor(fun() -> [Self ! {N, read()} || N <- lists:seq(1, 40)] end),
         receive {'DOWN', Monitor, _, _, _} -> Wait() end,
         hd(lists:usort([receive {N, Value} -> Value end || N <- lists:seq(1, 40)]))
      end},
     {spawned, fun(Wait) ->
         Value = read(),
         {Pid, Monitor} = spawn_monitor(fun() -> receive go -> exit(Value) end end),
         Wait(),
         Pid ! go,
         receive {'DOWN', Monitor, _, _, Reason} -> Reason end
      end},
     {table, fun(Wait) ->
         ets:insert(Table, {key, read()}), Wait(), ets:lookup_element(Table, key, 2)
     end},
     {other_term, fun(Wait) ->
         persistent_term:put(copy, read()), Wait(), persistent_term:get(copy)
     end},
     {in_native, fun(_) ->
         "" = os:cmd("mkfifo pipe"),
         Value = read(),
         Self = self(),
         {parent, Main} = process_info(self(), parent),
         spawn(fun() ->
             Main ! {Self, ready}, timer:sleep(300), file:write_file("pipe", "", [raw])
         end),
         {ok, _} = file:open("pipe", [read, raw]),
         receive go -> Value end
      end}].

await(Test) ->
    [garbage_collect(Pid) || Pid <- processes()],
    Test() orelse begin timer:sleep(10), await(Test) end.

%% Values are passed round a ring while they are being replaced.
relay() ->
    Main = self(),
    Pass = fun Loop(Next) -> receive Message -> Next ! Message, Loop(Next) end end,
    Link = fun(_, Next) -> spawn_link(fun() -> Pass(Next) end) end,
    First = lists:foldl(Link, Main, lists:seq(1, 20)),
    lists:all(fun(N) ->
        [begin
             persistent_term:put(relayed, {N, M, lists:seq(N, N + 20)}),
             First ! [persistent_term:get(relayed)]
         end || M <- [1, 2, 3]],
        N rem 20 =:= 0 andalso timer:sleep(10),
        lists:all(fun(M) -> receive [Value] -> Value =:= {N, M, lists:seq(N, N + 20)} end end,
                  [1, 2, 3])
    end, lists:seq(1, 200)).
