%% What only joist does as a node: its own epmd, its cookie, and its guards against bad peers.
-module(nodes).
-export([main/1]).

main(["free_port"]) ->
    {ok, Probe} = gen_tcp:listen(0, [{ip, loopback}]),
    {ok, Port} = inet:port(Probe),
    io:format("~b~n", [Port]);
main(["listeners"]) ->
    yes = global:register_name(name, self()),
    Own = [lists:droplast(Inode) || File <- filelib:wildcard("/proc/self/fd/*"),
                                    {ok, "socket:[" ++ Inode} <- [file:read_link(File)]],
    Table = os:cmd("cat /proc/net/tcp*"),
    Rows = [string:lexemes(Row, " ") || Row <- string:split(Table, "\n", all)],
    show(node(), [Address || [_, Local, _, "0A", _, _, _, _, _, Inode | _] <- Rows,
                             lists:member(Inode, Own), [Address, _] <- [string:split(Local, ":")]]);
main(["cookie"]) ->
    io:format("~s~n", [erlang:get_cookie()]);
main(["idle"]) ->
    io:format("ready~n"),
    io:get_line("");
main(["takeover"]) ->
    logger:set_primary_config(level, none),
    Flags = os:getenv("JOIST_FLAGS") ++ " --sname first@localhost",
    First = open_port({spawn_executable, escript:script_name()},
                      [{args, ["idle"]}, {env, [{"JOIST_FLAGS", Flags}]}, {line, 80}]),
    receive {First, {data, {eol, "ready"}}} -> ok end,
    {error, _} = net_kernel:start(first@localhost, #{name_domain => shortnames}),
    {ok, _} = net_kernel:start(second@localhost, #{name_domain => shortnames}),
    show(both, {names(), net_adm:ping(first@localhost)}),
    {os_pid, Number} = erlang:port_info(First, os_pid),
    os:cmd("kill -KILL " ++ integer_to_list(Number)),
    until(fun() -> names() =:= ["second"] end),
    show(alone, {names(), net_adm:ping(first@localhost)});
main(["faults"]) ->
    guarded(fun() -> [show(Name, Trial()) || {Name, Trial} <- bad_peer:faults()] end);
main(["atoms"]) ->
    guarded(fun() -> show(too_many_atoms, bad_peer:too_many_atoms()) end);
main(["mutants", Seed, Count]) ->
    rand:seed(exsss, list_to_integer(Seed)),
    guarded(fun() -> show(both_are_common, bad_peer:mutants(list_to_integer(Count))) end).

names() ->
    case net_adm:names(localhost) of
        {ok, Names} -> lists:sort([Name || {Name, _} <- Names]);
        {error, _} -> []
    end.

%% Another connection must outlast the trials, and they must leave nothing behind.
guarded(Trials) ->
    logger:set_primary_config(level, none),
    Bystander = bad_peer:start(),
    Holdings = fun() -> {length(processes()), length(erlang:ports()), nodes(known)} end,
    {Processes, Ports, Nodes} = Holdings(),
    Trials(),
    until(fun() ->
              {P, Q, N} = Holdings(),
              P =< Processes andalso Q =< Ports andalso N =:= Nodes
          end),
    show(bystander, bad_peer:state(Bystander)),
    show(epmd, names()).

until(Holds) -> Holds() orelse receive after 20 -> until(Holds) end.

show(Label, Value) -> io:format("~w: ~0p~n", [Label, Value]).
