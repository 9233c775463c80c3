%% The errors of `load_nif/2`, and a library's life through new versions of its module.
-module(nif_loading).
-export([main/1]).

main(_) ->
    register(main, self()),
    logger:set_primary_config(level, none),
    errors(),
    upgrades(),
    on_load(),
    outliving().

errors() ->
    [show(Name, mentions(versioned:load(Name, 0), Part))
     || {Name, Part} <- [{"absent", "absent.so"}, {"missing_symbol", "enif_of_the_future"},
                         {"no_init", "nif_init"}]],
    show(bad_path, [try versioned:load(Path, 0) catch error:Why -> Why end || Path <- [1, a]]),
    show(applied,
         mentions(apply(erlang, persistent_term:get(unset, load_nif), ["x", 0]), "load_nif/2")),
    [show(Fault, mentions(with_fault(Fault), "NIF")) || Fault <- ["newer", "older"]],
    [show(Fault, with_fault(Fault))
     || Fault <- ["null", "variant", "module", "arity", "undeclared", "duplicate", "flags"]],
    show(refused, {versioned:load("versioned", -7), next(), versioned:which()}).

upgrades() ->
    show(load, {versioned:load("versioned", 1), next(), versioned:which()}),
    show(again, versioned:load("versioned", 1)),
    {Old, Holder} = {spawn(versioned, loop, []), holder()},
    1 = ask(Old, which),
    replace(same),
    show(new_version, {versioned:which(), ask(Old, which), ask(Old, load)}),
    show(no_upgrade, with_fault("no_upgrade")),
    show(refused, {versioned:load("versioned", -8), next(), next(), versioned:which()}),
    show(upgrade, {versioned:load("versioned", 2), next(), next()}),
    show(both, {versioned:which(), ask(Old, which), lists:sort(versioned:module_info(nifs))}),
    show(purge, {code:purge(versioned), next()}),
    exit(Holder, kill),
    show(taken_over, next()).

on_load() ->
    persistent_term:put(on_load, {3, refuse}),
    show(failed_on_load, {element(1, replace(changed)), next(), next(), next()}),
    show(discarded, {versioned:which(), next()}),
    persistent_term:put(on_load, {4, ok}),
    show(on_load, {replace(changed), next(), next(), next(), versioned:which()}),
    show(purge, {code:purge(versioned), next()}).

%% A resource keeps its destructor's library loaded, and the build's own code can come back.
outliving() ->
    Holder = holder(),
    code:delete(versioned),
    code:purge(versioned),
    show(held, receive Message -> Message after 20 -> nothing end),
    exit(Holder, kill),
    show(released, {next(), next()}),
    persistent_term:put(on_load, {5, ok}),
    show(afresh, {versioned:which(), next(), next()}).

%% A changed file is not the one that the program was built with.
replace(How) ->
    {versioned, Beam, File} = code:get_object_code(versioned),
    {ok, _, Chunks} = beam_lib:all_chunks(Beam),
    Strings = {"StrT", <<"changed">>},
    {ok, Changed} = beam_lib:build_module(lists:keystore("StrT", 1, Chunks, Strings)),
    code:load_binary(versioned, File, if How =:= same -> Beam; true -> Changed end).

holder() ->
    Pid = spawn(fun() -> put(thing, versioned:thing()), main ! held, timer:sleep(infinity) end),
    receive held -> Pid end.

with_fault(Fault) ->
    os:putenv("FAULT", Fault),
    try versioned:load("versioned", 0) after os:unsetenv("FAULT") end.

mentions({error, {Reason, Text}}, Part) -> {Reason, string:find(Text, Part) =/= nomatch}.

ask(Pid, Request) -> Pid ! {self(), Request}, receive {answer, Answer} -> Answer end.

next() -> receive Message -> Message after 10000 -> timeout end.

show(Label, Value) -> io:format("~s: ~0p~n", [Label, Value]).
