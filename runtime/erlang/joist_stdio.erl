%% The I/O servers `user` and `standard_error`, which answer as OTP's do when there is no shell.
%%
%% A request is answered only when the system has its output. When a program asks for a shell or for
%% raw mode, `joist_terminal` turns `user` into OTP's own server.
-module(joist_stdio).

-export([start/0, print/1, complain/1]).

-export_type([reader/0]).

-define(READ_SIZE, 65536).

-record(device, {
    stream :: joist:stream(),
    encoding :: joist_stdin:encoding(),
    %% The other options, in the order in which `getopts` gives them.
    options :: [{atom(), term()}],
    binary = false :: boolean(),
    input = joist_stdin:new() :: joist_stdin:input(),
    %% The requests that wait for input, oldest first.
    readers = [] :: [reader()]
}).

-type device() :: #device{}.
-type reader() :: {From :: pid(), ReplyAs :: term(), joist_stdin:read()}.

%% Starts both servers and gives the one for standard input and output.
-spec start() -> pid().
start() ->
    _ = start(standard_error, error, [{onlcr, false}, {log, none}]),
    start(user, output, [{expand_fun, false}, {echo, false}, {line_history, false}, {log, none}]).

-spec start(atom(), joist:stream(), [{atom(), term()}]) -> pid().
start(Name, Stream, Options) ->
    Device = #device{stream = Stream, encoding = joist:locale_encoding(), options = Options},
    Server = spawn(fun() -> process_flag(trap_exit, true), serve(Device) end),
    register(Name, Server),
    Server.

%% Writes to standard output at once, whatever has become of its server.
-spec print(unicode:chardata()) -> ok.
print(Text) ->
    write_directly(output, Text).

%% As `print/1`, for a line on standard error.
-spec complain(unicode:chardata()) -> ok.
complain(Text) ->
    write_directly(error, [Text, $\n]).

-spec write_directly(joist:stream(), unicode:chardata()) -> ok.
write_directly(Stream, Text) ->
    IsRaw = joist:if_reached(joist_terminal, '_', '_',
                             fun() -> joist:is_raw_mode() andalso joist:is_terminal(Stream) end),
    Bytes = encode(Text, unicode, joist:locale_encoding()),
    _ = joist:write_output(Stream, add_returns(IsRaw, Bytes)),
    ok.

