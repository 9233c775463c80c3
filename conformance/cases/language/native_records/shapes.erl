-module(shapes).
-export([secret/0, reveal/1]).
-export_record([circle, line]).

-record #circle{radius = 1, centre = {0, 0}, style = #{line => <<"thin">>}}.
-record #line{length}.
-record #secret{code = 7}.

secret() -> #secret{}.

reveal(#_{code = Code}) -> Code.
