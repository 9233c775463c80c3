%% Answers the I/O protocol's input requests from the bytes that standard input has given so far.
%% It has no effects: `joist_stdio` prints the prompts, fetches the bytes and sends the replies.
-module(joist_stdin).

-export([new/0, add/2, parse/2, step/4, request/1, unread/2]).

-export_type([input/0, read/0, encoding/0]).

%% Bytes are decoded this many at a time, as on OTP, so that a change of encoding applies to
%% what lies further on.
-define(DECODING_STEP, 1024).

-record(input, {
    %% Decoded and not yet taken, in UTF-8.
    text = <<>> :: binary(),
    bytes = <<>> :: binary(),
    source = open :: open | eof | {error, term()}
}).

-record(read, {
    encoding :: encoding(),
    prompt :: term(),
    prompted = false :: boolean(),
    %% Whether what is read is also printed, or the text that just has been.
    echo = false :: boolean() | {printed, binary()},
    goal :: line | {characters, non_neg_integer()} | {until, module(), atom(), [term()], term()},
    %% The text taken so far, last piece first.
    taken = [] :: [binary()]
}).

-opaque input() :: #input{}.
-opaque read() :: #read{}.
-type encoding() :: unicode | latin1.
-type step() :: {done, term(), input()}
              | {print, unicode:chardata(), read(), input()}
              | {starved | not_utf8, read(), input()}.

-spec new() -> input().
new() -> #input{}.

