%% What `ets:info/2` tells of how a table is stored, and a table that is split into many parts.
-module(ets_insides).
-export([main/1]).

main(_) ->
    Set = ets:new(set, []),
    ets:insert(Set, [{N, binary:copy(<<N>>, 100 * N)} || N <- [1, 2, 3]] ++ [{4, <<"short">>}]),
    show(lists:sort([Size || {_, Size, _} <- ets:info(Set, binary)])),
    {Slots, Mean, _, _, 0, Longest, 0, 1} = ets:info(Set, stats),
    show({round(Slots * Mean), Longest >= 1}),
    show(ets:info(ets:new(plain, [ordered_set]), stats)),

    Split = ets:new(split, [ordered_set, public, {write_concurrency, true}]),
    show(ets:info(Split, stats)),
    logger:set_primary_config(level, none),
    erts_debug:set_internal_state(available_internal_state, true),
    erts_debug:set_internal_state(ets_force_split, {Split, true}),
    Keys = [N * 37 rem 101 || N <- lists:seq(1, 100)],
    [ets:insert(Split, {Key}) || Key <- Keys],
    {Routes, Bases, _} = ets:info(Split, stats),
    show({Routes > 0, Bases - Routes}),
    show([Key || {Key} <- ets:tab2list(Split)] =:= lists:sort(Keys)),
    show({ets:first(Split), ets:next(Split, 50), ets:prev(Split, 50), ets:last(Split)}),

    {Heir, Watch} = spawn_monitor(fun() -> receive stop -> ok end end),
    Bequeathed = ets:new(bequeathed, [{heir, Heir, data}]),
    show(ets:info(Bequeathed, heir) =:= Heir),
    Heir ! stop,
    receive {'DOWN', Watch, _, _, _} -> show(ets:info(Bequeathed, heir) =:= Heir) end,
    show(ets:info(ets:new(too_late, [{heir, Heir, data}]), heir)).

show(Term) -> io:format("~p~n", [Term]).
