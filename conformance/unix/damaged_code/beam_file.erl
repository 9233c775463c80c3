%% Takes a .beam file apart and puts one together, with no regard to what its code means.
%% An instruction is its name and a list of operands, each tagged as in the compact encoding.
-module(beam_file).
-export([inflate/1, parse/1, join/1, code_chunk/1, assemble/2]).

-define(TAGS, {u, i, a, x, y, f, h}).

inflate(<<"FOR1", _/binary>> = File) -> File;
inflate(File) -> zlib:gunzip(File).

%% The chunks, and the instructions.
parse(<<"FOR1", _:32, "BEAM", Form/binary>>) ->
    Chunks = chunks(Form),
    {_, <<Size:32, _:Size/binary, Code/binary>>} = lists:keyfind(<<"Code">>, 1, Chunks),
    {Chunks, instructions(Code)}.

chunks(<<>>) ->
    [];
chunks(<<Name:4/binary, Size:32, Bytes:Size/binary, _:(-Size band 3)/binary, Rest/binary>>) ->
    [{Name, Bytes} | chunks(Rest)].

instructions(<<Opcode, Bytes/binary>>) ->
    case beam_opcodes:opname(Opcode) of
        {int_code_end, 0} ->
            [];
        {Name, Arity} ->
            {Operands, Rest} = operands(Arity, Bytes),
            [{Name, Operands} | instructions(Rest)]
    end.

operands(Count, Bytes) ->
    lists:mapfoldl(fun(_, Rest) -> operand(Rest) end, Bytes, lists:seq(1, Count)).

operand(<<Kind:4, 7:4, Bytes/binary>>) when Kind =:= 1; Kind =:= 3 ->
    {{u, Count}, Items} = operand(Bytes),
    {Tag, Width} = if Kind =:= 1 -> {list, 1}; true -> {allocation, 2} end,
    {Operands, Rest} = operands(Width * Count, Items),
    {{Tag, Operands}, Rest};
operand(<<Kind:4, 7:4, Bytes/binary>>) when Kind =:= 2; Kind =:= 4 ->
    {{u, Number}, Rest} = operand(Bytes),
    {{if Kind =:= 2 -> fr; true -> literal end, Number}, Rest};
operand(<<5:4, 7:4, Bytes/binary>>) ->
    {[Register, {u, Type}], Rest} = operands(2, Bytes),
    {{typed, {Register, Type}}, Rest};
operand(<<Number:4, 0:1, Tag:3, Rest/binary>>) ->
    {{element(Tag + 1, ?TAGS), Number}, Rest};
operand(<<High:3, 1:2, Tag:3, Low, Rest/binary>>) ->
    {{element(Tag + 1, ?TAGS), High bsl 8 + Low}, Rest};
operand(<<Size:3, 3:2, Tag:3, Number:(Size + 2)/signed-unit:8, Rest/binary>>) when Size < 7 ->
    {{element(Tag + 1, ?TAGS), Number}, Rest}.

join(Chunks) ->
    Form = << <<Name/binary, (size(Bytes)):32, Bytes/binary, 0:(-size(Bytes) band 3)/unit:8>>
              || {Name, Bytes} <- Chunks >>,
    <<"FOR1", (size(Form) + 4):32, "BEAM", Form/binary>>.

code_chunk(Instructions) ->
    Code = [[beam_opcodes:opcode(Name, length(Operands)) | lists:map(fun encode/1, Operands)]
            || {Name, Operands} <- Instructions ++ [{int_code_end, []}]],
    {<<"Code">>, iolist_to_binary([<<16:32, 0:32, 178:32, 0:64>> | Code])}.

encode({list, Items}) -> [16#17 | lists:map(fun encode/1, [{u, length(Items)} | Items])];
encode({fr, Number}) -> [16#27, encode({u, Number})];
encode({allocation, Items}) ->
    [16#37 | lists:map(fun encode/1, [{u, length(Items) div 2} | Items])];
encode({literal, Index}) -> [16#47, encode({u, Index})];
encode({typed, {Register, Type}}) -> [16#57, encode(Register), encode({u, Type})];
encode({Tag, Number}) ->
    number(map_get(Tag, #{u => 0, i => 1, a => 2, x => 3, y => 4, f => 5}), Number).

number(Tag, Number) when Number >= 0, Number < 16 -> <<Number:4, 0:1, Tag:3>>;
number(Tag, Number) when Number >= 0, Number < 2048 -> <<(Number bsr 8):3, 1:2, Tag:3, Number>>;
number(Tag, Number) -> <<6:3, 3:2, Tag:3, Number:64>>.

%% The chunks of a module that exports main/0, whose entry is label 2. An operand may also be an
%% atom, `{term, Term}`, `{external, Bytes}` or `{import, {Module, Name, Arity}}`.
assemble(Module, Body) ->
    Start = [{label, [{u, 1}]}, {func_info, [Module, main, {u, 0}]}, {label, [{u, 2}]}],
    Resolve = fun({Name, Operands}, Tables) ->
        {{list, Resolved}, Longer} = resolve({list, Operands}, Tables),
        {{Name, Resolved}, Longer}
    end,
    {Code, #{a := Atoms, u := Imports, literal := Literals}} =
        lists:mapfoldl(Resolve, #{a => #{}, u => #{}, literal => #{}}, Start ++ Body),
    [{<<"AtU8">>, table(Atoms)}, code_chunk(Code), {<<"StrT">>, <<>>}, {<<"ImpT">>, table(Imports)},
     {<<"ExpT">>, <<1:32, 2:32, 0:32, 2:32>>}, {<<"LitT">>, <<0:32, (table(Literals))/binary>>}].

resolve(Atom, Tables) when is_atom(Atom) ->
    Text = atom_to_binary(Atom),
    {{a, Index}, Longer} = enter(a, <<(size(Text)), Text/binary>>, Tables),
    {{a, Index + 1}, Longer};
resolve({term, Term}, Tables) ->
    resolve({external, term_to_binary(Term)}, Tables);
resolve({external, Bytes}, Tables) ->
    enter(literal, <<(size(Bytes)):32, Bytes/binary>>, Tables);
resolve({import, {Module, Name, Arity}}, Tables) ->
    {{list, [{a, First}, {a, Second}]}, Longer} = resolve({list, [Module, Name]}, Tables),
    enter(u, <<First:32, Second:32, Arity:32>>, Longer);
resolve({list, Items}, Tables) ->
    {Resolved, Longer} = lists:mapfoldl(fun resolve/2, Tables, Items),
    {{list, Resolved}, Longer};
resolve(Operand, Tables) ->
    {Operand, Tables}.

enter(Tag, Row, Tables) ->
    Rows = map_get(Tag, Tables),
    Index = maps:get(Row, Rows, map_size(Rows)),
    {{Tag, Index}, Tables#{Tag := Rows#{Row => Index}}}.

table(Rows) ->
    Sorted = [Row || {Row, _} <- lists:keysort(2, maps:to_list(Rows))],
    iolist_to_binary([<<(map_size(Rows)):32>> | Sorted]).
