-module(sample).
-export([name/0]).

name() -> ?MODULE.
