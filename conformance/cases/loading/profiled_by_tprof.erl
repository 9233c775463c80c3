%% `tprof` counts in every loaded module, and must find nothing of the runtime's own in them.
-module(profiled_by_tprof).
-export([main/1, count/1]).

main(_) ->
    %% Idle supervisors hibernate after a second, and that would be counted too.
    timer:sleep(1500),
    {done, {call_count, Counts}} = tprof:profile(?MODULE, count, [3], #{report => return}),
    io:format("~p~n", [Counts]).

count(0) -> done;
count(N) -> count(N - 1).
