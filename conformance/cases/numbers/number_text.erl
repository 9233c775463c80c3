%% Integers and floats to and from lists and binaries, with every option and what is refused.
-module(number_text).
-export([main/1]).

main(Arguments) ->
    put(verbose, Arguments =:= ["verbose"]),
    put(seed, 2),
    integers(),
    floats(),
    Text = fun() -> times(random(8), fun() -> pick("0011259..,eE+-x") end) end,
    Texts = times(1500, Text)
        ++ ["1.0e-400", "1.0e309", "1.5\0", "1.5\0x", "1.0e5e", "2.2250738585072011e-308",
            lists:duplicate(30, $1) ++ "x", lists:duplicate(30, $0) ++ "1", "1_0", [$1, 300]],
    Improper = [atom, [$1 | atom], "1.5" ++ atom, [$1, $., $5, atom], [atom], <<"1">>],
    [digest(Name, [{T, call(Module, Name, [T])} || T <- Texts ++ Improper])
     || {Module, Name} <- [{erlang, list_to_float}, {erlang, list_to_integer},
                           {string, list_to_float}, {string, list_to_integer}]],
    Binaries = [<<1:1>>, "1" | [unicode:characters_to_binary(T) || T <- Texts]],
    [digest(Name, [{B, call(erlang, Name, [B])} || B <- Binaries])
     || Name <- [binary_to_float, binary_to_integer]],
    {raised, Reason, _, _} = call(erlang, binary_to_integer, [binary:copy(<<"9">>, 1500000)]),
    io:format("too many digits: ~s~n", [Reason]).

integers() ->
    Values = [0, -1, 35, 1 bsl 61, -1 bsl 61, (1 bsl 64) - 1, 1 bsl 64, -3 bsl 500, 1.0],
    Radixes = [1, 2, 7, 10, 16, 36, 37, atom],
    [digest(Name, [call(erlang, Name, [V, R]) || V <- Values, R <- Radixes]
                  ++ [call(erlang, Name, [V]) || V <- Values])
     || Name <- [integer_to_list, integer_to_binary]],
    Texts = ["", "+", "-0", "+7", "fF", "-Zz", "ffffffffffffffff", "10000000000000000",
             lists:duplicate(200, $1), lists:duplicate(200, $1) ++ "_1", "--1"],
    digest(with_radix, [{call(erlang, list_to_integer, [T, R]),
                         call(erlang, binary_to_integer, [list_to_binary(T), R])}
                        || T <- Texts, R <- Radixes]).

floats() ->
    Random = fun() ->
        <<Float/float>> = <<(random(2)):1, (random(2047)):11, (random(1 bsl 26)):26,
                            (random(1 bsl 26)):26>>,
        pick([Float, random(100000) / 1000, random(1000) * math:pow(10, random(40) - 20)])
    end,
    Values = [0.0, -0.0, 0.5, 2.5, 0.125, 2.675, 1.45, 99.9996, 1.0e20, 5.0e-324, 1.0e254,
              1125899906842624.25, 9007199254740992.0, 9007199254740994.0, 1 | times(100, Random)],
    Options = [[], [short], [compact], [short, {decimals, 1}], [{decimals, 254}, short], [bad],
               [short | bad], bad, [{decimals, bad}]]
        ++ [[{Notation, Digits} | Compact]
            || Notation <- [decimals, scientific], Digits <- [-1, 0, 2, 18, 19, 249, 253, 254],
               Compact <- [[], [compact]]],
    digest(float_to_list, [{V, O, call(erlang, float_to_list, [V, O])}
                           || V <- Values, O <- Options]),
    digest(defaults, [{call(erlang, float_to_list, [V]), call(erlang, float_to_binary, [V])}
                      || V <- Values]),
    digest(short, [float_to_binary(V, [short]) || V <- times(2000, Random)]).

%% Prints a checksum of many results; with the argument "verbose", each of them.
digest(Label, Results) ->
    [io:format("~0p~n", [Result]) || get(verbose), Result <- Results],
    io:format("~s: ~b results, ~b~n", [Label, length(Results), erlang:phash2(Results)]).

%% The result of a call, or its error and what the trace's first frame says about it.
call(Module, Function, Arguments) ->
    try apply(Module, Function, Arguments)
    catch error:Reason:Trace ->
        {_, Name, _, Location} = hd(Trace),
        {raised, Reason, Name, maps:get(cause, proplists:get_value(error_info, Location, #{}), [])}
    end.

%% From 0 to Limit - 1, the same in every run.
random(Limit) ->
    put(seed, get(seed) * 48271 rem 2147483647),
    get(seed) rem Limit.

pick(Choices) -> lists:nth(1 + random(length(Choices)), Choices).

times(Count, Make) -> [Make() || _ <- lists:seq(1, Count)].
