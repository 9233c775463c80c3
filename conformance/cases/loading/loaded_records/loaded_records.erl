%% A native record keeps the definition that it was made with, when its module is replaced.
-module(loaded_records).
-export([main/1]).

-define(SHOW(Expression), show(??Expression, fun() -> Expression end)).

main(_) ->
    First = parcel_a:new(1),
    ?SHOW({First, #parcel_a:box{weight = 2}}),
    ?SHOW({load(parcel_b), code:purge(parcel_a)}),
    Second = parcel_a:new(1),
    ?SHOW({Second, #parcel_a:box{weight = 2}, First =:= Second}),
    ?SHOW([parcel_a:heavier(Box) || Box <- [First, Second]]),
    ?SHOW(parcel_a:label(Second)),
    ?SHOW(parcel_a:label(First)),
    ?SHOW(#parcel_a:box{weight = 2, fragile = true}),
    ?SHOW({code:delete(parcel_a), code:purge(parcel_a), garbage_collect()}),
    ?SHOW(#parcel_a:box{weight = 2}),
    ?SHOW({Second#_{weight = 5}, records:get_field_names(Second)}),
    ?SHOW(binary_to_term(term_to_binary(Second)) =:= Second),
    ?SHOW({parcel_a:new(1) =:= First, parcel_a:label(First)}).

load(Version) -> code:load_binary(parcel_a, "parcel", renamed(Version, parcel_a)).

%% The code of a module under another name of the same length.
renamed(From, To) ->
    {From, File, _} = code:get_object_code(From),
    Plain = case File of <<"FOR1", _/binary>> -> File; _ -> zlib:gunzip(File) end,
    binary:replace(Plain, atom_to_binary(From), atom_to_binary(To), [global]).

show(Text, Fun) ->
    Result = try Fun() catch Class:Reason -> {Class, Reason} end,
    io:format("~s~n    ~0p~n", [Text, Result]).
