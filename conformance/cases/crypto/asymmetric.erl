%% Public keys on seeded random inputs, with malformed keys and signatures among them. What is
%% random on OTP too is checked by undoing it.
-module(asymmetric).
-export([main/1]).

-define(CURVES, [secp192r1, secp224r1, secp256r1, secp384r1, secp521r1, secp256k1, brainpoolP256r1,
                 brainpoolP256t1, brainpoolP384r1, brainpoolP384t1]).

main(_) ->
    rand:seed(exsss, 2),
    powers(),
    [rsa(Bits, E) || {Bits, E} <- [{2048, 65537}, {1024, 3}, {777 * 2, (1 bsl 32) + 15}]],
    dsa(),
    [curve(Curve) || Curve <- ?CURVES],
    [edwards(Curve, Size) || {Curve, Size} <- [{ed25519, 32}, {ed448, 57}]],
    [montgomery(Curve, Size) || {Curve, Size} <- [{x25519, 32}, {x448, 56}]],
    diffie_hellman(),
    refusals().

powers() ->
    show(mod_pow, [try crypto:mod_pow(bytes(B), bytes(E), M) catch error:R -> R end
                   || B <- [0, 1, 9, 70], E <- [0, 1, 20],
                      M <- [0, 1, 2, 1 bsl 64, number(8) bor 1, number(33) bor 1, number(33) * 2],
                      M + E > 0]).

rsa(Bits, E) ->
    [P, Q] = [prime(Bits div 2, fun(It) -> (It - 1) rem E =/= 0 end) || _ <- [p, q]],
    {N, D} = {P * Q, inverse(E, (P - 1) * (Q - 1))},
    {Public, Size} = {[E, N], byte_size(binary:encode_unsigned(N))},
    Whole = [E, N, D, P, Q, D rem (P - 1), D rem (Q - 1), inverse(Q, P)],
    Text = bytes(40),
    Pss = fun(Salt) -> [{rsa_padding, rsa_pkcs1_pss_padding}, {rsa_pss_saltlen, Salt}] end,
    Check = fun(Hash, Data, Signature, Options) ->
                [attempt(fun() -> crypto:verify(rsa, Hash, Data, It, Public, Options) end)
                 || It <- [Signature, flip(Signature), <<0, Signature/binary>>, <<>>,
                           <<-1:Size/unit:8>>]]
            end,
    Sign = fun(Hash, Data, Key, Options) ->
               case attempt(fun() -> crypto:sign(rsa, Hash, Data, Key, Options) end) of
                   {_, _} = Error -> Error;
                   Signature -> [[Signature || length(Options) < 2 orelse Options =:= Pss(0)],
                                 Check(Hash, Data, Signature, Options)]
               end
           end,
    show({rsa, Bits, hashes}, [Sign(Hash, Text, Whole, [])
                               || Hash <- [none, md5, ripemd160, sha, sha224, sha256, sha384,
                                           sha512, sha512_256, sha3_256, blake2b]]),
    Wrong = [[E, N, D, Q, P + 2 | lists:nthtail(5, Whole)], lists:sublist(Whole, 5) ++ [1, 0, P]],
    show({rsa, Bits, keys}, [Sign(sha256, Text, Key, [])
                             || Key <- [[E, N, D], [E, N], [E, N, D, P], [E, N + 1, D] | Wrong]]),
    show({rsa, Bits, pss}, [Sign(Hash, Data, Whole, Pss(Salt))
                            || {Hash, Data} <- [{sha256, Text}, {sha512, Text},
                                                {sha, {digest, bytes(20)}}],
                               Salt <- [-2, -1, 0, 20, 1000]]),
    Salted = crypto:sign(rsa, sha256, Text, Whole, Pss(20)),
    show({rsa, Bits, salt}, [crypto:verify(rsa, sha256, Text, Salted, Public, Pss(Salt))
                             || Salt <- [-2, -1, 19, 20]]),
    show({rsa, Bits, x931}, [Sign(Hash, Text, Whole, [{rsa_padding, rsa_x931_padding}])
                             || Hash <- [sha, sha256, sha384, sha512]]),
    Undone = fun(Do, DoKey, Undo, UndoKey, Plain, Options) ->
                 attempt(fun() ->
                             Done = crypto:Do(rsa, Plain, DoKey, Options),
                             [[Done || Do =:= private_encrypt],
                              crypto:Undo(rsa, Done, UndoKey, Options)]
                         end)
             end,
    Plains = [<<>>, bytes(5), bytes(Size - 11), bytes(Size - 10), <<0, (bytes(Size - 1))/binary>>],
    Oaep = {rsa_padding, rsa_pkcs1_oaep_padding},
    show({rsa, Bits, public},
         [Undone(public_encrypt, Public, private_decrypt, Whole, Plain, Options)
          || Plain <- Plains,
             Options <- [[], rsa_no_padding, [Oaep],
                         [Oaep, {rsa_oaep_md, sha256}, {rsa_oaep_label, <<"l">>}],
                         [Oaep, {rsa_oaep_md, sha256}, {rsa_mgf1_md, sha}]]]),
    show({rsa, Bits, private},
         [Undone(private_encrypt, Whole, public_decrypt, Public, Plain, Options)
          || Plain <- [bytes(20) | tl(Plains)],
             Options <- [[], rsa_no_padding, rsa_x931_padding,
                         [{rsa_padding, rsa_x931_padding}, {signature_md, sha}],
                         [{signature_md, sha}]]]),
    %% A wrong PKCS #1 padding gives bytes that depend on the key, and no error to learn from.
    Noise = [<<0, (bytes(Size - 1))/binary>>, bytes(9), bytes(Size + 1), <<-1:Size/unit:8>>],
    show({rsa, Bits, noise}, [attempt(fun() -> crypto:Undo(rsa, It, Key, Options) end)
                              || It <- Noise,
                                 {Undo, Key, Options} <- [{private_decrypt, Whole, []},
                                                          {private_decrypt, Whole, [Oaep]},
                                                          {public_decrypt, Public, []}]]),
    Signature = crypto:sign(rsa, sha256, Text, Whole),
    show({rsa, Bits, others},
         [attempt(fun() -> crypto:verify(rsa, sha256, Text, Signature, Key) end)
          || Key <- [[0, N], [1, N], [2, N], [N, N], [E, 0], [E, 1], [E, N + 1],
                     [E, N bsl 20000 + 1], [E], Whole]]).

