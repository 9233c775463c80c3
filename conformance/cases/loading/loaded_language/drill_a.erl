-module(drill_a).
-export([unpack/1, pack/3, pick/1, ask/0, tally/1, power/2, guarded/1, each/1]).

unpack(<<Size:4, Small:Size, Float/float, Char/utf8, Signed:16/little-signed, Rest/bits>>) ->
    {Small, Float, Char, Signed, Rest}.

pack(Integer, Float, Text) ->
    Encoded = << <<Char/utf16>> || Char <- Text >>,
    <<Encoded/binary, Integer:11, Float:32/float-little>>.

pick(Wanted) ->
    [self() ! {number, Number} || Number <- [1, 2, 3]],
    Picked = receive {number, Wanted} -> Wanted after 1 -> timeout end,
    {Picked, flush()}.

flush() -> receive {number, Number} -> [Number | flush()] after 0 -> [] end.

ask() ->
    {_, Monitor} = spawn_monitor(fun() -> exit(answered) end),
    receive {'DOWN', Monitor, _, _, Reason} -> Reason end.

tally([Key | Keys]) ->
    case tally(Keys) of
        #{Key := Count} = Counts -> Counts#{Key := Count + 1};
        Counts -> Counts#{Key => 1}
    end;
tally([]) ->
    #{0 => none}.

power(_, 0) -> 1;
power(Base, Exponent) -> Base * power(Base, Exponent - 1).

guarded(Fun) ->
    try Fun()
    catch throw:Thrown -> {caught, Thrown}
    after put(cleaned, true)
    end.

each(Numbers) ->
    {ok, lists:map(fun(Number) -> {inverse(Number)} end, Numbers)}.

inverse(Number) when is_number(Number) ->
    1 / Number.
