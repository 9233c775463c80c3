%% Two meters of a function are read as of one moment, while it is being called.
-module(meters_agree).
-export([main/1, spin/0]).

main(_) ->
    1 = erlang:trace_pattern({?MODULE, spin, 0}, true, [call_time, call_memory]),
    Spinner = spawn(fun() -> receive go -> ?MODULE:spin() end end),
    1 = erlang:trace(Spinner, true, [call]),
    Spinner ! go,
    await_calls(),
    Readings = [calls() || _ <- lists:seq(1, 2000)],
    exit(Spinner, kill),
    io:format("~p~n", [[Reading || {Timed, Weighed} = Reading <- Readings, Timed =/= Weighed]]).

spin() -> ?MODULE:spin().

await_calls() -> calls() =/= {[], []} orelse await_calls().

calls() ->
    {all, Items} = erlang:trace_info({?MODULE, spin, 0}, all),
    Of = fun(Key) -> [element(2, Entry) || Entry <- proplists:get_value(Key, Items)] end,
    {Of(call_time), Of(call_memory)}.
