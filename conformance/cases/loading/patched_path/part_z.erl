-module(part_z).
-export([version/0]).

version() -> patched.
