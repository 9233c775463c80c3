-module(till_a).
-export([init/1, handle_call/3]).

init([]) -> {ok, 0}.

handle_call({sell, Item}, _, Total) ->
    Price = menu_a:price(Item),
    {reply, Price, Total + Price}.
