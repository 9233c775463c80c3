%% What PCRE2 accepts and how it words a refusal, the named sets, and the options of `re`.
-module(regex_syntax).
-export([main/1]).

-define(PATTERNS, """
    a\ a\c a\yb a{2,1}b a{99999}b a{1,99999}b [ab [a\Bc] [z-ab] *a a**b a(*)b ^*a a|+b (?z)a
    (?i-z)a [:alpha:]a [[.a.]]b a\2b a\g{5}b a\k<x>b (?&x)b (?5)b (?#ab a)b (?(1a)b) (?<=a+)b
    x(?<=a|b*)c \g{-0}a (?+0)a (a)(?(1)a|b|c)d (?(?:a)b) (?+a) [[:foo:]]a \x{100}a \x{110000}a
    \x{d800} \La \ua \N{a}b (?C256)a (?C1a) (?Pxa) (?<a-b>c) (?<a>a)(?<a>b) (?<1a>b) \p a\p{L
    \p{Foo}a \p1a [\d-a]b [a-\d]b [[:alpha:]-a]b [a-[:alpha:]]b \400a (?(DEFINE)a|b)c \o1a \ga
    \g{a \g{1 (?Ra) (*FOO)a (*foo:a) (?99999)a (?<>a) \o{8}a (?|(?<a>a)|(?<b>b)) (*MARK)a (*:)a
    \x{g}a \x{1g}a \ka [\N]a \xg \x{}a \N{U+41}a (?^-i)a (?i--m)a (?=a\K)b (?<=a{1,300})b (?-1)a
    \g-1a \8a \81a [\8]a (?(1)a) (?(x)a) (?(R1)a) (?(<x>)a) (?( (? (?< (?P (?P=x (?P<a (?i (* (*F
    a{,2} a{,} \b+ (?=a)+ (*ACCEPT)+ (*F)+ (?i)+ \Q\E+ a\E+ [] [^] []a] [\g] [\k] [\R] [\A]
    [[:<:]]a [a[:<:]] (?(VERSION>=10.4)a) (?(VERSION>=x)a) (?<=\R)a (?<=\X)a (?<=(a)\1)b
    (?<=(?1))(a+) (?<=(?R))a \C (?C'a) (?Cx) (?C{a}}b})c \g0 \g{0} \g<0> \K+ $+ a{1}{2} a++? (?r)a
    (?aD)a \g+1 (?:(?:ab){1000}){1000} \p{Letter} (*LIMIT_MATCH=5)a
    (?:(?:(?:){65535}){65535}){65535}
    """).

-define(SETS, """
    \d \D \s \w \W \h \H \v \N . \R \p{Lu} \P{Ll} \pL \p{^N} \p{L&} \p{Sc} \p{Cf} \p{Zl} \p{Any}
    \p{Xan} \p{Xsp} \p{Xwd} \p{Xuc} \p{Greek} \p{sc:Han} \p{scx=Latin} \p{White_Space} \p{Emoji}
    [[:alpha:]] [[:^lower:]] [[:upper:]] [[:alnum:]] [[:ascii:]] [[:blank:]] [[:cntrl:]]
    [[:digit:]] [[:graph:]] [[:print:]] [[:punct:]] [[:space:]] [[:word:]] [[:xdigit:]] k (?r)k
    [^s] \xb5 [\xe0-\xff] [^\W\d] (?a)\w (?aP)[[:alpha:]] \cA \e \101 \o{101} [\b\Q]-\E]
    """).

