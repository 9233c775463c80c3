%% An application without a main function. Its executable runs until it is sent SIGTERM.
-module(heartbeat).
-behaviour(application).
-behaviour(supervisor).
-export([start/2, stop/1, init/1]).

-spec start(application:start_type(), []) -> {ok, pid(), string()}.
start(_Type, []) ->
    {ok, Name} = application:get_env(name),
    {ok, Supervisor} = supervisor:start_link(?MODULE, []),
    io:format("~s is up~n", [Name]),
    {ok, Supervisor, Name}.

-spec stop(string()) -> ok.
stop(Name) ->
    io:format("~s is down~n", [Name]).

-spec init([]) -> {ok, {supervisor:sup_flags(), []}}.
init([]) ->
    {ok, {#{}, []}}.
