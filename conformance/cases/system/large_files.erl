%% Files that are too large to be copied on their way in or out.
-module(large_files).
-export([main/1]).

main(_) ->
    Block = << <<N:32>> || N <- lists:seq(1, 1 bsl 14) >>,
    Data = ["head", lists:duplicate(300, [Block, $.]), <<"tail">>],
    Whole = iolist_to_binary(Data),
    ok = file:write_file("large", Data, [raw]),
    {ok, Read} = file:read_file("large"),
    {ok, File} = file:open("large", [raw, binary]),
    {ok, Most} = file:pread(File, 1, 1 bsl 25),
    show({Read =:= Whole, <<"h", Most/binary>> =:= Whole,
          <<Read/binary, 1>> =:= <<Whole/binary, 1>>}),
    ok = file:delete("large"),
    show(file:rename("/", "root")).

show(Term) -> io:format("~p~n", [Term]).
