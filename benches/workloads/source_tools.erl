%% Scans, parses, lints and pretty-prints generated modules, and parses what it printed.
-module(source_tools).
-export([main/1]).

-define(FUNCTIONS, 30).

-spec main([string()]) -> ok.
main([Count, Seed]) ->
    _ = rand:seed(exsss, list_to_integer(Seed)),
    Results = [check(lists:flatten(module(N))) || N <- lists:seq(1, list_to_integer(Count))],
    {Warnings, Hashes} = lists:unzip(Results),
    io:format("~b warnings, ~b~n", [lists:sum(Warnings), erlang:phash2(Hashes)]).

%% The hash leaves out the layout, which differs between releases of erl_pp.
-spec check(string()) -> {non_neg_integer(), non_neg_integer()}.
check(Text) ->
    Forms = parse(Text, 1),
    {ok, ByFile} = erl_lint:module(Forms, "sample.erl"),
    Unused = [Name || {_, Warnings} <- ByFile, {_, _, {unused_var, Name}} <- Warnings],
    Printed = lists:flatten([erl_pp:form(Form) || Form <- Forms]),
    Bare = [erl_parse:map_anno(fun(_) -> 0 end, Form) || Form <- parse(Printed, 1)],
    {length(Unused), erlang:phash2(Bare)}.

-spec parse(string(), pos_integer()) -> [erl_parse:abstract_form()].
parse(Text, Line) ->
    case erl_scan:tokens([], Text, Line) of
        {done, {ok, Tokens, Next}, Rest} ->
            {ok, Form} = erl_parse:parse_form(Tokens),
            [Form | parse(Rest, Next)];
        {more, _} ->
            []
    end.

-spec module(pos_integer()) -> io_lib:chars().
module(N) ->
    Names = [function_name(F) || F <- lists:seq(1, ?FUNCTIONS)],
    ["-module(sample", integer_to_list(N), ").\n"
     "-export([", lists:join(", ", [[Name, "/2"] || Name <- Names]), "]).\n"
     "-record(state, {count = 0 :: integer(), items = [] :: [term()]}).\n"
     | [function(Name) || Name <- Names]].

-spec function_name(pos_integer()) -> string().
function_name(N) ->
    "handle_" ++ integer_to_list(N).

-spec function(string()) -> io_lib:chars().
function(Name) ->
    ["%% Handles one kind of request.\n"
     "-spec ", Name, "({ok, term()} | [term()], #state{}) -> term().\n",
     Name, "({ok, Value}, #state{count = Count} = State) when Count >= 0 ->\n    ",
     expression(3, ["Value", "Count", "State"]), ";\n",
     Name, "([First | Rest], State) ->\n    ",
     expression(2, ["First", "Rest", "State"]), ".\n"].

-spec expression(non_neg_integer(), [string()]) -> io_lib:chars().
expression(0, Bound) ->
    pick([integer_to_list(rand:uniform(1000)), "undefined", "\"some text\"" | Bound]);
expression(Depth, Bound) ->
    New = "Var" ++ integer_to_list(rand:uniform(1000000000)),
    Plain = fun() -> expression(Depth - 1, Bound) end,
    Inner = fun() -> expression(Depth - 1, [New | Bound]) end,
    case rand:uniform(9) of
        1 -> ["{reply, ", Plain(), ", ", Plain(), "}"];
        2 -> ["(", Plain(), pick([" + ", " ++ ", " =:= ", " andalso "]), Plain(), ")"];
        3 -> [function_name(rand:uniform(?FUNCTIONS)), "(", Plain(), ", ", Plain(), ")"];
        4 -> ["case ", Plain(), " of {ok, ", New, "} -> ", Inner(), "; _ -> ", Plain(), " end"];
        5 -> ["lists:map(fun(", New, ") -> ", Inner(), " end, ", Plain(), ")"];
        6 -> ["[", Inner(), " || ", New, " <- ", Plain(), "]"];
        7 -> ["#{id => ", Plain(), ", <<\"body\">> => ", Plain(), "}"];
        8 -> ["State#state{items = [", Plain(), " | State#state.items]}"];
        9 -> ["try ", Plain(), " catch error:", New, " -> ", Inner(), " end"]
    end.

-spec pick([T, ...]) -> T.
pick(Choices) ->
    lists:nth(rand:uniform(length(Choices)), Choices).
