-module(flaky).
-export([start/2]).

start(_, _) -> {error, flaky}.
