%% The services of kernel that a node needs. They start with a program that has a node name, and
%% otherwise at their first use, so that other programs do not pay for loading them.
-module(joist_node).

-export([children/0, start_services/0, find_domain/0, write_cookie/1, check_peer_name/1]).

-define(COOKIE_LETTERS, 32).

%% What `kernel_sup` starts with.
-spec children() -> [supervisor:child_spec()].
children() ->
    _ = [joist:set_dist_buffer_limit(Bytes)
         || Bytes <- [persistent_term:get({init, dist_buffer_limit}, none)], Bytes =/= none],
    IsSet = fun(Flag) -> init:get_argument(Flag) =/= error end,
    ControlsApplications = application:get_env(
        kernel, start_dist_ac, application:get_env(kernel, distributed) =/= undefined),
    IsWanted = IsSet(name) orelse IsSet(sname) orelse ControlsApplications,
    case IsWanted andalso application:get_env(kernel, start_distribution, true) of
        false ->
            [];
        true ->
            Network = #{id => net_sup, start => {erl_distribution, start_link, []},
                        type => supervisor},
            [worker(global_name_server, global)]
                ++ [worker(dist_ac, dist_ac) || ControlsApplications]
                ++ [Network, worker(global_group, global_group),
                    worker(kernel_config, kernel_config)]
    end.

-spec worker(atom(), module()) -> supervisor:child_spec().
worker(Id, Module) -> #{id => Id, start => {Module, start_link, []}, shutdown => 2000}.

%% Starts what `global` and `net_kernel:start/2` need, unless it runs.
-spec start_services() -> ok.
start_services() ->
    _ = [supervisor:start_child(kernel_sup, worker(Id, Module))
         || whereis(global_group) =:= undefined,
            {Id, Module} <- [{global_name_server, global}, {global_group, global_group}]],
    ok.

%% A long name without a host gets this machine's full name.
-spec find_domain() -> ok.
find_domain() ->
    _ = [inet_db:set_domain(Domain)
         || inet_db:res_option(domain) =:= "", [_, Domain] <- [string:split(full_name(), ".")]],
    ok.

-spec full_name() -> string().
full_name() ->
    Own = joist:host_name(),
    case lists:member($., Own) orelse joist:resolve_name(Own, inet) of
        {ok, Canonical, _} -> Canonical;
        _ -> Own
    end.

%% Makes the user's cookie file. OTP draws its cookie from the clock, and leaves the file open to
%% others until it is written. This one is whole and private before it has its name.
-spec write_cookie(file:filename()) -> ok | {error, string()}.
write_cookie(File) ->
    Cookie = [$A + joist:unpredictable_word() rem 26 || _ <- lists:seq(1, ?COOKIE_LETTERS)],
    Folder = lists:concat([File, ".", joist:unpredictable_word()]),
    Draft = filename:join(Folder, "cookie"),
    Steps = [fun() -> file:make_dir(Folder) end,
             fun() -> file:change_mode(Folder, 8#700) end,
             fun() -> file:write_file(Draft, Cookie, [exclusive]) end,
             fun() -> file:change_mode(Draft, 8#400) end,
             fun() -> file:make_link(Draft, File) end],
    Outcome = lists:foldl(fun(Step, ok) -> Step(); (_, Error) -> Error end, ok, Steps),
    _ = file:del_dir_r(Folder),
    case Outcome of
        ok -> ok;
        %% Another node has made one meanwhile.
        {error, eexist} -> ok;
        {error, Reason} ->
            {error, lists:concat(["The node has no cookie, and cannot write one to ", File, ": ",
                                  file:format_error(Reason), ". Give it one with --cookie-file."])}
    end.

%% The handshake makes an atom of a peer's name before it checks the cookie, so anyone could fill
%% the table of atoms. New names are refused while the program still has room.
-spec check_peer_name(string()) -> ok.
check_peer_name(Name) ->
    HasRoom = erlang:system_info(atom_count) < erlang:system_info(atom_limit) div 4 * 3,
    try HasRoom orelse list_to_existing_atom(Name) of
        _ -> ok
    catch
        error:_ -> exit(too_many_atoms)
    end.
