%% Starts `user_drv` at its first use, and stands in for the NIFs of `prim_tty`, in the forms that
%% OTP 26 to 29 give them. `joist_overrides` says how an override works.
-module(joist_terminal_overrides).

-export(['user_drv:start_shell'/1, 'user_drv:whereis_group'/0]).
-export(['prim_tty:isatty'/1, 'prim_tty:setlocale'/1, 'prim_tty:tty_encoding'/1,
         'prim_tty:tty_window_size'/1, 'prim_tty:write_nif'/2]).
%% From OTP 28 on.
-export(['prim_tty:load'/0, 'prim_tty:tty_create'/1, 'prim_tty:tty_init'/2,
         'prim_tty:tty_select'/2, 'prim_tty:read_nif'/3]).
%% Up to OTP 27.
-export(['prim_tty:tty_create'/0, 'prim_tty:tty_init'/3, 'prim_tty:tty_set'/1,
         'prim_tty:tty_select'/3, 'prim_tty:read_nif'/2, 'prim_tty:tty_read_signal'/2]).
%% From OTP 29 on.
-export(['prim_tty:setupterm_nif'/0, 'prim_tty:tigetstr_nif'/1, 'prim_tty:tigetnum_nif'/1,
         'prim_tty:tigetflag_nif'/1, 'prim_tty:tputs_nif'/2]).
%% Up to OTP 28.
-export(['prim_tty:tgetent_nif'/1, 'prim_tty:tgetstr_nif'/1, 'prim_tty:tgetnum_nif'/1,
         'prim_tty:tgetflag_nif'/1]).

-define(READ_SIZE, 1024).

%% `prim_tty` does not look into its handle on a terminal, which here names the stream to write to.
-type tty() :: joist:stream().
%% Text with a zero after it.
-type c_string() :: [iodata() | 0].

-spec 'user_drv:start_shell'(map()) -> ok | {error, term()}.
'user_drv:start_shell'(Arguments) ->
    joist_terminal:take_over(),
    user_drv:start_shell(Arguments).

-spec 'user_drv:whereis_group'() -> pid() | undefined.
'user_drv:whereis_group'() ->
    case whereis(user_drv) of
        undefined -> whereis(user);
        _ -> user_drv:whereis_group()
    end.

-spec 'prim_tty:load'() -> ok.
'prim_tty:load'() -> ok.

-spec 'prim_tty:isatty'(stdin | stdout | stderr) -> boolean().
'prim_tty:isatty'(Name) -> joist:is_terminal(stream(Name)).

-spec stream(stdin | stdout | stderr) -> input | joist:stream().
stream(stdin) -> input;
stream(stdout) -> output;
stream(stderr) -> error;
stream(_) -> error(badarg).

-spec 'prim_tty:tty_create'() -> {ok, tty()}.
'prim_tty:tty_create'() -> create(output).

-spec 'prim_tty:tty_create'(stdout | stderr) -> {ok, tty()}.
'prim_tty:tty_create'(Name) -> create(stream(Name)).

%% Raw mode ends with the process that has the terminal.
-spec create(tty()) -> {ok, tty()}.
create(output) ->
    Owner = self(),
    _ = spawn(fun() ->
                  Monitor = monitor(process, Owner),
                  receive {'DOWN', Monitor, _, _, _} -> joist:set_raw_mode(false) end
              end),
    {ok, output};
create(error) ->
    {ok, error}.

-spec 'prim_tty:setlocale'(tty()) -> boolean().
'prim_tty:setlocale'(_) -> joist:locale_encoding() =:= unicode.

-spec 'prim_tty:tty_encoding'(tty()) -> utf8.
'prim_tty:tty_encoding'(_) -> utf8.

-spec 'prim_tty:tty_window_size'(tty()) -> {ok, {pos_integer(), pos_integer()}} | {error, enotsup}.
'prim_tty:tty_window_size'(Tty) ->
    case joist:terminal_size(Tty) of
        error -> {error, enotsup};
        Size -> {ok, Size}
    end.

