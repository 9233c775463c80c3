%% Single functions of OTP that joist replaces, while the rest of their modules runs unchanged.
%%
%% The export `'Module:Function'` takes the place of that function, public or private, for every
%% caller. It must return the kinds of term that the original does, since callers were compiled
%% knowing them. Its own call of that function goes to the original.
-module(joist_overrides).

-export(['erlang:halt'/0, 'erlang:halt'/1, 'erlang:halt'/2, 'file:call'/2]).
-export(['os:cmd'/1, 'os:cmd'/2]).
-export(['code:coverage_support'/0, 'erts_internal:check_process_code'/3,
         'erlang:system_profile'/0]).
-export(['erlang:display_string'/1, 'prim_file:internal_normalize_utf8'/1]).
-export(['code:call'/1, 'code_server:get_mods'/2, 'erlang:is_builtin'/3, 'escript:extract'/2]).
-export(['erl_ddll:try_load'/3, 'erl_ddll:try_unload'/2, 'erl_ddll:loaded_drivers'/0,
         'erl_ddll:format_error_int'/1]).
-export(['erl_features:keywords'/0]).
-export(['crypto:nif_curve_params'/1]).
-export(['pubkey_os_cacerts:load_nif'/0, 'pubkey_os_cacerts:os_cacerts'/0]).
-export(['inet_config:init'/0, 'inet:gethostname'/0, 'inet:getifaddrs'/0,
         'inet:getservbyname'/2, 'inet:getservbyport'/2, 'inet:ensure_sockaddr'/1,
         'inet:gen_tcp_module'/2, 'inet:gen_udp_module'/2,
         'gen_tcp_socket:which_sockets'/0, 'gen_udp_socket:which_sockets'/0,
         'inet_gethost_native:gethostbyname'/2, 'inet_gethost_native:gethostbyaddr'/1,
         'inet_res:gethostbyname_tm'/3, 'inet_res:gethostbyaddr_tm'/2]).

