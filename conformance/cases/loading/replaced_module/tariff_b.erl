-module(tariff_b).
-vsn(2).
-export([rate/0, price/1, terms/0, refund/0, added/0, around/1, remote_loop/0, local_loop/0]).

rate() -> 4.5.
price(Units) -> Units * rate().
terms() -> #{days => 14}.
refund() -> granted.
added() -> here.

around(Action) ->
    Action(),
    {rate(), ?MODULE:rate()}.

remote_loop() ->
    receive {rate, From} -> From ! {self(), rate()} end,
    ?MODULE:remote_loop().

local_loop() ->
    receive {rate, From} -> From ! {self(), {rate(), ?MODULE:rate()}} end,
    local_loop().
