%% What keeps old code in use, whom a purge kills, and what becomes of its funs. It is the same for
%% code that was compiled in and for code that was loaded.
-module(old_code).
-export([main/1]).

-define(SHOW(Expression), show(??Expression, fun() -> Expression end)).

main(_) ->
    logger:set_primary_config(level, none),
    ?SHOW({code:purge(clerk_a), code:soft_purge(clerk_a), code:purge(no_such_module)}),

    %% A fun runs the newest copy of its code.
    Waiter = clerk_a:waiter(),
    ?SHOW([begin
               code:load_file(clerk_a),
               Pid = start(Waiter),
               Outcome = {check_process_code(Pid, clerk_a), code:purge(clerk_a)},
               exit(Pid, kill),
               wait_for_exit(Pid),
               Outcome
           end || _ <- [1, 2]]),

    retire(clerk_b),
    retire(clerk_a),

    %% The same code, loaded again, makes the same funs.
    Fun = clerk_a:adder(1),
    ?SHOW(load(clerk_a)),
    Again = clerk_a:adder(1),
    ?SHOW({Fun =:= Again, term_to_binary(Fun) =:= term_to_binary(Again),
           erlang:phash2(Fun) =:= erlang:phash2(Again), maps:get(Again, #{Fun => found})}),
    ?SHOW({code:purge(clerk_a), call(Fun), call(Again)}),

    %% There is room for only one old version.
    ?SHOW([erlang:load_module(clerk_a, renamed(clerk_b, clerk_a)) || _ <- [1, 2]]),
    ?SHOW(erlang:delete_module(clerk_a)),
    ?SHOW({code:delete(no_such_module), erlang:delete_module(no_such_module)}),
    ?SHOW({code:purge(clerk_a), code:delete(clerk_a), erlang:check_old_code(clerk_a)}),
    ?SHOW({erlang:module_loaded(clerk_a), code:soft_purge(clerk_a)}),

    %% A fun whose module is absent loads it.
    ?SHOW({call(Fun), erlang:module_loaded(clerk_a)}),
    Suicide = fun() -> load(clerk_b), code:purge(clerk_a) end,
    {_, Monitor} = spawn_monitor(fun() -> clerk_a:beneath(Suicide) end),
    ?SHOW(receive {'DOWN', Monitor, _, _, Reason} -> Reason end).

retire(Next) ->
    Fun = clerk_a:adder(10),
    External = term_to_binary(Fun),
    Users = [{inside, start(fun clerk_a:wait/0)},
             {beneath, start(fun() -> clerk_a:beneath(fun wait/0) end)},
             {catching, start(fun() -> clerk_a:catching(fun wait/0) end)},
             {in_a_fun, start(clerk_a:waiter())},
             {left_by_a_tail_call, start(fun() -> clerk_a:tail(fun wait/0) end)},
             {holding_a_fun, start(fun() -> wait(), Fun(1) end)},
             {hibernating, start(fun() -> erlang:hibernate(clerk_a, wait, []) end)}],
    ?SHOW({erlang:check_old_code(clerk_a), load(Next), erlang:check_old_code(clerk_a)}),
    ?SHOW([Name || {Name, Pid} <- Users, check_process_code(Pid, clerk_a)]),
    {inside, Inside} = hd(Users),
    ?SHOW(check_process_code(Inside, clerk_a, [{async, tag}, {allow_gc, false}])),
    ?SHOW(receive {check_process_code, tag, Answer} -> Answer end),
    ?SHOW({call(Fun), call(binary_to_term(External)), call(clerk_a:adder(10))}),
    ?SHOW({code:soft_purge(clerk_a), call(Fun), Fun =:= clerk_a:adder(10)}),
    ?SHOW({code:purge(clerk_a), erlang:check_old_code(clerk_a)}),
    ?SHOW([Name || {Name, Pid} <- Users, is_process_alive(Pid)]),
    ?SHOW({call(Fun), call(binary_to_term(External)), term_to_binary(Fun) =:= External}),
    ?SHOW([erlang:fun_info(Fun, Item) || Item <- [module, arity, env, type]]),
    [exit(Pid, kill) andalso wait_for_exit(Pid) || {_, Pid} <- Users].

call(Fun) ->
    try Fun(1) catch error:{badfun, Fun} -> badfun end.

wait() -> receive stop -> ok end.

wait_for_exit(Pid) ->
    Monitor = monitor(process, Pid),
    receive {'DOWN', Monitor, _, _, _} -> ok end.

start(Fun) -> once_idle(spawn(Fun)).

once_idle(Pid) ->
    case process_info(Pid, status) of
        {status, waiting} -> Pid;
        _ -> erlang:yield(), once_idle(Pid)
    end.

load(Version) -> code:load_binary(clerk_a, "clerk", renamed(Version, clerk_a)).

%% The code of a module under another name of the same length.
renamed(From, To) ->
    {From, File, _} = code:get_object_code(From),
    Plain = case File of <<"FOR1", _/binary>> -> File; _ -> zlib:gunzip(File) end,
    binary:replace(Plain, atom_to_binary(From), atom_to_binary(To), [global]).

show(Text, Fun) ->
    Result = try Fun() catch Class:Reason -> {Class, Reason} end,
    io:format("~s~n    ~0p~n", [Text, Result]).
