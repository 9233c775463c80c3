-module(spare).
-export([start/2]).

start(_, _) -> {error, spare}.
