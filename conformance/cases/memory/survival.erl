%% Terms of every layout survive minor and major collections in each kind of root: deep frames that
%% are partly unwound and rebuilt, handlers, arguments beyond the eighth, the dictionary, messages.
-module(survival).
-export([main/1, id/1]).

main(_) ->
    show(frames, descend(1500)),
    show(sawtooth, saw(6, 400)),
    show(unwound, [caught(Depth, 900) || Depth <- [1, 299, 600, 899]]),
    show(arguments, wide(3000, mixed(1), mixed(2), 3, 4, 5, 6, 7, mixed(8), mixed(9), mixed(10))),
    [put(Key, mixed(Key)) || Key <- lists:seq(1, 50)],
    [self() ! {later, mixed(Key)} || Key <- lists:seq(1, 50)],
    receive absent -> ok after 0 -> garbage(2000) end,
    erlang:garbage_collect(),
    show(dictionary, lists:all(fun(Key) -> erase(Key) =:= mixed(Key) end, lists:seq(1, 50))),
    show(messages, [receive {later, T} -> T =:= mixed(K) end || K <- lists:seq(1, 50)]
                   =:= lists:duplicate(50, true)),
    show(matching, scan(list_to_binary(id(lists:seq(1, 60))), 0)),
    Base = append(100, <<>>),
    {One, Two} = {<<Base/binary, 1>>, <<Base/binary, 2>>},
    garbage(2000),
    show(appends, [{byte_size(B), binary:last(B)} || B <- [Base, One, Two, echo(One)]]),
    Shared = lists:foldl(fun(_, T) -> {T, T} end, id(leaf), lists:seq(1, 60)),
    garbage(2000),
    erlang:garbage_collect(),
    show(sharing, depth(Shared)).

id(Term) -> Term.

mixed(N) ->
    Large = binary:copy(<<N:32>>, 40),
    <<_:3, Part:700/bits, _/bits>> = Large,
    Funs = [fun() -> N end, fun ?MODULE:id/1],
    {N / 3, N bsl 80, [N | N], <<N:13>>, Large, Part, #{N => [N]}, Funs}.

garbage(0) -> ok;
garbage(N) -> _ = ?MODULE:id(lists:duplicate(10, {N})), garbage(N - 1).

descend(0) -> erlang:garbage_collect(), 0;
descend(N) ->
    Kept = mixed(N),
    Below = descend(N - 1),
    Kept = mixed(N),
    Below + 1.

%% Each frame gets a new young term after its first call has returned, and then calls again.
saw(0, _) -> garbage(300), 1;
saw(Teeth, 0) -> saw(Teeth - 1, 400);
saw(Teeth, N) ->
    Below = saw(Teeth, N - 1),
    Young = mixed(Below),
    N rem 100 =:= 0 andalso descend(100),
    Young = mixed(Below),
    Below + 1.

caught(_, 0) -> garbage(2000), throw(mixed(0));
caught(N, N) ->
    Kept = mixed(N),
    try caught(N, N - 1)
    catch Thrown -> garbage(2000), [Thrown =:= mixed(0), Kept =:= mixed(N)]
    end;
caught(Depth, N) ->
    Kept = [N],
    Result = caught(Depth, N - 1),
    [N] = ?MODULE:id(Kept),
    Result.

wide(0, A, B, C, D, E, F, G, H, I, J) ->
    {C, D, E, F, G} = {3, 4, 5, 6, 7},
    [A, B, H, I, J] =:= [mixed(N) || N <- [1, 2, 8, 9, 10]];
wide(N, A, B, C, D, E, F, G, H, I, J) ->
    wide(N - 1, B, A, C, D, E, F, G, I, J, list_to_tuple(tuple_to_list(H))).

scan(<<Byte, Rest/binary>>, Sum) -> garbage(50), scan(Rest, Sum * 3 + Byte);
scan(<<>>, Sum) -> Sum.

append(0, Binary) -> Binary;
append(N, Binary) -> garbage(10), append(N - 1, <<Binary/binary, N:64>>).

echo(Term) ->
    {_, Monitor} = spawn_monitor(fun() -> exit(<<Term/binary, 3>>) end),
    receive {'DOWN', Monitor, _, _, Back} -> Back end.

depth(leaf) -> 0;
depth({Left, _}) -> 1 + depth(Left).

show(Label, Value) -> io:format("~s: ~0p~n", [Label, Value]).
