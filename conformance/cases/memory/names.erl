%% Atoms made from text, functions found by name, and what funs and modules say of themselves.
-module(names).
-export([main/1, id/1, twelve/12]).
-colour(green).

main(_) ->
    Long = lists:duplicate(255, $é),
    [show(Name, outcome(fun() -> apply(erlang, Name, Arguments) end)) || {Name, Arguments} <- id([
        {list_to_atom, [[]]}, {list_to_atom, [[16#D800]]}, {list_to_atom, [[$a | b]]},
        {list_to_atom, [Long ++ [x]]}, {list_to_existing_atom, [Long ++ "e"]},
        {list_to_existing_atom, ["no such atom 1"]}, {list_to_existing_atom, ["twelve"]},
        {binary_to_atom, [<<233>>, latin1]}, {binary_to_atom, [<<233>>, utf8]},
        {binary_to_atom, [<<"a">>, utf16]}, {binary_to_atom, [<<1:7>>, utf8]},
        {binary_to_atom, [binary:copy(<<"a">>, 256), utf8]},
        {binary_to_existing_atom, [binary:copy(<<"a">>, 256), latin1]},
        {atom_to_binary, ['é', latin1]}, {atom_to_binary, ['é', unicode]},
        {atom_to_binary, ['配', latin1]}, {atom_to_list, ['配']}, {atom_to_list, [[]]},
        {make_fun, [a, b, 256]}, {make_fun, [a, "b", 0]}, {fun_to_list, [fun 'A':'b c'/1]},
        {fun_info, [fun a:b/1]}, {fun_info, [fun a:b/1, uniq]}, {fun_info, [fun a:b/1, other]},
        {function_exported, [?MODULE, id, 1]}, {function_exported, [?MODULE, show, 2]},
        {function_exported, [a, b, -1]}, {function_exported, [a, b, c]},
        {module_loaded, [?MODULE]}, {module_loaded, [absent]}, {module_loaded, [1]},
        {max, [1, 1.0]}, {min, [1.0, 1]}])],
    show(longest, atom_to_list(list_to_atom(Long)) =:= Long),
    show(made_atoms_sort, lists:sort([list_to_atom(id(T)) || T <- ["abcz", "abé", "abca", "ab"]])),
    Module = ?MODULE:id(?MODULE),
    Twelve = lists:seq(1, 12),
    [show(call, outcome(Fun)) || Fun <- [
        fun() -> apply(Module, twelve, Twelve) end,
        fun() -> apply(erlang:make_fun(Module, twelve, 12), Twelve) end,
        fun() -> Module:absent(1) end,
        fun() -> (erlang:make_fun(absent, Module, 1))(x) end,
        fun() -> (?MODULE:id(1)):f(2) end,
        fun() -> apply(Module, id, ?MODULE:id([a | b])) end,
        fun() -> apply(?MODULE:id(1), ?MODULE:id([])) end,
        fun() -> apply(fun a:b/1, ?MODULE:id([])) end,
        fun() -> apply(erlang, apply, ?MODULE:id([Module, id, [nested]])) end]],
    show(same_fun, erlang:make_fun(Module, id, 1) =:= fun ?MODULE:id/1),
    show(same_key, maps:get(erlang:make_fun(absent, Module, 0), #{fun absent:names/0 => found})),
    Local = fun(X) -> {X, Module} end,
    show(local, [erlang:fun_info(Local, Item) || Item <- [type, module, arity, env]]),
    show(exports, lists:sort(Module:module_info(exports))),
    show(attribute, lists:keyfind(colour, 1, Module:module_info(attributes))),
    show(items, [Item || {Item, _} <- Module:module_info()]).

id(Term) -> Term.

twelve(A, B, C, D, E, F, G, H, I, J, K, L) -> [L, K, J, I, H, G, F, E, D, C, B, A].

outcome(Fun) ->
    try Fun()
    catch
        error:undef:Frames -> {undef, hd(Frames)};
        error:Reason -> {error, Reason}
    end.

show(Label, Value) -> io:format("~s: ~w~n", [Label, Value]).
