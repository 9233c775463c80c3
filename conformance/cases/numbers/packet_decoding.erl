%% A seeded fuzz test of the packet decoders: valid packets, mutated, cut short and limited.
-module(packet_decoding).
-export([main/1]).

main(Arguments) ->
    put(verbose, Arguments =:= ["verbose"]),
    put(seed, 6),
    Requests = [<<"GET /a?b HTTP/1.1\r\n">>, <<"OPTIONS * HTTP/1.0\n">>, <<"get x\r\n">>,
                <<"PUT http://host:8080/p HTTP/1.1\r\n">>, <<"HEAD HTTPS://[::1]:1 HTTP/2.0\r\n">>,
                <<"POST urn:a:b  HTTP/1.1\r\n">>, <<"HTTP/1.1 404 Not Found\r\n">>,
                <<"HTTP/1.0 200\r\n">>, <<"\r\n">>],
    Headers = [<<"content-LENGTH: 12 \r\nX">>, <<"x--my-1a:\t a\r\n b\r\n\r\n">>, <<"\r\n">>,
               <<"Proxy-Connection:\n\n">>, <<"\nrest">>, <<"Host : a\r\n\r\n">>,
               <<":\d\n\n">>, <<"a\d:\n\n">>,
               <<(binary:copy(<<"aB-">>, 17))/binary, ": long\r\n\r\n">>],
    Samples = [{[raw, 0, 1, 2, 4], [<<0, 0, 0, 3, "abcd">>, <<2, "ab">>, <<0, 1, "ab">>]},
               {[sunrm], [<<128, 0, 0, 2, "abc">>]},
               {[asn1], [<<48, 2, "abc">>, <<31, 129, 1, 130, 0, 2, "ab">>, <<4, 132, 1:32, "a">>]},
               {[cdr], [<<"GIOP", 1, 0, 0, 0, 2:32, "abc">>,
                        <<"GIOP", 1, 0, 1, 0, 1:32/little, 7>>]},
               {[fcgi], [<<1, 6, 1:16, 2:16, 1, 0, "abcd">>]},
               {[tpkt], [<<3, 0, 6:16, "abc">>]},
               {[ssl_tls], [<<22, 3, 1, 2:16, "abc">>, <<128, 5, 1, 3, 0, "abc">>]},
               {[line], [<<"one\ntwo:\n">>]},
               {[http, http_bin], Requests},
               {[httph, httph_bin], Headers}],
    [digest(io_lib:write(Type), times(150 * length(Packets), fun() -> decode(Type, Packets) end))
     || {Types, Packets} <- Samples, Type <- Types],
    digest(arguments,
           [call(erlang, decode_packet, [Type, Binary, Options])
            || Type <- [1, 3, line, bad], Binary <- [<<"a\nb">>, <<1:1>>, "a"],
               Options <- [[], bad, [bad], [{packet_size, -1}], [{line_length, 1 bsl 32}],
                           [{line_delimiter, $b}], [{line_delimiter, 256}]]]).

decode(Type, Packets) ->
    Packet = lists:foldl(fun mutate/2, pick(Packets), times(random(3), fun() -> random(5) end)),
    Options = [{Name, random(24)} || Name <- [packet_size, line_length], random(5) =:= 0],
    {Packet, Options, call(erlang, decode_packet, [Type, Packet, Options])}.

mutate(_, <<>>) -> <<>>;
mutate(Kind, Packet) ->
    {Before, <<Old, After/binary>>} = split_binary(Packet, random(byte_size(Packet))),
    New = pick([random(256), random(6), 128, 255, pick(" \t\r\n:/.[]0a")]),
    list_to_binary(element(Kind + 1, {[Before], [Before, After], [Before, New, After],
                                      [Before, New, Old, After], [Before, New, After]})).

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
