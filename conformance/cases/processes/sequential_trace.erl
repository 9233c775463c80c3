%% A token follows messages and spawns, and the system tracer hears of each step.
-module(sequential_trace).
-export([main/1]).

main(_) ->
    Main = self(),
    Tracer = spawn_link(fun() -> gather([]) end),
    show(first_tracer, seq_trace:set_system_tracer(Tracer)),
    Relay = spawn(fun() -> receive {To, Word} -> To ! {Word, seq_trace:get_token(label)} end end),
    Helper = spawn(fun() -> receive {To, Word} -> seq_trace:set_token([]), To ! Word end end),
    Names = #{Main => main, Relay => relay},
    seq_trace:set_token(label, {any, "term"}),
    [false, false, false] = [seq_trace:set_token(Flag, true) || Flag <- [send, 'receive', print]],
    Relay ! {Main, hello},
    Answer = receive {hello, _} = Got -> Got end,
    seq_trace:print(noted),
    Serial = seq_trace:get_token(serial),
    Token = seq_trace:set_token([]),
    show(answer, {Answer, Serial, seq_trace:get_token()}),
    Delivered = erlang:trace_delivered(all),
    receive {trace_delivered, all, Delivered} -> Tracer ! {report, Main} end,
    receive {steps, Steps} -> [show(step, rename(Step, Names)) || Step <- lists:sort(Steps)] end,
    show(last_tracer, seq_trace:set_system_tracer(false) =:= Tracer),

    seq_trace:set_token(Token),
    spawn_link(fun() -> Main ! {child, seq_trace:get_token(label)} end),
    Inherited = receive {child, Label} -> Label end,
    %% The runtime's messages leave the token, and a process's take it away.
    erlang:send_after(0, Main, timer),
    receive timer -> ok end,
    Monitor = monitor(process, Relay),
    receive {'DOWN', Monitor, _, _, _} -> ok end,
    Kept = seq_trace:get_token(label),
    Helper ! {Main, plain},
    receive plain -> show(tokens, {Inherited, Kept, seq_trace:get_token()}) end,
    show(broken_link, exit_steps(false, fun(To) -> link(To), exit(bye) end)),
    show(sensitive, exit_steps(true, fun(To) -> link(To), exit(bye) end)),
    show(sent_exit, exit_steps(false, fun(To) -> exit(To, bye) end)).

exit_steps(IsSensitive, Exit) ->
    Main = self(),
    seq_trace:set_system_tracer(Main),
    Receiver = spawn(fun() ->
        process_flag(trap_exit, true),
        process_flag(sensitive, IsSensitive),
        Main ! ready,
        receive {'EXIT', _, _} -> seq_trace:set_token([]), Main ! done end
    end),
    receive ready -> ok end,
    spawn(fun() -> seq_trace:set_token(send, true), Exit(Receiver) end),
    receive done -> ok end,
    Delivered = erlang:trace_delivered(all),
    receive {trace_delivered, all, Delivered} -> ok end,
    receive {seq_trace, _, {Kind, _, _, _, {'EXIT', _, Why}}} -> [{Kind, Why}] after 0 -> [] end.

gather(Steps) ->
    receive
        {seq_trace, Label, {Kind, Serial, From, To, Message}} ->
            gather([{Serial, Kind, Label, From, To, Message} | Steps]);
        {report, To} ->
            To ! {steps, Steps},
            gather([])
    end.

rename(Pid, Names) when is_pid(Pid) -> map_get(Pid, Names);
rename(Tuple, Names) when is_tuple(Tuple) ->
    list_to_tuple([rename(Element, Names) || Element <- tuple_to_list(Tuple)]);
rename(Other, _) -> Other.

show(Label, Term) -> io:format("~p: ~0p~n", [Label, Term]).
