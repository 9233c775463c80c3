%% Gives `inet_db` the settings in the file that kernel's `inetrc` or `ERL_INETRC` names.
-module(joist_inetrc).

-export([load/0]).

-spec load() -> ok.
load() ->
    case application:get_env(kernel, inetrc, os:getenv("ERL_INETRC", "")) of
        "" -> ok;
        File -> load(File)
    end.

%% As on OTP, a fault is logged and the program goes on.
-spec load(file:name_all()) -> ok.
load(File) ->
    case file:consult(File) of
        {ok, Settings} ->
            lists:foreach(fun(Setting) -> check(File, Setting, add(Setting)) end, Settings);
        {error, Why} ->
            logger:error("inetrc ~ts: ~ts", [File, file:format_error(Why)])
    end.

-spec check(file:name_all(), term(), term()) -> ok.
check(_, _, ok) -> ok;
check(File, Setting, _) -> logger:error("inetrc ~ts: ~0tp has no effect", [File, Setting]).

-spec add(term()) -> term().
add({file, hosts, File}) ->
    Add = fun({Ip, Name, Aliases}) -> inet_db:add_host(Ip, [Name | Aliases]) end,
    case inet_parse:hosts(File) of {ok, Hosts} -> lists:foreach(Add, Hosts); Error -> Error end;
add({file, resolv, File}) ->
    case inet_parse:resolv(File) of {ok, Found} -> inet_db:add_rc_list(Found); Error -> Error end;
add(Setting) ->
    inet_db:add_rc_list([Setting]).
