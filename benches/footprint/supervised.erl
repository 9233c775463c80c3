%% A gen_server under a supervisor, and a call to the logger.
-module(supervised).
-export([main/1, init/1, handle_call/3, handle_cast/2]).

main(_) ->
    {ok, _} = supervisor:start_link(?MODULE, supervisor),
    logger:info("below the default level"),
    io:format("~p~n", [[gen_server:call(counter, next) || _ <- [1, 2, 3]]]).

init(supervisor) ->
    Start = {gen_server, start_link, [{local, counter}, ?MODULE, counter, []]},
    {ok, {#{}, [#{id => counter, start => Start}]}};
init(counter) ->
    {ok, 0}.

handle_call(next, _From, Count) -> {reply, Count + 1, Count + 1}.

handle_cast(_Request, Count) -> {noreply, Count}.
