%% Replaces OTP's `global` in a closed program, with the names and locks of one node. Every
%% behaviour reaches this module and few use it, so its server is a plain process that starts at the
%% first request.
-module(global).

-export([register_name/2, register_name/3, re_register_name/2, re_register_name/3,
         unregister_name/1, whereis_name/1, registered_names/0, send/2,
         set_lock/1, set_lock/2, set_lock/3, del_lock/1, del_lock/2, trans/2, trans/3, trans/4,
         sync/0, disconnect/0, random_exit_name/3, random_notify_name/3, notify_all_name/3]).

-define(SERVER, global_name_server).

%% The longest pause between two attempts at a lock.
-define(LONGEST_PAUSE_MS, 8000).

-type id() :: {Resource :: term(), Requester :: term()}.
-type retries() :: non_neg_integer() | infinity.
-type holding() :: {name | lock, term()}.

-record(state, {
    names = #{} :: #{term() => pid()},
    locks = #{} :: #{term() => {Requester :: term(), Holders :: [pid()]}},
    %% The monitored processes, each with what it holds.
    watched = #{} :: #{pid() => [holding()]}
}).

-spec register_name(term(), pid()) -> yes | no.
register_name(Name, Pid) when is_pid(Pid) ->
    Several = application:get_env(kernel, global_multi_name_action) =:= {ok, allow},
    case call({register, Name, Pid, Several}) of
        {named, Names} ->
            logger:error("global: ~w registered under several names: ~tw\n", [Pid, [Name | Names]]),
            no;
        Answer ->
            Answer
    end.

%% Names clash only when nodes meet, so the function that resolves a clash is never called.
-spec register_name(term(), pid(), function()) -> yes | no.
register_name(Name, Pid, _) -> register_name(Name, Pid).

-spec re_register_name(term(), pid()) -> yes.
re_register_name(Name, Pid) when is_pid(Pid) -> call({replace, Name, Pid}).

-spec re_register_name(term(), pid(), function()) -> yes.
re_register_name(Name, Pid, _) -> re_register_name(Name, Pid).

-spec unregister_name(term()) -> ok.
unregister_name(Name) -> call({unregister, Name}).

-spec whereis_name(term()) -> pid() | undefined.
whereis_name(Name) -> call({whereis, Name}).

-spec registered_names() -> [term()].
registered_names() -> call(names).

-spec send(term(), term()) -> pid().
send(Name, Message) ->
    case whereis_name(Name) of
        undefined -> exit({badarg, {Name, Message}});
        Pid -> Pid ! Message, Pid
    end.

-spec set_lock(id()) -> boolean().
set_lock(Id) -> set_lock(Id, [node()]).

-spec set_lock(id(), [node()]) -> boolean().
set_lock(Id, Nodes) -> set_lock(Id, Nodes, infinity).

-spec set_lock(id(), [node()], retries()) -> boolean().
set_lock({_, _} = Id, Nodes, Retries) when Retries =:= infinity; Retries >= 0 ->
    not lists:member(node(), Nodes) orelse lock(Id, Retries, 125).

-spec lock(id(), retries(), pos_integer()) -> boolean().
lock(Id, Retries, Pause) ->
    case call({lock, Id, self()}) of
        true ->
            true;
        false when Retries =:= 0 ->
            false;
        false when Retries =:= infinity ->
            receive after 1 + erlang:phash2(make_ref(), 10) -> lock(Id, Retries, Pause) end;
        false ->
            receive after Pause -> lock(Id, Retries - 1, min(2 * Pause, ?LONGEST_PAUSE_MS)) end
    end.

-spec del_lock(id()) -> true.
del_lock(Id) -> del_lock(Id, [node()]).

-spec del_lock(id(), [node()]) -> true.
del_lock({_, _} = Id, Nodes) -> not lists:member(node(), Nodes) orelse call({unlock, Id, self()}).

-spec trans(id(), fun(() -> Result)) -> Result | aborted.
trans(Id, Action) -> trans(Id, Action, [node()]).

-spec trans(id(), fun(() -> Result), [node()]) -> Result | aborted.
trans(Id, Action, Nodes) -> trans(Id, Action, Nodes, infinity).

-spec trans(id(), fun(() -> Result), [node()], retries()) -> Result | aborted.
trans(Id, Action, Nodes, Retries) ->
    case set_lock(Id, Nodes, Retries) of
        true -> try Action() after del_lock(Id, Nodes) end;
        false -> aborted
    end.

-spec sync() -> ok.
sync() -> ok.

-spec disconnect() -> [].
disconnect() -> [].

-spec random_exit_name(term(), pid(), pid()) -> pid().
random_exit_name(_, First, Second) ->
    exit(max(First, Second), kill),
    min(First, Second).

-spec random_notify_name(term(), pid(), pid()) -> pid().
random_notify_name(Name, First, Second) ->
    max(First, Second) ! {global_name_conflict, Name},
    min(First, Second).

