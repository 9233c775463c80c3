-module(till_b).
-export([handle_call/3, code_change/3]).

handle_call({sell, Item}, _, #{total := Total} = State) ->
    {Price, Currency} = menu_a:price(Item),
    {reply, {Price, Currency}, State#{total := Total + Price}}.

code_change("1", Total, []) -> {ok, #{total => Total}};
code_change({down, "1"}, #{total := Total}, []) -> {ok, Total};
code_change(_, _, _) -> {error, unknown_version}.
