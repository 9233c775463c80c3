%% A program in the usual folders, with no build tool.
-module(invoice).
-export([main/1]).

-include("invoice.hrl").

-spec main([string()]) -> ok.
main(_) ->
    Lines = [#line{item = "tea", count = 2, cents = 350},
             #line{item = "scone", count = 1, cents = 425}],
    io:put_chars([invoice_text:line(Line) || Line <- Lines]).
