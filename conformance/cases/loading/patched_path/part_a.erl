-module(part_a).
-export([version/0]).

version() -> original.
