%% The services of a node that is alone: global, rpc, timers, code, init and logger's handlers.
-module(kernel_services).
-export([main/1, log/2, init/1, handle_call/3, handle_cast/2]).

main(_) ->
    [Part() || Part <- [fun names/0, fun locks/0, fun calls/0, fun code/0, fun logs/0,
                        fun libraries/0]].

names() ->
    {ok, Server} = gen_server:start({global, {shop, 1}}, ?MODULE, [], []),
    show([gen_server:call({via, global, {shop, 1}}, ping), global:registered_names(),
          global:register_name({shop, 1}, self()), global:re_register_name(me, self()),
          global:send(me, hello) =:= self(), receive hello -> got end, global:unregister_name(me),
          gen_server:stop(Server), global:sync(), attempt(fun() -> global:send(me, late) end)]).

locks() ->
    Main = self(),
    Holder = spawn(fun() -> Main ! global:set_lock({door, holder}), receive stop -> ok end end),
    show([receive Held -> Held end, global:set_lock({door, main}, [node()], 0),
          global:trans({door, main}, fun() -> inside end, [node()], 0)]),
    Holder ! stop,
    show(global:trans({door, main}, fun() -> inside end)),
    %% A process that ends takes only what it still holds with it.
    Leaver = spawn(fun() ->
        Main ! [global:register_name(moved, self()), global:set_lock({passed, shared}),
                global:del_lock({passed, shared}), global:set_lock({left, shared})],
        receive stop -> ok end
    end),
    show([receive [_ | _] = Taken -> Taken end, global:re_register_name(moved, Main),
          global:set_lock({passed, main}), Leaver ! stop, global:set_lock({left, main}),
          global:whereis_name(moved) =:= Main, global:set_lock({passed, other}, [node()], 0)]).

calls() ->
    show([rpc:call(node(), lists, sum, [[1, 2]]), rpc:call(node(), erlang, exit, [why], 100),
          rpc:call(other@host, lists, sum, [[]]), rpc:multicall(lists, max, [[1, 2]]),
          rpc:block_call(node(), lists, min, [[1, 2]]), rpc:pmap({erlang, abs}, [], [-1, -2]),
          rpc:yield(rpc:async_call(node(), lists, last, [[9]])), erpc:call(node(), fun() -> 7 end),
          attempt(fun() -> erpc:call(node(), timer, sleep, [500], 10) end),
          attempt(fun() -> erpc:call(other@host, fun() -> 7 end) end)]),
    show([node(), nodes(), is_alive(), net_kernel:connect_node(other@host), net_kernel:get_state(),
          net_kernel:monitor_nodes(true), net_adm:ping(other@host), erlang:get_cookie()]).

code() ->
    show([code:ensure_loaded(lists), code:ensure_loaded(absent), code:is_loaded(absent),
          code:which(absent), code:priv_dir(absent), lists:keymember(?MODULE, 1, code:all_loaded()),
          is_list(code:lib_dir(stdlib)), code:add_patha("absent"), code:soft_purge(lists),
          tl(init:get_plain_arguments()), init:get_argument(absent), init:get_argument(noshell),
          filename:basename(escript:script_name(), ".beam") =/= "",
          [Name || {Name, _, _} <- application:which_applications()], application:get_application(),
          application:get_application(lists), application:get_env(kernel, logger_level),
          application:start(absent), application:ensure_started(stdlib)]).

logs() ->
    ok = logger:remove_handler(default),
    ok = logger:add_handler(own, ?MODULE, #{config => self()}),
    spawn(fun() -> error(plain) end),
    show(receive {logged, error, {Format, [_, {Reason, _}]}} -> {Format, Reason} end),
    proc_lib:spawn(fun() -> exit(special) end),
    show(receive {logged, error, {report, #{label := Label}}} -> Label end),
    Formatter = {logger_formatter, #{template => [msg, "\n"]}},
    ok = logger:add_handler(rotating, logger_std_h,
                            #{config => #{file => "r.log", max_no_bytes => 8, max_no_files => 2},
                              formatter => Formatter}),
    ok = logger:add_handler(disk, logger_disk_log_h,
                            #{config => #{file => "d.log"}, formatter => Formatter}),
    [begin logger:notice("line ~b", [N]), logger_std_h:filesync(rotating) end || N <- [1, 2, 3]],
    ok = logger_disk_log_h:filesync(disk),
    show([file:read_file(Name) || Name <- ["r.log", "r.log.0", "d.log.1"]]).

libraries() ->
    {ok, Tokens, _} = erl_scan:string("F = fun G(0) -> 1; G(N) -> N * G(N - 1) end, "
                                      "self() ! F(20), receive R -> lists:max([R, X]) end."),
    {ok, Expressions} = erl_parse:parse_exprs(Tokens),
    Evaluate = fun() -> exit(element(2, erl_eval:exprs(Expressions, [{'X', 1}]))) end,
    {_, Monitor} = spawn_monitor(Evaluate),
    show(receive {'DOWN', Monitor, _, _, Value} -> Value end),
    rand:seed(exsss, {1, 2, 3}),
    show([rand:uniform(1000), rand:uniform(), rand:bytes(3), is_float(rand:normal()),
          calendar:local_time_to_universal_time_dst({{2024, 2, 29}, {1, 2, 3}}),
          os:type(), list_to_integer(os:getpid()) > 0,
          attempt(fun() -> os:putenv("A=", "") end),
          attempt(fun() -> os:set_signal(odd, ignore) end)]).

log(#{level := Level, msg := Message}, #{config := Owner}) -> Owner ! {logged, Level, Message}.

init([]) -> {ok, []}.
handle_call(ping, _, State) -> {reply, pong, State}.
handle_cast(_, State) -> {noreply, State}.

attempt(Action) -> try Action() catch Class:Reason -> {Class, Reason} end.

show(Term) -> io:format("~p~n", [Term]).
