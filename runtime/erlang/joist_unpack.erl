%% Makes the embedded paths in an argument lead to files on disk, or else raises. It is apart from
%% `joist_files`, which would bring the file server into every program that runs a command.
-module(joist_unpack).

-export([path/1, command/1]).

-spec path(file:name_all()) -> file:name_all().
path(Path) ->
    case joist:unpack(Path) of
        {ok, Real} -> Real;
        {error, Why} -> error({joist_cannot_unpack, Why})
    end.

%% The same for each path in a command of `os:cmd`, which is in UTF-8 whatever the locale.
-spec command(atom() | io_lib:chars()) -> atom() | io_lib:chars().
command(Command) ->
    case in_utf8(Command) of
        Bytes when is_binary(Bytes) ->
            case path(Bytes) of
                Bytes -> Command;
                Changed -> unicode:characters_to_list(Changed)
            end;
        _ ->
            Command
    end.

%% A bad command is left for `os:cmd` to refuse.
-spec in_utf8(term()) -> binary() | tuple() | error.
in_utf8(Command) when is_atom(Command) -> atom_to_binary(Command);
in_utf8(Command) when is_list(Command) ->
    try unicode:characters_to_binary(Command) catch error:badarg -> error end;
in_utf8(_) -> error.
