-module(stock_b).
-export([items/0]).

items() ->
    [#{tea => {"Kenya", 7.5}},
     <<"Kenya is sold by weight, and this label is too long to be kept on the heap">>,
     {7 bsl 100, <<7:13>>, fun lists:sum/1, [b | improper]}].
