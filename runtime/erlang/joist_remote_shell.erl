%% Opens a shell on another node, also with OTP 25, which has no `shell:start_interactive/1`. There
%% the terminal edits each line by itself, and the program ends with the shell or with its input.
-module(joist_remote_shell).

-export([start/1]).

-type shell() :: {remote, string()} | {remote, string(), {module(), atom(), [term()]}}.

-spec start(shell()) -> ok | {error, term()}.
start(Shell) ->
    case erlang:system_info(otp_release) of
        "25" -> start_plain(Shell);
        _ -> shell:start_interactive(Shell)
    end.

-spec start_plain(shell()) -> ok | {error, term()}.
start_plain({remote, Node}) ->
    start_plain({remote, Node, {shell, start, [true]}});
start_plain({remote, Node, {Module, Function, Arguments}}) ->
    {Own, Relay} = {group_leader(), spawn(fun relay/0)},
    group_leader(Relay, self()),
    Started = rpc:call(list_to_atom(Node), Module, Function, Arguments),
    group_leader(Own, self()),
    case Started of
        {badrpc, Reason} -> {error, Reason};
        Shell -> Relay ! {shell, Shell}, ok
    end.

-spec relay() -> no_return().
relay() ->
    _ = receive
            {shell, Shell} -> monitor(process, Shell);
            {io_request, From, Tag, Request} -> spawn(fun() -> pass_on(From, Tag, Request) end);
            {'DOWN', _, process, _, _} -> halt(0);
            _ -> ok
        end,
    relay().

%% The end of the input must not reach the shell, which would halt its own node.
-spec pass_on(pid(), term(), term()) -> term().
pass_on(From, Tag, Request) ->
    user ! {io_request, self(), Tag, Request},
    receive
        {io_reply, Tag, End} when End =:= eof; element(1, End) =:= eof -> halt(0);
        Reply -> From ! Reply
    end.
