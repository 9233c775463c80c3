-module(butler).
-export([known/0, bell/0, '$handle_undefined_function'/2]).

known() -> ?MODULE.

bell() -> fun(Times) -> {ring, Times} end.

'$handle_undefined_function'(hidden, Arguments) ->
    error_handler:raise_undef_exception(?MODULE, hidden, Arguments);
'$handle_undefined_function'(Function, Arguments) ->
    {?MODULE, will, Function, Arguments}.
