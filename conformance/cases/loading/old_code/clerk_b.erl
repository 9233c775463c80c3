-module(clerk_b).
-export([adder/1, wait/0, waiter/0, beneath/1, catching/1, tail/1]).

adder(Step) -> fun(Number) -> {b, Number + Step} end.
wait() -> receive stop -> b end.
waiter() -> fun() -> receive stop -> b end end.
beneath(Fun) -> {b, Fun()}.
catching(Fun) -> try Fun() catch throw:_ -> b end.
tail(Fun) -> Fun().
