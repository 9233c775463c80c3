-module(maker).
-export([quick/0, waiter/0]).

quick() -> fun() -> done end.

waiter() -> fun(Main) -> Main ! waiting, receive stop -> ok end end.
