%% Erlang expressions that are given as text, to `-eval` or to a release's commands.
-module(joist_expression).

-export([parse/1, evaluate/1]).

%% The last full stop may be left out.
-spec parse(string()) -> [erl_parse:abstract_expr()].
parse(Text) ->
    Parsed = case erl_scan:string(Text) of
                 {ok, Tokens, End} ->
                     Body = lists:dropwhile(fun(Token) -> element(1, Token) =:= dot end,
                                            lists:reverse(Tokens)),
                     erl_parse:parse_exprs(lists:reverse(Body, [{dot, erl_anno:new(End)}]));
                 {error, Problem, _} ->
                     {error, Problem}
             end,
    case Parsed of
        {ok, Expressions} -> Expressions;
        {error, {_, Module, Why}} ->
            joist_config:fail("cannot read the expression: ~ts", [Module:format_error(Why)])
    end.

-spec evaluate(string()) -> term().
evaluate(Text) ->
    {value, Value, _} = erl_eval:exprs(parse(Text), erl_eval:new_bindings()),
    Value.
