%% Runs Dialyzer on generated modules, some with mistakes, against a PLT of one small library.
-module(dialyzer_analysis).
-export([main/1]).

-spec main([string()]) -> ok.
main([Count, Seed]) ->
    _ = rand:seed(exsss, list_to_integer(Seed)),
    Name = "dialyzer_analysis-" ++ os:getpid(),
    Folder = filename:join(os:getenv("TMPDIR", "/tmp"), Name),
    ok = file:make_dir(Folder),
    try
        Sources = [write(Folder, module_name(N), service(N))
                   || N <- lists:seq(1, list_to_integer(Count))],
        Warnings = dialyzer:run([{from, src_code}, {files, Sources}, {init_plt, plt(Folder)},
                                 {check_plt, false}, {warnings, [no_unknown]}]),
        Kinds = maps:groups_from_list(fun({_, _, {Kind, _}}) -> Kind end, Warnings),
        Counts = [{Kind, length(Found)} || {Kind, Found} <- maps:to_list(Kinds)],
        Places = [{filename:basename(File), Place} || {_, {File, Place}, _} <- Warnings],
        io:format("~w~n~b~n", [lists:sort(Counts), erlang:phash2(lists:sort(Places))])
    after
        ok = file:del_dir_r(Folder)
    end.

-spec plt(file:filename()) -> file:filename().
plt(Folder) ->
    {ok, _} = compile:file(write(Folder, "common", library()), [debug_info, {outdir, Folder}]),
    Plt = filename:join(Folder, "common.plt"),
    [] = dialyzer:run([{analysis_type, plt_build}, {output_plt, Plt}, {warnings, [no_unknown]},
                       {files, [filename:join(Folder, "common.beam")]}]),
    Plt.

-spec write(file:filename(), string(), iodata()) -> file:filename().
write(Folder, Module, Text) ->
    File = filename:join(Folder, Module ++ ".erl"),
    ok = file:write_file(File, ["-module(", Module, ").\n", Text]),
    File.

-spec module_name(pos_integer()) -> string().
module_name(N) ->
    "service" ++ integer_to_list(N).

-spec library() -> string().
library() ->
    "-export([fold/3, insert/3, lookup/2]).\n"
    "-export_type([tree/2]).\n"
    "-type tree(K, V) :: leaf | {node, K, V, tree(K, V), tree(K, V)}.\n"
    "-spec fold(fun((A, B) -> B), B, [A]) -> B.\n"
    "fold(_, Acc, []) -> Acc;\n"
    "fold(Fun, Acc, [Head | Tail]) -> fold(Fun, Fun(Head, Acc), Tail).\n"
    "-spec insert(K, V, tree(K, V)) -> tree(K, V).\n"
    "insert(K, V, leaf) -> {node, K, V, leaf, leaf};\n"
    "insert(K, V, {node, At, W, L, R}) when K < At -> {node, At, W, insert(K, V, L), R};\n"
    "insert(K, V, {node, At, W, L, R}) -> {node, At, W, L, insert(K, V, R)}.\n"
    "-spec lookup(K, tree(K, V)) -> {ok, V} | error.\n"
    "lookup(_, leaf) -> error;\n"
    "lookup(K, {node, K, V, _, _}) -> {ok, V};\n"
    "lookup(K, {node, At, _, L, _}) when K < At -> lookup(K, L);\n"
    "lookup(K, {node, _, _, _, R}) -> lookup(K, R).\n".

%% Each module calls an earlier one, so the analysis has a call graph to order.
-spec service(pos_integer()) -> iodata().
service(N) ->
    Text =
        ["-export([new/1, handle/2, eval/2, decode/1, audit/1]).\n"
         "-type expr() :: {const, number()} | {var, atom()} | {neg, expr()}\n"
         "              | {add | mul, expr(), expr()} | {bind, atom(), expr(), expr()}.\n"
         "-type job() :: #{id := pos_integer(), rule := expr(), tags => [atom()]}.\n"
         "-record(state, {name :: binary(), mode = idle :: idle | busy | {paused, integer()},\n"
         "                jobs = [] :: [job()], env = leaf :: common:tree(atom(), number())}).\n"
         "-spec new(binary()) -> #state{}.\n"
         "new(Name) -> #state{name = Name}.\n"
         "handle({submit, Id, Bytes}, #state{jobs = Jobs} = S) when is_integer(Id), Id > 0 ->\n"
         "    {Rule, _} = decode(Bytes),\n"
         "    {ok, S#state{mode = busy, jobs = [#{id => Id, rule => simplify(Rule)} | Jobs]}};\n"
         "handle(run, #state{mode = busy, jobs = Jobs, env = Env} = S) ->\n"
         "    Add = fun(#{rule := Rule}, Sum) -> Sum + PEER:eval(Rule, Env) end,\n"
         "    try {{total, common:fold(Add, 0, Jobs)}, S#state{mode = idle, jobs = []}}\n"
         "    catch throw:{unbound, Name} -> {{error, Name}, S} end;\n"
         "handle({pause, Time}, S) -> {ok, S#state{mode = {paused, Time * 1000}}};\n"
         "handle({tagged, Tag}, #state{jobs = Jobs} = S) ->\n"
         "    {[Id || #{id := Id, tags := Tags} <- Jobs, T <- Tags, T =:= Tag], S};\n"
         "handle(_, S) -> {{error, refused}, S}.\n"
         "-spec eval(expr(), common:tree(atom(), number())) -> number().\n"
         "eval({const, X}, _) -> X;\n"
         "eval({var, V}, Env) ->\n"
         "    case common:lookup(V, Env) of {ok, X} -> X; error -> throw({unbound, V}) end;\n"
         "eval({neg, A}, Env) -> -eval(A, Env);\n"
         "eval({add, A, B}, Env) -> eval(A, Env) + eval(B, Env);\n"
         "eval({mul, A, B}, Env) -> eval(A, Env) * eval(B, Env);\n"
         "eval({bind, V, A, B}, Env) -> eval(B, common:insert(V, eval(A, Env), Env)).\n"
         "simplify({add, {const, 0}, A}) -> simplify(A);\n"
         "simplify({neg, {neg, A}}) -> simplify(A);\n"
         "simplify({Op, A, B}) -> {Op, simplify(A), simplify(B)};\n"
         "simplify(A) -> A.\n"
         "decode(<<0, X:32/signed, Rest/binary>>) -> {{const, X}, Rest};\n"
         "decode(<<1, Size, V:Size/binary, Rest/binary>>) -> {{var, binary_to_atom(V)}, Rest};\n"
         "decode(<<2, Bytes/binary>>) -> {A, Rest} = decode(Bytes), {{neg, A}, Rest};\n"
         "decode(<<3, Bytes/binary>>) ->\n"
         "    {A, More} = decode(Bytes), {B, Rest} = decode(More), {{add, A, B}, Rest}.\n",
         audit(rand:uniform(5))],
    string:replace(Text, "PEER", module_name(rand:uniform(max(1, N - 1))), all).

%% All but the first have a mistake for Dialyzer to find.
-spec audit(1..5) -> string().
audit(1) -> "audit(#state{jobs = Jobs}) -> length(Jobs).\n";
audit(2) -> "audit(#state{env = Env}) -> PEER:eval({sqrt, {const, 2}}, Env).\n";
audit(3) -> "audit(#state{} = S) -> S#state{mode = stopped}.\n";
audit(4) -> "audit(Env) -> case common:lookup(x, Env) of none -> 0; _ -> 1 end.\n";
audit(5) -> "-spec audit(#state{}) -> atom().\naudit(#state{jobs = Jobs}) -> length(Jobs).\n".
