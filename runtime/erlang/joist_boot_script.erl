%% The boot script of a program that runs as `erl`. Its modules load as they are called and kernel
%% is joist's own, so what is left of a script is its code path and its other applications.
-module(joist_boot_script).

-export([read/0, run/1]).

-export_type([script/0]).

-type script() :: [tuple()].

-define(USER_SETTINGS, {apply, {c, erlangrc, []}}).

%% The script that `-boot` names.
-spec read() -> script().
read() ->
    Name = case init:get_argument(boot) of {ok, Names} -> lists:last(Names); error -> ["start"] end,
    File = lists:append(Name) ++ ".boot",
    case {prim_file:read_file(File), filename:basename(File, ".boot")} of
        {{ok, Bytes}, _} when Name =/= ["start"] -> decode(File, Bytes);
        {_, "no_dot_erlang"} -> [];
        {_, Standard} when Standard =:= "start"; Standard =:= "start_clean" -> [?USER_SETTINGS];
        {_, "start_sasl"} -> [{apply, {application, start, [sasl, permanent]}}, ?USER_SETTINGS];
        {{error, Why}, _} -> fail("-boot ~ts: ~ts", [File, erl_posix_msg:message(Why)])
    end.

-spec decode(string(), binary()) -> script().
decode(File, Bytes) ->
    case try binary_to_term(Bytes) catch error:badarg -> none end of
        {script, _, Steps} -> lists:flatmap(fun select/1, Steps);
        _ -> fail("-boot ~ts: it is not a boot script", [File])
    end.

-spec select(tuple()) -> script().
select({path, Folders}) ->
    [{apply, {code, add_pathsz, [lists:map(fun expand/1, Folders)]}}];
select({apply, {application, load, [{application, Name, _}]}}) when Name =:= stdlib ->
    [];
select({apply, {application, start_boot, [Name, Type]}}) ->
    [{apply, {application, start, [Name, Type]}} || Name =/= kernel, Name =/= stdlib];
select({apply, _} = Step) ->
    [Step];
select(_) ->
    [].

-spec expand(string()) -> string().
expand([$$ | Path]) ->
    {Name, Rest} = lists:splitwith(fun(C) -> C =/= $/ end, Path),
    Given = [Value || {boot_var, Words} <- init:get_arguments(), Value <- values(Name, Words)],
    case Given ++ [code:root_dir() || Name =:= "ROOT"] of
        [Folder | _] -> Folder ++ Rest;
        [] -> fail("the boot script needs -boot_var ~ts", [Name])
    end;
expand(Folder) ->
    Folder.

-spec values(string(), [string()]) -> [string()].
values(Name, [Key, Value | Words]) -> [Value || Key =:= Name] ++ values(Name, Words);
values(_, _) -> [].

-spec run(script()) -> ok.
run(Script) -> lists:foreach(fun run_step/1, Script).

-spec run_step(tuple()) -> term().
run_step({apply, {application, start, [Name, Type]}}) ->
    joist_applications:require(Name, application:start(Name, Type));
run_step({apply, {Module, Function, Arguments}}) ->
    apply(Module, Function, Arguments).

%% With the status that `erl` has.
-spec fail(io:format(), [term()]) -> no_return().
fail(Format, Arguments) ->
    joist_stdio:complain(["joist: " | io_lib:format(Format, Arguments)]),
    joist:halt(1, []).
