%% Raw mode, passwords, terminfo, and a local and a remote shell, for the script that types at them.
-module(terminal_sessions).
-export([main/1, start_parrot/0]).
%% It stands in for epmd, so that the nodes need no port that others may have.
-export([start_link/0, register_node/3, port_please/2, address_please/3, listen_port_please/2]).

main(["size"]) ->
    io:format("~w~n", [{io:columns(), io:rows(), io:columns(standard_error)}]);
main(["terminfo"]) ->
    Try = fun(Call) -> try Call() catch error:Reason -> Reason end end,
    [io:format("~w~n", [Try(Call)])
     || Call <- [fun io_ansi:enabled/0, fun io_ansi:clear/0, fun io_ansi:red/0,
                 fun() -> io_ansi:cursor(3, 4) end,
                 fun() -> io_ansi:tput("u6") end,
                 fun() -> [io_ansi:tigetnum(Code) || Code <- ["co", "Co"]] end,
                 fun() -> [io_ansi:tigetflag(Code) || Code <- ["xn", "hc"]] end]];
main(["password"]) ->
    Leader = group_leader(),
    {error, enotsup} = io:get_password(),
    undefined = shell:whereis(),
    ok = io:setopts([binary]),
    Name = io:get_line("name: "),
    ok = shell:start_interactive({noshell, raw}),
    io:format("password: "),
    Password = io:get_password(),
    io:format(standard_error, "a warning~n", []),
    Key = io:get_chars("key: ", 10),
    ok = shell:start_interactive({noshell, cooked}),
    Town = io:get_line("town: "),
    io:format("~tp~n", [{Name, Password, Key, Town, Leader =:= whereis(user)}]);
main(["waiting"]) ->
    Main = self(),
    spawn(fun() -> Main ! {read, io:get_chars("first: ", 1)} end),
    wait_for_file("go"),
    ok = shell:start_interactive({noshell, raw}),
    io:format("raw: "),
    receive {read, Key} -> io:format("~w\r\n", [Key]) end;
main(["pipe"]) ->
    First = io:get_line(""),
    Raw = shell:start_interactive({noshell, raw}),
    Lines = read_lines(),
    io:format("~tp~n", [{First, Raw, length(Lines), lists:usort(Lines)}]);
main(["echo"]) ->
    ok = io:setopts([{echo, true}]),
    ok = io:setopts(standard_error, [{onlcr, true}]),
    io:format(standard_error, "~p~n", [[io:get_line("> "), io:read("> "), io:get_line("")]]);
main(["shell"]) ->
    ok = application:set_env(stdlib, shell_slogan, "A shell"),
    ok = shell:start_interactive(),
    {error, already_started} = shell:start_interactive(),
    timer:sleep(infinity);
main(["parrot"]) ->
    ok = application:set_env(stdlib, shell_slogan, "A parrot"),
    ok = shell:start_interactive({?MODULE, start_parrot, []}),
    timer:sleep(infinity);
main(["service"]) ->
    become(service@localhost),
    io:format("serving~n"),
    eof = io:get_line("");
main(["client"]) ->
    become(client@localhost),
    ok = shell:start_interactive({remote, "service@localhost"}),
    timer:sleep(infinity).

become(Node) ->
    ok = application:set_env(kernel, epmd_module, ?MODULE),
    ok = application:set_env(kernel, inet_dist_use_interface, {127, 0, 0, 1}),
    {ok, _} = net_kernel:start(Node, #{name_domain => shortnames}).

start_link() -> ignore.
listen_port_please(_, _) -> {ok, 0}.
address_please(_, _, _) -> {ok, {127, 0, 0, 1}}.

register_node(Name, Port, _) ->
    ok = prim_file:write_file(lists:concat([Name, ".port"]), integer_to_list(Port)),
    {ok, 4}.

port_please(Name, _) ->
    {ok, Port} = prim_file:read_file(lists:concat([Name, ".port"])),
    {port, binary_to_integer(Port), 6}.

%% `file` would have `zlib` compiled, and the shell is to load it.
wait_for_file(Name) ->
    prim_file:read_file(Name) =:= {ok, <<>>} orelse begin timer:sleep(10), wait_for_file(Name) end.

read_lines() ->
    case io:get_line("") of
        eof -> [];
        Line -> [Line | read_lines()]
    end.

start_parrot() ->
    spawn(fun() ->
              ok = io:setopts([{expand_fun, fun(_) -> {yes, "cracker", []} end}]),
              io:format("heard ~w~n", [[io:get_line("say: "), io:get_password(group_leader())]]),
              halt(3)
          end).
