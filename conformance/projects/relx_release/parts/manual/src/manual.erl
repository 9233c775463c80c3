-module(manual).
-export([start/2]).

start(_, _) -> {error, manual}.