dsa() ->
    Q = prime(160, fun(_) -> true end),
    P = first_prime((number(108) bor (3 bsl 862)) div 2 * 2 * Q + 1, 2 * Q, fun(_) -> true end),
    {G, X} = {power(2, (P - 1) div Q, P), number(19)},
    Y = power(G, X, P),
    show(dsa, [[signatures(dss, Hash, [P, Q, G, X], [P, Q, G, Y]) || Hash <- [sha, sha256]],
               [attempt(fun() -> crypto:verify(dss, sha, "a", der(1, 1), Key) end)
                || Key <- [[P, Q, G, 0], [P, Q, G, P], [P, 0, G, Y], [P + 1, Q, G, Y],
                           [P, Q, G]]]]),
    %% A signature that is made here, with a known nonce.
    {K, Z} = {number(19), binary:decode_unsigned(crypto:hash(sha, "a"))},
    R = power(G, K, P) rem Q,
    show(dsa_known,
         [crypto:verify(dss, sha, "a", der(R, inverse(K, Q) * (Z + X * R) rem Q), [P, Q, G, Y])]).

signatures(Algorithm, Hash, Private, Public) ->
    Text = bytes(50),
    Forms = [Text, {digest, crypto:hash(Hash, Text)}],
    [begin
         Signature = crypto:sign(Algorithm, Hash, Signed, Private),
         {_, R, S} = public_key:der_decode('ECDSA-Sig-Value', Signature),
         Wrong = [flip(Signature), <<Signature/binary, 0>>, <<>>, der(0, S), der(R, 0),
                  der(R, S + 1), der(-R, S), der(R bsl 600, S)],
         [crypto:verify(Algorithm, Hash, Checked, It, Public)
          || Checked <- Forms, It <- [Signature | Wrong]]
     end
     || Signed <- Forms].

