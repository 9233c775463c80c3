-module(menu_a).
-export([price/1]).

price(tea) -> 30;
price(scone) -> 42.
