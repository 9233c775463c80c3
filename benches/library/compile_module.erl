%% Runs OTP's scanner, parser and compiler on a generated module.
-module(compile_module).
-export([main/1]).

main([Count]) ->
    Source = ["-module(sample). -compile([export_all, nowarn_export_all]).\n"
              "-record(state, {count = 0, items = [], index = #{}}).\n"
              | [function(N) || N <- lists:seq(1, list_to_integer(Count))]],
    {ok, Tokens, _} = erl_scan:string(lists:flatten(Source)),
    {ok, sample, Beam} = compile:forms(forms(Tokens), [deterministic]),
    {ok, {sample, [{exports, Exports}]}} = beam_lib:chunks(Beam, [exports]),
    io:format("~b exports~n", [length(Exports)]).

function(N) ->
    string:replace(
      "step@(<<Tag:8, Size:16, Body:Size/binary, Rest/binary>>, #state{count = C} = S)\n"
      "  when Tag rem @ =:= 0 ->\n"
      "    step@(Rest, S#state{count = C + @, items = [Body | S#state.items]});\n"
      "step@({put, Key, Value}, #state{index = Index} = S) ->\n"
      "    try S#state{index = Index#{Key => [X * @ || X <- Value, is_integer(X)]}}\n"
      "    catch error:Reason -> {error, Reason, @} end;\n"
      "step@(wait, S) ->\n"
      "    receive {From, Next} -> From ! S, step@(Next, S) after @ -> timeout end;\n"
      "step@(_, #state{items = Items}) ->\n"
      "    lists:foldl(fun(Item, Sum) -> Sum + byte_size(Item) / @ end, 0.0, Items).\n",
      "@", integer_to_list(N), all).

forms([]) ->
    [];
forms(Tokens) ->
    {Form, [Dot | Rest]} = lists:splitwith(fun(Token) -> element(1, Token) =/= dot end, Tokens),
    {ok, Parsed} = erl_parse:parse_form(Form ++ [Dot]),
    [Parsed | forms(Rest)].
