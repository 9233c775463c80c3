%% Parses, queries and writes XML with xmerl.
-module(xml_documents).
-export([main/1]).

main([Rounds]) ->
    Orders = [{order, [{id, integer_to_list(N)}, {state, state(N)}],
               [{customer, ["Smith & Sons " ++ integer_to_list(N rem 17)]}
                | [{line, [{count, integer_to_list(L)}], ["part <", integer_to_list(N * L), ">"]}
                   || L <- lists:seq(1, 4)]]}
              || N <- lists:seq(1, 300)],
    Text = lists:flatten(xmerl:export_simple([{orders, Orders}], xmerl_xml)),
    Totals = [round_trip(Text) || _ <- lists:seq(1, list_to_integer(Rounds))],
    io:format("~w~n", [lists:usort(Totals)]).

state(N) when N rem 3 =:= 0 -> "open";
state(_) -> "sent".

round_trip(Text) ->
    {Root, ""} = xmerl_scan:string(Text),
    Open = xmerl_xpath:string("/orders/order[@state='open']/line", Root),
    {length(Open), iolist_size(xmerl:export([Root], xmerl_xml))}.
