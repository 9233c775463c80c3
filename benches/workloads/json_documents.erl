%% Decodes pages of orders with OTP's json, prices them, and encodes the answers.
-module(json_documents).
-export([main/1]).

-type object() :: #{binary() => json:decode_value()}.

-spec main([string()]) -> ok.
main([Count, Seed]) ->
    _ = rand:seed(exsss, list_to_integer(Seed)),
    Serve = fun(Number, {Bytes, Cents}) ->
                Answer = encode(answer(json:decode(encode(page(Number))))),
                #{<<"total">> := Total} = json:decode(Answer),
                {Bytes + byte_size(Answer), Cents + Total}
            end,
    {Bytes, Cents} = lists:foldl(Serve, {0, 0}, lists:seq(1, list_to_integer(Count))),
    io:format("~b bytes, ~b cents~n", [Bytes, Cents]).

-spec encode(json:encode_value()) -> binary().
encode(Term) ->
    iolist_to_binary(json:encode(Term)).

-spec page(pos_integer()) -> json:encode_value().
page(Number) ->
    #{page => Number, next => null, orders => [order(Number * 100 + N) || N <- lists:seq(1, 25)]}.

-spec order(pos_integer()) -> json:encode_value().
order(Id) ->
    Customer = integer_to_binary(rand:uniform(5000)),
    #{id => Id,
      state => pick([open, paid, shipped]),
      gift => Id rem 7 =:= 0,
      note => pick([null, <<"Ring twice, then leave it with \"Sam\" next door.\nThanks!">>,
                    <<"Bitte an der Rückseite abgeben, 2. Stock → links"/utf8>>]),
      customer => #{name => <<"Customer ", Customer/binary>>,
                    email => <<"user", Customer/binary, "@example.org">>,
                    place => [rand:uniform(180000) / 1000, rand:uniform(90000) / 1000]},
      lines => [#{sku => <<"part-", (integer_to_binary(Id + N))/binary>>, count => N,
                  cents => rand:uniform(20000), tags => [<<"stock">>, <<"fragile">>]}
                || N <- lists:seq(1, 1 + Id rem 5)]}.

-spec answer(object()) -> object().
answer(#{<<"orders">> := Orders} = Page) ->
    Due = [price(Order) || #{<<"state">> := State} = Order <- Orders, State =/= <<"shipped">>],
    Page#{<<"orders">> := Due, <<"total">> => lists:sum([Sum || #{<<"due">> := Sum} <- Due])}.

-spec price(object()) -> object().
price(#{<<"lines">> := Lines} = Order) ->
    Sum = lists:sum([Count * Cents || #{<<"count">> := Count, <<"cents">> := Cents} <- Lines]),
    maps:remove(<<"gift">>, Order#{<<"due">> => Sum}).

-spec pick([T, ...]) -> T.
pick(Choices) ->
    lists:nth(rand:uniform(length(Choices)), Choices).
