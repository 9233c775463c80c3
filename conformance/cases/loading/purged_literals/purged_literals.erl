%% The literals of purged code stay whole wherever they are held, while other code takes its memory.
-module(purged_literals).
-export([main/1]).

main(_) ->
    [outlive(Version) || Version <- [stock_b, stock_a, stock_b]].

outlive(Next) ->
    Copy = binary_to_term(term_to_binary(stock_a:items())),
    Table = ets:new(stock, [public]),
    Holders = [{Place, hold(Keep)} || {Place, Keep} <- places(Table)],
    Own = stock_a:items(),
    [reload(Version) || Version <- [Next, stock_a, stock_b, Next]],
    Lost = [Place || {Place, Holder} <- Holders, release(Holder) =/= Copy],
    io:format("~p places, lost in ~p, own is whole: ~p~n", [length(Holders), Lost, Own =:= Copy]),
    io:format("~0p~n", [Own]).

%% Each puts the literal somewhere, and returns a fun that fetches it.
places(Table) ->
    [{closure, fun(Items) -> fun() -> Items end end},
     {old_heap, fun(Items) ->
                    Box = lists:reverse(Items),
                    [garbage_collect(self(), [{type, minor}]) || _ <- [1, 2, 3]],
                    fun() -> lists:reverse(Box) end
                end},
     {dictionary, fun(Items) -> put(items, Items), fun() -> get(items) end end},
     {dictionary_key, fun(Items) -> put(Items, key), fun() -> hd(get_keys(key)) end end},
     {mailbox, fun(Items) -> self() ! {items, Items}, fun take/0 end},
     {off_heap_mailbox, fun(Items) ->
                            process_flag(message_queue_data, off_heap),
                            Self = self(),
                            spawn(fun() -> Self ! {items, Items} end),
                            fun take/0
                        end},
     {exit_reason, fun(Items) ->
                       spawn_monitor(fun() -> exit(Items) end),
                       fun() -> receive {'DOWN', _, _, _, Reason} -> Reason end end
                   end},
     {monitor_tag, fun(Items) ->
                       Pid = spawn(fun() -> receive stop -> ok end end),
                       monitor(process, Pid, [{tag, Items}]),
                       fun() -> Pid ! stop, receive {Tag, _, process, Pid, _} -> Tag end end
                   end},
     {timer, fun(Items) -> erlang:send_after(100, self(), {items, Items}), fun take/0 end},
     {table, fun(Items) ->
                 ets:insert(Table, {items, Items}),
                 fun() -> ets:lookup_element(Table, items, 2) end
             end},
     {match_spec, fun(Items) ->
                      Spec = ets:match_spec_compile([{'_', [], [{const, Items}]}]),
                      fun() -> hd(ets:match_spec_run([{}], Spec)) end
                  end},
     {persistent_term, fun(Items) ->
                           persistent_term:put(items, Items),
                           fun() -> persistent_term:get(items) end
                       end},
     {stack_trace, fun(Items) ->
                       try error(failed, [Items])
                       catch error:_:Stack -> fun() -> hd(element(3, hd(Stack))) end
                       end
                   end},
     {updated_map, fun([Map | Rest]) ->
                       Updated = Map#{tea := none},
                       Tea = map_get(tea, Map),
                       fun() -> [Updated#{tea := Tea} | Rest] end
                   end},
     {sub_binary, fun([Map, <<Head:3/binary, Tail/binary>> | Rest]) ->
                      fun() -> [Map, <<Head/binary, Tail/binary>> | Rest] end
                  end}].

take() -> receive {items, Items} -> Items end.

hold(Keep) ->
    Parent = self(),
    Holder = spawn_link(fun() ->
                            Fetch = Keep(stock_a:items()),
                            Parent ! {self(), holding},
                            receive release -> garbage_collect(), Parent ! {self(), Fetch()} end
                        end),
    receive {Holder, holding} -> Holder end.

release(Holder) ->
    Holder ! release,
    receive {Holder, Items} -> Items end.

reload(Version) ->
    {module, _} = code:load_binary(stock_a, "stock", renamed(Version, stock_a)),
    true = code:soft_purge(stock_a),
    stock_a:items().

%% The code of a module under another name of the same length.
renamed(From, To) ->
    {From, File, _} = code:get_object_code(From),
    Plain = case File of <<"FOR1", _/binary>> -> File; _ -> zlib:gunzip(File) end,
    binary:replace(Plain, atom_to_binary(From), atom_to_binary(To), [global]).
