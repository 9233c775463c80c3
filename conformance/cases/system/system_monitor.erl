%% What a system monitor is told. Each subject goes on, with more each time, until it has been seen.
-module(system_monitor).
-export([main/1]).

main(_) ->
    %% First, while no garbage is being given back.
    Before = allocated(),
    Held = binary:copy(<<0>>, 30000000),
    show(allocated, {allocated() - Before > 20000000, binary:last(Held)}),
    All = [busy_port, {long_gc, 0}, {long_schedule, 0}, busy_dist_port, {large_heap, 0},
           {long_message_queue, {2, 5}}],
    {Other, Monitor} = spawn_monitor(fun() -> receive stop -> ok end end),
    undefined = erlang:system_monitor(Other, All),
    {Other, Settings} = erlang:system_monitor(),
    show(settings, Settings),
    Other ! stop,
    receive {'DOWN', Monitor, _, _, _} -> show(after_exit, erlang:system_monitor()) end,
    show(refused, [try erlang:system_monitor(It) catch error:Reason -> Reason end
                   || It <- [{Other, [busy_port]}, {self(), [wrong]}, {name, [busy_port]},
                             {self(), [{long_message_queue, {5, 5}}]}, {self(), [{long_gc, -1}]}]]),
    show(large_heap, keys(seen({large_heap, 100000}, fun() -> grow([]) end))),
    show(long_gc, keys(seen({long_gc, 1}, fun() -> grow([]) end))),
    show(long_schedule, keys(seen({long_schedule, 1}, fun() -> compare(1000) end))),
    show(busy_port, is_port(seen(busy_port, fun flood/0))),
    erlang:system_monitor(self(), [{long_message_queue, {2, 5}}]),
    Taker = spawn(fun() -> receive take -> [receive N -> N end || N <- [1, 2, 3, 4, 5, 6]] end,
                           receive after infinity -> ok end
                  end),
    [Taker ! N || N <- [1, 2, 3, 4, 5, 6]],
    receive {monitor, Taker, long_message_queue, Long} -> Taker ! take end,
    receive {monitor, Taker, long_message_queue, Short} -> show(queue, [Long, Short]) end,
    show(files, is_integer(proplists:get_value(max_fds, hd(erlang:system_info(check_io))))),
    Allocators = erlang:system_info(alloc_util_allocators),
    show(allocators, {[binary_alloc, eheap_alloc, ets_alloc] -- Allocators,
                      is_list(erlang:system_info({allocator, erts_mmap}))}),
    show(states, is_list(statistics(microstate_accounting))).

%% As `recon_alloc` adds it up.
allocated() ->
    lists:sum([element(2, lists:keyfind(carriers_size, 1, Carriers))
               || Name <- erlang:system_info(alloc_util_allocators),
                  {instance, _, Kinds} <- erlang:system_info({allocator, Name}),
                  {Kind, Carriers} <- Kinds, Kind =:= mbcs orelse Kind =:= sbcs]).

seen(Option, Work) ->
    erlang:system_monitor(self(), [Option]),
    Subject = spawn(Work),
    receive {monitor, Subject, _, Detail} -> exit(Subject, kill) end,
    erlang:system_monitor(undefined),
    Detail.

grow(Kept) ->
    garbage_collect(),
    grow([lists:duplicate(20000, x) | Kept]).

%% One comparison is never interrupted.
compare(Size) ->
    true = lists:duplicate(Size, x) < lists:duplicate(Size, x) ++ [y],
    compare(2 * Size).

%% The subprocess reads nothing. It ends by itself, since a halt waits for the port's data.
flood() ->
    Port = open_port({spawn, "sleep 2"}, []),
    Block = binary:copy(<<0>>, 100000),
    (fun Send() -> port_command(Port, Block), Send() end)().

keys(Pairs) -> [Key || {Key, _} <- Pairs].

show(Label, Value) -> io:format("~w: ~0p~n", [Label, Value]).
