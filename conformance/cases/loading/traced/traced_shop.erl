%% A server and a library that never mention tracing, and so are compiled as any others.
-module(traced_shop).
-behaviour(gen_server).

-export([start/0, init/1, handle_call/3, handle_cast/2]).
-export([total/1, words/1, countdown/1, attempt/1, doubler/0, wide/10, library/1, poll/0]).

start() ->
    {ok, Server} = gen_server:start(?MODULE, 0, []),
    Server.

init(Sum) -> {ok, Sum}.

handle_call({buy, Items}, _, Sum) -> {reply, total(Items), Sum + 1}.

handle_cast(_, Sum) -> {noreply, Sum}.

total(Items) -> lists:sum(lists:map(fun({Count, Each}) -> price(Count, Each) end, Items)).

price(Count, Each) -> Count * Each.

words(<<" ", Rest/binary>>) -> 1 + words(Rest);
words(<<_, Rest/binary>>) -> words(Rest);
words(<<>>) -> 1.

countdown(0) -> done;
countdown(Count) -> countdown(Count - 1).

attempt(Items) ->
    try
        total(Items)
    catch
        error:Reason:Trace -> {Reason, [Name || {?MODULE, Name, _, _} <- Trace]}
    end.

doubler() -> fun(Each) -> price(2, Each) end.

wide(A, B, C, D, E, F, G, H, I, J) -> [A, B, C, D, E, F, G, H, I, J].

library(Count) ->
    put(tuple, list_to_tuple(lists:seq(1, Count))),
    lists:reverse(tuple_to_list(get(tuple)), [stop]).

%% It never leaves its module, and the optimizer takes its arguments apart.
poll() -> poll({0, 0}, 10).

poll({Turns, Sum}, Each) ->
    {From, Count} = next_order(),
    Price = price(Count, Each),
    From ! {polled, Sum},
    poll({Turns + 1, Sum + Price}, Each).

next_order() ->
    receive Order -> Order end.
