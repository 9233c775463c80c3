%% The files of settings that a program reads as it starts, and their variables.
-module(joist_config).

-export([read/1, consult/1, expand/1, native_text/1, parse/2, merge/2, fail/2]).

-export_type([config/0]).

-type config() :: [{Application :: atom(), [{atom(), term()}]}].

-define(USAGE_STATUS, 2).
-define(MAX_MIB, 4).

%% The file may be a pipe. A byte-order mark is dropped.
-spec read(string()) -> binary().
read(File) ->
    case prim_file:open(File, [read, binary]) of
        {ok, Opened} ->
            Bytes = read_rest(File, Opened, <<>>),
            ok = prim_file:close(Opened),
            case unicode:bom_to_encoding(Bytes) of
                {latin1, 0} -> Bytes;
                {utf8, Size} -> binary_part(Bytes, Size, byte_size(Bytes) - Size);
                _ -> fail("~ts is UTF-16 or UTF-32; save it as UTF-8", [File])
            end;
        {error, Reason} ->
            unreadable(File, Reason)
    end.

-spec read_rest(string(), term(), binary()) -> binary().
read_rest(File, _, Bytes) when byte_size(Bytes) > ?MAX_MIB bsl 20 ->
    fail("~ts is over the limit of ~b MiB", [File, ?MAX_MIB]);
read_rest(File, Opened, Bytes) ->
    case prim_file:read(Opened, 65536) of
        {ok, More} -> read_rest(File, Opened, <<Bytes/binary, More/binary>>);
        eof -> Bytes;
        {error, Reason} -> unreadable(File, Reason)
    end.

-spec unreadable(string(), atom()) -> no_return().
unreadable(File, Reason) -> fail("cannot read ~ts: ~ts", [File, erl_posix_msg:message(Reason)]).

%% Replaces `${NAME}` and `${NAME:-default}` as relx does: a variable that is not set is empty.
-spec expand(binary()) -> binary().
expand(Text) ->
    [First | Others] = binary:split(Text, <<"${">>, [global]),
    iolist_to_binary([First | [expand_first(binary:split(Part, <<"}">>)) || Part <- Others]]).

-spec expand_first([binary()]) -> iodata().
expand_first([Unclosed]) ->
    ["${", Unclosed];
expand_first([Variable, Rest]) ->
    [Name | Default] = binary:split(Variable, <<":-">>),
    case try os:getenv(binary_to_list(Name), "") catch error:badarg -> "" end of
        "" -> [Default, Rest];
        Value -> [unicode:characters_to_binary(Value, unicode, file:native_name_encoding()), Rest]
    end.

%% The bytes as an argument with them would be.
-spec native_text(binary()) -> string().
native_text(Bytes) ->
    case unicode:characters_to_list(Bytes, file:native_name_encoding()) of
        Text when is_list(Text) -> Text;
        _ -> binary_to_list(Bytes)
    end.

%% The settings in the text of a `sys.config`, and in the files that it names.
-spec parse(string(), binary()) -> config().
parse(File, Bytes) ->
    Add = fun([C | _] = Name, Config) when is_integer(C) ->
                  Other = included(File, Name),
                  merge(Config, [checked(Other, Item) || Item <- items(Other, read(Other))]);
             (Item, Config) ->
                  merge(Config, [checked(File, Item)])
          end,
    lists:foldl(Add, [], items(File, Bytes)).

%% relx starts a release in its own folder, so a name may lead from there.
-spec included(string(), string()) -> string().
included(File, Name) ->
    Whole = filename:rootname(Name, ".config") ++ ".config",
    Places = [filename:join(In, Whole) || In <- [filename:dirname(File), joist:executable()]],
    hd([Place || Place <- Places, {ok, _} <- [prim_file:read_file_info(Place)]] ++ [Whole]).

%% As `file:consult/1`, for a file of one term that may be in an archive.
-spec consult(string()) -> {ok, [term()]} | {error, term()}.
consult(File) ->
    case erl_prim_loader:read_file(File) of
        {ok, Bytes} -> case term(Bytes) of {ok, Term} -> {ok, [Term]}; Error -> Error end;
        error -> {error, enoent}
    end.

-spec term(binary()) -> {ok, term()} | {error, eilseq | erl_scan:error_info()}.
term(Bytes) ->
    Encoding = case epp:read_encoding_from_binary(Bytes) of none -> utf8; Named -> Named end,
    Text = unicode:characters_to_list(Bytes, Encoding),
    case is_list(Text) andalso erl_scan:string(Text) of
        {ok, Tokens, _} -> erl_parse:parse_term(Tokens);
        {error, Problem, _} -> {error, Problem};
        false -> {error, eilseq}
    end.

-spec items(string(), binary()) -> [term()].
items(File, Bytes) ->
    case term(Bytes) of
        {error, eilseq} -> fail("~ts is not UTF-8 text; save it as UTF-8", [File]);
        {ok, Items} when length(Items) >= 0 -> Items;
        {ok, _} -> fail("~ts must hold one list, such as [{myapp, [{key, value}]}].", [File]);
        %% The parser's own message would quote the text, which may be a secret.
        {error, {Line, _, _}} ->
            Hint = [", once its variables are replaced" || filename:extension(File) =:= ".src"],
            fail("~ts:~w: this is not one Erlang term with a full stop~ts", [File, Line, Hint])
    end.

-spec checked(string(), term()) -> {atom(), [{atom(), term()}]}.
checked(File, Item) ->
    IsSetting = fun({Key, _}) -> is_atom(Key); (_) -> false end,
    case Item of
        {Name, Settings} when is_atom(Name), length(Settings) >= 0 ->
            lists:all(IsSetting, Settings)
                orelse fail("~ts has a setting of ~tw that is not {Key, Value}", [File, Name]),
            Item;
        _ ->
            fail("~ts has an entry that is not {Application, [{Key, Value}]}", [File])
    end.

%% Of the values for one key, the later wins.
-spec merge(config(), config()) -> config().
merge(Config, []) ->
    Config;
merge(Config, [{Name, Settings} | Later]) ->
    Merged = maps:from_list(proplists:get_value(Name, Config, []) ++ Settings),
    merge(lists:keystore(Name, 1, Config, {Name, maps:to_list(Merged)}), Later).

%% Ends the program for a setting that is wrong.
-spec fail(string(), [term()]) -> no_return().
fail(Format, Arguments) ->
    joist_stdio:complain(["joist: ", io_lib:format(Format, Arguments)]),
    joist:halt(?USAGE_STATUS, []).
