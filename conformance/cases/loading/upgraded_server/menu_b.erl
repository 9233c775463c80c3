-module(menu_b).
-export([price/1]).

price(tea) -> {35, sek};
price(scone) -> {45, sek}.
