-module(unlisted).
-export([start/2]).

start(_, _) -> {error, unlisted}.
