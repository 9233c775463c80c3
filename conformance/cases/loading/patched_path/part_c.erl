-module(part_c).
-export([version/0]).

version() -> original.
