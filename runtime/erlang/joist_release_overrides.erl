%% The functions of OTP that joist replaces in order to give applications their specifications and
%% settings. `joist_overrides` explains the form.
-module(joist_release_overrides).

-export(['application_controller:check_conf'/0, 'application_controller:check_conf_sys'/1,
         'application_controller:get_cmd_env'/1, 'application_controller:prim_consult'/1]).

%% Configuration and resource files have been read already, so no parser is needed for them.
-spec 'application_controller:check_conf'() -> {ok, [term()]}.
'application_controller:check_conf'() -> {ok, joist_settings:config()}.

-spec 'application_controller:check_conf_sys'([term()]) -> {ok, [term()], []}.
'application_controller:check_conf_sys'(Configuration) -> {ok, Configuration, []}.

-spec 'application_controller:get_cmd_env'(atom()) -> [{term(), term()}].
'application_controller:get_cmd_env'(Application) ->
    Read = fun() -> joist_settings:from_flags(Application) end,
    case joist:if_reached(joist_settings, apply, 2, Read) of
        false -> [];
        Settings -> Settings
    end.

%% An open program may find other applications on its code path, also in archives.
-spec 'application_controller:prim_consult'(string()) -> {ok, [term()]} | {error, term()}.
'application_controller:prim_consult'(Path) ->
    #{applications := Specifications} = joist:program_data(),
    IsCarried = lists:prefix(joist:executable() ++ "/", Path),
    Known = [Specification || IsCarried, {application, Name, _} = Specification <- Specifications,
                              lists:suffix("/" ++ atom_to_list(Name) ++ ".app", Path)],
    case Known =:= []
        andalso joist:if_reached(joist_code, start, 0, fun() -> joist_config:consult(Path) end) of
        false -> {ok, Known};
        Read -> Read
    end.
