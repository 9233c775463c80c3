%% The compiler turns each call of `erlang:load_nif/2` into one of `load/5`.
-module(joist_nif).

-export([load/5]).

%% The first three arguments describe the caller: its module, the number of that module's version,
%% and each of its functions with whether a NIF may replace it.
-spec load(module(), non_neg_integer(), [{atom(), arity(), boolean()}], file:name_all(), term()) ->
          ok | {error, {atom(), string()}}.
load(Module, Version, Functions, Path, Info) ->
    try {on_disk(with_extension(Path)), with_real_paths(Info)} of
        {File, RealInfo} -> joist:load_nif(Module, Version, Functions, File, RealInfo)
    catch
        error:badarg:Trace -> erlang:raise(error, badarg, [frame(Path, Info) | callers(Trace)]);
        throw:Why -> {error, {load_failed, "Failed to load NIF library: '" ++ Why ++ "'"}}
    end.

-spec frame(term(), term()) -> {erlang, load_nif, [term()], [tuple()]}.
frame(Path, Info) -> {erlang, load_nif, [Path, Info], [{error_info, #{module => erl_erts_errors}}]}.

-spec callers(erlang:stacktrace()) -> erlang:stacktrace().
callers(Trace) -> [Frame || Frame <- Trace, element(1, Frame) =/= ?MODULE].

-spec on_disk(file:name_all()) -> file:name_all().
on_disk(Path) ->
    case joist_files:on_disk(Path) of
        {ok, Real} -> Real;
        {error, Why} -> throw(Why)
    end.

%% A library is often told where its data is, and cannot open a path into the executable.
-spec with_real_paths(term()) -> term().
with_real_paths(Info) ->
    Root = joist:executable() ++ "/",
    Bytes = unicode:characters_to_binary(Root, unicode, file:native_name_encoding()),
    with_real_paths(Info, {Root, Bytes}).

-spec with_real_paths(term(), {string(), term()}) -> term().
with_real_paths(Text, {_, Root}) when binary_part(Text, 0, byte_size(Root)) =:= Root ->
    on_disk(Text);
with_real_paths([Head | Tail] = List, {Root, _} = Roots) ->
    case starts_with(Root, List) of
        true -> on_disk(List);
        false -> [with_real_paths(Head, Roots) | with_real_paths(Tail, Roots)]
    end;
with_real_paths(Tuple, Roots) when is_tuple(Tuple) ->
    list_to_tuple([with_real_paths(Element, Roots) || Element <- tuple_to_list(Tuple)]);
with_real_paths(Map, Roots) when is_map(Map) ->
    maps:map(fun(_, Value) -> with_real_paths(Value, Roots) end, Map);
with_real_paths(Other, _) ->
    Other.

%% The list may be improper.
-spec starts_with(string(), term()) -> boolean().
starts_with([Same | Prefix], [Same | List]) -> starts_with(Prefix, List);
starts_with(Prefix, _) -> Prefix =:= [].

-spec with_extension(file:name_all()) -> file:name_all().
with_extension(Path) when is_binary(Path) -> <<Path/binary, ".so">>;
with_extension(Path) when is_list(Path) -> [Path, ".so"];
with_extension(_) -> error(badarg).
