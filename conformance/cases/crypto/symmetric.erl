%% Hashes, MACs and ciphers on seeded random inputs, whole and in pieces, and what they refuse.
-module(symmetric).
-export([main/1]).

-define(SIZES, [0, 1, 7, 8, 15, 16, 17, 63, 64, 65, 511, 512, 1000, 4096]).
-define(HASHES, [md4, md5, ripemd160, sha, sha224, sha256, sha384, sha512, sha512_224, sha512_256,
                 sha3_224, sha3_256, sha3_384, sha3_512, shake128, shake256, blake2b, blake2s,
                 sm3]).

main(_) ->
    rand:seed(exsss, 1),
    [hashes(Hash) || Hash <- ?HASHES],
    Ciphers = lists:sort(crypto:supports(ciphers)),
    [case crypto:cipher_info(Cipher) of
         #{prop_aead := true} = Info -> aead(Cipher, Info);
         Info -> cipher(Cipher, Info)
     end
     || Cipher <- Ciphers],
    [show({poly1305, Size}, macs(poly1305, undefined, bytes(Size))) || Size <- [32, 31]],
    odd_keys(),
    long_work(),
    refusals().

hashes(Hash) ->
    Digests = [begin
                   Text = bytes(Size),
                   State = lists:foldl(fun(Piece, S) -> crypto:hash_update(S, Piece) end,
                                       crypto:hash_init(Hash), pieces(Text)),
                   Digest = crypto:hash(Hash, Text),
                   Digest = crypto:hash_final(State),
                   [Digest, crypto:hash_final(crypto:hash_update(State, "more"))]
               end
               || Size <- [45000 | ?SIZES]],
    show(Hash, [lists:sort(maps:to_list(crypto:hash_info(Hash))), Digests]),
    [show({xof, Hash}, [crypto:hash_xof(Hash, "a", Bits) || Bits <- [8, 13, 4000]])
     || lists:member(Hash, [shake128, shake256])],
    show({hmac, Hash}, [macs(hmac, Hash, bytes(Size)) || Size <- [0, 1, 64, 65, 200]]),
    show({pbkdf2, Hash},
         [attempt(fun() -> crypto:pbkdf2_hmac(Hash, bytes(Size), bytes(9), Rounds, Size + 1) end)
          || {Size, Rounds} <- [{0, 1}, {20, 2}, {150, 30}]]).

macs(Type, Subtype, Key) ->
    [begin
         Text = bytes(Size),
         Pieces = pieces(Text),
         Update = fun(Piece, State) -> crypto:mac_update(State, Piece) end,
         [attempt(fun() -> crypto:mac(Type, Subtype, Key, Pieces) end),
          attempt(fun() ->
                      State = crypto:mac_init(Type, Subtype, Key),
                      crypto:mac_final(lists:foldl(Update, State, Pieces))
                  end)]
     end
     || Size <- ?SIZES].

