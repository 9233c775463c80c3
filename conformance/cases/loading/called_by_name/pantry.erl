%% No other module names this one.
-module(pantry).
-export([weigh/1, count/0]).
-vsn("2.1").
-shelf([top, bottom]).
-shelf(middle).

weigh(Jars) -> lists:map(fun(Jar) -> grams(Jar) end, Jars).

count() -> 3.

grams(inside_only) -> 0;
grams(Jar) -> Jar * 450.
