-module(counted).
-export([loads/0, uses_private/0]).
-on_load(count/0).

count() -> persistent_term:put(loads, persistent_term:get(loads, 0) + 1).

loads() -> persistent_term:get(loads).

uses_private() -> private(loads()).

private(Count) -> {private, Count}.
