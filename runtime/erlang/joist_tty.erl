%% Tells the reader of `prim_tty` of input and of signals, with the messages that it gets from
%% OTP's NIFs. Each function runs in that reader, but for `unread/1`.
-module(joist_tty).

-behaviour(gen_event).

-export([unread/1, select/2, read/3, select_signals/2, take_signal/0]).
-export([init/1, handle_event/2, handle_call/2]).

-define(UNREAD, {?MODULE, unread}).

-type listener() :: {Reader :: pid(), Ready :: term()}.

%% Keeps bytes that were taken from standard input before there was a reader.
-spec unread(binary()) -> ok.
unread(Bytes) ->
    persistent_term:put(?UNREAD, Bytes).

-spec select(joist:stream(), reference()) -> ok.
select(Tty, Tag) ->
    put(?UNREAD, persistent_term:get(?UNREAD, <<>>)),
    notify(Tty, Tag).

-spec read(joist:stream(), reference(), pos_integer()) -> {ok, binary()} | {error, closed}.
read(Tty, Tag, Limit) ->
    case take(get(?UNREAD), Limit) of
        Bytes when is_binary(Bytes) -> {notify(Tty, Tag), Bytes};
        _ -> {error, closed}
    end.

-spec take(binary(), pos_integer()) -> binary() | eof | {error, atom()}.
take(<<>>, Limit) ->
    joist:read_input(Limit);
take(Unread, Limit) ->
    {Bytes, Rest} = split_binary(Unread, min(Limit, byte_size(Unread))),
    put(?UNREAD, Rest),
    Bytes.

-spec notify(joist:stream(), reference()) -> ok.
notify(Tty, Tag) ->
    {Reader, Ready} = listener(Tty, Tag),
    _ = case get(?UNREAD) of
            <<>> -> spawn(fun() -> joist:await_input(), Reader ! Ready end);
            _ -> Reader ! Ready
        end,
    ok.

-spec listener(joist:stream(), reference()) -> listener().
listener(Tty, Tag) ->
    {self(), {select, Tty, Tag, ready_input}}.

%% From OTP 28 on, `prim_tty` has a handler of signals itself.
-spec select_signals(joist:stream(), reference()) -> ok.
select_signals(Tty, Tag) ->
    case os:type() of
        {unix, _} -> ok = gen_event:add_handler(erl_signal_server, ?MODULE, listener(Tty, Tag));
        _ -> ok
    end.

-spec take_signal() -> winch | cont.
take_signal() ->
    receive {?MODULE, Signal} -> Signal end.

-spec init(listener()) -> {ok, listener()}.
init(Listener) ->
    ok = os:set_signal(sigwinch, handle),
    ok = os:set_signal(sigcont, handle),
    {ok, Listener}.

-spec handle_event(term(), listener()) -> {ok, listener()}.
handle_event(Event, {Reader, Ready} = Listener) ->
    _ = [Reader ! Message || {Name, Signal} <- [{sigwinch, winch}, {sigcont, cont}], Name =:= Event,
                             Message <- [Ready, {?MODULE, Signal}]],
    {ok, Listener}.

-spec handle_call(term(), listener()) -> {ok, ok, listener()}.
handle_call(_, Listener) ->
    {ok, ok, Listener}.
