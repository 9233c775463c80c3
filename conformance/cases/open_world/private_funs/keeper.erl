-module(keeper).
-export([reveal/0]).

reveal() -> secret().

secret() ->
    case get(nothing) of undefined -> secret; Other -> Other end.
