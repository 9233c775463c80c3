%% A release upgrade by hand: suspend, load two modules at once, convert the state, resume, purge.
-module(upgraded_server).
-export([main/1]).

-define(SHOW(Expression), show(??Expression, fun() -> Expression end)).

main(_) ->
    {ok, Server} = gen_server:start_link(till_a, [], []),
    ?SHOW([gen_server:call(Server, {sell, Item}) || Item <- [tea, scone, tea]]),
    ?SHOW(sys:change_code(Server, till_a, "1", []) =:= ok),

    ok = sys:suspend(Server),
    Waiting = gen_server:send_request(Server, {sell, tea}),
    ?SHOW(load([{till_b, till_a}, {menu_b, menu_a}])),
    ?SHOW(sys:change_code(Server, till_a, "0", [])),
    ?SHOW(sys:change_code(Server, till_a, "1", [])),
    ok = sys:resume(Server),
    ?SHOW({gen_server:receive_response(Waiting, infinity), sys:get_state(Server)}),
    ?SHOW(load([{till_a, till_a}, {menu_a, menu_a}])),
    ?SHOW([code:soft_purge(Module) || Module <- [till_a, menu_a]]),
    ?SHOW(gen_server:call(Server, {sell, scone})),

    ok = sys:suspend(Server),
    ?SHOW(sys:change_code(Server, till_a, {down, "1"}, [])),
    ?SHOW(load([{till_a, till_a}, {menu_a, menu_a}])),
    ok = sys:resume(Server),
    ?SHOW([code:purge(Module) || Module <- [till_a, menu_a]]),
    ?SHOW({gen_server:call(Server, {sell, tea}), sys:get_state(Server)}).

load(Pairs) ->
    case code:atomic_load([{To, "upgrade", renamed(From, To)} || {From, To} <- Pairs]) of
        ok -> ok;
        {error, Reasons} -> lists:sort(Reasons)
    end.

%% The code of a module under another name of the same length.
renamed(From, To) ->
    {From, File, _} = code:get_object_code(From),
    Plain = case File of <<"FOR1", _/binary>> -> File; _ -> zlib:gunzip(File) end,
    binary:replace(Plain, atom_to_binary(From), atom_to_binary(To), [global]).

show(Text, Fun) ->
    Result = try Fun() catch Class:Reason -> {Class, Reason} end,
    io:format("~s~n    ~0p~n", [Text, Result]).
