%% Replaces OTP's `ram_file`, which stands on a driver of the VM. A process holds the contents as
%% one binary, and ends when the file is closed or its opener does.
-module(ram_file).

-export([open/2, close/1, read/2, write/2, pread/2, pread/3, pwrite/2, pwrite/3, position/2,
         truncate/1, sync/1, datasync/1, advise/4, allocate/3, copy/3, ipread_s32bu_p32bu/3,
         get_file/1, get_size/1]).

-include_lib("kernel/include/file.hrl").

%% OTP's limit.
-define(MOST_BYTES, ((1 bsl 31) - 1)).

-record(ram, {bytes :: binary(), position = 0 :: non_neg_integer(), modes :: [atom()]}).

-type file() :: #file_descriptor{}.
-type error() :: {error, term()}.
-type data() :: {ok, binary() | string()} | eof | error().

-spec open(iodata(), [term()]) -> {ok, file()} | error().
open(Data, Modes) when is_list(Modes) ->
    Owner = self(),
    try {iolist_to_binary(Data), [Mode || Mode <- Modes, not is_mode(Mode)]} of
        {Bytes, []} ->
            Ram = #ram{bytes = Bytes, modes = [read || not lists:member(write, Modes)] ++ Modes},
            Server = spawn(fun() -> _ = monitor(process, Owner), serve(Ram) end),
            {ok, #file_descriptor{module = ?MODULE, data = Server}};
        _ ->
            {error, badarg}
    catch
        error:badarg -> {error, badarg}
    end.

-spec is_mode(term()) -> boolean().
is_mode(Mode) -> lists:member(Mode, [ram, read, write, binary]).

-spec close(file()) -> ok.
close(File) ->
    _ = call(File, close),
    ok.

-spec read(file(), non_neg_integer()) -> data().
read(File, Size) when is_integer(Size), Size >= 0 -> call(File, {read, Size}).

-spec write(file(), iodata()) -> ok | error().
write(File, Data) -> call(File, {write, Data}).

-spec pread(file(), integer(), non_neg_integer()) -> data().
pread(File, Offset, Size) when is_integer(Offset), is_integer(Size), Size >= 0 ->
    call(File, {at, Offset, {read, Size}});
pread(_, _, _) ->
    {error, badarg}.

-spec pread(file(), [{integer(), non_neg_integer()}]) -> {ok, [term()]} | error().
pread(File, Ranges) ->
    Results = [pread(File, Offset, Size) || {Offset, Size} <- Ranges],
    case lists:keyfind(error, 1, Results) of
        false -> {ok, [case Result of {ok, Data} -> Data; eof -> eof end || Result <- Results]};
        Error -> Error
    end.

-spec pwrite(file(), integer(), iodata()) -> ok | error().
pwrite(File, Offset, Data) when is_integer(Offset) -> call(File, {at, Offset, {write, Data}});
pwrite(_, _, _) -> {error, badarg}.

-spec pwrite(file(), [{integer(), iodata()}]) -> ok | error().
pwrite(File, Pieces) -> pwrite_each(File, Pieces, 0).

-spec pwrite_each(file(), [{integer(), iodata()}], non_neg_integer()) -> ok | error().
pwrite_each(_, [], _) ->
    ok;
pwrite_each(File, [{Offset, Data} | Pieces], Written) ->
    case pwrite(File, Offset, Data) of
        ok -> pwrite_each(File, Pieces, Written + 1);
        {error, badarg} -> {error, badarg};
        {error, Reason} -> {error, {Written, Reason}}
    end.

-spec position(file(), file:location()) -> {ok, non_neg_integer()} | error().
position(File, Offset) when is_integer(Offset) -> position(File, {bof, Offset});
position(File, Origin) when is_atom(Origin) -> position(File, {Origin, 0});
position(File, Location) -> call(File, {position, Location}).

-spec truncate(file()) -> ok | error().
truncate(File) -> call(File, truncate).

-spec sync(file()) -> ok | error().
sync(File) -> call(File, nothing).

-spec datasync(file()) -> ok | error().
datasync(File) -> sync(File).

-spec advise(file(), integer(), integer(), atom()) -> ok | error().
advise(File, _, _, Advice) ->
    case lists:member(Advice, [normal, random, sequential, will_need, dont_need, no_reuse]) of
        true -> sync(File);
        false -> {error, einval}
    end.

-spec allocate(file(), integer(), integer()) -> ok | error().
allocate(File, _, _) -> sync(File).

-spec copy(file(), file(), non_neg_integer() | infinity) -> {ok, non_neg_integer()} | error().
copy(Source, Target, Length) -> file:copy_opened(Source, Target, Length).

-spec ipread_s32bu_p32bu(file(), integer(), integer() | infinity) -> term().
ipread_s32bu_p32bu(File, Offset, Limit) -> file:ipread_s32bu_p32bu_int(File, Offset, Limit).

-spec get_file(file()) -> data().
get_file(File) -> call(File, contents).

-spec get_size(file()) -> {ok, non_neg_integer()} | error().
get_size(File) -> call(File, size).

-spec call(file(), term()) -> term().
call(#file_descriptor{module = ?MODULE, data = Server}, Request) ->
    Monitor = monitor(process, Server),
    Server ! {self(), Monitor, Request},
    receive
        {Monitor, Reply} -> demonitor(Monitor, [flush]), Reply;
        {'DOWN', Monitor, _, _, _} -> {error, einval}
    end;
call(#file_descriptor{}, _) ->
    {error, enotsup}.

-spec serve(#ram{}) -> ok.
serve(Ram) ->
    receive
        {From, Tag, Request} when Request =/= close ->
            {Reply, Next} = try perform(Request, Ram) catch error:_ -> {{error, badarg}, Ram} end,
            From ! {Tag, Reply},
            serve(Next);
        _ ->
            ok
    end.

-spec perform(term(), #ram{}) -> {term(), #ram{}}.
perform({at, Offset, _}, Ram) when Offset < 0; Offset > ?MOST_BYTES ->
    {{error, einval}, Ram};
perform({read, Size}, Ram) when Size > ?MOST_BYTES ->
    {{error, einval}, Ram};
perform({at, Offset, Request}, #ram{position = Position} = Ram) ->
    {Reply, Next} = perform(Request, Ram#ram{position = Offset}),
    {Reply, Next#ram{position = Position}};
perform({Access, Argument}, #ram{modes = Modes} = Ram) when Access =:= read; Access =:= write ->
    case lists:member(Access, Modes) of
        true when Access =:= read -> take(Argument, Ram);
        true -> {ok, put_bytes(iolist_to_binary(Argument), Ram)};
        false -> {{error, ebadf}, Ram}
    end;
perform({position, {Origin, Offset}}, #ram{bytes = Bytes} = Ram) when is_integer(Offset) ->
    case Offset + map_get(Origin, #{bof => 0, cur => Ram#ram.position, eof => byte_size(Bytes)}) of
        Position when Position < 0; Position > ?MOST_BYTES -> {{error, einval}, Ram};
        Position -> {{ok, Position}, Ram#ram{position = Position}}
    end;
perform(truncate, #ram{modes = Modes} = Ram) ->
    case lists:member(write, Modes) of
        true -> {ok, Ram#ram{bytes = before_position(Ram)}};
        false -> {{error, eacces}, Ram}
    end;
perform(contents, #ram{bytes = Bytes} = Ram) ->
    {{ok, present(Bytes, Ram)}, Ram};
perform(size, #ram{bytes = Bytes} = Ram) ->
    {{ok, byte_size(Bytes)}, Ram};
perform(nothing, Ram) ->
    {ok, Ram}.

-spec take(non_neg_integer(), #ram{}) -> {data(), #ram{}}.
take(0, Ram) ->
    {{ok, present(<<>>, Ram)}, Ram};
take(_, #ram{bytes = Bytes, position = Position} = Ram) when Position >= byte_size(Bytes) ->
    {eof, Ram};
take(Size, #ram{bytes = Bytes, position = Position} = Ram) ->
    Taken = binary_part(Bytes, Position, min(Size, byte_size(Bytes) - Position)),
    {{ok, present(Taken, Ram)}, Ram#ram{position = Position + byte_size(Taken)}}.

-spec put_bytes(binary(), #ram{}) -> #ram{}.
put_bytes(New, #ram{bytes = Bytes, position = Position} = Ram) ->
    End = Position + byte_size(New),
    Rest = case Bytes of <<_:End/binary, After/binary>> -> After; _ -> <<>> end,
    Ram#ram{bytes = <<(before_position(Ram))/binary, New/binary, Rest/binary>>, position = End}.

%% A position past the end leaves a gap of zeros.
-spec before_position(#ram{}) -> binary().
before_position(#ram{bytes = Bytes, position = Position}) when Position >= byte_size(Bytes) ->
    <<Bytes/binary, 0:(Position - byte_size(Bytes))/unit:8>>;
before_position(#ram{bytes = Bytes, position = Position}) ->
    binary_part(Bytes, 0, Position).

-spec present(binary(), #ram{}) -> binary() | string().
present(Bytes, #ram{modes = Modes}) ->
    case lists:member(binary, Modes) of
        true -> Bytes;
        false -> binary_to_list(Bytes)
    end.
