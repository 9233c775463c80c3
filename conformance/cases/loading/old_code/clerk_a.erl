-module(clerk_a).
-export([adder/1, wait/0, waiter/0, beneath/1, catching/1, tail/1]).

adder(Step) -> fun(Number) -> {a, Number + Step} end.
wait() -> receive stop -> a end.
waiter() -> fun() -> receive stop -> a end end.
beneath(Fun) -> {a, Fun()}.
catching(Fun) -> try Fun() catch throw:_ -> a end.
tail(Fun) -> Fun().
