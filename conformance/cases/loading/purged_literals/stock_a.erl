-module(stock_a).
-export([items/0]).

items() ->
    [#{tea => {"Assam", 3.5}},
     <<"Assam is sold by weight, and this label is too long to be kept on the heap">>,
     {3 bsl 100, <<3:13>>, fun lists:sum/1, [a | improper]}].
