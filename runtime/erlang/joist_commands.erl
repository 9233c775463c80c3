%% The commands of a release other than `start` and `version`. Each does what the script of the
%% release's tool does, and all but Mix's `eval` reach the running service from a hidden node.
-module(joist_commands).

-export([run/4]).

-type flag() :: joist_vm_args:flag().

%% What a second node must share with the service in order to reach it.
-define(SHARED_FLAGS, [setcookie, proto_dist, epmd_module, erl_epmd_port, ssl_dist_opt,
                       ssl_dist_optfile, env, pa, pz]).
-define(SHARED_SETTINGS, [net_ticktime, net_tickintensity, net_setuptime, epmd_module, inetrc,
                          erl_epmd_node_listen_port, inet_dist_connect_options]).

-spec run(string(), [joist:argument()], [flag()], joist:program()) -> joist:program().
run(Command, Words, Flags, #{release := #{tool := Tool} = Release, config := Config} = Program) ->
    check_usage(Command, Words),
    Action =
        case joist_settings:node_name(Flags) of
            Named when Command =:= "eval", Tool =:= mix orelse Named =:= none ->
                joist_settings:apply(without_name(Flags), Config),
                fun() -> evaluate_here(Words, Release) end;
            none ->
                joist_config:fail("~ts needs the service to be a node; give both the same "
                                  "RELEASE_COOKIE and RELEASE_NODE", [Command]);
            {Kind, Name} ->
                become_client(Kind, Name, Flags, Tool, Config),
                fun() -> command(Command, Tool, connect(Name), Words) end
        end,
    Program#{start := [], on_load := [], prelude => fun() -> _ = Action(), halt(0) end}.

-spec check_usage(string(), [joist:argument()]) -> term().
check_usage(Command, Words) ->
    TakesText = Command =:= "eval" orelse Command =:= "rpc",
    TakesText andalso (Words =:= [] orelse hd(Words) =:= "")
        andalso joist_config:fail("~ts needs an expression", [Command]),
    lists:all(fun is_list/1, Words)
        orelse joist_config:fail("an argument of ~ts is not UTF-8 text", [Command]).

-spec without_name([flag()]) -> [flag()].
without_name(Flags) -> [Flag || {Kind, _} = Flag <- Flags, Kind =/= name, Kind =/= sname].

-spec evaluate_here([string()], joist_release:release()) -> term().
evaluate_here([Expression | Arguments], #{tool := mix, clean_steps := Steps}) ->
    joist_release:boot(Steps),
    run_elixir(["--eval", Expression, "--" | Arguments]);
evaluate_here(Words, #{tool := relx, clean_steps := Steps}) ->
    joist_release:boot(Steps),
    print(fun() -> joist_expression:evaluate(joined(Words)) end).

-spec run_elixir([string()]) -> term().
run_elixir(Arguments) ->
    persistent_term:put({init, arguments}, Arguments),
    elixir:start_cli().

%% The service's other settings would have this node write to its logs, or wait for its cluster.
-spec become_client(name | sname, string(), [flag()], mix | relx, joist_config:config()) -> ok.
become_client(Kind, Name, Flags, Tool, Config) ->
    IsShared = fun({config, _}) -> false;
                  %% They come from `remote.vm.args`.
                  (_) when Tool =:= mix -> true;
                  ({kernel, [Key, _]}) -> lists:member(list_to_atom(Key), ?SHARED_SETTINGS);
                  ({Flag, _}) -> lists:member(Flag, ?SHARED_FLAGS)
               end,
    Unique = lists:concat(["command-", os:getpid(), "-", os:system_time() rem 1000000000, "-"]),
    Own = [{Kind, [Unique ++ Name]}, {hidden, []}, {dist_listen, ["false"]},
           {start_epmd, ["false"]}],
    Others = [Flag || {Key, _} = Flag <- without_name(Flags), not lists:keymember(Key, 1, Own),
                      IsShared(Flag)],
    Cookie = case Tool of relx -> joist_settings:cookie_in("RELX_COOKIE"); mix -> [] end,
    Kernel = [Setting || {kernel, Settings} <- Config, {Key, _} = Setting <- Settings,
                         lists:member(Key, ?SHARED_SETTINGS)],
    joist_settings:apply(joist_settings:override(Own ++ Others, Cookie), [{kernel, Kernel}]).

-spec connect(string()) -> node().
connect(Name) ->
    Host = lists:dropwhile(fun(C) -> C =/= $@ end, atom_to_list(node())),
    Node = list_to_atom(case lists:member($@, Name) of true -> Name; false -> Name ++ Host end),
    net_adm:ping(Node) =:= pong
        orelse give_up("cannot reach ~ts: it is not running, or has another cookie", [Node]),
    Node.

-spec command(string(), mix | relx, node(), [string()]) -> term().
command("pid", _, Node, _) ->
    io:format("~ts~n", [erpc:call(Node, os, getpid, [])]);
command("stop", _, Node, _) ->
    monitor_node(Node, true),
    ok = erpc:cast(Node, init, stop, []),
    receive {nodedown, Node} -> ok end;
command("rpc", mix, Node, [Expression | _]) ->
    run_elixir(["--rpc-eval", atom_to_list(Node), Expression]);
command("rpc", relx, Node, Words) ->
    {Module, Function, Arguments} = call_in(joined(Words)),
    print(fun() -> erpc:call(Node, Module, Function, Arguments) end);
command("eval", relx, Node, Words) ->
    Expressions = joist_expression:parse(joined(Words)),
    print(fun() -> element(2, erpc:call(Node, erl_eval, exprs, [Expressions, []])) end);
command("remote", mix, Node, _) ->
    %% With IEx's own options, the end of the input here would halt the service.
    Options = [{register, true}, {on_eof, stop_evaluator}],
    open_shell({remote, atom_to_list(Node), {iex, start, [Options, {erlang, self, []}]}});
command("remote", relx, Node, _) ->
    open_shell({remote, atom_to_list(Node)}).

%% `Module Function [Argument, ...]`, where the function is `start` if it is left out.
-spec call_in(string()) -> {module(), atom(), [term()]}.
call_in(Text) ->
    try
        {ok, [{atom, _, Module} | Tokens], End} = erl_scan:string(Text),
        case Tokens of
            [] -> {Module, start, []};
            [{atom, _, Function}] -> {Module, Function, []};
            [{atom, _, Function} | List] ->
                {ok, Arguments} = erl_parse:parse_term(List ++ [{dot, erl_anno:new(End)}]),
                true = is_list(Arguments),
                {Module, Function, Arguments}
        end
    catch
        error:_ -> joist_config:fail("rpc takes MODULE FUNCTION [ARGUMENT, ...], and eval takes "
                                     "an expression", [])
    end.

-spec open_shell(term()) -> no_return().
open_shell(Shell) ->
    case joist_remote_shell:start(Shell) of
        ok -> receive after infinity -> ok end;
        {error, Reason} -> give_up("cannot open a shell: ~tp", [Reason])
    end.

-spec joined([string()]) -> string().
joined(Words) -> lists:append(lists:join(" ", Words)).

-spec print(fun(() -> term())) -> ok.
print(Evaluate) ->
    try Evaluate() of
        Value -> io:format("~tp~n", [Value])
    catch
        error:{exception, Reason, _} -> give_up("error: ~tp", [Reason]);
        Class:Reason -> give_up("~w: ~tp", [Class, Reason])
    end.

-spec give_up(string(), [term()]) -> no_return().
give_up(Format, Arguments) ->
    joist_stdio:complain(["joist: ", io_lib:format(Format, Arguments)]),
    halt(1).
