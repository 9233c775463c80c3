%% Single functions of OTP that joist replaces, while the rest of their modules runs unchanged.
%%
%% The export `'Module:Function'` takes the place of that function, public or private, for every
%% caller. It must return the kinds of term that the original does, since callers were compiled
%% knowing them. Each either leaves out a VM service or cuts off code that a program cannot use.
-module(joist_overrides).

-export(['erlang:halt'/0, 'erlang:halt'/1, 'erlang:halt'/2, 'file:call'/2,
         'application_controller:check_conf'/0, 'application_controller:check_conf_sys'/1,
         'application_controller:get_cmd_env'/1, 'application_controller:prim_consult'/1]).

-spec 'erlang:halt'() -> no_return().
'erlang:halt'() -> joist_boot:halt(0, []).

-spec 'erlang:halt'(non_neg_integer() | abort | string()) -> no_return().
'erlang:halt'(Status) -> joist_boot:halt(Status, []).

-spec 'erlang:halt'(non_neg_integer() | abort | string(), [term()]) -> no_return().
'erlang:halt'(Status, Options) -> joist_boot:halt(Status, Options).

-spec 'file:call'(atom(), [term()]) -> term().
'file:call'(Operation, Arguments) -> joist_files:call(Operation, Arguments).

%% Configuration and resource files were read by the build, so no parser is needed for them.
-spec 'application_controller:check_conf'() -> {ok, [term()]}.
'application_controller:check_conf'() -> {ok, map_get(config, joist:program_data())}.

-spec 'application_controller:check_conf_sys'([term()]) -> {ok, [term()], []}.
'application_controller:check_conf_sys'(Configuration) -> {ok, Configuration, []}.

-spec 'application_controller:get_cmd_env'(atom()) -> [].
'application_controller:get_cmd_env'(_) -> [].

-spec 'application_controller:prim_consult'(string()) -> {ok, [term()]}.
'application_controller:prim_consult'(Path) ->
    #{applications := Specifications} = joist:program_data(),
    {ok, [Specification || {application, Name, _} = Specification <- Specifications,
                           code:where_is_file(atom_to_list(Name) ++ ".app") =:= Path]}.
