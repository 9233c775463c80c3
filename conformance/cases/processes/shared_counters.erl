%% What busy schedulers must agree on: pids, references, timers and persistent terms.
-module(shared_counters).
-export([main/1]).

-define(WORKERS, 4).

main(_) ->
    Pids = lists:append(together(fun(_) -> [child() || _ <- lists:seq(1, 300)] end)),
    io:format("pids ~w~n", [length(lists:usort(Pids))]),
    References = together(fun(_) -> [make_ref() || _ <- lists:seq(1, 1500)] end),
    io:format("references ~w~n", [length(lists:usort(lists:append(References)))]),
    io:format("timers ~w~n", [timers()]),
    io:format("stale reads ~w~n", [lists:sum([stale_reads(N) || N <- lists:seq(1, 20)])]),
    true = persistent_term:erase(?MODULE),
    io:format("erased ~w~n", [together(fun(_) -> persistent_term:get(?MODULE, none) end)]).

together(Work) ->
    Main = self(),
    Pids = [spawn_link(fun() -> Main ! {self(), Work(N)} end) || N <- lists:seq(1, ?WORKERS)],
    [receive {Pid, Result} -> Result end || Pid <- Pids].

child() ->
    {Pid, Monitor} = spawn_monitor(fun() -> ok end),
    receive {'DOWN', Monitor, process, Pid, normal} -> Pid end.

%% Each is set after the last and for longer, with many references between them.
timers() ->
    Set = fun(Time, N) ->
              put(references, [make_ref() || _ <- lists:seq(1, 300)]),
              erlang:send_after(Time, self(), {timer, N})
          end,
    Cancelled = [Set(600000, 0) || _ <- lists:seq(1, 4)],
    [Set(3 * N, N) || N <- lists:seq(1, 12)],
    {[is_integer(erlang:cancel_timer(Timer)) || Timer <- Cancelled],
     [receive {timer, N} -> N end || _ <- lists:seq(1, 12)]}.

stale_reads(N) ->
    persistent_term:put(?MODULE, {N, lists:seq(1, N)}),
    Read = fun(_) -> length([x || _ <- lists:seq(1, 50),
                                  element(1, persistent_term:get(?MODULE)) =/= N]) end,
    lists:sum(together(Read)).
