%% Replaces OTP's `erl_prim_loader`, which some libraries use to read files. It knows no archives.
-module(erl_prim_loader).

-export([get_file/1, read_file/1, list_dir/1, read_file_info/1, read_link_info/1, get_cwd/0,
         get_path/0]).

-spec get_file(atom() | string()) -> {ok, binary(), string()} | error.
get_file(File) when is_atom(File) ->
    get_file(atom_to_list(File));
get_file(File) ->
    case read_file(File) of
        {ok, Contents} -> {ok, Contents, File};
        error -> error
    end.

-spec read_file(string()) -> {ok, binary()} | error.
read_file(File) -> without_reason(prim_file:read_file(File)).

-spec list_dir(string()) -> {ok, [string()]} | error.
list_dir(Folder) -> without_reason(prim_file:list_dir(Folder)).

-spec read_file_info(string()) -> {ok, file:file_info()} | error.
read_file_info(File) -> without_reason(prim_file:read_file_info(File)).

-spec read_link_info(string()) -> {ok, file:file_info()} | error.
read_link_info(File) -> without_reason(prim_file:read_link_info(File)).

-spec get_cwd() -> {ok, string()} | error.
get_cwd() -> without_reason(prim_file:get_cwd()).

-spec get_path() -> {ok, [string()]}.
get_path() -> {ok, code:get_path()}.

-spec without_reason({ok, Value} | {error, term()}) -> {ok, Value} | error.
without_reason({ok, _} = Found) -> Found;
without_reason({error, _}) -> error.
