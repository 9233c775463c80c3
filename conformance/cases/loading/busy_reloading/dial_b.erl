-module(dial_b).
-export([reading/1, face/0]).

-define(TIMES_16(Text), Text Text Text Text Text Text Text Text
                        Text Text Text Text Text Text Text Text).

reading(Base) -> {b, [b, "on the dial"], fun(Step) -> {b, Base + Step} end}.

face() -> <<?TIMES_16(?TIMES_16(?TIMES_16("0123456789 and b")))>>.
