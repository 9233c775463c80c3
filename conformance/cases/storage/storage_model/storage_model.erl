%% dets, disk_log and mnesia against a model, under seeded operations.
%%
%% "exercise" compares after each step. "write" goes on until it is killed, and notes each step that
%% has been synced. "recover" then demands all those steps, and allows the one that was under way.
-module(storage_model).
-export([main/1]).

main([Verb, Seed]) ->
    logger:set_primary_config(level, none),
    application:set_env(mnesia, dir, "mnesia"),
    run(Verb, list_to_integer(Seed)).

run("exercise", Seed) ->
    rand:seed(exsss, Seed),
    [io:format("~p ~p~n", [Store, Store:exercise()])
     || Store <- [model_dets, model_log, model_mnesia]];
run("write", Seed) ->
    Stores = open(),
    {ok, Synced} = file:open("synced", [read, write, raw]),
    spawn(fun() -> timer:sleep(erlang:phash2(Seed, 60)), os:cmd("kill -KILL " ++ os:getpid()) end),
    write(Stores, Synced, synced() + 1);
run("recover", _) ->
    Last = synced(),
    io:format("~p~n", [[{Store, Store:recover(Last)} || Store <- open()]]),
    stopped = mnesia:stop(),
    ok = dets:close(killed),
    ok = disk_log:close(killed).

open() -> [begin ok = Store:open(), Store end || Store <- [model_dets, model_log, model_mnesia]].

synced() ->
    case file:read_file("synced") of {ok, <<Step:32>>} -> Step; _ -> 0 end.

write(Stores, Synced, Step) ->
    [ok = Store:write(Step) || Store <- Stores],
    ok = file:pwrite(Synced, 0, <<Step:32>>),
    write(Stores, Synced, Step + 1).
