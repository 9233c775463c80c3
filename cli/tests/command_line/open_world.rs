//! Open and closed programs: which a build makes, and what it says of them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::sandbox::{Ended, Sandbox, finish, printing};

const BY_NAME: &str = "catch (list_to_atom(os:getenv(\"M\"))):new()";

fn run_with_module(sandbox: &Sandbox, module: &str) -> Ended {
    finish(sandbox.program(sandbox.path("tool")).env("M", module))
}

#[test]
fn the_build_says_which_it_made_and_why_says_what_opened_it() {
    let sandbox = Sandbox::with(&[
        ("plain.erl", &printing("plain", "", "lists:sort([b, a])")),
        ("tool.erl", &printing("tool", "", BY_NAME)),
    ]);
    sandbox.joist("build plain.erl").says(0, &["closed)"]);
    assert!(sandbox.joist("why plain.erl").success().starts_with("The program is closed"));
    sandbox.joist("build tool.erl").says(0, &["open)"]);
    assert_eq!(run_with_module(&sandbox, "gb_sets").success(), "{0,nil}");
    let why = sandbox.joist("why tool.erl").success();
    assert!(why.contains("tool:main/1 makes atoms of data with erlang:list_to_atom/1"), "{why}");
}

#[test]
fn a_miss_in_a_closed_program_is_never_silent() {
    let sandbox = Sandbox::with(&[("tool.erl", &printing("tool", "", BY_NAME))]);
    sandbox.joist("build --closed tool.erl").says(0, &["closed)"]);
    run_with_module(&sandbox, "gb_sets").says(0, &["gb_sets", "--keep gb_sets"]);
    assert_eq!(run_with_module(&sandbox, "nonesuch").errors, "");
    sandbox.joist("build --closed --keep gb_sets tool.erl").success();
    assert_eq!(run_with_module(&sandbox, "gb_sets").success(), "{0,nil}");
}

#[test]
fn the_current_folder_is_searched_only_once_the_program_adds_it() {
    let body = "{code:ensure_loaded(planted), code:add_patha(\".\"), code:ensure_loaded(planted)}";
    let sandbox = Sandbox::with(&[
        ("src/tool.erl", &printing("tool", "", body)),
        ("planted.erl", "-module(planted)."),
    ]);
    sandbox.joist("build src/tool.erl").success();
    sandbox.erlc("planted.erl");
    assert_eq!(sandbox.run("tool"), "{{error,nofile},true,{module,planted}}");
}

#[test]
fn stats_name_interpreted_functions_and_keep_makes_them_native() {
    let body = "length((list_to_atom(os:getenv(\"M\"))):(list_to_atom(os:getenv(\"F\")))(\
        lists:duplicate(100000, {a, b})))";
    let sandbox = Sandbox::with(&[("tool.erl", &printing("tool", "", body))]);
    let stats = |flags: &str| {
        sandbox.joist(&format!("build tool.erl {flags}")).success();
        let mut command = sandbox.program(sandbox.path("tool"));
        finish(command.envs([("M", "orddict"), ("F", "fetch_keys"), ("JOIST_FLAGS", "--stats")]))
    };
    stats("").says(0, &["orddict:fetch_keys/1", "--keep"]);
    let kept = stats("--keep orddict");
    assert!(!kept.errors.contains("orddict"));
    // The build has translated all that the start needs.
    kept.says(0, &["translated: 0 functions"]);
}

#[test]
fn only_calls_that_will_fail_are_warned_of() {
    let tool = "-module(tool).
        -export([main/1, asked/0, caught/0, by_release/0]).
        main(_) -> helper:start(), lists:misspelt().
        asked() -> erlang:function_exported(maps, newer, 0) andalso maps:newer().
        caught() -> try sets:newer() catch error:undef -> older end.
        by_release() -> erlang:system_info(otp_release) > \"40\" andalso queue:newer().";
    let helper = "-module(helper).
        -export([start/0, unused/0]).
        start() -> optional:start(), string:misspelt().
        unused() -> dict:misspelt().";
    let sandbox = Sandbox::with(&[("tool.erl", tool), ("lib/helper.erl", helper)]);
    let errors = sandbox.joist("build tool.erl --pa lib").errors;
    let warnings: Vec<_> = errors.lines().filter(|line| line.starts_with("warning")).collect();
    assert_eq!(
        warnings,
        [
            "warning: lib/helper.erl:3: string:misspelt/0 is undefined; the call will fail",
            "warning: tool.erl:3: lists:misspelt/0 is undefined; the call will fail",
        ]
    );
}

#[test]
fn what_a_replaced_module_lacks_fails_by_name() {
    let body = "try (list_to_atom(os:getenv(\"M\"))):get_configfd(0) catch error:Why -> Why end";
    let sandbox = Sandbox::with(&[("tool.erl", &printing("tool", "", body))]);
    sandbox.joist("build tool.erl").success();
    let printed = run_with_module(&sandbox, "init").success();
    assert_eq!(printed, r#"{joist_unsupported,"init:get_configfd/1"}"#);
}

#[test]
fn bytecode_gives_a_hint_the_result_that_native_code_does() {
    let text = "jir 1 function hint:main/1(Arguments) {
        Result = assume [is_list](Arguments)
        call erlang:display/1(Result)
        return ok
    }";
    let sandbox = Sandbox::with(&[("hint.jir", text)]);
    for backend in ["cranelift", "bytecode"] {
        let printed = sandbox.joist(&format!("run hint.jir --backend {backend}")).success();
        assert_eq!(printed.trim_end(), "[]");
    }
}

