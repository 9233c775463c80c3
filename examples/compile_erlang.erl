%% OTP's own compiler as a native program. It writes a `.beam` file for each source into the
%% current folder.
%%
%%     joist run examples/compile_erlang.erl -- [-IFOLDER]... FILE.erl...
-module(compile_erlang).
-export([main/1]).

-spec main([string()]) -> ok.
main(Arguments) ->
    Includes = [{i, Folder} || "-I" ++ Folder <- Arguments],
    case [File || File <- Arguments, not lists:prefix("-I", File)] of
        [] ->
            io:format(standard_error, "usage: compile_erlang [-IFOLDER]... FILE.erl...~n", []),
            halt(2);
        Files ->
            Results = [compile:file(File, [report | Includes]) || File <- Files],
            lists:member(error, Results) andalso halt(1),
            ok
    end.
