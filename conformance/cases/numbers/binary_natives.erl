%% The natives on binaries and iolists, and the checksums: short and long, aligned and not.
-module(binary_natives).
-export([main/1]).

main(Arguments) ->
    put(verbose, Arguments =:= ["verbose"]),
    put(seed, 4),
    Long = binary:copy(text(997), 80),
    Subjects = [<<>>, <<"abcab">>, unaligned(<<"abcab">>), text(100), <<1, 2:3>>, atom, "ab"],
    Numbers = [-6, -1, 0, 1, 2, 5, 6, 1 bsl 70, 1.0],
    [digest(F, [call(M, F, [S]) || S <- [unaligned(Long) | Subjects]])
     || {M, Names} <- [{erlang, [size, byte_size, bit_size, binary_to_list, bitstring_to_list]},
                       {binary, [first, last, copy, decode_unsigned]}], F <- Names],
    [digest(F, [call(M, F, [S, N]) || S <- Subjects, N <- [big, little, 300 | Numbers]])
     || {M, F} <- [{erlang, split_binary}, {binary, at}, {binary, copy},
                   {binary, decode_unsigned}]],
    Triples = [[S, A, B] || S <- Subjects, A <- Numbers, B <- Numbers],
    digest(binary_to_list, [call(erlang, binary_to_list, Triple) || Triple <- Triples]),
    [digest(F, [{call(M, F, [S, A, B]), call(M, F, [S, {A, B}])} || [S, A, B] <- Triples])
     || {M, F} <- [{erlang, binary_part}, {binary, part}]],
    digest(encode_unsigned, [call(binary, encode_unsigned, [N | Order])
                             || N <- [258 | Numbers], Order <- [[], [big], [little], [bad]]]),
    Lists = [[], [atom], [<<>>, atom], [<<1:1>>], [<<1>> | atom]
             | times(100, fun() -> times(1 + random(3), fun() -> text(random(5)) end) end)],
    [digest(F, [call(binary, F, [L]) || L <- Lists])
     || F <- [longest_common_prefix, longest_common_suffix]],
    digest(referenced, [binary:referenced_byte_size(binary:part(Long, 1, N)) || N <- [10, 100]]),
    searches(Long),
    iolists(Long).

searches(Long) ->
    Pattern = fun() -> pick([text(1 + random(3)), times(1 + random(5), fun word/0)]) end,
    Scope = fun() -> {scope, {random(14), random(20) - 8}} end,
    Options = fun() -> times(random(3), fun() -> pick([global, trim, trim_all, Scope()]) end) end,
    Cases = times(600, fun() -> [text(random(20)), Pattern(), Options()] end)
        ++ [[S, P, O] || S <- [<<>>, unaligned(<<"abab">>), <<1:1>>], O <- [[], bad, [bad]],
                         P <- [<<"b">>, <<>>, [], [<<>>], [<<"a">> | b], {bm, make_ref()},
                               <<1:1>>]],
    Across = <<(binary:copy(<<"c">>, 65534))/binary, "abab", Long/binary>>,
    [digest(F, [{call(binary, F, [S, P, O]), call(binary, F, [S, P])} || [S, P, O] <- Cases]
               ++ [call(binary, F, [Across, Prepare(P)])
                   || P <- [<<"abab">>, <<"z">>, [<<"ab">>, <<"abab">>, <<"cab">>], [<<"ccab">>]],
                      Prepare <- [fun(Same) -> Same end, fun binary:compile_pattern/1]])
     || F <- [match, matches, split]],
    digest(compile_pattern, [element(1, call(binary, compile_pattern, [P])) || [_, P, _] <- Cases]).

iolists(Long) ->
    Deep = lists:foldl(fun(N, Inner) -> [Inner, N rem 256] end, [], lists:seq(1, 5000)),
    Data = [Long, [1, Long, unaligned(Long) | <<2>>], Deep, [Deep | 1], [256], [-1], 1, <<1:1>>
            | times(300, fun() -> iolist(3) end)],
    [digest(F, [call(M, F, [D]) || D <- Data])
     || {M, F} <- [{binary, list_to_bin}] ++ [{erlang, Name} || Name <- [iolist_size,
                   iolist_to_binary, list_to_binary, list_to_bitstring, md5, crc32, adler32]]],
    digest(iolist_to_iovec, [case call(erlang, iolist_to_iovec, [D]) of
                                 Vector when is_list(Vector) -> << <<B/binary>> || B <:- Vector >>;
                                 {raised, Reason, _, _} -> Reason
                             end || D <- Data]),
    Sums = [0, 77, 16#FFF0FFF0, 1 bsl 32, -1],
    [digest(F, [call(erlang, F, [Sum, D]) || Sum <- Sums, D <- [<<>>, "abc", Long, atom]])
     || F <- [crc32, adler32]],
    [digest(F, [call(erlang, F, [A, B, Size]) || A <- Sums, B <- Sums, Size <- Sums])
     || F <- [crc32_combine, adler32_combine]],
    Update = fun(Piece, Context) -> erlang:md5_update(Context, Piece) end,
    Contexts = [lists:foldl(Update, erlang:md5_init(), [text(N), "a", text(N)])
                || N <- [0, 31, 64]],
    digest(md5_final, [call(erlang, md5_final, [C]) || C <- [<<1>>, atom | Contexts]]),
    digest(md5_update, [call(erlang, md5_update, A) || A <- [[<<1>>, <<>>], [hd(Contexts), atom]]]).

iolist(0) -> pick([random(256), word(), word(), unaligned(word()), [], <<5:(random(20))>>]);
iolist(Depth) -> times(random(4), fun() -> iolist(random(Depth)) end) ++ pick([[], [], word()]).

word() -> text(1 + random(4)).

text(Size) -> list_to_binary(times(Size, fun() -> pick("aabbc") end)).

unaligned(Binary) ->
    <<_:3, Part:(byte_size(Binary))/binary, _/bits>> = <<0:3, Binary/binary, 0:600>>,
    Part.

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
