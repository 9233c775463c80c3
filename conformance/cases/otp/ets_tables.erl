%% The life of an ETS table: options, names, access rights, fixation, heirs and gifts.
-module(ets_tables).
-export([main/1]).

-define(T(Expr), show(??Expr, fun() -> Expr end)).

main(_) ->
    options(),
    names(),
    access(),
    fixation(),
    ownership().

options() ->
    Items = [type, protection, keypos, named_table, compressed, read_concurrency, write_concurrency,
             decentralized_counters, heir],
    [show(Options, fun() -> T = ets:new(t, Options), [ets:info(T, Item) || Item <- Items] end)
     || Options <- [[], [bag, set], [bag, ordered_set],
                    [ordered_set, duplicate_bag, public, private],
                    [{keypos, 3}, compressed, {heir, none}], [private, {read_concurrency, true}],
                    [private, {write_concurrency, true}], [{write_concurrency, true}],
                    [{write_concurrency, auto}], [ordered_set, {write_concurrency, true}],
                    [ordered_set, {write_concurrency, auto}, {decentralized_counters, false}],
                    [{decentralized_counters, true}],
                    [{write_concurrency, true}, {decentralized_counters, true}], [{keypos, 0}],
                    [{keypos, a}], [{heir, x, y}], [{heir, none, y}], [{heir, x}], [x], [set | bag],
                    x, [{read_concurrency, auto}], [{write_concurrency, 1}]]],
    ?T(ets:new("name", [])),
    T = ets:new(t, []),
    ?T([Item || {Item, _} <- ets:info(T)]),
    ?T([ets:info(T, Item) || Item <- [name, node, size, fixed, safe_fixed]]),
    ?T({ets:info(T, id) =:= T, ets:info(T, owner) =:= self(), is_reference(T)}),
    ?T(begin
           Before = ets:info(T, memory),
           ets:insert(T, {k, lists:seq(1, 100)}),
           ets:info(T, memory) - Before >= 200
       end),
    ?T(ets:info(T, unknown)),
    ?T(ets:info(absent, unknown)),
    ?T(ets:info(1)),
    ?T(ets:info(make_ref())),
    ?T(ets:info(make_ref(), size)),
    ?T(ets:lookup(make_ref(), k)),
    ?T(ets:lookup(atomics:new(1, []), k)),
    ?T(ets:lookup("t", k)),
    ?T(ets:member(binary_to_term(term_to_binary(T)), k)).

names() ->
    ?T(ets:new(first, [named_table])),
    Id = ets:whereis(first),
    ?T(ets:new(first, [named_table])),
    ?T({lists:member(first, ets:all()), ets:info(first, id) =:= Id, ets:whereis(second)}),
    ?T(ets:whereis(Id)),
    ?T({ets:insert(first, {k}), ets:rename(first, second), ets:lookup(second, k),
        ets:lookup(Id, k)}),
    ?T(ets:lookup(first, k)),
    ?T(ets:rename(second, second)),
    ?T(ets:rename(second, "third")),
    ?T(ets:rename(Id, third)),
    Plain = ets:new(plain, []),
    ?T({ets:rename(Plain, third) =:= Plain, ets:info(Plain, name), lists:member(Plain, ets:all())}),
    ?T({ets:delete(third), ets:new(third, [named_table]), ets:lookup(third, k), ets:info(Id)}),
    ?T(ets:delete(Id)).

access() ->
    [begin
         T = ets:new(t, [Protection]),
         ets:insert(T, {k, 1}),
         Calls = [fun() -> ets:lookup(T, k) end, fun() -> ets:insert(T, {j, 2}) end,
                  fun() -> ets:info(T, size) end, fun() -> ets:safe_fixtable(T, true) end,
                  fun() -> ets:setopts(T, {heir, none}) end,
                  fun() -> ets:give_away(T, self(), x) end, fun() -> ets:match_delete(T, {x}) end,
                  fun() -> ets:delete_all_objects(T) end, fun() -> ets:rename(T, u) =:= T end,
                  fun() -> ets:delete(T) end],
         elsewhere(fun() -> [show(Protection, Call) || Call <- Calls] end)
     end || Protection <- [private, protected, public]].

fixation() ->
    [begin
         T = ets:new(t, [Type]),
         Fixers = fun() ->
                      case ets:info(T, safe_fixed_monotonic_time) of
                          false -> false;
                          {Time, Pids} ->
                              {is_integer(Time), [{Pid =:= self(), N} || {Pid, N} <- Pids]}
                      end
                  end,
         ?T({ets:safe_fixtable(T, false), ets:safe_fixtable(T, true), ets:safe_fixtable(T, true)}),
         elsewhere(fun() -> ets:safe_fixtable(T, true) end),
         ?T({Fixers(), ets:info(T, fixed), tuple_size(element(1, ets:info(T, safe_fixed)))}),
         ?T({ets:safe_fixtable(T, false), Fixers(), ets:safe_fixtable(T, false), Fixers()}),
         ?T(ets:safe_fixtable(T, 1))
     end || Type <- [set, ordered_set]].

ownership() ->
    Main = self(),
    Dead = elsewhere(fun() -> ok end),
    T = ets:new(gift, [named_table, private]),
    ?T(ets:give_away(T, Main, x)),
    ?T(ets:give_away(T, Dead, x)),
    ?T(ets:give_away(T, name, x)),
    ?T({ets:setopts(T, [{heir, Dead, x}, {protection, public}]), ets:info(T, protection)}),
    [show(Options, fun() -> ets:setopts(T, Options) end)
     || Options <- [[], x, {heir, x, y}, {heir, none, y}, {protection, x}, [{heir, none} | x],
                    {heir, x}]],
    ?T({ets:setopts(T, {heir, Main, [back, <<0:800>>]}), ets:info(T, heir) =:= Main}),
    Taker = spawn(fun() ->
                      receive {'ETS-TRANSFER', gift, Main, Data} -> ets:insert(T, {Data}) end
                  end),
    ?T(ets:give_away(T, Taker, {a, "gift"})),
    ?T(receive
           {'ETS-TRANSFER', gift, Taker, [Word, Bytes]} -> {Word, size(Bytes), ets:tab2list(T)}
       end),
    ?T({ets:info(T, owner) =:= Main, ets:info(T, heir) =:= Main}),
    elsewhere(fun() -> ets:new(orphan, [named_table, {heir, Dead, x}]) end),
    elsewhere(fun() -> ets:new(selfish, [named_table, {heir, self(), x}]) end),
    elsewhere(fun() -> ets:new(silent, [named_table, {heir, Main}]) end),
    ?T({ets:info(orphan), ets:info(selfish), ets:info(silent, owner) =:= Main}),
    ?T(receive Message -> Message after 0 -> nothing end).

elsewhere(Fun) ->
    {Pid, Ref} = spawn_monitor(Fun),
    receive {'DOWN', Ref, _, _, normal} -> Pid end.

show(Label, Fun) ->
    Result = try Fun()
             catch error:Reason:Trace ->
                 [{_, Name, _, Place} | _] = Trace,
                 {Reason, Name, maps:get(cause, proplists:get_value(error_info, Place), none)}
             end,
    Text = case io_lib:printable_list(Label) of
               true -> [Character || Character <- Label, Character =/= $\s];
               false -> io_lib:format("~w", [Label])
           end,
    io:format("~s -> ~0kp~n", [Text, Result]).