cipher(Cipher, #{key_length := KeySize, iv_length := IvSize} = Info) ->
    {Key, Iv} = {bytes(KeySize), bytes(IvSize)},
    Results = [begin
                   Options = [{encrypt, Encrypts}, {padding, Padding}],
                   Text = bytes(Size),
                   Whole =
                       attempt(fun() -> crypto:crypto_one_time(Cipher, Key, Iv, Text, Options) end),
                   [Whole, streamed(Cipher, Key, Iv, Text, Options),
                    [streamed(Cipher, Key, Iv, Whole, [{encrypt, false}, {padding, Padding}])
                     || Encrypts, is_binary(Whole)]]
               end
               || Encrypts <- [true, false], Padding <- [undefined, none, zero, pkcs_padding],
                  Size <- ?SIZES -- [4096]],
    Random = crypto:crypto_one_time(Cipher, Key, Iv, "abc", [{padding, random}]),
    <<"abc", _/binary>> = crypto:crypto_one_time(Cipher, Key, Iv, Random, false),
    Carries = [crypto:crypto_one_time(Cipher, Key, binary:part(Last, 0, IvSize), bytes(200), true)
               || Last <- [<<-1:128>>, <<-1:32, 0:96>>, <<0:64, -1:64>>]],
    show(Cipher, [lists:sort(maps:to_list(Info)), Results, byte_size(Random), Carries]),
    [show({cmac, Cipher}, macs(cmac, Cipher, Key)) || map_get(mode, Info) =:= cbc_mode].

streamed(Cipher, Key, Iv, Text, Options) ->
    State = crypto:crypto_init(Cipher, Key, Iv, Options),
    [[crypto:crypto_update(State, Piece) || Piece <- pieces(Text), iolist_size(Piece) > 0],
     attempt(fun() -> crypto:crypto_final(State) end),
     lists:sort(maps:to_list(crypto:crypto_get_data(State)))].

aead(Cipher, #{key_length := KeySize} = Info) ->
    Key = bytes(KeySize),
    Shapes = [{12, 16, Size} || Size <- ?SIZES] ++ [{Iv, 16, 33} || Iv <- lists:seq(0, 130)]
        ++ [{12, Tag, 33} || Tag <- lists:seq(1, 17)],
    show(Cipher,
         [lists:sort(maps:to_list(Info)) | [sealed(Cipher, Key, Shape) || Shape <- Shapes]]).

sealed(Cipher, Key, {IvSize, TagSize, Size}) ->
    {Iv, Text, Extra} = {bytes(IvSize), bytes(Size + 1), bytes(rand:uniform(40) - 1)},
    Run = fun(In, Aad, Tag, Encrypts) ->
              attempt(fun() ->
                          crypto:crypto_one_time_aead(Cipher, Key, Iv, In, Aad, Tag, Encrypts)
                      end)
          end,
    case Run(pieces(Text), Extra, TagSize, true) of
        {Sealed, Tag} when is_binary(Tag) ->
            Text = Run(Sealed, pieces(Extra), Tag, false),
            [Sealer, Opener] = [crypto:crypto_one_time_aead_init(Cipher, Key, TagSize, Encrypts)
                                || Encrypts <- [true, false]],
            Both = crypto:crypto_one_time_aead(Sealer, Iv, Text, Extra),
            [Sealed, Tag, Both, crypto:crypto_one_time_aead(Opener, Iv, Both, Extra) =:= Text,
             Run(Sealed, Extra, flip(Tag), false), Run(Sealed, [Extra, 0], Tag, false),
             [Run(flip(Sealed), Extra, Tag, false) || TagSize > 3],
             Run(Sealed, Extra, <<>>, false)];
        Refusal ->
            [Refusal]
    end.

odd_keys() ->
    [show({keys, Cipher},
          [attempt(fun() ->
                       crypto:crypto_one_time(Cipher, bytes(Size), <<0:64>>, <<1:128>>, true)
                   end)
           || Size <- Sizes])
     || {Cipher, Sizes} <- [{rc4, [1, 5, 256, 300]}, {rc2_cbc, [1, 5, 8, 128]},
                            {blowfish_cbc, [1, 2, 3, 4, 17, 56]}, {des_cbc, [7, 9]},
                            {des_ede3_cbc, [16, 25]}, {aes_128_ecb, [0, 24]}]].

%% These leave the scheduler.
long_work() ->
    Busy = spawn(fun() -> crypto:pbkdf2_hmac(sha512, <<"password">>, <<"salt">>, 3000000, 64) end),
    timer:sleep(10),
    true = is_process_alive(Busy),
    exit(Busy, kill),
    Text = binary:copy(bytes(1000), 2500),
    State = crypto:crypto_init(aes_256_ctr, <<1:256>>, <<2:128>>, true),
    show(long, [crypto:mac(hmac, sha256, "key", [Text, binary_to_list(Text, 1, 120000)]),
                crypto:crypto_update(State, Text), crypto:crypto_update(State, "next"),
                crypto:crypto_one_time_aead(aes_128_gcm, <<1:128>>, <<2:96>>, Text, "", true),
                crypto:pbkdf2_hmac(sha512, <<"password">>, <<"salt">>, 4000, 70),
                attempt(fun() -> crypto:mac(hmac, sha256, "key", [binary_to_list(Text), bad]) end),
                byte_size(crypto:strong_rand_bytes(400000))]).

refusals() ->
    Finished = crypto:mac_init(hmac, sha, "key"),
    crypto:mac_final(Finished),
    Ecb = fun(Options) -> fun() -> crypto:crypto_init(aes_128_ecb, <<0:128>>, Options) end end,
    Gcm = fun(Cipher, Key, Iv, Tag, Flag) ->
              fun() -> crypto:crypto_one_time_aead(Cipher, Key, Iv, "text", "", Tag, Flag) end
          end,
    [io:format("~0p~n", [attempt(Fun)])
     || Fun <- [fun() -> crypto:hash(sha0, "") end, fun() -> crypto:hash_info(sha0) end,
                fun() -> crypto:hash_update(Finished, "") end,
                fun() -> crypto:cipher_info(rot13) end,
                fun() -> crypto:mac_final(Finished) end,
                fun() -> crypto:mac_update(Finished, "a") end,
                fun() -> crypto:mac(gmac, sha, "", "") end,
                fun() -> crypto:mac(hmac, sha0, "", "") end,
                fun() -> crypto:mac(hmac, sha, "", [256]) end,
                fun() -> crypto:mac(cmac, aes_128_cbc, "short", "") end,
                fun() -> crypto:mac(cmac, aes_128_ctr, <<0:128>>, "") end,
                fun() -> crypto:pbkdf2_hmac(sha, <<>>, <<>>, 0, 1) end,
                fun() -> crypto:pbkdf2_hmac(sha, "list", <<>>, 1, 1) end,
                fun() -> crypto:crypto_init(rot13, <<>>, true) end,
                fun() -> crypto:crypto_init(aes_128_gcm, <<0:128>>, <<0:96>>, true) end,
                fun() -> crypto:crypto_init(aes_128_cbc, <<0:128>>, <<0>>, true) end,
                fun() -> crypto:crypto_init(aes_128_cbc, <<0:128>>, iv, true) end,
                fun() -> crypto:crypto_update(Finished, "") end,
                Ecb(yes), Ecb([yes]), Ecb([{encrypt, 1}]), Ecb([{padding, some}]), Ecb([{key, 1}]),
                Ecb([{encrypt, true}, {encrypt, true}]), Ecb([{padding, none}, {padding, none}]),
                Gcm(aes_128_gcm, <<0>>, <<0:96>>, 16, true),
                Gcm(aes_128_cbc, <<0:128>>, "", 16, true),
                Gcm(aes_128_gcm, <<0:128>>, iv, 16, true),
                Gcm(aes_128_gcm, <<0:128>>, "iv", -1, true),
                Gcm(aes_128_gcm, <<0:128>>, "iv", 0, true),
                Gcm(aes_128_gcm, <<0:128>>, "iv", 1, no),
                Gcm(aes_128_gcm, <<0:128>>, "iv", 16, false),
                fun() -> crypto:exor("ab", ["c", <<"d">>]) end, fun() -> crypto:exor("ab", "c") end,
                fun() -> crypto:hash_equals(<<1>>, <<1>>) end,
                fun() -> crypto:hash_equals(<<1>>, <<2>>) end,
                fun() -> crypto:hash_equals(<<1>>, <<>>) end,
                fun() -> crypto:strong_rand_bytes(0) end, fun() -> crypto:strong_rand_bytes(-1) end,
                fun() -> crypto:rand_seed(<<"seed">>) end,
                fun() -> lists:usort([crypto:strong_rand_range(3) || _ <- lists:seq(1, 200)]) end,
                fun() -> lists:usort([crypto:rand_uniform(254, 258) || _ <- lists:seq(1, 200)]) end,
                fun() -> crypto:strong_rand_range(<<0>>) end,
                fun() ->
                    element(1, rand:uniform_s(1000, crypto:rand_seed_alg_s(crypto_aes, "s")))
                end]].

attempt(Fun) ->
    try Fun()
    catch
        error:{Kind, {File, Line}, Message} when is_list(File), is_integer(Line) -> {Kind, Message};
        error:{Kind, #{}, Message} -> {Kind, Message};
        error:Reason -> {error, Reason}
    end.

bytes(Size) -> rand:bytes(Size).

flip(<<Byte, Rest/binary>>) -> <<(Byte bxor 1), Rest/binary>>.

pieces(<<>>) -> [];
pieces(Text) ->
    {Piece, Rest} = split_binary(Text, rand:uniform(byte_size(Text))),
    case Piece of
        <<Byte, More/binary>> when Byte < 128 -> [[Byte, More] | pieces(Rest)];
        _ -> [Piece | pieces(Rest)]
    end.

%% A digest of the results, and the errors among them.
show(Label, Results) ->
    Errors = [Error || {_, [_ | _]} = Error <- lists:flatten(Results)],
    Digest = erlang:md5(term_to_binary(Results, [{minor_version, 2}])),
    io:format("~0p ~s ~0p~n",
              [Label, binary:encode_hex(binary:part(Digest, 0, 6)), lists:usort(Errors)]).