curve(Curve) ->
    {_, _, _, OrderBytes, _} = Spelled = crypto:ec_curve(Curve),
    {Order, Size} = {binary:decode_unsigned(OrderBytes), byte_size(OrderBytes)},
    [{Public, Private}, {Peer, _} | _] = Pairs =
        [crypto:generate_key(ecdh, Curve, Key)
         || Key <- [bytes(Size), bytes(Size), 1, Order - 1, Order + 1]],
    <<4, X:Size/binary, Y:Size/unit:8>> = Peer,
    Peers = [Peer, <<(2 + Y band 1), X/binary>>, <<4, X/binary, (Y + 1):Size/unit:8>>,
             <<5, X/binary>>, <<>>, <<4, X/binary>>],
    {New, NewPrivate} = crypto:generate_key(ecdh, Curve),
    true = crypto:compute_key(ecdh, New, Private, Curve)
        =:= crypto:compute_key(ecdh, Public, NewPrivate, Curve),
    show(Curve, [Pairs, byte_size(NewPrivate), crypto:compute_key(ecdh, Peer, Private, Spelled),
                 [attempt(fun() -> crypto:compute_key(ecdh, It, Private, Curve) end)
                  || It <- Peers],
                 [attempt(fun() -> crypto:verify(ecdsa, sha256, "a", der(1, 1), [It, Curve]) end)
                  || It <- Peers],
                 [signatures(ecdsa, Hash, [Private, Curve], [Public, Spelled])
                  || Hash <- [sha, sha256, sha512]]]),
    %% A signature that is made here, with a known nonce. Both values of S are valid.
    {K, Digest} = {number(Size - 1), bytes(20)},
    {<<4, Point:Size/unit:8, _/binary>>, _} = crypto:generate_key(ecdh, Curve, K),
    R = Point rem Order,
    [Z, D] = [binary:decode_unsigned(It) || It <- [Digest, Private]],
    S = inverse(K, Order) * (Z + R * D) rem Order,
    show({Curve, known}, [crypto:verify(ecdsa, sha, {digest, Digest}, der(R, It), [Public, Curve])
                          || It <- [S, Order - S, Order + S]]).

edwards(Curve, Size) ->
    {Public, Private} = crypto:generate_key(eddsa, Curve, bytes(Size)),
    Signature = crypto:sign(eddsa, none, "text", [Private, Curve]),
    {New, NewPrivate} = crypto:generate_key(eddsa, Curve),
    {New, _} = crypto:generate_key(eddsa, Curve, NewPrivate),
    show(Curve, [Public, Signature, crypto:sign(eddsa, sha, <<>>, [Private, Curve]),
                 [attempt(fun() -> crypto:verify(eddsa, none, "text", It, [Key, Curve]) end)
                  || It <- [Signature, flip(Signature), <<>>, <<-1:(2 * Size)/unit:8>>],
                     Key <- [Public, flip(Public), bytes(Size), <<1>>]],
                 attempt(fun() -> crypto:generate_key(eddsa, Curve, <<1>>) end),
                 attempt(fun() -> crypto:sign(eddsa, none, "text", [<<1>>, Curve]) end)]).

montgomery(Curve, Size) ->
    {Public, Private} = Pair = crypto:generate_key(ecdh, Curve, bytes(Size)),
    {New, NewPrivate} = crypto:generate_key(ecdh, Curve),
    true = crypto:compute_key(ecdh, New, Private, Curve)
        =:= crypto:compute_key(ecdh, Public, NewPrivate, Curve),
    show(Curve, [Pair, attempt(fun() -> crypto:compute_key(ecdh, Public, <<1>>, Curve) end),
                 [attempt(fun() -> crypto:compute_key(ecdh, Peer, Private, Curve) end)
                  || Peer <- [bytes(Size), bytes(Size), <<0:Size/unit:8>>, <<1:Size/little-unit:8>>,
                              <<-1:Size/unit:8>>, <<1>>]]]).

diffie_hellman() ->
    P = prime(1024, fun(_) -> true end),
    [{A, SecretA}, {B, SecretB}] = [crypto:generate_key(dh, It) || It <- [[P, 2], [P, 2, 200]]],
    A = crypto:mod_pow(2, SecretA, P),
    true = crypto:compute_key(dh, A, SecretB, [P, 2])
        =:= crypto:compute_key(dh, B, SecretA, [P, 2]),
    show(dh, [byte_size(SecretB), attempt(fun() -> crypto:generate_key(dh, [23, 5]) end),
              [attempt(fun() -> crypto:compute_key(dh, Peer, Own, [P, 2]) end)
               || Peer <- [number(127), 0, 1, P - 1, P + 2], Own <- [number(30)]]]),
    [Prime, Generator, Derived] = [binary:encode_unsigned(P), <<2>>, bytes(20)],
    Verifier = crypto:mod_pow(Generator, Derived, Prime),
    show(srp, [begin
                   User = crypto:generate_key(srp, {user, [Generator, Prime, Version]}, bytes(32)),
                   Host = crypto:generate_key(srp, {host, [Verifier, Generator, Prime, Version]},
                                              bytes(32)),
                   [User, Host,
                    [crypto:compute_key(srp, It, User, {user, [Derived, Prime, Generator, Version]})
                     || It <- [element(1, Host), Prime]],
                    [crypto:compute_key(srp, It, Host, {host, [Verifier, Prime, Version]})
                     || It <- [element(1, User), Prime]]]
               end
               || Version <- ['3', '6', '6a']]).