-spec add(binary() | eof | {error, term()}, input()) -> input().
add(Data, #input{bytes = <<>>} = Input) when is_binary(Data) -> Input#input{bytes = Data};
add(Data, #input{bytes = Bytes} = Input) when is_binary(Data) ->
    Input#input{bytes = <<Bytes/binary, Data/binary>>};
add(End, Input) -> Input#input{source = End}.

-spec parse(term(), Echo :: boolean()) -> read() | false.
parse(Request, Echo) ->
    case parse(Request) of
        false -> false;
        Read -> Read#read{echo = Echo}
    end.

-spec parse(term()) -> read() | false.
parse({get_line, Encoding, Prompt}) ->
    read(Encoding, Prompt, line);
parse({get_chars, Encoding, Prompt, Count}) when is_integer(Count), Count >= 0 ->
    read(Encoding, Prompt, {characters, Count});
parse({get_until, Encoding, Prompt, Module, Function, Arguments}) ->
    read(Encoding, Prompt, {until, Module, Function, Arguments, []});
parse({get_line, Prompt}) ->
    parse({get_line, latin1, Prompt});
parse({get_chars, Prompt, Count}) ->
    parse({get_chars, latin1, Prompt, Count});
parse({get_until, Prompt, Module, Function, Arguments}) ->
    parse({get_until, latin1, Prompt, Module, Function, Arguments});
parse(_) ->
    false.

-spec read(term(), term(), term()) -> read() | false.
read(Encoding, Prompt, Goal) when Encoding =:= unicode; Encoding =:= latin1 ->
    #read{encoding = Encoding, prompt = Prompt, goal = Goal};
read(_, _, _) ->
    false.

%% The request that lets another server finish a read, given the text from `unread/2`.
-spec request(read()) -> tuple().
request(#read{goal = {until, Module, Function, Arguments, _}} = Read) ->
    {get_until, Read#read.encoding, Read#read.prompt, Module, Function, Arguments};
request(#read{prompted = true} = Read) ->
    request(Read#read{prompt = "", prompted = false});
request(#read{goal = line} = Read) ->
    {get_line, Read#read.encoding, Read#read.prompt};
request(#read{goal = {characters, Missing}, taken = Taken} = Read) ->
    Count = length(unicode:characters_to_list(Taken)) + Missing,
    {get_chars, Read#read.encoding, Read#read.prompt, Count}.

%% What no reply has held yet: the text that is decoded, and the bytes that follow it.
-spec unread([read()], input()) -> {binary(), binary()}.
unread(Reads, #input{text = Text, bytes = Bytes}) ->
    {iolist_to_binary([[join(Taken) || #read{taken = Taken} <- Reads], Text]), Bytes}.

%% Takes a read as far as it can go on a device with the given encoding and `binary` option.
-spec step(read(), input(), encoding(), boolean()) -> step().
step(#read{prompted = false, prompt = Prompt} = Read, Input, _, _)
  when Prompt =/= "", Prompt =/= '' ->
    {print, io_lib:format_prompt(Prompt, Read#read.encoding), Read#read{prompted = true}, Input};
step(#read{echo = {printed, Text}} = Read, Input, Device, Binary) ->
    finish(Text, Read#read{echo = true}, Input, Device, Binary);
step(#read{goal = Goal, taken = Taken} = Read, #input{text = Text} = Input, Device, Binary) ->
    case split(Goal, Text) of
        {enough, Size} ->
            {Last, Rest} = split_binary(Text, Size),
            echo(join([Last | Taken]), Read, Input#input{text = Rest}, Device, Binary);
        {short, Remaining} ->
            Next = Read#read{goal = Remaining, taken = [Text | Taken]},
            refill(Next, Input#input{text = <<>>}, Device, Binary)
    end.

-spec split(term(), binary()) -> {enough, non_neg_integer()} | {short, term()}.
split({characters, Count}, Text) ->
    case skip(Text, Count) of
        {Rest, 0} -> {enough, byte_size(Text) - byte_size(Rest)};
        {_, Missing} -> {short, {characters, Missing}}
    end;
split(Goal, Text) ->
    case binary:match(Text, <<"\n">>) of
        {Position, _} -> {enough, Position + 1};
        nomatch -> {short, Goal}
    end.

-spec skip(binary(), non_neg_integer()) -> {binary(), non_neg_integer()}.
skip(<<_/utf8, Rest/binary>>, Count) when Count > 0 -> skip(Rest, Count - 1);
skip(Rest, Count) -> {Rest, Count}.

-spec join([binary()]) -> binary().
join([Only]) -> Only;
join(Pieces) -> iolist_to_binary(lists:reverse(Pieces)).

-spec refill(read(), input(), encoding(), boolean()) -> step().
refill(Read, #input{bytes = <<>>, source = open} = Input, _, _) ->
    {starved, Read, Input};
refill(Read, #input{bytes = <<>>, source = eof} = Input, Device, Binary) ->
    case join(Read#read.taken) of
        <<>> -> finish(eof, Read, Input, Device, Binary);
        Text -> echo(Text, Read, Input, Device, Binary)
    end;
refill(Read, #input{bytes = <<>>, source = Error} = Input, _, _) ->
    {done, Error, Input#input{text = join(Read#read.taken), source = open}};
refill(#read{goal = Goal} = Read, #input{bytes = Bytes, source = Source} = Input, Device, Binary) ->
    Wanted = case Goal of
                 {characters, Count} -> max(Count, ?DECODING_STEP);
                 _ -> ?DECODING_STEP
             end,
    Size = min(Wanted, byte_size(Bytes)),
    case unicode:characters_to_binary(binary_part(Bytes, 0, Size), Device) of
        Text when is_binary(Text) ->
            step(Read, decoded(Text, Size, Input), Device, Binary);
        {incomplete, <<>>, _} when Source =:= open ->
            {starved, Read, Input};
        {incomplete, Text, _} when Text =/= <<>> ->
            step(Read, decoded(Text, byte_size(Text), Input), Device, Binary);
        {_, Text, _} ->
            {not_utf8, Read, decoded(Text, byte_size(Text), Input)}
    end.

-spec decoded(binary(), non_neg_integer(), input()) -> input().
decoded(Text, Size, #input{bytes = Bytes} = Input) ->
    Input#input{text = Text, bytes = binary_part(Bytes, Size, byte_size(Bytes) - Size)}.

-spec echo(binary(), read(), input(), encoding(), boolean()) -> step().
echo(Text, #read{echo = true} = Read, Input, _, _) ->
    {print, Text, Read#read{echo = {printed, Text}}, Input};
echo(Text, Read, Input, Device, Binary) ->
    finish(Text, Read, Input, Device, Binary).

-spec finish(binary() | eof, read(), input(), encoding(), boolean()) -> step().
finish(Text, #read{goal = {until, _, _, _, _}} = Read, Input, Device, Binary) ->
    case convert(Text, Read#read.encoding, false) of
        {error, _} = Error -> {done, Error, Input};
        Characters -> scan(Characters, Read, Input, Device, Binary)
    end;
finish(Text, #read{goal = line, encoding = Encoding}, Input, _, Binary) ->
    {done, convert(drop_return(Text), Encoding, Binary), Input};
finish(Text, #read{encoding = Encoding}, Input, _, Binary) ->
    {done, convert(Text, Encoding, Binary), Input}.

-spec drop_return(binary() | eof) -> binary() | eof.
drop_return(Line) when binary_part(Line, byte_size(Line), -2) =:= <<"\r\n">> ->
    <<(binary_part(Line, 0, byte_size(Line) - 2))/binary, "\n">>;
drop_return(Line) ->
    Line.

-spec convert(binary() | eof, encoding(), boolean()) -> binary() | string() | eof | {error, term()}.
convert(eof, _, _) -> eof;
convert(Text, unicode, true) -> Text;
convert(Text, unicode, false) -> unicode:characters_to_list(Text, unicode);
convert(Text, latin1, Binary) ->
    Characters = unicode:characters_to_list(Text, unicode),
    try list_to_binary(Characters) of
        Bytes when Binary -> Bytes;
        _ -> Characters
    catch
        error:badarg -> {error, {no_translation, unicode, latin1}}
    end.

%% Gives one more line to the function of a `get_until` request.
-spec scan(string() | eof, read(), input(), encoding(), boolean()) -> step().
scan(Characters, #read{goal = Goal} = Read, #input{text = Text} = Input, Device, Binary) ->
    {until, Module, Function, Arguments, Continuation} = Goal,
    try
        case apply(Module, Function, [Continuation, Characters | Arguments]) of
            {done, Result, eof} ->
                {done, result(Result, Read, Binary), Input};
            {done, Result, Rest} ->
                Unread = unicode:characters_to_binary(Rest),
                {done, result(Result, Read, Binary),
                 Input#input{text = iolist_to_binary([Unread, Text])}};
            {more, More} ->
                {more, {until, Module, Function, Arguments, More}}
        end
    of
        {more, Next} ->
            step(Read#read{goal = Next, taken = [], prompted = false}, Input, Device, Binary);
        Done ->
            Done
    catch
        _:_ -> {done, {error, Function}, Input}
    end.

-spec result(term(), read(), boolean()) -> term().
result(List, #read{encoding = unicode}, true) when is_list(List) ->
    unicode:characters_to_binary(List);
result(List, #read{encoding = latin1}, true) when is_list(List) ->
    iolist_to_binary(List);
result(Result, _, _) ->
    Result.
