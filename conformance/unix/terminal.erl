%% Makes its terminal raw, and then ends in the way that its argument names.
-module(terminal).
-export([main/1]).

main([How | _]) ->
    ok = logger:set_primary_config(level, none),
    ok = shell:start_interactive({noshell, raw}),
    true = is_raw(),
    finish(How).

finish("return") -> ok;
finish("halt") -> halt(3);
finish("no_flush") -> halt(4, [{flush, false}]);
finish("slogan") -> halt("slogan");
finish("abort") -> halt(abort);
finish("stop") -> init:stop(5), timer:sleep(infinity);
finish("raise") -> error(oops);
finish("killed") -> exit(self(), kill);
finish("memory") -> byte_size(binary:copy(list_to_binary(os:getpid()), 1 bsl 28));
finish("default_again") ->
    ok = os:set_signal(sigterm, default),
    finish("TERM");
finish("broken_pipe") ->
    ok = os:set_signal(sigpipe, default),
    finish("PIPE");
finish("driver_killed") ->
    exit(whereis(user_drv), kill),
    wait_until(fun() -> not is_raw() end);
finish("ignored") ->
    kill("HUP"),
    true = is_raw();
finish("suspend") ->
    kill("TSTP"),
    wait_until(fun() -> filelib:is_file("continued") andalso is_raw() end),
    io:format("raw again~n");
finish(Signal) ->
    kill(Signal),
    timer:sleep(infinity).

kill(Signal) ->
    "" = os:cmd("kill -" ++ Signal ++ " " ++ os:getpid()).

is_raw() ->
    ["-echo", "-icanon", "-opost"] -- string:lexemes(os:cmd("stty -a <$DEVICE"), " \n") =:= [].

wait_until(Condition) ->
    Condition() orelse begin timer:sleep(10), wait_until(Condition) end.
