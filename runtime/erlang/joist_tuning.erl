%% The emulator flags that set the runtime itself up. `JOIST_FLAGS` wins over them.
-module(joist_tuning).

-export([apply/1]).

-type flag() :: joist_vm_args:flag().

-define(MOST_SCHEDULERS, 1024).
-define(MOST_WORDS, ((1 bsl 59) - 1)).

%% Of several with one name, the last counts.
-spec apply([flag()]) -> ok.
apply(Flags) ->
    Variables = [{'+hfsa', [Value]} || {env, ["ERL_FULLSWEEP_AFTER", Value]} <- Flags],
    Latest = lists:ukeysort(1, lists:reverse(Flags ++ Variables)),
    %% `+SP` scales what `+S` gives, and sorts after it.
    Sizes = [Flag || {Name, _} = Flag <- Latest, Name =:= '+S' orelse Name =:= '+SP'],
    Sizes =:= [] orelse is_given("--schedulers") orelse set_schedulers(Sizes),
    lists:foreach(fun(Flag) ->
                      try set(Flag)
                      catch error:badarg ->
                          joist_config:fail("~ts does not take that value",
                                            [joist_vm_args:spell(Flag)])
                      end
                  end, Latest).

-spec set(flag()) -> term().
set({'+P', _} = Flag) ->
    Limit = number(Flag, 1024, (1 bsl 27) - 1),
    is_given("--max-processes") orelse joist:set_max_processes(Limit);
set({'+zdbbl', _} = Flag) ->
    persistent_term:put({init, dist_buffer_limit}, 1024 * number(Flag, 1, (1 bsl 21) - 1));
set({'+zosrl', _} = Flag) ->
    erlang:system_flag(outstanding_system_requests_limit, number(Flag, 1, (1 bsl 27) - 1));
set({'+zhft', _} = Flag) ->
    joist:set_flush_timeout(number(Flag, 0, (1 bsl 31) - 1));
set({'+sbwt', ["none"]}) ->
    joist:forbid_busy_wait();
set({'+C', _} = Flag) ->
    joist:set_time_warp(word(Flag));
set({'+pc', _} = Flag) ->
    joist:set_printable_range(word(Flag));
set({'+W', _} = Flag) ->
    joist:set_warning_level(choose(word(Flag), #{w => warning, i => info, e => error}));
set({'+fn', [[Kind | Policy]]}) ->
    joist:set_name_encoding(choose(Kind, #{$u => utf8, $l => latin1, $a => locale}),
                            choose(Policy, #{"" => warning, "w" => warning, "i" => ignore,
                                             "e" => error}));
set({'+pad', _} = Flag) ->
    joist:set_process_default(async_dist, word(Flag));
set({'+hmqd', _} = Flag) ->
    joist:set_process_default(message_queue_data, word(Flag));
set({'+hfsa', [Value]}) ->
    joist:set_process_default(fullsweep_after, number({env, [Value]}, 0, ?MOST_WORDS));
set({'+hms', _} = Flag) ->
    joist:set_process_default(min_heap_size, number(Flag, 0, ?MOST_WORDS));
set({'+hmbs', _} = Flag) ->
    joist:set_process_default(min_bin_vheap_size, number(Flag, 0, ?MOST_WORDS));
set({'+hmax', _} = Flag) ->
    is_given("--max-heap") orelse limit_heaps(size, number(Flag, 0, ?MOST_WORDS));
set({'+hmaxk', _} = Flag) ->
    limit_heaps(kill, word(Flag));
set({'+hmaxel', _} = Flag) ->
    limit_heaps(error_logger, word(Flag));
set({'+hmaxib', _} = Flag) ->
    limit_heaps(include_shared_binaries, word(Flag));
set(_) ->
    ok.

-spec is_given(string()) -> boolean().
is_given(Option) -> lists:keymember(Option, 1, joist:options()).

-spec limit_heaps(atom(), term()) -> ok.
limit_heaps(Key, Value) ->
    joist:set_process_default(max_heap_size, (erlang:system_info(max_heap_size))#{Key := Value}).

%% Their number can be set only once.
-spec set_schedulers([flag()]) -> pos_integer().
set_schedulers(Flags) ->
    Now = {erlang:system_info(schedulers), erlang:system_info(schedulers_online)},
    {Total, Online} = lists:foldl(fun resize/2, Now, Flags),
    Total =< ?MOST_SCHEDULERS
        orelse joist_config:fail("+SP asks for more than ~b schedulers", [?MOST_SCHEDULERS]),
    ok = joist:set_schedulers(Total),
    erlang:system_flag(schedulers_online, min(Total, Online)).

-spec resize(flag(), {pos_integer(), pos_integer()}) -> {pos_integer(), pos_integer()}.
resize({Name, Values}, {Total, Online}) ->
    {Left, Right} = lists:splitwith(fun(C) -> C =/= $: end, lists:append(Values)),
    {count(Name, Left, Total), count(Name, Right -- ":", Online)}.

-spec count('+S' | '+SP', string(), pos_integer()) -> pos_integer().
count(_, "", Old) -> Old;
count('+SP', Percent, Old) -> max(1, Old * number({'+SP', [Percent]}, 1, 102400) div 100);
count('+S', "0", Old) -> Old;
count('+S', "-" ++ Fewer, Old) -> max(1, Old - number({'+S', [Fewer]}, 1, ?MOST_SCHEDULERS));
count('+S', Text, _) -> number({'+S', [Text]}, 1, ?MOST_SCHEDULERS).

-spec choose(term(), map()) -> atom().
choose(Key, Choices) when is_map_key(Key, Choices) -> map_get(Key, Choices);
choose(_, _) -> error(badarg).

-spec word(flag()) -> atom().
word({_, [Value]}) when length(Value) < 256 -> list_to_atom(Value);
word(_) -> error(badarg).

-spec number(flag(), integer(), integer()) -> integer().
number({_, Values} = Flag, Least, Most) ->
    case try list_to_integer(hd(Values)) catch error:_ -> none end of
        Number when is_integer(Number), Number >= Least, Number =< Most -> Number;
        _ -> joist_config:fail("~ts takes a number from ~b to ~b",
                               [joist_vm_args:spell(Flag), Least, Most])
    end.
