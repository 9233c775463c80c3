%% Runs a generated module on a fixed set of inputs, and describes what it does.
-module(driver).
-export([main/1, describe/1]).

-spec main([string()]) -> ok.
main([Name]) ->
    io:put_chars(describe(list_to_existing_atom(Name))).

-spec describe(module()) -> iodata().
describe(Module) ->
    [io_lib:format("~w~n", [plain(run(Module, Input))]) || Input <- inputs()].

-spec inputs() -> [tuple()].
inputs() ->
    Large = maps:from_list([{Key, Key} || Key <- [a, b | lists:seq(1, 40)]]),
    Long = binary:copy(<<"ab", 16#C3, 16#A9, 255, 0, 128>>, 12),
    <<_:3, Unaligned:75/bits, _/bits>> = Long,
    [{1, 2, 1.0, <<"abc">>, [1, 2, 3], #{a => 1, b => 2}, a},
     {0, 0, 0.0, <<>>, [], #{}, []},
     {-7, 3, -2.5, Unaligned, [0, -1, 255, 7], #{1 => a, 1.0 => b, a => 3}, {1, 2.0}},
     {(1 bsl 61) - 1, 1, 1.0e300, Long, [1 bsl 60, 1 bsl 60], Large, 5},
     {-(1 bsl 61), -1, 0.5, <<-1:130>>, [-(1 bsl 61), -1], #{a => 1 bsl 61, b => []}, 1 bsl 61},
     {1 bsl 64, -(1 bsl 63), 3.0, <<1, 2, 3, 4, 5, 6, 7, 8, 9>>, [1 bsl 64], Large, <<"k">>},
     {3037000500, 1 bsl 31, -1.0e-300, <<0:1, 5:32>>, [65, 66], #{a => a, "key" => 0}, 2.0}].

-spec run(module(), tuple()) -> term().
run(Module, {First, Second, Float, Bits, List, Map, Any}) ->
    Outcome = try
                  {value, Module:main(First, Second, Float, Bits, List, Map, Any)}
              catch
                  Class:Reason:Trace ->
                      Frames = [{Name, line(Name, Place)}
                                || {Owner, Name, _, Place} <- Trace, Owner =:= Module],
                      {Class, Reason, lists:sublist(Frames, 2)}
              end,
    {Outcome, erase(seen), messages()}.

%% OTP can lose the line of a function that only stands in for a failed clause.
-spec line(atom(), list()) -> pos_integer() | undefined.
line(Name, Place) ->
    case string:find(atom_to_list(Name), "-inlined-") of
        nomatch -> proplists:get_value(line, Place);
        _ -> undefined
    end.

-spec messages() -> [term()].
messages() ->
    receive Message -> [Message | messages()] after 0 -> [] end.

%% Leaves out what OTP does not define: the order in a map, and how funs and references print.
-spec plain(term()) -> term().
plain([Head | Tail]) ->
    [plain(Head) | plain(Tail)];
plain(Tuple) when is_tuple(Tuple) ->
    list_to_tuple(plain(tuple_to_list(Tuple)));
plain(Map) when is_map(Map) ->
    Pairs = plain(maps:to_list(Map)),
    Texts = [{lists:flatten(io_lib:format("~w", [Pair])), Pair} || Pair <- Pairs],
    {map, [Pair || {_, Pair} <- lists:sort(Texts)]};
plain(Opaque) when is_function(Opaque); is_reference(Opaque) ->
    opaque;
plain(Other) ->
    Other.
