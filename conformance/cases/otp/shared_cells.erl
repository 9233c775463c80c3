%% persistent_term, atomics and counters: their whole ranges, and their errors.
-module(shared_cells).
-export([main/1]).

main(_) ->
    persistent(),
    replaced_often(),
    [atomics(Signed) || Signed <- [true, false]],
    [counters(Options) || Options <- [[], [write_concurrency]]],
    each(fun atomics:new/2, [[0, []], [a, []], [1 bsl 62, []], [1 bsl 70, []], [1, [x]]]),
    each(fun counters:new/2, [[0, [write_concurrency]], [1 bsl 70, [write_concurrency]], [1, [x]]]),
    each(fun atomics:get/2, [[x, 1]]).

persistent() ->
    Key = {?MODULE, lists:seq(1, 3)},
    #{count := Before} = persistent_term:info(),
    Value = {binary:copy(<<"x">>, 100), maps:from_keys(lists:seq(1, 50), Key)},
    {_, Monitor} = spawn_monitor(fun() -> persistent_term:put(Key, Value) end),
    receive {'DOWN', Monitor, _, _, normal} -> ok end,
    Held = persistent_term:get(Key),
    show("stored", {maps:get(count, persistent_term:info()) - Before, Held =:= Value,
                    lists:member({Key, Value}, persistent_term:get())}),
    each(fun persistent_term:put/2, [[Key, 1], [1, integer], [1.0, float]]),
    each(fun persistent_term:put_new/2, [[Key, 1], [Key, 1.0], [new, []]]),
    each(fun persistent_term:erase/1, [[new], [new]]),
    each(fun persistent_term:get/1, [[Key], [1], [1.0], [new]]),
    erlang:garbage_collect(),
    show("still held", {Held =:= Value, persistent_term:get(new, default)}).

%% More values are thrown away than the runtime is ready to lose.
replaced_often() ->
    Held = [begin persistent_term:put({often}, {N, "text"}), persistent_term:get({often}) end
            || N <- lists:seq(1, 1100)],
    each(fun persistent_term:put_new/2, [[{often}, {1100, "text"}], [{often}, other]]),
    Listed = lists:keyfind({often}, 1, persistent_term:get()),
    each(fun persistent_term:erase/1, [[{often}], [{often}]]),
    erlang:garbage_collect(),
    show("replaced often", {Listed, Held =:= [{N, "text"} || N <- lists:seq(1, 1100)]}).

atomics(Signed) ->
    Array = atomics:new(2, [{signed, Signed}]),
    show("info", atomics:info(Array)),
    [show(io_lib:format("~w", [Value]),
          [attempt(Fun, [Array, 2 | Arguments])
           || {Fun, Arguments} <- [{fun atomics:put/3, [Value]}, {fun atomics:add_get/3, [Value]},
                                   {fun atomics:sub/3, [Value]}, {fun atomics:exchange/3, [Value]},
                                   {fun atomics:compare_exchange/4, [Value, 3]},
                                   {fun atomics:compare_exchange/4, [4, Value]}]])
     || Value <- values()],
    show("positions", [attempt(fun atomics:get/2, [Array, N]) || N <- [0, 1, 3, -1, a]]).

counters(Options) ->
    Counters = counters:new(2, Options),
    Adders = [spawn_monitor(fun() -> [counters:add(Counters, 1, N) || N <- lists:seq(1, 2000)] end)
              || _ <- lists:seq(1, 4)],
    [receive {'DOWN', Monitor, _, _, normal} -> ok end || {_, Monitor} <- Adders],
    show("sum", {counters:get(Counters, 1), maps:get(size, counters:info(Counters))}),
    [show(io_lib:format("~w", [Value]),
          [{attempt(Fun, [Counters, 1, Value]), counters:get(Counters, 1)}
           || Fun <- [fun counters:put/3, fun counters:add/3, fun counters:sub/3]])
     || Value <- values()],
    show("positions", [attempt(fun counters:get/2, [Counters, N]) || N <- [0, 2, 3]]).

values() -> [1, -1, (1 bsl 63) - 1, 1 bsl 63, -(1 bsl 63), -(1 bsl 63) - 1, 1 bsl 64, 1.0].

%% Calls a function with each list of arguments. An error shows the top of its trace.
each(Fun, Calls) ->
    {name, Name} = erlang:fun_info(Fun, name),
    [io:format("~w ~0kP -> ~0kp~n", [Name, Arguments, 12, attempt(Fun, Arguments)])
     || Arguments <- Calls].

attempt(Fun, Arguments) ->
    try apply(Fun, Arguments)
    catch error:Reason:Trace ->
        [{Module, Name, _, Place} | _] = Trace,
        {Reason, Module, Name, proplists:get_value(error_info, Place)}
    end.

show(Label, Value) -> io:format("~s: ~0kp~n", [Label, Value]).
