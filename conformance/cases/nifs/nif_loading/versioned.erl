-module(versioned).
-export([load/2, which/0, thing/0, loop/0]).
-nifs([which/0, thing/0]).
-on_load(on_load/0).

on_load() ->
    case persistent_term:get(on_load, none) of
        none -> ok;
        {Number, Result} -> ok = load("versioned", Number), main ! {in_on_load, which()}, Result
    end.

load(Name, Number) when is_list(Name) ->
    erlang:load_nif(filename:join(os:getenv("NIFS"), Name), Number);
load(Other, Number) -> erlang:load_nif(Other, Number).

%% It stays in the version that it began in.
loop() ->
    receive {From, load} -> From ! {answer, load("versioned", 0)};
            {From, which} -> From ! {answer, which()}
    end,
    loop().

which() -> stub.
thing() -> erlang:nif_error(stub).
