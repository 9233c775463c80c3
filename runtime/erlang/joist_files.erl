%% Does the work of OTP's file server in the calling process. The natives beneath leave the
%% scheduler by themselves when they may block, so no server is needed and callers do not queue.
-module(joist_files).

-export([call/2]).

-spec call(atom(), [term()]) -> term().
call(open, [Name, Modes]) when is_list(Modes) ->
    %% The layers of an open file bring in the behaviours, which most other callers can do without.
    joist:if_reached(file, open, 2, fun() -> file_io_server:start(self(), Name, Modes) end);
call(open, [_, _]) -> {error, einval};
call(read_file, [Name]) -> prim_file:read_file(Name);
call(write_file, [Name, Bytes]) -> prim_file:write_file(Name, Bytes);
call(delete, [Name]) -> prim_file:delete(Name);
call(rename, [From, To]) -> prim_file:rename(From, To);
call(make_dir, [Name]) -> prim_file:make_dir(Name);
call(del_dir, [Name]) -> prim_file:del_dir(Name);
call(list_dir, [Name]) -> prim_file:list_dir(Name);
call(list_dir_all, [Name]) -> prim_file:list_dir_all(Name);
call(get_cwd, []) -> prim_file:get_cwd();
call(get_cwd, [Drive]) -> prim_file:get_cwd(Drive);
call(set_cwd, [Name]) -> prim_file:set_cwd(Name);
call(altname, [Name]) -> prim_file:altname(Name);
call(read_file_info, [Name]) -> prim_file:read_file_info(Name);
call(read_file_info, [Name, Options]) -> prim_file:read_file_info(Name, Options);
call(read_link_info, [Name]) -> prim_file:read_link_info(Name);
call(read_link_info, [Name, Options]) -> prim_file:read_link_info(Name, Options);
call(write_file_info, [Name, Info]) -> prim_file:write_file_info(Name, Info);
call(write_file_info, [Name, Info, Options]) -> prim_file:write_file_info(Name, Info, Options);
call(read_link, [Name]) -> prim_file:read_link(Name);
call(read_link_all, [Name]) -> prim_file:read_link_all(Name);
call(make_link, [Existing, New]) -> prim_file:make_link(Existing, New);
call(make_symlink, [Existing, New]) -> prim_file:make_symlink(Existing, New);
call(copy, [Source, SourceModes, Target, TargetModes, Length]) ->
    with_file(Source, [read | SourceModes], fun(From) ->
        with_file(Target, [write | TargetModes], fun(To) -> prim_file:copy(From, To, Length) end)
    end).

-spec with_file(file:name_all(), [term()], fun((term()) -> Result)) -> Result | {error, term()}.
with_file(Name, Modes, Action) ->
    case prim_file:open(Name, [binary | Modes]) of
        {ok, File} -> try Action(File) after prim_file:close(File) end;
        Error -> Error
    end.