-define(EXPLAINED, [{error_info, #{module => erl_erts_errors}}]).

-spec 'erlang:halt'() -> no_return().
'erlang:halt'() -> joist_boot:halt(0, []).

-spec 'erlang:halt'(non_neg_integer() | abort | string()) -> no_return().
'erlang:halt'(Status) ->
    try joist_boot:halt(Status, []) catch error:badarg -> error(badarg, [Status], ?EXPLAINED) end.

-spec 'erlang:halt'(non_neg_integer() | abort | string(), [term()]) -> no_return().
'erlang:halt'(Status, Options) -> joist_boot:halt(Status, Options).

-spec 'file:call'(atom(), [term()]) -> term().
'file:call'(Operation, Arguments) -> joist_files:call(Operation, Arguments).

%% The command reaches the shell through its input, so `open_port` never sees the paths in it.
-spec 'os:cmd'(atom() | io_lib:chars()) -> string().
'os:cmd'(Command) -> os:cmd(joist_unpack:command(Command)).

-spec 'os:cmd'(atom() | io_lib:chars(), map()) -> string().
'os:cmd'(Command, Options) -> os:cmd(joist_unpack:command(Command), Options).

-spec 'code:call'(term()) -> term().
'code:call'(Request) -> joist_code:call(Request).

%% Every open program lists hundreds of files as it starts, and `filename` would take a millisecond.
-spec 'code_server:get_mods'([string()], string()) -> [module()].
'code_server:get_mods'(Files, Extension) ->
    ".beam" = Extension,
    [list_to_atom(lists:reverse(Name)) || File <- Files, "maeb." ++ Name <- [lists:reverse(File)]].

-spec 'code:coverage_support'() -> false.
'code:coverage_support'() -> false.

-spec 'erts_internal:check_process_code'(pid(), module(), [tuple()]) -> boolean() | async.
'erts_internal:check_process_code'(Pid, Module, Options)
  when node(Pid) =:= node(), is_pid(Pid), is_atom(Module) ->
    Mode = check_code_mode(Options, sync),
    Check = fun() -> joist:runs_old_code(Pid, Module) end,
    Runs = erlang:check_old_code(Module) andalso joist:if_reached(joist_code, start, 0, Check),
    case Mode of
        sync -> Runs;
        {async, Request} -> self() ! {check_process_code, Request, Runs}, async
    end;
'erts_internal:check_process_code'(_, _, _) ->
    error(badarg).

-spec check_code_mode(term(), sync | {async, term()}) -> sync | {async, term()}.
check_code_mode([], Mode) -> Mode;
check_code_mode([{async, _} = Mode | Rest], _) -> check_code_mode(Rest, Mode);
check_code_mode([{allow_gc, Flag} | Rest], Mode) when is_boolean(Flag) ->
    check_code_mode(Rest, Mode);
check_code_mode(_, _) -> error(bad_option).

%% The answer is that of the OTP which the program was built with. Tools ask in order to learn which
%% functions have no Erlang code to read.
-spec 'erlang:is_builtin'(module(), atom(), arity()) -> boolean().
'erlang:is_builtin'(Module, Name, Arity) when is_atom(Module), is_atom(Name), is_integer(Arity) ->
    Instructions = #{apply => [2, 3], yield => [0]},
    (Module =:= erlang andalso lists:member(Arity, maps:get(Name, Instructions, [])))
        orelse lists:member({Module, Name, Arity}, erlang:system_info(snifs));
'erlang:is_builtin'(Module, Name, Arity) ->
    error(badarg, [Module, Name, Arity], ?EXPLAINED).

%% An escript reads its own archive this way, for templates and other files.
-spec 'escript:extract'(string(), [compile_source]) -> {ok, [tuple()]} | {error, term()}.
'escript:extract'(File, Options) ->
    case is_list(File) andalso joist_escript:is_program(File) andalso joist_escript:contents() of
        false -> escript:extract(File, Options);
        {file, Escript} -> escript:extract(Escript, Options);
        {sections, Sections} -> {ok, Sections}
    end.

%% It cannot be set.
-spec 'erlang:system_profile'() -> undefined.
'erlang:system_profile'() -> undefined.

%% It is a native in OTP 25.
-spec 'erlang:display_string'(string() | binary()) -> true.
'erlang:display_string'(Text) ->
    try erlang:display_string(stderr, Text)
    catch error:badarg -> error(badarg, [Text], ?EXPLAINED)
    end.

-spec 'prim_file:internal_normalize_utf8'(binary()) -> string().
'prim_file:internal_normalize_utf8'(Name) ->
    case is_binary(Name) andalso unicode:characters_to_nfc_list(Name) of
        Text when is_list(Text) -> Text;
        _ -> error(badarg, [Name])
    end.

%% A library may try a driver, and do without it.
-spec 'erl_ddll:try_load'(term(), term(), [term()]) -> {error, {joist_unsupported, string()}}.
'erl_ddll:try_load'(_, _, _) -> {error, {joist_unsupported, "linked-in drivers"}}.

-spec 'erl_ddll:try_unload'(term(), [term()]) -> {error, not_loaded}.
'erl_ddll:try_unload'(_, _) -> {error, not_loaded}.

-spec 'erl_ddll:loaded_drivers'() -> {ok, []}.
'erl_ddll:loaded_drivers'() -> {ok, []}.

-spec 'erl_ddll:format_error_int'(term()) -> string().
'erl_ddll:format_error_int'({joist_unsupported, What}) -> "joist does not support " ++ What;
'erl_ddll:format_error_int'(not_loaded) -> "the driver is not loaded";
'erl_ddll:format_error_int'(Other) -> error(badarg, [Other]).

%% Printing any atom asks for these. Only emulator flags could change them.
-spec 'erl_features:keywords'() -> [atom()].
'erl_features:keywords'() ->
    case joist:program_data() of
        #{otp_release := Release} when Release =:= "25"; Release =:= "26" -> [];
        _ -> ['maybe', 'else']
    end.

-spec 'inet_config:init'() -> ok.
'inet_config:init'() -> joist_hosts:configure().

%% The following would bring `socket` and `net` into every program that uses `inet`.
-spec 'inet:gethostname'() -> {ok, string()}.
'inet:gethostname'() -> {ok, joist_hosts:own_name()}.

-spec 'inet:getifaddrs'() -> {ok, [{string(), [tuple()]}]} | {error, atom()}.
'inet:getifaddrs'() -> joist_hosts:interfaces().

-spec 'inet:getservbyname'(atom() | string(), atom() | string()) ->
          {ok, integer()} | {error, einval}.
'inet:getservbyname'(Name, Protocol) -> joist_hosts:service_port(Name, Protocol).

-spec 'inet:getservbyport'(integer(), atom() | string()) -> {ok, string()} | {error, einval}.
'inet:getservbyport'(Port, Protocol) -> joist_hosts:service_name(Port, Protocol).

-spec 'inet:ensure_sockaddr'(map()) -> map().
'inet:ensure_sockaddr'(Address) -> maps:merge(#{addr => any, port => 0}, Address).

%% In a program without `socket`, `{inet_backend, socket}` gives the sockets that the default does.
-spec 'inet:gen_tcp_module'([term()], inet | socket) -> {module(), [term()]}.
'inet:gen_tcp_module'(Options, Backend) ->
    {module_for(Backend, gen_tcp, joist:if_reached(socket, open, '_', fun() -> gen_tcp_socket end)),
     Options}.

-spec 'inet:gen_udp_module'([term()], inet | socket) -> {module(), [term()]}.
'inet:gen_udp_module'(Options, Backend) ->
    {module_for(Backend, gen_udp, joist:if_reached(socket, open, '_', fun() -> gen_udp_socket end)),
     Options}.

-spec module_for(inet | socket, module(), module() | false) -> module().
module_for(socket, _, Module) when Module =/= false -> Module;
module_for(_, Default, _) -> Default.

-spec 'gen_tcp_socket:which_sockets'() -> [term()].
'gen_tcp_socket:which_sockets'() -> sockets_of(gen_tcp_socket, tcp).

-spec 'gen_udp_socket:which_sockets'() -> [term()].
'gen_udp_socket:which_sockets'() -> sockets_of(gen_udp_socket, udp).

-spec sockets_of(module(), tcp | udp) -> [term()].
sockets_of(Module, Protocol) ->
    List = fun() -> [{'$inet', Module, {Owner, Socket}}
                     || is_pid(whereis(socket_registry)), Socket <- socket:which_sockets(Protocol),
                        {ok, #{}} <- [socket:getopt(Socket, {otp, meta})],
                        {ok, Owner} <- [socket:getopt(Socket, {otp, controlling_process})]]
           end,
    case joist:if_reached(socket, open, '_', List) of false -> []; Sockets -> Sockets end.

-spec 'inet_gethost_native:gethostbyname'(term(), term()) -> {ok, inet:hostent()} | {error, atom()}.
'inet_gethost_native:gethostbyname'(Name, Family) -> joist_hosts:by_name(Name, Family).

-spec 'inet_gethost_native:gethostbyaddr'(term()) -> {ok, inet:hostent()} | {error, atom()}.
'inet_gethost_native:gethostbyaddr'(Address) -> joist_hosts:by_address(Address).

-spec 'inet_res:gethostbyname_tm'(term(), term(), term()) -> {ok, inet:hostent()} | {error, atom()}.
'inet_res:gethostbyname_tm'(Name, Family, Timer) ->
    joist_hosts:by_name_in_dns(Name, Family, Timer).

-spec 'inet_res:gethostbyaddr_tm'(term(), term()) -> {ok, inet:hostent()} | {error, atom()}.
'inet_res:gethostbyaddr_tm'(Address, Timer) -> joist_hosts:by_address_in_dns(Address, Timer).

%% The natives know curves only by name, and some keys and certificates spell a curve out.
-spec 'crypto:nif_curve_params'(atom() | tuple()) -> {term(), atom()}.
'crypto:nif_curve_params'({Field, {A, B, _}, Base, Order, _} = Curve) ->
    Number = fun(Bytes) when is_binary(Bytes) -> binary:decode_unsigned(Bytes);
                (Other) -> Other
             end,
    Given = [Number(It) || It <- tuple_to_list(Field) ++ [A, B, Base, Order]],
    IsIt = fun(Name) ->
               {{Kind, P}, {KnownA, KnownB, _}, KnownBase, KnownOrder, _} = crypto:ec_curve(Name),
               Given =:= [Number(It) || It <- [Kind, P, KnownA, KnownB, KnownBase, KnownOrder]]
           end,
    case lists:search(IsIt, crypto:supports(curves) -- [ed25519, ed448, x25519, x448]) of
        {value, Name} -> {Curve, Name};
        false -> {Curve, undefined}
    end;
'crypto:nif_curve_params'(Name) when is_atom(Name) ->
    try {crypto:ec_curve(Name), Name} catch error:_ -> {undefined, Name} end.

%% Only on Windows does `public_key` have a NIF, which reads the system's root certificates.
-spec 'pubkey_os_cacerts:load_nif'() -> ok.
'pubkey_os_cacerts:load_nif'() -> ok.

-spec 'pubkey_os_cacerts:os_cacerts'() -> [{x509_asn_encoding, binary()}].
'pubkey_os_cacerts:os_cacerts'() ->
    case joist:stored_certificates() of
        {ok, Certificates} -> [{x509_asn_encoding, Der} || Der <- Certificates];
        {error, Reason} -> error(Reason)
    end.