-spec notify_all_name(term(), pid(), pid()) -> none.
notify_all_name(Name, First, Second) ->
    First ! {global_name_conflict, Name, Second},
    Second ! {global_name_conflict, Name, First},
    none.

-spec call(term()) -> term().
call(Request) ->
    Server = server(),
    Monitor = monitor(process, Server),
    Server ! {self(), Monitor, Request},
    receive
        {Monitor, Reply} -> demonitor(Monitor, [flush]), Reply;
        {'DOWN', Monitor, _, _, Reason} -> exit(Reason)
    end.

-spec server() -> pid().
server() ->
    case whereis(?SERVER) of
        undefined ->
            Candidate = spawn(fun() -> serve(#state{}) end),
            %% An application that stops kills the processes of its group.
            group_leader(Candidate, Candidate),
            try register(?SERVER, Candidate) catch error:badarg -> exit(Candidate, kill) end,
            server();
        Server ->
            Server
    end.

-spec serve(#state{}) -> no_return().
serve(State) ->
    receive
        {'DOWN', _, process, Pid, _} ->
            serve(forget(Pid, State));
        {From, Tag, Request} when is_pid(From) ->
            {Reply, Next} = answer(Request, State),
            From ! {Tag, Reply},
            serve(Next);
        _ ->
            serve(State)
    end.

-spec answer(term(), #state{}) -> {term(), #state{}}.
answer({whereis, Name}, #state{names = Names} = State) ->
    case is_map_key(Name, Names) andalso is_process_alive(map_get(Name, Names)) of
        true -> {map_get(Name, Names), State};
        false -> {undefined, State}
    end;
answer({register, Name, Pid, Several}, #state{watched = Watched} = State) ->
    Others = [Other || not Several, {name, Other} <- maps:get(Pid, Watched, [])],
    case answer({whereis, Name}, State) of
        {undefined, _} when Others =:= [] -> answer({replace, Name, Pid}, State);
        {undefined, _} -> {{named, Others}, State};
        _ -> {no, State}
    end;
answer({replace, Name, Pid}, State) ->
    #state{names = Names} = Freed = drop_name(Name, State),
    {yes, hold(Pid, {name, Name}, Freed#state{names = Names#{Name => Pid}})};
answer({unregister, Name}, State) ->
    {ok, drop_name(Name, State)};
answer(names, #state{names = Names} = State) ->
    {[Name || {Name, Pid} <- maps:to_list(Names), is_process_alive(Pid)], State};
answer({lock, {Resource, Requester}, Pid}, #state{locks = Locks} = State) ->
    case maps:get(Resource, Locks, {Requester, []}) of
        {Requester, Holders} ->
            Lock = {Requester, [Pid | lists:delete(Pid, Holders)]},
            {true, hold(Pid, {lock, Resource}, State#state{locks = Locks#{Resource => Lock}})};
        _ ->
            {false, State}
    end;
answer({unlock, {Resource, Requester}, Pid}, #state{locks = Locks} = State) ->
    case Locks of
        #{Resource := {Requester, _}} -> {true, release(Pid, {lock, Resource}, State)};
        #{} -> {true, State}
    end.

-spec hold(pid(), holding(), #state{}) -> #state{}.
hold(Pid, Holding, #state{watched = Watched} = State) ->
    _ = is_map_key(Pid, Watched) orelse monitor(process, Pid),
    Others = lists:delete(Holding, maps:get(Pid, Watched, [])),
    State#state{watched = Watched#{Pid => [Holding | Others]}}.

-spec drop_name(term(), #state{}) -> #state{}.
drop_name(Name, #state{names = Names} = State) ->
    case Names of
        #{Name := Pid} -> release(Pid, {name, Name}, State);
        #{} -> State
    end.

-spec forget(pid(), #state{}) -> #state{}.
forget(Pid, #state{watched = Watched} = State) ->
    lists:foldl(fun(Holding, Left) -> free(Pid, Holding, Left) end,
                State#state{watched = maps:remove(Pid, Watched)}, maps:get(Pid, Watched, [])).

-spec release(pid(), holding(), #state{}) -> #state{}.
release(Pid, Holding, #state{watched = Watched} = State) ->
    case Watched of
        #{Pid := Held} ->
            free(Pid, Holding, State#state{watched = Watched#{Pid := lists:delete(Holding, Held)}});
        #{} ->
            State
    end.

-spec free(pid(), holding(), #state{}) -> #state{}.
free(_, {name, Name}, #state{names = Names} = State) ->
    State#state{names = maps:remove(Name, Names)};
free(Pid, {lock, Resource}, #state{locks = Locks} = State) ->
    case map_get(Resource, Locks) of
        {_, [Pid]} ->
            State#state{locks = maps:remove(Resource, Locks)};
        {Requester, Holders} ->
            State#state{locks = Locks#{Resource := {Requester, lists:delete(Pid, Holders)}}}
    end.
