//! `--instrument` and `--pgo`, and the names that a sampling profiler sees.

use object::{Object, ObjectSymbol};

use crate::sandbox::{Sandbox, finish, printing};

const FUNCTIONS: &str = "
sum(0, Sum) -> Sum;
sum(N, Sum) -> sum(N - 1, Sum + step(N rem 4)).
step(0) -> 10;
step(N) when N < 4 -> N;
step(N) -> length(lists:flatten(io_lib:format(\"~p\", [N]))).";

fn instrumented(expression: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[("tool.erl", &printing("tool", FUNCTIONS, expression))]);
    sandbox.joist("build --instrument tool.erl -o counting").success();
    sandbox
}

fn calls(sandbox: &Sandbox, file: &str, function: &str) -> Option<u64> {
    let text = String::from_utf8(sandbox.read(file)).unwrap();
    let line = text.lines().find_map(|line| line.strip_prefix(function))?;
    line.split_whitespace().next()?.parse().ok()
}

#[test]
fn each_run_adds_its_counts_to_the_profile() {
    let sandbox = instrumented("{file:set_cwd(\"/\"), sum(1000, 0)}");
    assert_eq!(sandbox.run("counting"), "{ok,4000}");
    assert_eq!(calls(&sandbox, "joist.pgo", "tool:step/1"), Some(1000));
    sandbox.run("counting");
    assert_eq!(calls(&sandbox, "joist.pgo", "tool:step/1"), Some(2000));
    assert_eq!(calls(&sandbox, "joist.pgo", "io:format/2"), Some(2), "bytecode is counted too");

    let run = |flags| finish(sandbox.program(sandbox.path("counting")).env("JOIST_FLAGS", flags));
    run("--profile other.pgo").success();
    assert_eq!(calls(&sandbox, "other.pgo", "tool:sum/2"), Some(1001));
    let source = sandbox.read("tool.erl");
    run("--profile tool.erl").says(0, &["cannot add to the profile", "tool.erl: line 1"]);
    assert_eq!(sandbox.read("tool.erl"), source);
}

#[test]
fn a_profile_leaves_what_never_ran_as_bytecode_and_a_stale_one_changes_no_result() {
    let sandbox = instrumented("sum(1000, 0)");
    sandbox.run("counting");
    let why =
        |function| sandbox.joist(&format!("why {function} --pgo joist.pgo tool.erl")).success();
    let is_bytecode = |function| why(function).trim_end().ends_with("(bytecode)");
    assert!(!is_bytecode("tool:step/1") && is_bytecode("lists:flatten/1"));
    assert_eq!(sandbox.joist("run --pgo joist.pgo tool.erl").success(), "4000");

    let edited = FUNCTIONS.replace("step(N rem 4)", "step(lists:max([N, 0]))");
    sandbox.write("tool.erl", printing("tool", &edited, "sum(1000, 0)"));
    assert_eq!(sandbox.joist("run --pgo joist.pgo tool.erl").success(), "2896");
    assert!(!is_bytecode("lists:max/1"), "what an edited function calls is guessed");
}

#[test]
fn an_open_program_compiles_what_it_loaded_and_loads_what_it_never_ran() {
    let body = "case _Arguments of
        [] -> Module = list_to_atom(os:getenv(\"UNSET\", \"calendar\")),
              lists:sum([Module:date_to_gregorian_days(Y, 1, 1) || Y <- lists:seq(1, 1000)]);
        _ -> sofs:to_external(sofs:set([b, a]))
    end";
    let sandbox = Sandbox::with(&[("tool.erl", &printing("tool", "", body))]);
    sandbox.joist("build --instrument tool.erl -o counting").success();
    let expected = sandbox.run("counting");
    let why = sandbox.joist("why calendar:date_to_gregorian_days/3 --pgo joist.pgo tool.erl");
    assert!(why.success().starts_with("calendar:date_to_gregorian_days/3  the profile saw it run"));
    sandbox.joist("build --pgo joist.pgo tool.erl").success();
    assert_eq!(sandbox.run("tool"), expected);
    assert_eq!(finish(sandbox.program(sandbox.path("tool")).arg("other")).success(), "[a,b]");
}

#[test]
fn a_file_that_is_no_profile_is_refused() {
    let conflict = "joist profile 1\ntool:main/1 1\n<<<<<<< HEAD\n";
    let source = printing("tool", "", "1");
    let sandbox = Sandbox::with(&[("tool.erl", &source), ("bad.pgo", conflict), ("empty.pgo", "")]);
    sandbox.joist("build --pgo bad.pgo tool.erl").says(1, &["bad.pgo", "line 3", "--instrument"]);
    sandbox.joist("build --pgo empty.pgo tool.erl").says(1, &["empty.pgo has no counts"]);
    sandbox.joist("build --pgo none.pgo tool.erl").says(1, &["cannot read none.pgo"]);
}

#[test]
fn each_loop_of_a_body_has_a_symbol() {
    let functions = "
        up([], Sum) -> Sum; up([X | Xs], Sum) -> up(Xs, Sum * 3 + X).
        down([], Sum) -> Sum; down([X | Xs], Sum) -> down(Xs, Sum * 5 - X).";
    let source = printing("tool", functions, "{up(_Arguments, 0), down(_Arguments, 0)}");
    let sandbox = Sandbox::with(&[("tool.erl", &source)]);
    sandbox.joist("build tool.erl").success();
    let executable = sandbox.read("tool");
    let file = object::File::parse(&executable[..]).unwrap();
    for function in ["tool:main/1", "tool:up/2", "tool:down/2"] {
        assert!(file.symbols().any(|it| it.name() == Ok(function) && it.size() > 0), "{function}");
    }
}
