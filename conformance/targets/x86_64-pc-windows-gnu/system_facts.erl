%% What a program sees of Windows: its type, its arguments, its variables and its clocks.
-module(system_facts).
-export([main/1]).

main(Arguments) ->
    {win32, nt} = os:type(),
    {Major, _, _} = os:version(),
    true = Major >= 6,
    "x86_64-pc-windows-gnu" = erlang:system_info(system_architecture),
    ["two words", "Ünï \x{65E5}\x{672C} \x{1F600}", "a\"b\\", "*"] = Arguments,
    utf8 = file:native_name_encoding(),
    [begin Check(), io:format("~w~n", [Name]) end
     || {Name, Check} <- [{variables, fun variables/0}, {clocks, fun clocks/0},
                          {refusals, fun refusals/0}]],
    io:format("~ts~n", [lists:nth(2, Arguments)]).

variables() ->
    "\x{3B1}\x{1F600}" = os:getenv("GREEK"),
    Root = os:getenv("SystemRoot"),
    [_, $: | _] = Root = os:getenv("SYSTEMROOT"),
    true = os:putenv("Mixed", "one"),
    true = os:putenv("MIXED", "två"),
    "två" = os:getenv("mixed"),
    [{"Mixed", "två"}] = [Pair || {Name, _} = Pair <- os:env(), string:equal(Name, "mixed", true)],
    true = os:unsetenv("mIXED"),
    false = os:getenv("Mixed"),
    Home = os:getenv("USERPROFILE"),
    {ok, [[Home]]} = init:get_argument(home).

%% The script sets the zone of Berlin.
clocks() ->
    {{2020, 1, 15}, {13, 0, 0}} = erlang:universaltime_to_localtime({{2020, 1, 15}, {12, 0, 0}}),
    {{2020, 7, 15}, {14, 0, 0}} = erlang:universaltime_to_localtime({{2020, 7, 15}, {12, 0, 0}}),
    {{2020, 7, 15}, {12, 0, 0}} = erlang:localtime_to_universaltime({{2020, 7, 15}, {14, 0, 0}}),
    [] = calendar:local_time_to_universal_time_dst({{2020, 3, 29}, {2, 30, 0}}),
    [{_, {0, 30, 0}}, {_, {1, 30, 0}}] =
        calendar:local_time_to_universal_time_dst({{2020, 10, 25}, {2, 30, 0}}),
    Start = erlang:monotonic_time(millisecond),
    timer:sleep(20),
    true = erlang:monotonic_time(millisecond) - Start >= 20.

refusals() ->
    badarg = try os:set_signal(sigterm, handle) catch error:Reason -> Reason end,
    {error, {load_failed, Text}} = erlang:load_nif("library", 0),
    [_ | _] = string:find(Text, "does not support NIFs on Windows").
