%% Runs OTP's libraries on OTP's own sources, for the profile that joist carries. Each part gets a
%% similar share of the time, so that none decides alone what the shared modules look like.
-module(training).
-behaviour(gen_server).
-export([main/1, init/1, handle_call/3, handle_cast/2]).

-include_lib("xmerl/include/xmerl.hrl").

-type source() :: #{file := string(), text := binary(), forms := [erl_parse:abstract_form()]}.

-spec main([string()]) -> ok.
main([Library]) ->
    Names = ["calendar", "digraph", "erl_bits", "filelib", "pool", "proplists", "queue", "timer"],
    Sources = [read(filelib:wildcard(Library ++ "/stdlib-*/src/" ++ It ++ ".erl")) || It <- Names],
    Parts = [{3, fun compile/1}, {8, fun syntax/1}, {3, fun print/1}, {4, fun text/1},
             {6, fun collections/1}, {10, fun json/1}, {3, fun xml/1}, {12, fun servers/1}],
    _ = [Part(Source) || {Rounds, Part} <- Parts, _ <- lists:seq(1, Rounds), Source <- Sources],
    analyse([File || #{file := File} <- Sources]).

-spec read([string()]) -> source().
read([File]) ->
    {ok, Text} = file:read_file(File),
    {ok, Forms} = epp:parse_file(File, [{location, {1, 1}}]),
    #{file => File, text => Text, forms => Forms}.

-spec words(source()) -> [binary(), ...].
words(#{text := Text}) ->
    [It || It <- binary:split(Text, [<<" ">>, <<"\n">>], [global]), It /= <<>>].

-spec compile(source()) -> term().
compile(#{forms := Forms}) -> {ok, _, _} = compile:forms(Forms).

-spec syntax(source()) -> term().
syntax(#{file := File, forms := Forms}) ->
    {epp:parse_file(File, []), erl_lint:module(Forms, File), lists:map(fun erl_pp:form/1, Forms)}.

-spec print(source()) -> term().
print(#{forms := Forms} = Source) ->
    Rows = [io_lib:format("~-20ts ~6b ~8.3f ~w ~s~n", [Word, N, N / 7, {at, N}, "words"])
            || {N, Word} <- lists:enumerate(lists:sublist(words(Source), 1000))],
    Summaries = [#{form => element(1, Form), text => <<"summary">>} || Form <- Forms],
    lists:flatten([Rows | [io_lib:format("~p ~tp~n", [It, "done"]) || It <- Forms ++ Summaries]]).

-spec text(source()) -> term().
text(#{text := Text}) ->
    Lines = [<<"Größe: 東京 "/utf8, Text/binary>> | string:split(Text, "\n", all)],
    [{string:lexemes(string:lowercase(Line), " ,()"), string:trim(Line), string:length(Line),
      string:find(Line, "->"), string:slice(Line, 2, 12), string:pad(Line, 40),
      string:uppercase(Line), string:casefold(Line), string:prefix(Line, "%"),
      string:replace(Line, "_", "-", all)}
     || Binary <- lists:sublist(tl(Lines), 400) ++ [string:slice(hd(Lines), 0, 300)],
        Line <- [Binary, unicode:characters_to_list(Binary)]].

-spec collections(source()) -> term().
collections(Source) ->
    Words = words(Source),
    Pairs = lists:enumerate(Words),
    Fill = fun(Add, Empty) ->
        lists:foldl(fun({N, Word}, In) -> Add(Word, N, In) end, Empty, Pairs)
    end,
    Tree = Fill(fun gb_trees:enter/3, gb_trees:empty()),
    Set = Fill(fun(Word, _, In) -> gb_sets:add(Word, In) end, gb_sets:empty()),
    Array = Fill(fun(Word, N, In) -> array:set(N, Word, In) end, array:new()),
    Queue = Fill(fun(Word, _, In) -> queue:in(Word, In) end, queue:new()),
    Counts = Fill(fun(Word, _, In) -> maps:update_with(Word, fun(N) -> N + 1 end, 1, In) end, #{}),
    {[{gb_trees:lookup(Word, Tree), gb_sets:is_member(Word, Set), array:get(N, Array)}
      || {N, Word} <- Pairs],
     Fill(fun(Word, _, In) -> gb_trees:delete_any(Word, In) end, Tree),
     Fill(fun(_, _, In) -> element(2, queue:out(In)) end, Queue),
     Fill(fun dict:append/3, dict:new()),
     Fill(fun(Word, _, In) -> sets:add_element(Word, In) end, sets:new([{version, 2}])),
     maps:fold(fun(_, N, Sum) -> Sum + N end, 0, maps:filter(fun(_, N) -> N > 1 end, Counts)),
     lists:sort(Words), lists:usort(Words), lists:keysort(2, Pairs),
     lists:sort(fun({_, Left}, {_, Right}) -> Left >= Right end, Pairs)}.

-spec json(source()) -> term().
json(#{text := Text}) ->
    Lines = [#{number => N, text => Line, share => byte_size(Line) / 80, blank => Line =:= <<>>,
               words => binary:split(Line, <<" ">>, [global, trim_all]), note => null}
             || {N, Line} <- lists:enumerate(binary:split(Text, <<"\n">>, [global]))],
    json:decode(iolist_to_binary(json:encode([<<"Größe"/utf8>> | Lines]))).

-spec xml(source()) -> term().
xml(#{text := Text}) ->
    Lines = [{line, [{number, N}, {kind, code}], [[C || <<C>> <= Line, C >= $\s, C < 127]]}
             || {N, Line} <- lists:enumerate(binary:split(Text, <<"\n">>, [global]))],
    Document = lists:flatten(xmerl:export_simple([{file, [{body, Lines}]}], xmerl_xml)),
    {#xmlElement{} = Root, _} = xmerl_scan:string(Document),
    {xmerl_xpath:string("//line[@number='7']", Root), xmerl:export_simple([Root], xmerl_xml)}.

-spec servers(source()) -> term().
servers(Source) ->
    {ok, Server} = gen_server:start(?MODULE, #{}, []),
    _ = [{gen_server:cast(Server, Word), gen_server:call(Server, Word)} || Word <- words(Source)],
    gen_server:stop(Server).

-spec init(map()) -> {ok, map()}.
init(Seen) -> {ok, Seen}.

-spec handle_call(binary(), gen_server:from(), map()) -> {reply, boolean(), map()}.
handle_call(Word, _, Seen) -> {reply, is_map_key(Word, Seen), Seen}.

-spec handle_cast(binary(), map()) -> {noreply, map()}.
handle_cast(Word, Seen) -> {noreply, Seen#{Word => true}}.

-spec analyse([string()]) -> ok.
analyse(Files) ->
    Beams = [filename:dirname(It) ++ "/../ebin/" ++ filename:basename(It, ".erl") ++ ".beam"
             || It <- Files],
    _ = dialyzer:run([{analysis_type, plt_build}, {files, Beams}, {output_plt, "training.plt"}]),
    file:delete("training.plt").
