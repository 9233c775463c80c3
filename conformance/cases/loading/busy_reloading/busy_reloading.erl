%% Two processes load and purge one module while others call it. Then the memory must come back.
-module(busy_reloading).
-export([main/1]).

main(_) ->
    logger:set_primary_config(level, none),
    Versions = [renamed(Version, dial_a) || Version <- [dial_a, dial_b]],
    Callers = [spawn_monitor(fun() -> call(dial_a:reading(0)) end) || _ <- lists:seq(1, 8)],
    Loaders = [spawn_monitor(fun() -> reload(Code, 20) end) || Code <- Versions],
    io:format("loaders: ~p~n", [[ending(Loader) || Loader <- Loaders]]),
    [Pid ! stop || {Pid, _} <- Callers],
    io:format("callers: ~p~n", [lists:usort([ending(Caller) || Caller <- Callers])]),

    %% Each version has a literal of 64 kB, so a leak of these alone would be 12 MB.
    Cycle = fun(Rounds) -> [reload(Code, 1) || _ <- lists:seq(1, Rounds), Code <- Versions] end,
    Cycle(5),
    Before = memory(),
    Cycle(100),
    io:format("memory is given back: ~p~n", [settles_below(Before + 4000000, 100)]).

%% A caller sees one version or the other, and what it has kept stays whole.
call({Version, [Version, "on the dial"], Turn}) ->
    try Turn(1) of
        {Version, 1} -> ok
    catch
        error:{badfun, Turn} -> ok
    end,
    Next = dial_a:reading(0),
    receive stop -> ok after 0 -> erlang:yield(), call(Next) end.

reload(_, 0) ->
    ok;
reload(Code, Rounds) ->
    case code:soft_purge(dial_a) andalso code:atomic_load([{dial_a, "dial", Code}]) of
        ok -> 65536 = byte_size(dial_a:face()), reload(Code, Rounds - 1);
        false -> reload(Code, Rounds);
        {error, [{dial_a, not_purged}]} -> reload(Code, Rounds)
    end.

ending({_, Monitor}) -> receive {'DOWN', Monitor, _, _, Reason} -> Reason end.

memory() ->
    [garbage_collect(Pid) || Pid <- processes()],
    erlang:memory(total).

%% Literals are freed some time after their purge.
settles_below(_, 0) -> false;
settles_below(Limit, Tries) ->
    memory() < Limit orelse receive after 20 -> settles_below(Limit, Tries - 1) end.

%% The code of a module under another name of the same length.
renamed(From, To) ->
    {From, File, _} = code:get_object_code(From),
    Plain = case File of <<"FOR1", _/binary>> -> File; _ -> zlib:gunzip(File) end,
    binary:replace(Plain, atom_to_binary(From), atom_to_binary(To), [global]).
