%% The capabilities of the terminal, as the C library of curses gives them to OTP.
%%
%% A container often has no terminfo database. So a terminal that has a name, but no entry, counts
%% as one that knows the standard sequences, unless that name is `dumb`. So does the console
%% of Windows.
-module(joist_terminfo).

-export([is_known/0, has_styles/0, string/1, expand/2]).
-export([termcap_string/1, termcap_number/1, termcap_flag/1]).

%% What line editing needs. `io_ansi` has its own sequence for whatever else is missing.
-define(STANDARD, #{<<"cuu1">> => <<"\e[A">>, <<"cuf1">> => <<"\e[C">>, <<"sgr0">> => <<"\e[0m">>,
                    <<"ht">> => <<"\t">>, <<"home">> => <<"\e[H">>, <<"xenl">> => true}).

%% The names of capabilities by their codes in termcap. Of strings, only `prim_tty` asks by code.
-define(STRINGS, <<"cl=clear up=cuu1 do=cud1 nd=cuf1 ta=ht cd=ed IC=ich DC=dch u6=u6 u7=u7">>).
-define(NUMBERS, <<"co=cols li=lines it=it lm=lm sg=xmc pb=pb vt=vt ws=wsl Nl=nlab lh=lh lw=lw "
                   "ma=ma MW=wnum Co=colors pa=pairs NC=ncv">>).
-define(FLAGS, <<"am=am bw=bw xb=xsb xs=xhp xn=xenl eo=eo gn=gn hc=hc km=km hs=hs in=in da=da "
                 "db=db mi=mir ms=msgr os=os es=eslok xt=xt hz=hz ul=ul xo=xon nx=nxon 5i=mc5i "
                 "HC=chts NR=nrrmc NP=npc ND=ndscr cc=ccc ut=bce hl=hls bs=OTbs">>).

-spec is_known() -> boolean().
is_known() ->
    joist:has_terminfo() orelse element(1, os:type()) =:= win32
        orelse not lists:member(os:getenv("TERM", ""), ["", "dumb"]).

-spec has_styles() -> boolean().
has_styles() -> is_known() andalso capability(<<"sgr0">>) =/= false.

-spec string(iodata()) -> {ok, binary()} | false.
string(Name) ->
    is_known() orelse error(badarg),
    case capability(iolist_to_binary(Name)) of
        false -> false;
        String when is_binary(String) -> {ok, String};
        _ -> error(badarg)
    end.

%% Without parameters a `%` means itself. Delays, which only old hardware needs, are left out.
-spec expand(iodata(), [integer()]) -> binary().
expand(String, []) ->
    [First | Delayed] = binary:split(iolist_to_binary(String), <<"$<">>, [global]),
    iolist_to_binary([First | [tl(binary:split(Part, <<">">>)) || Part <- Delayed]]);
expand(String, Parameters) ->
    joist:expand_terminfo(String, Parameters).

-spec termcap_string(iodata()) -> {ok, binary()} | false.
termcap_string(Code) ->
    case by_code(Code, ?STRINGS) of
        false -> false;
        String -> {ok, String}
    end.

-spec termcap_number(iodata()) -> integer().
termcap_number(Code) ->
    case by_code(Code, ?NUMBERS) of
        false -> -1;
        Number -> Number
    end.

-spec termcap_flag(iodata()) -> boolean().
termcap_flag(Code) ->
    by_code(Code, ?FLAGS) =:= true.

%% As in curses, only the first two characters of a code count.
-spec by_code(iodata(), binary()) -> binary() | integer() | boolean().
by_code(Text, Table) ->
    Names = [Name || <<Code:2/binary, _/binary>> <- [iolist_to_binary(Text)],
                     <<Known:2/binary, "=", Name/binary>> <- binary:split(Table, <<" ">>, [global]),
                     Known =:= Code],
    Names =/= [] andalso is_known() andalso capability(hd(Names)).

-spec capability(binary()) -> binary() | integer() | boolean().
capability(Name) ->
    case joist:has_terminfo() of
        true -> joist:terminfo(Name);
        false -> maps:get(Name, ?STANDARD, false)
    end.
