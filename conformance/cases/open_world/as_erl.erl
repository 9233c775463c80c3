%% Under the name `erl`, an open program takes that command's arguments. See the script.
-module(as_erl).
-export([main/1, greet/1, with_peer/0, restart_once/0]).

%% Prints the program that is to be called `erl`, and this module's folder.
main(_) ->
    Own = filename:join([code:root_dir(), "bin", "erl"]),
    Erl = case filelib:is_regular(Own) of true -> Own; false -> code:root_dir() end,
    io:format("~ts~n~ts~n", [Erl, filename:dirname(code:which(?MODULE))]).

greet(Words) -> io:format("~p ~p~n", [Words, init:get_plain_arguments()]).

with_peer() ->
    Options = #{connection => standard_io, args => ["-kernel", "colour", "green"]},
    {ok, Peer, _} = peer:start_link(Options),
    io:format("~p~n", [peer:call(Peer, application, get_env, [kernel, colour])]),
    peer:stop(Peer).

restart_once() ->
    case file:read_file("first_run") of
        {ok, Pid} ->
            io:format("again, in the same process: ~p~n", [binary_to_list(Pid) =:= os:getpid()]),
            Names = ["SET", "EMPTY", "UNSET", "ERL_FLAGS"],
            io:format("~p~n", [[os:getenv(Name) || Name <- Names]]),
            halt();
        {error, enoent} ->
            ok = file:write_file("first_run", os:getpid()),
            [os:putenv(Name, Value) || {Name, Value} <- [{"SET", "=1"}, {"EMPTY", ""},
                                                         {"ERL_FLAGS", "-s erlang halt"}]],
            os:unsetenv("UNSET"),
            init:restart()
    end.
