%% The program as the escript that it would be on OTP.
-module(joist_escript).

-export([is_program/1, contents/0]).

%% Programs pass `escript:script_name/0`, as it is or made absolute.
-spec is_program(string()) -> boolean().
is_program(File) ->
    Names = [joist:program_name(), joist:executable()],
    lists:member(filename:absname(File), [filename:absname(Name) || Name <- Names]).

%% The escript that the program was built from, or else one with the user's applications.
-spec contents() -> {file, string()} | {sections, [{atom(), term()}]}.
contents() ->
    Original = joist:executable() ++ "/escript",
    case filelib:is_regular(Original) of
        true ->
            {file, Original};
        false ->
            {sections, [{shebang, default}, {comment, undefined}, {emu_args, undefined},
                        {archive, archive()}]}
    end.

-spec archive() -> binary().
archive() ->
    Folder = joist:executable() ++ "/lib",
    %% Only the folders of OTP's applications have a version in their names.
    Names = [Name || Name <- filelib:wildcard("*", Folder), not lists:member($-, Name)],
    Files = [{File, Bytes} || Name <- Names, File <- filelib:wildcard(Name ++ "/**", Folder),
                              {ok, Bytes} <- [file:read_file(Folder ++ "/" ++ File)]],
    {ok, {_, Archive}} = zip:create("archive", Files, [memory, {compress, []}]),
    <<_/binary>> = Archive.
