-module(part_b).
-export([version/0]).

version() -> original.
