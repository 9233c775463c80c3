%% Hands standard input and output over to OTP's own `user_drv`, `prim_tty` and `group`, the first
%% time that a program asks for a shell or for raw mode.
%%
%% The process `user` stays the same and starts to run `group`. So no group leader changes, and no
%% request is lost meanwhile.
-module(joist_terminal).

-export([take_over/0, callbacks/0]).

%% They also serve releases before OTP 28, whose functions Dialyzer does not see.
-dialyzer({nowarn_function, start_driver/1}).
-dialyzer({nowarn_function, run_group/2}).

-spec take_over() -> ok.
take_over() ->
    case whereis(user_drv) of
        undefined ->
            _ = ?MODULE:callbacks(),
            user ! {joist_stdio, hand_over, fun succeed/3},
            %% The answer comes from the successor.
            _ = io:getopts(user),
            ok;
        _ ->
            ok
    end.

%% The build never guesses that these are called, so this keeps them in a closed program.
-spec callbacks() -> [function()].
callbacks() ->
    [fun user_drv:init/1, fun user_drv:callback_mode/0, fun user_drv:init/3, fun user_drv:server/3,
     fun group:callback_mode/0, fun group:init/3, fun group:server/3, fun group:dumb/3].

-spec succeed([{atom(), term()}], [joist_stdio:reader()], joist_stdin:input()) -> no_return().
succeed(Options, Readers, Input) ->
    {Text, Bytes} = joist_stdin:unread([Read || {_, _, Read} <- Readers], Input),
    joist_tty:unread(Bytes),
    group_leader(self(), self()),
    Release = list_to_integer(erlang:system_info(otp_release)),
    Driver = start_driver(Release),
    Kept = [Option || {Key, _} = Option <- Options, lists:member(Key, [binary, encoding, echo])]
        ++ [{log, Log} || {log, Log} <- Options, Log =/= none],
    put_first({io_request, self(), ?MODULE, {setopts, Kept}},
              [{Driver, {data, Text}} || Text =/= <<>>]
              ++ [{io_request, From, ReplyAs, joist_stdin:request(Read)}
                  || {From, ReplyAs, Read} <- Readers]),
    run_group(Release, Driver).

%% It takes the process that is called `user` for its first group.
-spec start_driver(pos_integer()) -> pid().
start_driver(Release) ->
    %% Older ones would read at once, and take input that is meant for the shell.
    Input = if Release >= 28 -> cooked; true -> false end,
    user_drv:start(#{initial_shell => noshell, input => Input}).

%% Puts messages ahead of those that are in the mailbox.
-spec put_first(term(), [term()]) -> ok.
put_first(First, Next) ->
    self() ! First,
    lists:foreach(fun(Message) -> self() ! Message end, Next ++ take_all_but(First)).

-spec take_all_but(term()) -> [term()].
take_all_but(Kept) ->
    receive Message when Message =/= Kept -> [Message | take_all_but(Kept)] after 0 -> [] end.

-spec run_group(pos_integer(), pid()) -> no_return().
run_group(Release, Driver) when Release >= 28 ->
    %% `group` drops the first, and `gen_statem` takes the next for the parent.
    put('$ancestors', [Driver, whereis(init)]),
    {ok, State, Data, Actions} = group:init([Driver, noshell, []]),
    gen_statem:enter_loop(group, [], State, Data, {local, user}, Actions);
run_group(_, Driver) ->
    link(Driver),
    group:server([], Driver, {}, [{echo, false}, {noshell, true}]).
