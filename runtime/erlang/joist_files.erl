%% Stands in for OTP's file server, without the behaviours. It does one operation on names at a time
%% and always finishes it, so `file:write_file/2` and its kin are whole, whoever else reads the file
%% and whatever becomes of the caller.
-module(joist_files).

-export([start/0, call/2, while_idle/2, on_disk/1]).

-define(SERVER, file_server_2).

-spec start() -> true.
start() ->
    register(?SERVER, spawn(fun() -> process_flag(trap_exit, true), serve() end)).

-spec call(atom(), [term()]) -> term().
call(open, [Name, Modes]) when is_list(Modes) ->
    %% The layers of an open file bring in the behaviours, which most other callers can do without.
    joist:if_reached(file, open, 2, fun() -> file_io_server:start(self(), Name, Modes) end);
call(open, [_, _]) ->
    {error, einval};
call(set_cwd, [Name]) ->
    joist:if_reached(file, set_cwd, 1, fun() -> ask({set_cwd, [joist_unpack:path(Name)]}) end);
call(Operation, Arguments) ->
    %% A pipe or a device may keep its user waiting, which must not hold up all others.
    case lists:any(fun joist:is_special_file/1, transfers_with(Operation, Arguments)) of
        true -> perform(Operation, Arguments);
        false -> ask({Operation, Arguments})
    end.

%% A path by which the system can open the file. One that the executable carries is written to disk,
%% with the rest of its application. A binary gives a binary.
-spec on_disk(file:name_all()) -> {ok, file:name_all()} | {error, Why :: string()}.
on_disk(Path) -> joist:unpack(Path).

-spec transfers_with(atom(), [term()]) -> [term()].
transfers_with(read_file, [Name]) -> [Name];
transfers_with(write_file, [Name, _]) -> [Name];
transfers_with(copy, [Source, _, Target, _, _]) -> [Source, Target];
transfers_with(_, _) -> [].

-spec ask({atom(), [term()]}) -> term().
ask(Request) ->
    Alias = monitor(process, ?SERVER, [{alias, reply_demonitor}]),
    {?SERVER, node()} ! {call, Alias, Request},
    receive
        {Alias, {returned, Result}} -> Result;
        {Alias, {raised, Class, Reason, Trace}} -> erlang:raise(Class, Reason, Trace);
        {'DOWN', Alias, _, _, Reason} -> exit({Reason, {?SERVER, Request}})
    end.

%% Runs the action between two operations, or else when that many milliseconds have passed.
-spec while_idle(fun(() -> Result), timeout()) -> Result.
while_idle(Action, Timeout) ->
    Alias = monitor(process, ?SERVER, [{alias, reply_demonitor}]),
    {?SERVER, node()} ! {pause, self(), Alias},
    receive {Alias, paused} -> ok; {'DOWN', Alias, _, _, _} -> ok after Timeout -> ok end,
    try Action() after {?SERVER, node()} ! {resume, Alias} end.

-spec serve() -> no_return().
serve() ->
    receive
        {call, Alias, {Operation, Arguments}} ->
            Alias ! {Alias, try {returned, perform(Operation, Arguments)}
                            catch Class:Reason:Trace -> {raised, Class, Reason, Trace}
                            end},
            release_data(Operation);
        {pause, Caller, Alias} ->
            Monitor = monitor(process, Caller),
            Alias ! {Alias, paused},
            receive {resume, Alias} -> ok; {'DOWN', Monitor, _, _, _} -> ok end,
            demonitor(Monitor, [flush]);
        _ ->
            ok
    end,
    serve().

%% The server may now be idle for long, and would keep a whole file's contents alive.
-spec release_data(atom()) -> boolean().
release_data(Operation) ->
    lists:member(Operation, [read_file, write_file, copy]) andalso erlang:garbage_collect().

-spec perform(atom(), [term()]) -> term().
perform(read_file, [Name]) -> prim_file:read_file(Name);
perform(write_file, [Name, Bytes]) ->
    with_file(Name, [write], fun(File) -> prim_file:write(File, Bytes) end);
perform(delete, [Name]) -> prim_file:delete(Name);
perform(rename, [From, To]) -> prim_file:rename(From, To);
perform(make_dir, [Name]) -> prim_file:make_dir(Name);
perform(del_dir, [Name]) -> prim_file:del_dir(Name);
perform(list_dir, [Name]) -> prim_file:list_dir(Name);
perform(list_dir_all, [Name]) -> prim_file:list_dir_all(Name);
perform(get_cwd, []) -> prim_file:get_cwd();
perform(get_cwd, [Drive]) -> prim_file:get_cwd(Drive);
perform(set_cwd, [Name]) -> prim_file:set_cwd(Name);
perform(altname, [Name]) -> prim_file:altname(Name);
perform(read_file_info, [Name]) -> prim_file:read_file_info(Name);
perform(read_file_info, [Name, Options]) -> prim_file:read_file_info(Name, Options);
perform(read_link_info, [Name]) -> prim_file:read_link_info(Name);
perform(read_link_info, [Name, Options]) -> prim_file:read_link_info(Name, Options);
perform(write_file_info, [Name, Info]) -> prim_file:write_file_info(Name, Info);
perform(write_file_info, [Name, Info, Options]) ->
    prim_file:write_file_info(Name, Info, Options);
perform(read_link, [Name]) -> prim_file:read_link(Name);
perform(read_link_all, [Name]) -> prim_file:read_link_all(Name);
perform(make_link, [Existing, New]) -> prim_file:make_link(Existing, New);
perform(make_symlink, [Existing, New]) -> prim_file:make_symlink(Existing, New);
perform(copy, [Source, SourceModes, Target, TargetModes, Length]) ->
    with_file(Source, [read | SourceModes], fun(From) ->
        with_file(Target, [write | TargetModes], fun(To) -> prim_file:copy(From, To, Length) end)
    end).

%% A failed close may mean that the data was never stored.
-spec with_file(file:name_all(), [term()], fun((term()) -> Result)) -> Result | {error, term()}.
with_file(Name, Modes, Action) ->
    case prim_file:open(Name, [binary | Modes]) of
        {ok, File} ->
            try {Action(File), prim_file:close(File)} of
                {{error, _} = Failed, _} -> Failed;
                {_, {error, _} = Failed} -> Failed;
                {Result, ok} -> Result
            after
                prim_file:close(File)
            end;
        Error ->
            Error
    end.