#[test]
fn a_program_extracts_its_own_archive() {
    let body = "begin {ok, Sections} = escript:extract(escript:script_name(), []),
        {ok, Files} = zip:extract(proplists:get_value(archive, Sections), [memory]),
        [File || {Name, _} = File <- Files, filename:extension(Name) =:= \".txt\"] end";
    let sandbox = Sandbox::with(&[
        ("tool/src/tool.erl", &printing("tool", "", body)),
        ("tool/priv/template.txt", "carried"),
    ]);
    sandbox.joist("build tool -o from_folder").success();
    assert_eq!(sandbox.run("from_folder"), r#"[{"tool/priv/template.txt",<<"carried">>}]"#);

    sandbox.erlc("tool/src/tool.erl");
    sandbox.erlang(
        "{ok, Code} = file:read_file(\"tool.beam\"),
         Files = [{\"tool.beam\", Code}, {\"loose.txt\", <<\"kept\">>}],
         ok = escript:create(\"tool.escript\", [shebang, {archive, Files, []}])",
    );
    sandbox.joist("build tool.escript -o from_escript").success();
    assert_eq!(sandbox.run("from_escript"), r#"[{"loose.txt",<<"kept">>}]"#);
}

#[test]
fn the_carried_kernel_has_otps_own_modules() {
    let body = "begin {ok, {_, [{imports, Imports}]}} = beam_lib:chunks(code:which(global), [imports]),
        {lists:keymember(net_kernel, 1, Imports), filelib:wildcard(code:lib_dir() ++ \"/*/ebin/joist*\"),
         global:whereis_name(nobody)} end";
    let sandbox = Sandbox::with(&[("tool.erl", &printing("tool", "", body))]);
    assert_eq!(sandbox.joist("run tool.erl").success(), "{true,[],undefined}");
}

#[test]
fn an_application_is_carried_if_only_loaded_code_calls_it() {
    let body = "(list_to_atom(os:getenv(\"M\"))):(list_to_atom(os:getenv(\"F\")))()";
    let sandbox = Sandbox::with(&[
        ("tool.erl", &printing("tool", "", body)),
        ("lib/extra.app", "{application, extra, [{modules, [extra]}]}."),
        ("lib/extra.erl", "-module(extra). -export([f/0]). f() -> xmerl_ucs:is_ascii(65)."),
    ]);
    sandbox.joist("build tool.erl --pa lib").success();
    let mut command = sandbox.program(sandbox.path("tool"));
    assert_eq!(finish(command.envs([("M", "extra"), ("F", "f")])).success(), "true");
}

#[test]
fn common_words_and_otps_own_calls_carry_no_tool() {
    let body = r#"{[i, int, dialyzer], (list_to_atom(os:getenv("M", "lists"))):sum([]),
        [Name || Folder <- filelib:wildcard("*", code:lib_dir()),
                 [Name | _] <- [string:split(Folder, "-")],
                 lists:member(Name, ["debugger", "dialyzer", "inets", "mnesia"])]}"#;
    let sandbox = Sandbox::with(&[
        ("tool.erl", &printing("tool", "", body)),
        ("lib/extra.app", "{application, extra, [{modules, [extra]}]}."),
        ("lib/extra.erl", "-module(extra). -export([f/0]). f() -> inets:services()."),
    ]);
    let output = sandbox.joist("run tool.erl --pa lib").success();
    assert_eq!(output, r#"{[i,int,dialyzer],0,["inets"]}"#);
}

#[test]
fn a_service_runs_on_load_functions_before_its_applications_start() {
    let service = "-module(a). -export([start/2]).
        start(_, _) -> io:format(\"~p\", [persistent_term:get(plugin, missing)]), halt().";
    let plugin =
        "-module(plugin). -on_load(enlist/0). enlist() -> persistent_term:put(plugin, here).";
    let sandbox = Sandbox::with(&[
        ("a.app", "{application, a, [{mod, {a, []}}, {modules, [a, plugin]}]}."),
        ("a.erl", service),
        ("plugin.erl", plugin),
    ]);
    assert_eq!(sandbox.joist("run").success(), "here");
}

#[test]
fn erl_libs_adds_applications_and_hides_none() {
    let body = "{(list_to_atom(os:getenv(\"M\"))):version(), part:version()}";
    let sandbox = Sandbox::with(&[
        ("tool.erl", &printing("tool", "", body)),
        ("lib/part.erl", "-module(part). -export([version/0]). version() -> 1."),
        ("lib/rest.erl", "-module(rest). -export([version/0]). version() -> 1."),
        ("libs/other/ebin/rest.erl", "-module(rest). -export([version/0]). version() -> 2."),
        ("libs/other/ebin/more.erl", "-module(more). -export([version/0]). version() -> 2."),
    ]);
    sandbox.erlc("-o libs/other/ebin libs/other/ebin/rest.erl libs/other/ebin/more.erl");
    sandbox.joist("build tool.erl --pa lib").success();
    for (module, versions) in [("rest", "{1,1}"), ("more", "{2,1}")] {
        let mut command = sandbox.program(sandbox.path("tool"));
        assert_eq!(finish(command.env("M", module).env("ERL_LIBS", "libs")).success(), versions);
    }
}

#[test]
fn an_open_program_runs_from_a_path_that_is_not_text() {
    let sandbox = Sandbox::with(&[("tool.erl", &printing("tool", "", BY_NAME))]);
    sandbox.joist("build tool.erl").success();
    let renamed = sandbox.path("").join(OsStr::from_bytes(b"tool\xFF"));
    std::fs::rename(sandbox.path("tool"), &renamed).unwrap();
    assert_eq!(finish(sandbox.program(renamed).env("M", "gb_sets")).success(), "{0,nil}");
}
