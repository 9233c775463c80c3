%% Random damage to a parsed .beam file: to the bytes of a chunk, or to its instructions.
-module(mutation).
-export([mutant/1]).

mutant({Chunks, Code}) ->
    case rand:uniform(8) of
        1 ->
            some(fun bytes/1, beam_file:join(Chunks));
        Kind when Kind =< 3 ->
            {Name, Bytes} = pick([Chunk || {_, <<_, _/binary>>} = Chunk <- Chunks]),
            replace({Name, some(fun bytes/1, Bytes)}, Chunks);
        _ ->
            replace(beam_file:code_chunk(some(fun code/1, Code)), Chunks)
    end.

replace({Name, _} = Chunk, Chunks) -> beam_file:join(lists:keyreplace(Name, 1, Chunks, Chunk)).

some(Change, Whole) ->
    lists:foldl(fun(_, Part) -> Change(Part) end, Whole, lists:seq(1, pick([1, 1, 2, 3, 6]))).

pick(List) -> lists:nth(rand:uniform(length(List)), List).

bytes(Bytes) ->
    {Before, <<Old, After/binary>>} = split_binary(Bytes, rand:uniform(size(Bytes)) - 1),
    Flipped = Old bxor (1 bsl (rand:uniform(8) - 1)),
    New = pick([Flipped, rand:uniform(256), Old + 1, Old - 1, 0, 255]),
    <<Before/binary, New, After/binary>>.

%% What is put in comes from nearby, so that its labels are likely to be the function's own.
code(Code) ->
    Place = rand:uniform(length(Code) - 1),
    {Before, [{Name, Operands} = This, Next | After]} = lists:split(Place - 1, Code),
    Near = lists:sublist(Code, max(1, Place - 12), 24),
    Changed =
        case rand:uniform(12) of
            1 -> [Next];
            2 -> [Next, This];
            3 -> [pick(Near), This, Next];
            4 -> [pick(Code), This, Next];
            5 -> [{move, [operand(Near), register(Near)]}, This, Next];
            6 -> [{element(1, pick([Other || {_, Its} = Other <- Code,
                                             length(Its) =:= length(Operands)])), Operands}, Next];
            _ -> [{Name, one_of(Operands, Near)}, Next]
        end,
    Before ++ Changed ++ After.

one_of([], _) ->
    [];
one_of(Operands, Near) ->
    {Before, [This | After]} = lists:split(rand:uniform(length(Operands)) - 1, Operands),
    Before ++ [change(This, Near) | After].

change({list, Items}, Near) ->
    {list, pick([one_of(Items, Near), one_of(Items, Near), one_of(Items, Near), Items ++ Items])};
change({Tag, _}, Near) when Tag =:= x; Tag =:= y; Tag =:= typed ->
    pick([register(Near), register(Near), {x, rand:uniform(4) - 1}, operand(Near)]);
change({f, _} = Label, Near) ->
    pick([{f, 0}, Label | [{f, Number} || {label, [{u, Number}]} <- Near]]);
change({Tag, Number}, Near) when is_integer(Number) ->
    Edge = pick([0, 1, 7, 8, 64, 65, 255, 256, 1023, 1024, 65536, 1 bsl 62]),
    pick([{Tag, Number + 1}, {Tag, abs(Number - 1)}, {Tag, rand:uniform(abs(Number) + 8)},
          {Tag, Edge}, operand(Near)]);
change(_, Near) ->
    operand(Near).

operand(Near) -> pick([{a, 0} | [Operand || {_, Operands} <- Near, Operand <- Operands]]).

register(Near) ->
    pick([{x, 0} | [{Tag, Number} || {_, Operands} <- Near, {Tag, Number} <- Operands,
                                     Tag =:= x orelse Tag =:= y]]).
