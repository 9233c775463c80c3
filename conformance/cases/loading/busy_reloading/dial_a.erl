-module(dial_a).
-export([reading/1, face/0]).

-define(TIMES_16(Text), Text Text Text Text Text Text Text Text
                        Text Text Text Text Text Text Text Text).

reading(Base) -> {a, [a, "on the dial"], fun(Step) -> {a, Base + Step} end}.

face() -> <<?TIMES_16(?TIMES_16(?TIMES_16("0123456789 and a")))>>.
