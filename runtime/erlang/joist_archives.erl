%% Reads code from zip archives, which a path leads into as if they were folders: a file that ends
%% in `.ez`, or the escript that runs. The code server calls this, so it can load no module.
-module(joist_archives).

-export([call/2, set_primary/2, forget/0]).

-include_lib("kernel/include/file.hrl").

-type operation() :: read_file | list_dir | read_file_info.
-type entry() :: directory | {Method :: integer(), Size :: integer(), Data :: binary()}.
%% By the components of their names.
-type entries() :: #{[string()] => entry()}.

-define(STORED, 0).
-define(DEFLATED, 8).

-spec call(operation(), term()) -> {ok, term()} | {error, term()} | outside.
call(Operation, Path) ->
    case is_list(Path) andalso find(Path) of
        {Archive, Entries, Inside} when is_map_key(Inside, Entries) ->
            answer(Operation, Archive, Inside, Entries);
        {_, _, _} -> {error, enoent};
        false -> outside
    end.

%% Gives the `ebin` folders in it.
-spec set_primary(string() | undefined, binary() | undefined) -> {ok, [string()]} | {error, atom()}.
set_primary(undefined, _) ->
    persistent_term:erase({?MODULE, primary}),
    {ok, []};
set_primary(File, Zip) ->
    try entries(Zip) of
        Entries ->
            persistent_term:put({?MODULE, primary}, {filename:absname(File), Entries}),
            {ok, [File | [filename:join(Name) || [_, "ebin"] = Name <- maps:keys(Entries)]]}
    catch
        error:_ -> {error, bad_eocd}
    end.

-spec forget() -> ok.
forget() ->
    _ = [persistent_term:erase(Key) || {{?MODULE, [_ | _]} = Key, _} <- persistent_term:get()],
    ok.

-spec find(string()) -> {string(), entries(), [string()]} | false.
find(Path) ->
    {Primary, Entries} = persistent_term:get({?MODULE, primary}, {none, #{}}),
    case Primary =/= none andalso lists:prefix(Primary ++ "/", filename:absname(Path) ++ "/") of
        true ->
            {Primary, Entries, components(lists:nthtail(length(Primary), filename:absname(Path)))};
        false ->
            find(Path, [])
    end.

-spec find(string(), string()) -> {string(), entries(), [string()]} | false.
find(".ez" ++ Rest, Before) when Rest =:= ""; hd(Rest) =:= $/ ->
    Archive = lists:reverse(Before, ".ez"),
    try {Archive, open(Archive), components(Rest)}
    catch error:_ -> find(Rest, "ze." ++ Before)
    end;
find([C | Rest], Before) -> find(Rest, [C | Before]);
find(_, _) -> false.

-spec components(string()) -> [string()].
components(Path) ->
    Step = fun(".", Above) -> Above;
              ("..", [_ | Above]) -> Above;
              (Name, Above) -> [Name | Above]
           end,
    lists:reverse(lists:foldl(Step, [], string:tokens(Path, "/"))).

%% Each look-up of a module comes here, so an archive is read again only when it has changed.
-spec open(string()) -> entries().
open(Archive) ->
    {ok, #file_info{type = regular} = Info} = prim_file:read_file_info(Archive),
    Stamp = Info#file_info{atime = undefined},
    case persistent_term:get({?MODULE, Archive}, none) of
        {Stamp, Entries} ->
            Entries;
        _ ->
            {ok, Zip} = prim_file:read_file(Archive),
            Entries = entries(Zip),
            persistent_term:put({?MODULE, Archive}, {Stamp, Entries}),
            Entries
    end.

-spec entries(binary()) -> entries().
entries(Zip) ->
    {End, _} = lists:last(binary:matches(Zip, <<"PK", 5, 6>>)),
    <<_:End/binary, _:12/binary, Size:32/little, Start:32/little, _/binary>> = Zip,
    entries(binary:part(Zip, Start, Size), Zip, #{[] => directory}).

%% Reads the central directory. An archive need not list its folders.
-spec entries(binary(), binary(), entries()) -> entries().
entries(<<"PK", 1, 2, _:6/binary, Method:16/little, _:8/binary, Packed:32/little, Size:32/little,
          NameSize:16/little, ExtraSize:16/little, CommentSize:16/little, _:8/binary,
          Start:32/little, Spelt:NameSize/binary, _:(ExtraSize + CommentSize)/binary, Rest/binary>>,
        Zip, Found) ->
    <<_:(Start + 26)/binary, Skip1:16/little, Skip2:16/little, _:(Skip1 + Skip2)/binary,
      Data:Packed/binary, _/binary>> = Zip,
    Name = case unicode:characters_to_list(Spelt) of
               Text when is_list(Text) -> components(Text);
               _ -> components(binary_to_list(Spelt))
           end,
    Entry = case binary:last(Spelt) of $/ -> directory; _ -> {Method, Size, Data} end,
    Above = [{lists:sublist(Name, Depth), directory} || Depth <- lists:seq(0, length(Name) - 1)],
    entries(Rest, Zip, maps:merge(maps:from_list(Above), Found#{Name => Entry}));
entries(<<>>, _, Found) ->
    Found.

-spec answer(operation(), string(), [string()], entries()) -> {ok, term()} | {error, term()}.
answer(Operation, Archive, Name, Entries) ->
    case {Operation, map_get(Name, Entries)} of
        {read_file, {?STORED, _, Data}} -> {ok, Data};
        {read_file, {?DEFLATED, _, Data}} ->
            try {ok, zlib:unzip(Data)} catch error:Reason -> {error, Reason} end;
        {read_file, {_, _, _}} -> {error, unsupported_compression};
        {read_file, directory} -> {error, eisdir};
        {list_dir, directory} ->
            {ok, [Child || Other <- maps:keys(Entries), lists:prefix(Name, Other),
                           [Child] <- [lists:nthtail(length(Name), Other)]]};
        {list_dir, _} -> {error, enotdir};
        {read_file_info, directory} -> describe(Archive, directory, 0);
        {read_file_info, {_, Size, _}} -> describe(Archive, regular, Size)
    end.

-spec describe(string(), directory | regular, integer()) -> {ok, file:file_info()}.
describe(Archive, Type, Size) ->
    Info = case prim_file:read_file_info(Archive) of {ok, Own} -> Own; _ -> #file_info{} end,
    {ok, Info#file_info{type = Type, size = Size, access = read}}.
