%% A module behaves alike whether it was compiled in or loaded, down to its stack traces.
-module(loaded_language).
-export([main/1]).

main(_) ->
    {module, drill_b} = code:load_binary(drill_b, "drill", renamed(drill_a, drill_b)),
    Calls = [{unpack, [<<3:4, 5:3, 1.5/float, "é"/utf8, -2:16/little, "rest">>]},
             {pack, [300, 2.5, "aö"]}, {pack, [none, 2.5, ""]}, {unpack, [<<>>]},
             {pick, [2]}, {pick, [9]}, {ask, []},
             {tally, [[1, 2, 1]]}, {tally, [improper]},
             {power, [3, 50]}, {power, [1.0e200, 2]},
             {guarded, [fun() -> throw(ball) end]}, {guarded, [fun() -> exit(gone) end]},
             {each, [[1, 0]]}, {each, [[{}]]}],
    [compare(Function, Arguments) || {Function, Arguments} <- Calls].

compare(Function, Arguments) ->
    [Compiled, Loaded] = [outcome(Module, Function, Arguments) || Module <- [drill_a, drill_b]],
    io:format("~p, alike: ~p~n    ~0p~n", [Function, Compiled =:= Loaded, Loaded]).

outcome(Module, Function, Arguments) ->
    try apply(Module, Function, Arguments)
    catch Class:Reason:Stack ->
        {Class, Reason, [{Name, Arity, proplists:get_value(line, Place)}
                         || {In, Name, Arity, Place} <- Stack, In =:= Module]}
    end.

%% The code of a module under another name of the same length.
renamed(From, To) ->
    {From, File, _} = code:get_object_code(From),
    Plain = case File of <<"FOR1", _/binary>> -> File; _ -> zlib:gunzip(File) end,
    binary:replace(Plain, atom_to_binary(From), atom_to_binary(To), [global]).
