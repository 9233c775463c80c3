%% What happens between kernel's start and the main function: the last settings, and the start of
%% the program's applications.
-module(joist_applications).

-export([start/1, require/2]).

-spec start(joist:program()) -> ok.
start(#{start := Applications, main := Main} = Program) ->
    _ = [joist_settings:preset(joist_settings:config()) || #{presets_config := true} <- [Program]],
    _ = [Prelude() || #{prelude := Prelude} <- [Program]],
    _ = [joist_settings:restore_added() || #{presets_config := true} <- [Program]],
    %% A service is nothing without its applications, so it ends when one of them does.
    Type = case Main of none -> permanent; _ -> temporary end,
    _ = [require(Name, application:ensure_all_started(Name, Type)) || Name <- Applications],
    _ = joist:if_reached(init, get_status, 0,
                         fun() -> persistent_term:put({init, progress}, started) end),
    _ = joist:if_reached(joist_code, start, 0, fun() -> joist_settings:run_calls() end),
    ok.

%% Ends the program if the application has not started.
-spec require(atom(), ok | {ok, term()} | {error, term()}) -> ok.
require(Name, {error, Reason}) ->
    joist_stdio:complain(io_lib:format("Could not start application ~tw: ~tp", [Name, Reason])),
    halt(1);
require(_, _) ->
    ok.