refusals() ->
    {[_, N] = Public, Private} = crypto:generate_key(rsa, {768, 17}),
    true = crypto:verify(rsa, sha, "a", crypto:sign(rsa, sha, "a", Private), Public),
    Sign = fun(Algorithm, Hash, Data, Options) ->
               fun() -> crypto:sign(Algorithm, Hash, Data, Private, Options) end
           end,
    [io:format("~0p~n", [attempt(Fun)])
     || Fun <- [fun() -> {bit_size(N), length(Private)} end,
                fun() -> crypto:generate_key(rsa, {100, 3}) end,
                fun() -> crypto:generate_key(rsa, {300, 3}) end,
                fun() -> crypto:generate_key(rsa, {512, 4}) end,
                fun() -> crypto:generate_key(ecdh, no_curve) end,
                fun() -> crypto:generate_key(no_type, []) end,
                fun() -> crypto:generate_key(ecdh, secp256r1, <<1:264/little>>) end,
                Sign(rsb, sha, "a", []), Sign(rsa, sha0, "a", []),
                Sign(rsa, sha, {digest, "a"}, []),
                Sign(rsa, sha, {hash, "a"}, []), Sign(rsa, sha, text, []), Sign(rsa, sha, "a", [a]),
                Sign(rsa, sha, "a", [{a, b}]), Sign(rsa, sha, "a", [{rsa_padding, b}]),
                Sign(rsa, sha, "a", [{rsa_pss_saltlen, -3}]), Sign(dss, sha, "a", []),
                Sign(dss, sha, "a", [{a, b}]), Sign(eddsa, sha, "a", []),
                fun() -> crypto:verify(rsa, sha, "a", "list", Public) end,
                fun() -> crypto:public_encrypt(rsa, "list", Public, []) end,
                fun() -> crypto:public_encrypt(rsa, <<>>, Public, [{a, b}]) end]].

der(R, S) -> public_key:der_encode('ECDSA-Sig-Value', {'ECDSA-Sig-Value', R, S}).

prime(Bits, IsWanted) ->
    <<Start:Bits, _/bits>> = bytes(Bits div 8 + 1),
    first_prime(Start bor (3 bsl (Bits - 2)) bor 1, 2, IsWanted).

first_prime(N, Step, IsWanted) ->
    case lists:all(fun(D) -> N rem D =/= 0 end, lists:seq(3, 301, 2)) andalso IsWanted(N)
        andalso power(2, N - 1, N) =:= 1 of
        true -> N;
        false -> first_prime(N + Step, Step, IsWanted)
    end.

power(Base, Exponent, Modulus) -> binary:decode_unsigned(crypto:mod_pow(Base, Exponent, Modulus)).

inverse(1, _) -> 1;
inverse(A, M) -> (1 + M * (A - inverse(M rem A, A))) div A.

attempt(Fun) ->
    try Fun()
    catch
        error:{Kind, {File, Line}, Message} when is_list(File), is_integer(Line) -> {Kind, Message};
        error:Reason -> {error, Reason}
    end.

bytes(Size) -> rand:bytes(Size).

number(Size) -> binary:decode_unsigned(bytes(Size)).

flip(Bytes) ->
    Size = byte_size(Bytes) - 2,
    <<Start:Size/binary, Byte, Last>> = Bytes,
    <<Start/binary, (Byte bxor 1), Last>>.

%% A digest of the results, and the errors among them.
show(Label, Results) ->
    Errors = [Error || {_, [_ | _]} = Error <- lists:flatten(Results)],
    Digest = erlang:md5(term_to_binary(Results, [{minor_version, 2}])),
    io:format("~0p ~s ~0p~n",
              [Label, binary:encode_hex(binary:part(Digest, 0, 6)), lists:usort(Errors)]).
