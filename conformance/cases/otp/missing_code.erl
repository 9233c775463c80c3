%% Corners of the VM: handlers of missing functions, questions about code, ports and `display`.
-module(missing_code).
-export([main/1, '$handle_undefined_function'/2, undefined_function/3, id/1]).
-compile(nowarn_unexported_function).

main(_) ->
    %% First, because OTP writes this past its own standard output.
    erlang:display({shown, "text"}),
    missing_functions(),
    code_questions(),
    ports(),
    show(progname, fun() -> init:get_argument(progname) end).

missing_functions() ->
    Module = ?MODULE:id(?MODULE),
    show(module_handler, fun() ->
        {?MODULE:direct(), Module:variable(1), apply(Module, applied, ?MODULE:id([1, 2])),
         lists:map(fun ?MODULE:as_fun/1, [3]), Module:private(4), private(5)}
    end),
    show(handler_raises, fun() -> Module:refused(1) end),
    show(no_handler, fun() -> (?MODULE:id(lists)):absent(1) end),
    show(process_handler, fun() ->
        Old = process_flag(error_handler, ?MODULE),
        Results = {(?MODULE:id(absent)):call(1), Module:passed_on(2)},
        {Old, process_flag(error_handler, Old), Results}
    end),
    show(handler_restored, fun() -> (?MODULE:id(absent)):call(1) end).

code_questions() ->
    show(old_code, fun() -> erlang:check_old_code(lists) end),
    show(old_code, fun() -> erlang:check_old_code(?MODULE:id(1)) end),
    show(process_code, fun() -> erlang:check_process_code(self(), lists) end),
    show(process_code, fun() ->
        async = erlang:check_process_code(whereis(init), lists, [{async, tag}, {allow_gc, true}]),
        receive {check_process_code, _, _} = Answer -> Answer end
    end),
    show(process_code, fun() -> erlang:check_process_code(?MODULE:id(self), lists) end),
    show(watchers, fun() -> {erlang:system_monitor(), erlang:system_profile()} end),
    show(preloaded, fun() ->
        {[lists:member(Module, erlang:pre_loaded()) || Module <- [erlang, zlib, lists]],
         code:which(erlang), code:is_loaded(init), is_list(code:which(lists))}
    end),
    show(no_lines, fun() -> zlib:uncompress(<<1>>) end),
    show(no_lines, fun() -> binary_to_integer(?MODULE:id(<<"a">>)) end).

ports() ->
    process_flag(trap_exit, true),
    {{input, Input}, {output, Output}} = statistics(io),
    Port = open_port({spawn, "cat"}, [{packet, 1}]),
    port_command(Port, "abc"),
    receive {Port, {data, "abc"}} -> ok end,
    {{input, MoreInput}, {output, MoreOutput}} = statistics(io),
    show(traffic, fun() -> {MoreInput - Input >= 3, MoreOutput - Output >= 3} end),
    monitor(port, Port),
    Port ! {self(), close},
    show(closing, fun() -> [receive Message -> atoms(Message) end || _ <- [1, 2, 3]] end).

atoms(Tuple) -> [Element || Element <- tuple_to_list(Tuple), is_atom(Element)].

'$handle_undefined_function'(refused, Arguments) ->
    error_handler:raise_undef_exception(?MODULE, refused, Arguments);
'$handle_undefined_function'(Name, Arguments) ->
    {handled, Name, Arguments}.

undefined_function(absent, Name, Arguments) -> {intercepted, Name, Arguments};
undefined_function(Module, Name, Arguments) ->
    error_handler:undefined_function(Module, Name, Arguments).

private(Value) -> {private, Value}.

id(Value) -> Value.

show(Label, Probe) ->
    Result = try Probe() catch Class:Reason:Stack -> {Class, Reason, hd(Stack)} end,
    io:format("~w: ~0p~n", [Label, Result]).
