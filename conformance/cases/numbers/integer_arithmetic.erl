%% Every operator on operands around the limb boundaries and of random sizes, and the size limit.
-module(integer_arithmetic).
-export([main/1]).

-define(OPERATORS, ['+', '-', '*', '/', 'div', 'rem', 'band', 'bor', 'bxor']).

main(Arguments) ->
    put(verbose, Arguments =:= ["verbose"]),
    put(seed, 1),
    Edges = [Sign * ((1 bsl Bits) + Step)
             || Bits <- [0, 32, 59, 61, 63, 64, 128, 192], Step <- [-1, 0, 1], Sign <- [1, -1]],
    Others = [0.0, -0.0, 2.5, -1.0e308, 1 bsl 1024, atom],
    Operands = Edges ++ Others,
    [digest(Name, [call(erlang, Name, [A, B]) || A <- Operands, B <- Operands])
     || Name <- ?OPERATORS],
    Counts = [0, 1, 3, 63, 64, 65, 127, 128, 129, 200, -1, -64, -65, -193,
              1 bsl 70, -1 bsl 70, 1.0],
    [digest(Name, [call(erlang, Name, [A, B]) || A <- Operands, B <- Counts])
     || Name <- ['bsl', 'bsr']],
    Floats = [Sign * F || F <- [0.5, 1.5, 2.5, 0.49999999999999994, 4503599627370497.0,
                                2.305843009213694e18, 9.223372036854776e18, 1.0e19, 1.7e308],
                          Sign <- [1, -1]],
    Rounded = [(1 bsl 127) + (1 bsl 74) + 1, (1 bsl 64) + (1 bsl 11) + 1],
    [digest(Name, [call(erlang, Name, [A]) || A <- Operands ++ Floats ++ Rounded])
     || Name <- ['+', '-', 'bnot', abs, float, trunc, round, floor, ceil]],
    Pairs = times(300, fun() -> {integer(8), integer(8)} end)
        ++ times(20, fun() -> {integer(400), integer(200)} end),
    [digest(Name, [call(erlang, Name, [A, B]) || {A, B} <- Pairs]) || Name <- ?OPERATORS],
    digest(shifts, [{A bsl random(300), A bsr random(300)} || {A, _} <- Pairs]),
    digest(exact_quotients, [{(A * B) div B, (A * B - 1) div B} || {A, B} <- Pairs, B =/= 0]),
    math([0, 1, -1, 2, -0.0, 0.5, -0.75, 1000, 1 bsl 100, 1 bsl 1024, atom]),
    limit(call(erlang, 'bsl', [1, 4194239])).

math(Values) ->
    Unary = [acos, acosh, asin, asinh, atan, atanh, ceil, cos, cosh, erf, erfc, exp, floor, log,
             log10, log2, sin, sinh, sqrt, tan, tanh],
    digest(unary_math, [{F, X, digits(call(math, F, [X]))} || F <- Unary, X <- Values]),
    digest(binary_math, [{F, X, Y, digits(call(math, F, [X, Y]))}
                         || F <- [atan2, fmod, pow], X <- Values, Y <- Values]).

%% C libraries differ in the last digit.
digits(Float) when is_float(Float) -> float_to_list(Float, [{scientific, 12}]);
digits(Error) -> Error.

limit(Top) ->
    Largest = Top + (Top - 1),
    Calls = [{'+', [Largest, 1]}, {'-', [-Largest, 1]}, {'-', [Largest, 1]}, {'*', [Top, 2]},
             {'*', [Top, 1]}, {'*', [Top bsr 1, 2]}, {'*', [Top, Top]}, {'bnot', [Largest]},
             {'bsl', [Top, 1]}, {'bsl', [Top, 0]}, {'bsr', [-Largest, 1]}, {'div', [Top, Top]}],
    [case call(erlang, Name, Operands) of
         {raised, Reason, _, _} -> io:format("~s: ~s~n", [Name, Reason]);
         Result -> io:format("~s: ~b~n", [Name, Result rem 1000003])
     end || {Name, Operands} <- Calls],
    ok.

%% Extreme limbs make the carries run and the estimates of a division miss.
integer(MaxLimbs) ->
    Limb = fun() -> pick([0, 1, 1 bsl 63, (1 bsl 64) - 1, random(1 bsl 30) * 16#3FFFFFFFF]) end,
    Limbs = times(1 + random(MaxLimbs), Limb),
    pick([1, -1]) * lists:foldl(fun(Low, High) -> High bsl 64 + Low end, 0, Limbs).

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
