%% ML-KEM and ML-DSA: sizes, round trips, and malformed keys and signatures.
-module(post_quantum).
-export([main/1]).

main(_) ->
    [kem(Type) || Type <- [mlkem512, mlkem768, mlkem1024]],
    [signatures(Type) || Type <- [mldsa44, mldsa65, mldsa87]].

kem(Type) ->
    {Public, Private} = crypto:generate_key(Type, []),
    {Secret, Sealed} = crypto:encapsulate_key(Type, Public),
    show(Type, [fun() -> [byte_size(It) || It <- [Public, Private, Secret, Sealed]] end,
                fun() -> crypto:generate_key(Type, [], Private) =:= {Public, Private} end,
                fun() -> crypto:decapsulate_key(Type, Private, Sealed) =:= Secret end,
                fun() -> crypto:decapsulate_key(Type, Private, change(Sealed, 5)) =:= Secret end,
                fun() -> crypto:decapsulate_key(Type, Private, <<1>>) end,
                fun() -> crypto:decapsulate_key(Type, <<1>>, Sealed) end,
                fun() -> crypto:decapsulate_key(Type, change(Private, byte_size(Private) - 40),
                                                Sealed) end,
                fun() -> crypto:encapsulate_key(Type, <<1>>) end,
                fun() -> crypto:encapsulate_key(Type, binary:copy(<<255>>, byte_size(Public))) end,
                fun() -> crypto:encapsulate_key(no_type, Public) end]).

signatures(Type) ->
    {Public, Private} = crypto:generate_key(Type, []),
    Signature = crypto:sign(Type, none, "text", {expandedkey, Private}),
    Sign = fun(Key) -> fun() -> byte_size(crypto:sign(Type, none, "text", Key)) end end,
    Verify = fun(Text, It, Key) -> fun() -> crypto:verify(Type, none, Text, It, Key) end end,
    <<Start:128/binary, _, Rest/binary>> = Private,
    show(Type, [fun() -> [byte_size(It) || It <- [Public, Private, Signature]] end,
                fun() -> crypto:generate_key(Type, [], Private) =:= {Public, Private} end,
                Verify("text", Signature, Public), Verify("next", Signature, Public),
                Verify("text", change(Signature, 3), Public), Verify("text", <<>>, Public),
                Verify("text", binary:copy(<<255>>, byte_size(Signature)), Public),
                Verify("text", Signature, change(Public, 50)), Verify("text", Signature, <<1>>),
                Sign({seed, <<1:256>>}), Sign({seed, <<1>>}), Sign({other, Private}),
                Sign({expandedkey, <<Start/binary, 255, Rest/binary>>}),
                Sign({expandedkey, change(Private, 70)})]).

change(Bytes, Index) ->
    <<Start:Index/binary, Byte, Rest/binary>> = Bytes,
    <<Start/binary, (Byte bxor 1), Rest/binary>>.

show(Type, Funs) ->
    io:format("~p ~0p~n",
              [Type, [try Fun() catch error:{Kind, _, Text} -> {Kind, Text} end || Fun <- Funs]]).