main(Arguments) ->
    put(verbose, Arguments =:= ["verbose"]),
    Patterns = [lists:duplicate(250, $() ++ lists:duplicate(250, $)), <<255>>, <<"a", 128>>,
                <<226, 130>>, <<195, 1>>, <<192, 128>>, <<237, 160, 128>>, atom | words(?PATTERNS)],
    [digest(compile, [{P, without_code(call(re, compile, [P, Options]))} || P <- Patterns])
     || Options <- [[], [unicode], [unicode, never_utf]]],
    Wide = [16#17F, 16#180E, 16#212A, 16#300, 16#39C, 16#3BC, 16#61C, 16#660, 16#2028, 16#203F,
            16#20AC, 16#4E2D, 16#FF21, 16#1F600],
    [digest(sets, [{P, members(Characters, P, Options)} || P <- words(?SETS)])
     || {Characters, Mode} <- [{lists:seq(0, 255), []}, {lists:seq(0, 255) ++ Wide, [unicode]}],
        Options <- [Mode, [caseless | Mode], [ucp | Mode], [ucp, caseless | Mode]]],
    Clusters = [$e, 16#301, $\r, $\n, 16#1F1F8, 16#1F1EA, 16#1F1F8, 16#1100, 16#1161, 16#11A8,
                16#1F468, 16#200D, 16#1F469, $a],
    io:format("~w~n", [re:run(Clusters, "\\X", [unicode, global])]),
    io:format("~w~n", [[re:run("a\r\nb\rc", P, [global]) || P <- ["(.*?)\\R", ".+\\R"]]]),
    captures(),
    options(),
    compiled().

words(Text) -> string:lexemes(Text, " \n").

members(Characters, Pattern, Options) ->
    case re:run(Characters, Pattern, [global | Options]) of
        {match, Matches} -> [Start || [{Start, _}] <- Matches];
        nomatch -> []
    end.

without_code({ok, Compiled}) -> erlang:delete_element(5, Compiled);
without_code(Other) -> Other.

captures() ->
    Groups = [all, all_but_first, all_names, first, none, [], [4, 2, 9, z, "y", <<"n">>, absent],
              [-1], [1.0], bad],
    Patterns = ["(?<z>.)(?<y>x)?(b)(y)?", "(?<n>x)|(?<n>b)", "b", "q"],
    digest(captures,
           [{Pattern, G, Form, Options,
             call(re, run, [[229, "b" | <<"ab">>], Pattern,
                            [dupnames, {capture, G, Form} | Options]])}
            || Pattern <- Patterns, G <- Groups, Form <- [index, list, binary],
               Options <- [[], [unicode], [global], [global, unicode]],
               not (lists:member(G, [[-1], [1.0], bad]) andalso lists:member(global, Options))]).

options() ->
    Options = [[bad], bad, [export], [{offset, -1}], [{offset, 1}], [{offset, 9}], [{newline, bad}],
               [{offset, 9}, global], [{capture, all, bad}], [report_errors], [unicode],
               [unicode, {offset, 1}], [{match_limit, 1}],
               [{match_limit, 1}, report_errors], [{match_limit_recursion, 1}, report_errors]],
    digest(options, [{S, P, O, call(re, run, [S, P, O])}
                     || S <- [<<229/utf8, "a">>, <<255>>, [256], atom],
                        P <- ["a", "(", "(*UTF)a"], O <- Options]),
    Explosive = lists:duplicate(40, $a) ++ "!",
    io:format("~w~n", [re:run(Explosive, "^(a+)+$", [{match_limit, 50000}, report_errors])]),
    Long = binary:copy(<<"ab">>, 20000),
    io:format("~w~n", [[re:run(Long, P)
                        || P <- ["(?:a|b)*$", "(a+)*z", ".*[cd]", "^(a(?1)?b)+$"]]]).

compiled() ->
    {ok, Compiled} = re:compile("(?<b>.)(?<a>.)(?<b>.)?$", [dupnames, {newline, crlf}]),
    digest(compiled, [call(re, run, ["xy\r\n", Compiled, [Option]])
                      || Option <- [caseless, anchored, {newline, crlf}, {newline, lf}, bsr_unicode,
                                    bsr_anycrlf, noteol]]),
    digest(inspect, [call(re, inspect, A)
                     || A <- [[Compiled, namelist], [Compiled, bad], [a, namelist]]]),
    digest(compile, [call(re, compile, ["a", [O]]) || O <- [global, notbol, {capture, all}, bad]]),
    {ok, Exported} = re:compile(["(", <<"a">>, ")"], [export, caseless]),
    digest(import, [re:run("A", re:import(Exported)), element(3, Exported), element(4, Exported),
                    call(re, import, [setelement(2, Exported, <<>>)]), call(re, import, [atom])]),
    io:format("~w ~w~n", [is_binary(re:version()), re:internal_run("ab", "b", [], true)]).

%% Prints a checksum of many results; with the argument "verbose", each of them.
digest(Label, Results) ->
    [io:format("~0p~n", [Result]) || get(verbose), Result <- Results],
    io:format("~s: ~b results, ~b~n", [Label, length(Results), erlang:phash2(Results)]).

%% The result of a call, or its error and what the trace's first frame says about it.
call(Module, Function, Arguments) ->
    try apply(Module, Function, Arguments)
    catch error:Reason:Trace ->
        {_, Name, _, Location} = hd(Trace),
        {raised, Reason, Name, maps:get(cause, proplists:get_value(error_info, Location, #{}), [])}
    end.
