%% Replacing a compiled-in module reaches every kind of remote call to it, and no local call.
-module(replaced_module).
-export([main/1, id/1]).

-define(SHOW(Expression), show(??Expression, fun() -> Expression end)).

main(_) ->
    Funs = [fun tariff_a:rate/0, erlang:make_fun(id(tariff_a), id(rate), 0),
            binary_to_term(term_to_binary(fun tariff_a:rate/0)), fun() -> tariff_a:rate() end],
    Loops = [spawn(tariff_a, Loop, []) || Loop <- [remote_loop, local_loop]],
    Survey = fun() ->
                 ?SHOW({tariff_a:rate(), tariff_a:price(10), (id(tariff_a)):rate()}),
                 ?SHOW({[Fun() || Fun <- Funs], lists:map(fun tariff_a:price/1, [1, 2])}),
                 ?SHOW(kind(tariff_a:terms())),
                 ?SHOW(tariff_a:refund()),
                 ?SHOW(tariff_a:retired()),
                 ?SHOW(tariff_a:added()),
                 ?SHOW([erlang:function_exported(tariff_a, Name, 0) || Name <- [retired, added]]),
                 ?SHOW(proplists:get_value(vsn, tariff_a:module_info(attributes))),
                 ?SHOW(lists:sort(tariff_a:module_info(exports)))
             end,
    Survey(),
    ?SHOW([ask(Loop) || Loop <- Loops]),

    %% One function calls the module both before and after it is replaced.
    ?SHOW({tariff_a:rate(), load(tariff_b), tariff_a:rate()}),
    Survey(),
    ?SHOW([[ask(Loop), ask(Loop)] || Loop <- Loops]),
    ?SHOW({code:purge(tariff_a), [is_process_alive(Loop) || Loop <- Loops]}),
    ?SHOW({code:which(tariff_a), hd(Funs) =:= erlang:make_fun(id(tariff_a), rate, 0)}),

    %% After a deletion, the next call loads the first version from the path.
    ?SHOW({code:delete(tariff_a), code:is_loaded(tariff_a), code:purge(tariff_a)}),
    Survey(),
    ?SHOW(code:module_status(tariff_a)),
    ?SHOW(tariff_a:around(fun() -> load(tariff_b) end)),
    ?SHOW([begin load(Version), tariff_a:price(1) end
           || Version <- [tariff_a, tariff_b, tariff_b, tariff_a, tariff_a]]).

id(Term) -> Term.

%% The first version returns only tuples, which a caller must not rely on.
kind({Days, _}) -> {tuple, Days + 1};
kind(#{days := Days}) -> {map, Days + 1}.

load(Version) ->
    code:load_binary(tariff_a, atom_to_list(Version), renamed(Version, tariff_a)).

ask(Loop) ->
    Loop ! {rate, self()},
    Rate = receive {Loop, Answer} -> Answer end,
    wait_until_idle(Loop),
    Rate.

wait_until_idle(Pid) ->
    erlang:yield(),
    process_info(Pid, status) =:= {status, waiting} orelse wait_until_idle(Pid).

%% The code of a module under another name of the same length.
renamed(From, To) ->
    {From, File, _} = code:get_object_code(From),
    Plain = case File of <<"FOR1", _/binary>> -> File; _ -> zlib:gunzip(File) end,
    binary:replace(Plain, atom_to_binary(From), atom_to_binary(To), [global]).

show(Text, Fun) ->
    Result = try Fun() catch Class:Reason -> {Class, Reason} end,
    io:format("~s~n    ~0p~n", [Text, Result]).
