//! Which release is built, and what of it is left out. The suite `open-projects` of `conformance`
//! compares whole releases with OTP's.

use std::process::Command;

use crate::sandbox::{Ended, Sandbox, finish};

const SERVICE: &str = "-module(desk). -export([start/2]).
start(_, _) ->
    io:format(\"~0p\", [{node(), init:get_argument(setcookie), init:get_plain_arguments(),
                       application:get_env(desk, from, nowhere)}]),
    halt().\n";
const APPLICATION: &str =
    "{application, desk, [{description, \"\"}, {vsn, \"1\"}, {registered, []},
    {modules, [desk]}, {applications, [kernel, stdlib]}, {mod, {desk, []}}]}.\n";

fn run(sandbox: &Sandbox, arguments: &[&str], variables: &[(&str, &str)]) -> Ended {
    let mut command = sandbox.program(sandbox.path("program"));
    finish(command.args(arguments).envs(variables.iter().copied()))
}

#[test]
fn a_release_folder_keeps_what_earlier_runs_left_in_it_out_of_the_program() {
    let sandbox = Sandbox::with(&[
        ("desk.erl", SERVICE),
        ("rel/lib/desk-1/ebin/desk.app", APPLICATION),
        ("rel/releases/start_erl.data", "1 7"),
        ("rel/releases/6/office.rel", "an older version"),
        ("rel/releases/7/vm.args", "-sname office\n-setcookie office\n+K true\n-heart\n"),
        ("rel/releases/7/sys.config.src", "[{desk, [{from, ${FROM:-template}}]}]."),
        ("rel/releases/7/sys.config", "[{desk, [{from, 'left behind'}]}]."),
        ("rel/.erlang.cookie", "left behind"),
        ("rel/bin/hooks/before", ""),
        ("other.config", "[{desk, [{from, other}]}]."),
    ]);
    sandbox.erlc("-o rel/lib/desk-1/ebin desk.erl");
    sandbox.erlang(
        "Own = [{A, element(2, application:get_key(A, vsn))} || A <- [kernel, stdlib]],\
         Release = {release, {\"office\", \"7\"}, {erts, \"1\"}, Own ++ [{desk, \"1\"}]},\
         ok = file:write_file(\"rel/releases/7/office.rel\", io_lib:format(\"~p.\", [Release])),\
         ok = systools:make_script(\"rel/releases/7/office\",\
                                   [no_warn_sasl, {path, [\"rel/lib/*/ebin\"]}])",
    );
    sandbox.joist("build rel --release shop").says(1, &["has 0 current releases named shop"]);
    sandbox.joist("build desk.erl --release office").says(2, &["--release is for"]);
    sandbox.joist("build rel --as prod").says(2, &["--as is for"]);
    let warnings =
        ["no effect: +K -heart", ".erlang.cookie is not", "bin/hooks/before", "cookie that"];
    sandbox.joist("build rel -o program").says(0, &warnings);
    assert!(!sandbox.read("program").windows(11).any(|bytes| bytes == b"left behind"));

    let output = |arguments, variables| run(&sandbox, arguments, variables).success();
    assert_eq!(output(&["-x", "stop"], &[]), "{nonode@nohost,error,[\"-x\",\"stop\"],template}");
    assert_eq!(output(&["start", "stop"], &[("FROM", "a")]), "{nonode@nohost,error,[\"stop\"],a}");
    assert!(output(&[], &[("RELX_CONFIG_PATH", "other.config")]).ends_with(",other}"));
    assert!(output(&[], &[("JOIST_FLAGS", "--config other")]).ends_with(",other}"));
    let unnamed = [("RELEASE_COOKIE", "new"), ("RELEASE_DISTRIBUTION", "none")];
    assert!(output(&[], &unnamed).starts_with("{nonode@nohost,{ok,[[\"new\"]]}"));
    assert_eq!(output(&["version"], &[]), "office 7\n");
    assert_eq!(output(&["eval", "lists:seq(1, 2)"], &[]), "[1,2]\n");
    run(&sandbox, &["pid"], &[]).says(2, &["pid needs the service to be a node"]);
    run(&sandbox, &[], &[("RELEASE_DISTRIBUTION", "all")]).says(2, &["sname, name or none"]);
    run(&sandbox, &[], &[("FROM", "{")]).says(2, &["sys.config.src:1: "]);
}

#[test]
fn a_profile_and_a_release_of_a_rebar3_project_are_chosen_by_name() {
    if Command::new("rebar3").arg("--version").output().is_err() {
        return eprintln!("skipped: needs rebar3");
    }
    let relx = "{release, {day, \"1\"}, [desk]}. {release, {night, \"2\"}, [desk]}.\n\
        {include_erts, false}. {check_for_undefined_functions, false}.\n\
        {vm_args, \"night.args\"}.\n";
    let profile = "{profiles, [{late, [{erl_opts, [{d, 'LATE'}]}]}]}.\n";
    let sandbox = Sandbox::with(&[
        ("src/desk.erl", &SERVICE.replace("nowhere", "?LATE")),
        ("src/desk.app.src", APPLICATION),
        ("rebar.config", profile),
        ("relx.config", relx),
        ("night.args", "-sname night\n-setcookie night\n"),
    ]);
    let built = sandbox.joist("build --as late --release night --closed -o program");
    built.says(0, &["no effect: -sname"]);
    assert_eq!(run(&sandbox, &["version"], &[]).success(), "night 2\n");
    // The cookie is the project's own, though relx would have made up the same.
    assert_eq!(run(&sandbox, &[], &[]).success(), "{nonode@nohost,{ok,[[\"night\"]]},[],true}");
    run(&sandbox, &["stop"], &[]).says(2, &["stop needs an open program"]);
    run(&sandbox, &[], &[("RELEASE_NODE", "a")]).says(2, &["RELEASE_NODE needs an open program"]);
}
