%% Looks up hosts, services and interfaces for `inet`. The C library's resolver does the work for
%% which OTP starts a separate program.
-module(joist_hosts).

-export([configure/0, own_name/0, by_name/2, by_address/1, by_name_in_dns/3, by_address_in_dns/2,
         service_port/2, service_name/2, database/1, interfaces/0]).

-include_lib("kernel/include/inet.hrl").

-type found() :: {ok, inet:hostent()} | {error, atom()}.

%% Sets `inet_db` up. Only an open program reads an `inetrc`, which may name any method.
-spec configure() -> ok.
configure() ->
    _ = inet_db:set_hostname(own_name()),
    _ = inet_db:res_option(lookup, [native]),
    _ = inet_db:res_option(resolv_conf_name, system_file("resolv.conf")),
    _ = inet_db:res_option(hosts_file_name, system_file("hosts")),
    _ = joist:if_reached(joist_code, start, 0, fun() -> joist_inetrc:load() end),
    ok.

-spec own_name() -> string().
own_name() -> lists:takewhile(fun(Character) -> Character =/= $. end, joist:host_name()).

-spec by_name(term(), term()) -> found().
by_name(Name, Family) when is_atom(Name) ->
    by_name(atom_to_list(Name), Family);
by_name([], _) ->
    {error, notfound};
by_name([_ | _] = Name, Family) when Family =:= inet; Family =:= inet6 ->
    try entry(joist:resolve_name(Name, Family)) catch error:badarg -> {error, formerr} end;
by_name(_, _) ->
    {error, formerr}.

-spec by_address(term()) -> found().
by_address(Address) when is_atom(Address) ->
    by_address(atom_to_list(Address));
by_address(Address) when is_list(Address) ->
    case inet_parse:address(Address) of
        {ok, Ip} -> by_address(Ip);
        {error, _} -> {error, formerr}
    end;
by_address(Ip) ->
    try entry(joist:resolve_address(Ip)) catch error:badarg -> {error, formerr} end.

%% Every use of a socket reaches the next two functions, and OTP's own DNS client is large. So it is
%% kept only in a program that can choose the method `dns`, or that calls `inet_res:Function`.
-define(IF_DNS(Function, Query),
        case joist:if_reached(inet_db, set_lookup, 1, fun() -> Query end) of
            false -> joist:if_reached(inet_res, Function, '_', fun() -> Query end);
            Answer -> Answer
        end).

-spec by_name_in_dns(term(), term(), reference() | false) -> found().
by_name_in_dns(Name, Family, Timer) ->
    Type = case Family of inet6 -> aaaa; _ -> a end,
    case ?IF_DNS(gethostbyname, inet_res:getbyname(Name, Type, inet:timeout(Timer))) of
        false -> by_name(Name, Family);
        Found -> Found
    end.

-spec by_address_in_dns(term(), reference() | false) -> found().
by_address_in_dns(Ip, Timer) ->
    case is_tuple(Ip)
        andalso ?IF_DNS(gethostbyaddr, inet_res:lookup(Ip, in, ptr, [], inet:timeout(Timer)))
    of
        false -> by_address(Ip);
        [] -> {error, nxdomain};
        [Name | _] -> entry({ok, Name, [Ip]})
    end.

-spec entry(joist:resolved()) -> found().
entry({ok, Name, [First | _] = Addresses}) ->
    {Family, Length} = case tuple_size(First) of 4 -> {inet, 4}; 8 -> {inet6, 16} end,
    {ok, #hostent{h_name = Name, h_addrtype = Family, h_length = Length, h_addr_list = Addresses}};
entry({ok, _, []}) ->
    {error, notfound};
entry(Error) ->
    Error.

-spec service_port(atom() | string(), atom() | string()) -> {ok, integer()} | {error, einval}.
service_port(Name, Protocol) ->
    first([Port || {Port, Names} <- services(Protocol), lists:member(text(Name), Names)]).

-spec service_name(integer(), atom() | string()) -> {ok, string()} | {error, einval}.
service_name(Port, Protocol) ->
    first([binary_to_list(Name) || {Known, [Name | _]} <- services(Protocol), Known =:= Port]).

-spec first([Value]) -> {ok, Value} | {error, einval}.
first([Value | _]) -> {ok, Value};
first([]) -> {error, einval}.

-spec text(atom() | string()) -> binary().
text(Name) when is_atom(Name) -> atom_to_binary(Name);
text(Name) -> list_to_binary(Name).

%% Each line is a name, then `port/protocol`, then other names.
-spec services(atom() | string()) -> [{integer(), [binary(), ...]}].
services(Protocol) ->
    [{binary_to_integer(Port), [Name | Aliases]}
     || [Name, Place | Aliases] <- database("services"),
        [Port, Known] <- [binary:split(Place, <<"/">>)],
        lists:member(text(Protocol), [Known, <<"any">>])].

%% The words of each line in one of the system's lists, without its comment.
-spec database(string()) -> [[binary()]].
database(Name) ->
    [binary:split(Entry, [<<" ">>, <<"\t">>, <<"\r">>], [global, trim_all])
     || {ok, Text} <- [prim_file:read_file(system_file(Name))],
        Line <- binary:split(Text, <<"\n">>, [global]),
        [Entry | _] <- [binary:split(Line, <<"#">>)]].

%% On Windows any user can make the folder `/etc`.
-spec system_file(string()) -> string().
system_file(Name) ->
    case os:type() of
        {win32, _} -> os:getenv("SystemRoot", "c:/Windows") ++ "/System32/drivers/etc/" ++ Name;
        _ -> "/etc/" ++ Name
    end.

-spec interfaces() -> {ok, [{string(), [tuple()]}]} | {error, atom()}.
interfaces() ->
    case joist:interfaces() of
        {ok, Entries} -> {ok, group(Entries)};
        Error -> Error
    end.

%% The host lists an interface once for each address, and the hardware address first.
-spec group([joist:interface()]) -> [{string(), [tuple()]}].
group([]) ->
    [];
group([{Name, Flags, _, _, _} | _] = Entries) ->
    {Own, Others} = lists:partition(fun(Entry) -> element(1, Entry) =:= Name end, Entries),
    {Hardware, Addresses} = lists:partition(fun({Key, _}) -> Key =:= hwaddr end,
                                            lists:append([Keys || {_, _, Keys, _, _} <- Own])),
    [{Name, [{flags, Flags} | Addresses ++ Hardware]} | group(Others)].
