%% Code that is put ahead on the path takes the place of a module that nothing has used yet.
-module(patched_path).
-export([main/1]).

main(_) ->
    ok = filelib:ensure_dir("patches/"),
    [ok = file:write_file(lists:concat(["patches/", Module, ".beam"]), patch_for(Module))
     || Module <- [part_a, part_b]],
    original = part_a:version(),
    true = code:add_patha("patches"),
    io:format("~p ~p~n", [part_a:version(), part_b:version()]),
    {module, part_c} = code:load_binary(part_c, "patch", patch_for(part_c)),
    io:format("~p ~p~n", [part_c:version(), erlang:check_old_code(part_c)]).

%% The code of part_z under another name of the same length.
patch_for(Module) ->
    {part_z, File, _} = code:get_object_code(part_z),
    Plain = case File of <<"FOR1", _/binary>> -> File; _ -> zlib:gunzip(File) end,
    binary:replace(Plain, <<"part_z">>, atom_to_binary(Module), [global]).