-spec serve(device()) -> no_return().
serve(Device) ->
    receive
        {io_request, From, ReplyAs, Request} when is_pid(From) ->
            serve(request(Request, From, ReplyAs, Device));
        {?MODULE, input} ->
            Input = joist_stdin:add(joist:read_input(?READ_SIZE), Device#device.input),
            serve(serve_readers(Device#device{input = Input}));
        {?MODULE, hand_over, Successor} ->
            Successor(options(Device), Device#device.readers, Device#device.input);
        _ ->
            serve(Device)
    end.

-spec request(term(), pid(), term(), device()) -> device().
request(Request, From, ReplyAs, #device{stream = Stream, readers = Readers} = Device) ->
    case Stream =:= output andalso joist_stdin:parse(Request, is_set(echo, Device)) of
        false ->
            {Reply, Next} = perform(Request, Device),
            From ! {io_reply, ReplyAs, Reply},
            Next;
        Read when Readers =:= [] ->
            serve_readers(Device#device{readers = [{From, ReplyAs, Read}]});
        Read ->
            Device#device{readers = Readers ++ [{From, ReplyAs, Read}]}
    end.

-spec serve_readers(device()) -> device().
serve_readers(#device{readers = []} = Device) ->
    Device;
serve_readers(#device{readers = [{From, ReplyAs, Read} | Others]} = Device) ->
    #device{input = Input, encoding = Encoding, binary = Binary} = Device,
    case joist_stdin:step(Read, Input, Encoding, Binary) of
        {done, Reply, Rest} ->
            From ! {io_reply, ReplyAs, Reply},
            serve_readers(Device#device{input = Rest, readers = Others});
        {print, Text, Next, Rest} ->
            _ = put_chars(Text, unicode, Device),
            serve_readers(Device#device{input = Rest, readers = [{From, ReplyAs, Next} | Others]});
        {not_utf8, Next, Rest} ->
            Readers = [{From, ReplyAs, Next} | Others],
            serve_readers(Device#device{encoding = latin1, input = Rest, readers = Readers});
        {starved, Next, Rest} ->
            Server = self(),
            %% Another process waits for the input, so that output goes on meanwhile.
            _ = spawn(fun() -> joist:await_input(), Server ! {?MODULE, input} end),
            Device#device{input = Rest, readers = [{From, ReplyAs, Next} | Others]}
    end.

-spec perform(term(), device()) -> {term(), device()}.
perform({put_chars, Encoding, Module, Function, Arguments}, Device) ->
    try put_chars(apply(Module, Function, Arguments), Encoding, Device) of
        invalid -> {refusal(Function, Device), Device};
        Outcome -> {Outcome, Device}
    catch
        _:_ -> {refusal(Function, Device), Device}
    end;
perform({put_chars, Encoding, Text} = Request, Device) ->
    case put_chars(Text, Encoding, Device) of
        invalid -> {refusal(Request, Device), Device};
        Outcome -> {Outcome, Device}
    end;
perform({put_chars, Module, Function, Arguments}, Device) ->
    perform({put_chars, latin1, Module, Function, Arguments}, Device);
perform({put_chars, Text}, Device) ->
    perform({put_chars, latin1, Text}, Device);
perform({put_ansi, Options, Sequence}, #device{stream = output} = Device) ->
    case joist:if_reached(io_ansi, '_', '_', fun() -> ansi_request(Sequence, Options) end) of
        false -> {{error, request}, Device};
        Request -> perform(Request, Device)
    end;
perform({requests, Requests}, Device) ->
    perform_all(Requests, {ok, Device});
perform({get_geometry, Dimension}, #device{stream = Stream} = Device) ->
    case joist:terminal_size(Stream) of
        {Columns, _} when Dimension =:= columns -> {Columns, Device};
        {_, Rows} when Dimension =:= rows -> {Rows, Device};
        _ -> {{error, enotsup}, Device}
    end;
perform(getopts, Device) ->
    {options(Device), Device};
perform({setopts, Options}, Device) when is_list(Options) ->
    %% The first mention of an option wins.
    try lists:foldr(fun set_option/2, Device, Options) of
        #device{stream = output, encoding = New} = Changed when New =/= Device#device.encoding ->
            _ = [set_encoding(Errors, New) || Errors <- [whereis(standard_error)], is_pid(Errors)],
            {ok, Changed};
        Changed ->
            {ok, Changed}
    catch
        error:function_clause -> {{error, enotsup}, Device}
    end;
perform({get_password, _}, #device{stream = output} = Device) ->
    {{error, enotsup}, Device};
perform(_, #device{stream = output} = Device) ->
    {{error, request}, Device};
perform(Request, Device) ->
    {{error, {request, Request}}, Device}.

%% Standard error follows standard output. `io:setopts/2` would add to every executable.
-spec set_encoding(pid(), unicode | latin1) -> true.
set_encoding(Server, Encoding) ->
    Watch = monitor(process, Server),
    Server ! {io_request, self(), Watch, {setopts, [{encoding, Encoding}]}},
    receive {io_reply, Watch, _} -> ok; {'DOWN', Watch, _, _, _} -> ok end,
    demonitor(Watch, [flush]).

-spec ansi_request(term(), [term()]) -> tuple().
ansi_request(Sequence, Options) ->
    IsEnabled = joist:is_terminal(output) andalso joist_terminfo:has_styles(),
    All = [{reset, false} | Options] ++ [{enabled, IsEnabled}],
    {put_chars, unicode, io_ansi, format, [[Sequence], [], All]}.

-spec perform_all(term(), {term(), device()}) -> {term(), device()}.
perform_all(_, {{error, _}, _} = Failed) -> Failed;
perform_all([Request | Requests], {_, Device}) -> perform_all(Requests, perform(Request, Device));
perform_all(_, Last) -> Last.

-spec refusal(term(), device()) -> {error, term()}.
refusal(Cause, #device{stream = output}) -> {error, Cause};
refusal(_, #device{stream = error}) -> {error, put_chars}.

-spec options(device()) -> [{atom(), term()}].
options(#device{stream = error, encoding = Encoding, options = Options}) ->
    [{encoding, Encoding} | Options] ++ [{terminal, joist:is_terminal(error)}];
options(#device{binary = Binary, encoding = Encoding, options = Options}) ->
    Options ++ [{binary, Binary}, {encoding, Encoding}, {terminal, joist:is_terminal(output)},
                {stdout, joist:is_terminal(output)}, {stderr, joist:is_terminal(error)},
                {stdin, joist:is_terminal(input)}].

-spec is_set(echo | onlcr, device()) -> boolean().
is_set(Flag, #device{options = Options}) ->
    lists:member({Flag, true}, Options).

-spec set_option(term(), device()) -> device().
set_option({encoding, Encoding}, Device) when Encoding =:= unicode; Encoding =:= utf8 ->
    Device#device{encoding = unicode};
set_option({encoding, latin1}, Device) ->
    Device#device{encoding = latin1};
set_option(Encoding, Device) when Encoding =:= unicode; Encoding =:= latin1 ->
    set_option({encoding, Encoding}, Device);
set_option({binary, Binary}, #device{stream = output} = Device) when is_boolean(Binary) ->
    Device#device{binary = Binary};
set_option({list, List}, Device) when is_boolean(List) ->
    set_option({binary, not List}, Device);
set_option({Key, Value} = Option, #device{stream = Stream, options = Options} = Device)
  when Key =:= echo, Stream =:= output, is_boolean(Value);
       Key =:= onlcr, Stream =:= error, is_boolean(Value);
       Key =:= log, Value =:= none orelse Value =:= input orelse Value =:= output
                        orelse Value =:= all ->
    Device#device{options = lists:keyreplace(Key, 1, Options, Option)};
set_option(Flag, Device) when is_atom(Flag) ->
    set_option({Flag, true}, Device).

-spec put_chars(term(), term(), device()) -> ok | invalid | {error, atom()}.
put_chars(Text, From, #device{stream = Stream, encoding = To} = Device) ->
    try
        joist:write_output(Stream, add_returns(is_set(onlcr, Device), encode(Text, From, To)))
    catch
        error:_ -> invalid
    end.

%% A terminal in raw mode does not go back to the first column by itself.
-spec add_returns(boolean(), term()) -> term().
add_returns(false, Bytes) ->
    Bytes;
add_returns(true, Bytes) ->
    [case Byte of $\n -> "\r\n"; _ -> Byte end || Byte <- binary_to_list(iolist_to_binary(Bytes))].

%% Text that is not valid gives an exception, or a term that is not iodata.
-spec encode(term(), term(), joist_stdin:encoding()) -> term().
encode(Text, latin1, latin1) ->
    iolist_to_binary(Text);
encode(Text, From, unicode) ->
    unicode:characters_to_binary(Text, From);
encode(Text, From, latin1) ->
    %% Most text is ASCII, which is the same in both encodings.
    Bytes = unicode:characters_to_binary(Text, From),
    case is_binary(Bytes) andalso unicode:bin_is_7bit(Bytes) of
        true -> Bytes;
        false -> [escape(Character) || Character <- unicode:characters_to_list(Text, From)]
    end.

-spec escape(char()) -> byte() | iolist().
escape(Character) when Character < 256 -> Character;
escape(Character) -> ["\\x{", integer_to_list(Character, 16), $}].
