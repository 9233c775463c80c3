%% The compiler turns each call of `erlang:load_nif/2` into one of `load/5`.
-module(joist_nif).

-export([load/5]).

%% The first three arguments describe the caller: its module, the number of that module's version,
%% and each of its functions with whether a NIF may replace it.
-spec load(module(), non_neg_integer(), [{atom(), arity(), boolean()}], file:name_all(), term()) ->
          ok | {error, {atom(), string()}}.
load(Module, Version, Functions, Path, Info) ->
    case joist_files:on_disk(with_extension(Path)) of
        {ok, File} -> joist:load_nif(Module, Version, Functions, File, Info);
        {error, Why} -> {error, {load_failed, "Failed to load NIF library: '" ++ Why ++ "'"}}
    end.

-spec with_extension(file:name_all()) -> file:name_all().
with_extension(Path) when is_binary(Path) -> <<Path/binary, ".so">>;
with_extension(Path) when is_atom(Path) -> atom_to_list(Path) ++ ".so";
with_extension(Path) when is_list(Path) -> [Path, ".so"];
with_extension(_) -> error(badarg).
