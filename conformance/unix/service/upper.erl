%% The callbacks of two applications, `upper` on `lower`, which say when they start and stop.
-module(upper).
-export([start/2, stop/1, init/1]).

start(_, Name) ->
    io:format("~s starts with ~p~n", [Name, application:get_env(setting)]),
    {ok, Supervisor} = supervisor:start_link(?MODULE, []),
    [spawn(fun() -> act(os:getenv("ACTION"), Supervisor) end) || Name =:= upper],
    {ok, Supervisor, Name}.

stop(Name) -> io:format("~s stops~n", [Name]).

init([]) -> {ok, {#{}, []}}.

act(Action, Supervisor) ->
    case {lists:keymember(upper, 1, application:which_applications()), Action} of
        {false, _} ->
            act(Action, Supervisor);
        {true, "terminate"} ->
            os:cmd("kill -TERM " ++ os:getpid());
        {true, "crash"} ->
            logger:set_primary_config(level, none),
            exit(Supervisor, kill);
        {true, "halt"} ->
            ok = logger:add_handler(file, logger_std_h, #{config => #{file => "log"}}),
            logger:notice("last words"),
            halt(5)
    end.