-spec 'prim_tty:tty_init'(tty(), #{input := atom(), _ => _}) -> ok | {error, enotsup}.
'prim_tty:tty_init'(output, #{input := Mode}) -> set_raw_mode(Mode =:= raw);
'prim_tty:tty_init'(error, _) -> ok.

%% It only prepares the modes for `tty_set/1`, and `user_drv` asks for none but raw ones.
-spec 'prim_tty:tty_init'(tty(), stdout, map()) -> ok.
'prim_tty:tty_init'(_, _, _) -> put(?MODULE, raw), ok.

-spec 'prim_tty:tty_set'(tty()) -> ok | {error, enotsup}.
'prim_tty:tty_set'(_) -> set_raw_mode(get(?MODULE) =:= raw).

-spec set_raw_mode(boolean()) -> ok | {error, enotsup}.
set_raw_mode(IsRaw) ->
    case joist:set_raw_mode(IsRaw) of
        ok -> ok;
        {error, _} -> {error, enotsup}
    end.

-spec 'prim_tty:write_nif'(tty(), iodata()) -> ok | {error, atom()}.
'prim_tty:write_nif'(Tty, Bytes) -> joist:write_output(Tty, Bytes).

-spec 'prim_tty:tty_select'(tty(), reference()) -> ok.
'prim_tty:tty_select'(Tty, Tag) -> joist_tty:select(Tty, Tag).

-spec 'prim_tty:tty_select'(tty(), reference(), reference()) -> ok.
'prim_tty:tty_select'(Tty, SignalTag, Tag) ->
    joist_tty:select_signals(Tty, SignalTag),
    joist_tty:select(Tty, Tag).

-spec 'prim_tty:read_nif'(tty(), reference()) -> {ok, binary()} | {error, closed}.
'prim_tty:read_nif'(Tty, Tag) -> joist_tty:read(Tty, Tag, ?READ_SIZE).

-spec 'prim_tty:read_nif'(tty(), reference(), pos_integer()) -> {ok, binary()} | {error, closed}.
'prim_tty:read_nif'(Tty, Tag, Limit) -> joist_tty:read(Tty, Tag, min(Limit, ?READ_SIZE)).

-spec 'prim_tty:tty_read_signal'(tty(), reference()) -> {ok, winch | cont}.
'prim_tty:tty_read_signal'(_, _) -> {ok, joist_tty:take_signal()}.

-spec 'prim_tty:setupterm_nif'() -> ok | {error, enotsup}.
'prim_tty:setupterm_nif'() -> find_terminal().

-spec 'prim_tty:tgetent_nif'(c_string()) -> ok | {error, enotsup}.
'prim_tty:tgetent_nif'(_) -> find_terminal().

-spec find_terminal() -> ok | {error, enotsup}.
find_terminal() ->
    case joist_terminfo:is_known() of
        true -> ok;
        false -> {error, enotsup}
    end.

-spec 'prim_tty:tigetstr_nif'(c_string()) -> {ok, binary()} | false.
'prim_tty:tigetstr_nif'([Name, 0]) -> joist_terminfo:string(Name).

-spec 'prim_tty:tgetstr_nif'(c_string()) -> {ok, binary()} | false.
'prim_tty:tgetstr_nif'([Code, 0]) -> joist_terminfo:termcap_string(Code).

%% In spite of their names, this and the next take termcap's codes.
-spec 'prim_tty:tigetnum_nif'(c_string()) -> integer().
'prim_tty:tigetnum_nif'([Code, 0]) -> joist_terminfo:termcap_number(Code).

-spec 'prim_tty:tigetflag_nif'(c_string()) -> boolean().
'prim_tty:tigetflag_nif'([Code, 0]) -> joist_terminfo:termcap_flag(Code).

-spec 'prim_tty:tgetnum_nif'(c_string()) -> integer().
'prim_tty:tgetnum_nif'([Code, 0]) -> joist_terminfo:termcap_number(Code).

-spec 'prim_tty:tgetflag_nif'(c_string()) -> boolean().
'prim_tty:tgetflag_nif'([Code, 0]) -> joist_terminfo:termcap_flag(Code).

-spec 'prim_tty:tputs_nif'(c_string(), [integer()]) -> {ok, binary()}.
'prim_tty:tputs_nif'([String, 0], Parameters) -> {ok, joist_terminfo:expand(String, Parameters)}.
