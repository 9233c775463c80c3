%% Lays out the lines of an invoice.
-module(invoice_text).
-export([line/1]).

-include("invoice.hrl").

-spec line(#line{}) -> io_lib:chars().
line(#line{item = Item, count = Count, cents = Cents}) ->
    io_lib:format("~b x ~-8s~6.2f~n", [Count, Item, Count * Cents / 100]).
