%% When an on_load function runs, and what callers see while it runs and after it fails.
-module(on_load_function).
-export([main/1]).

-define(SHOW(Expression), show(??Expression, fun() -> Expression end)).

main(_) ->
    logger:set_primary_config(level, none),
    register(referee, self()),

    %% It runs at the first call: not at the start, and only once for all who wait.
    ?SHOW({erlang:module_loaded(gate_a), persistent_term:get(gate_runs, 0)}),
    Refused = start(fun() -> gate_a:version() end),
    ?SHOW({decide(fun() -> refused end), result(Refused), code:is_loaded(gate_a)}),
    First = start(fun() -> gate_a:version() end),
    Hook = receive {loading, a, Pid} -> Pid end,
    Others = [start(fun() -> gate_a:version() end), start(fun() -> code:ensure_loaded(gate_a) end)],
    ?SHOW({erlang:module_loaded(gate_a), erlang:function_exported(gate_a, version, 0)}),
    Hook ! fun() -> ok end,
    ?SHOW({[result(Caller) || Caller <- [First | Others]], persistent_term:get(gate_runs)}),

    %% The current code serves callers until the new has succeeded, and stays if that fails.
    ?SHOW(upgrade(fun() -> {error, no_licence} end)),
    ?SHOW(upgrade(fun() -> error(crashed) end)),
    ?SHOW(upgrade(fun() -> throw(ok) end)),
    ?SHOW(upgrade(fun() -> exit(self(), kill) end)),
    ?SHOW(upgrade(fun() -> a = gate_a:version(), ok end)),
    ?SHOW((persistent_term:get(gate_fun))()),
    ?SHOW(lists:sort(gate_a:module_info(exports))),
    ?SHOW(code:atomic_load([{gate_b, "gate", renamed(gate_b, gate_b)}])),

    %% The hook may load other modules.
    Loader = start(fun() -> code:ensure_modules_loaded([gate_b]) end),
    ?SHOW({decide(fun() -> {module, _} = code:ensure_loaded(digraph_utils), ok end),
           result(Loader), gate_b:version()}).

upgrade(Outcome) ->
    code:purge(gate_a),
    Loader = start(fun() -> code:load_binary(gate_a, "gate", renamed(gate_b, gate_a)) end),
    Hook = receive {loading, b, Pid} -> Pid end,
    During = gate_a:version(),
    Hook ! Outcome,
    {During, result(Loader), gate_a:version(), erlang:check_old_code(gate_a)}.

decide(Outcome) ->
    receive {loading, Version, Hook} -> Hook ! Outcome, Version end.

start(Fun) ->
    {_, Monitor} = spawn_monitor(fun() -> exit(try Fun() catch error:Reason -> Reason end) end),
    Monitor.

result(Monitor) -> receive {'DOWN', Monitor, _, _, Result} -> Result end.

%% The code of a module under another name of the same length.
renamed(From, To) ->
    {From, File, _} = code:get_object_code(From),
    Plain = case File of <<"FOR1", _/binary>> -> File; _ -> zlib:gunzip(File) end,
    binary:replace(Plain, atom_to_binary(From), atom_to_binary(To), [global]).

show(Text, Fun) ->
    Result = try Fun() catch Class:Reason -> {Class, Reason} end,
    io:format("~s~n    ~0p~n", [Text, Result]).
