//! What a build writes and prints.

use crate::sandbox::{ANSWER_JIR, OTP, Sandbox, finish, printing};

fn with_tool() -> Sandbox {
    Sandbox::with(&[("tool.erl", &printing("tool", "", "lists:seq(1, length(_Arguments) + 3)"))])
}

#[test]
fn a_build_prints_one_line_and_gives_the_same_bytes_again() {
    let sandbox = with_tool();
    let built = sandbox.joist("build tool.erl");
    built.says(0, &["Built tool ("]);
    assert_eq!((built.errors.lines().count(), &*built.output), (1, ""));
    assert_eq!(sandbox.run("tool"), "[1,2,3]");
    assert_eq!(sandbox.joist("build tool.erl -o again --quiet").errors, "");
    assert!(sandbox.read("tool") == sandbox.read("again"));
    sandbox.joist("build tool.erl --verbose").says(0, &["ms  link", "0 of "]);
}

#[cfg(target_os = "linux")]
#[test]
fn executables_need_only_the_c_library_or_nothing() {
    let sandbox = with_tool();
    let needed = |name| {
        let dump = finish(sandbox.program("readelf").args(["--dynamic", name])).success();
        let lines = dump.lines().filter(|line| line.contains("(NEEDED)"));
        lines.map(|line| line.split('[').nth(1).unwrap().to_owned()).collect::<Vec<_>>()
    };
    sandbox.joist("build tool.erl").success();
    let of_c = ["libc.", "libm.", "libpthread.", "libdl.", "ld-"];
    let libraries = needed("tool");
    assert!(!libraries.is_empty());
    assert!(libraries.iter().all(|it| of_c.iter().any(|c| it.starts_with(c))), "{libraries:?}");
    sandbox.joist("build tool.erl --static -o alone").success();
    assert_eq!(needed("alone"), [""; 0]);
    assert_eq!(sandbox.run("alone"), "[1,2,3]");
}

#[test]
fn text_forms_cover_the_inputs_alone() {
    let sandbox = with_tool();
    for kind in ["ir", "frames", "native-ir", "asm"] {
        let text = sandbox.joist(&format!("build tool.erl -O0 --emit {kind}")).success();
        assert!(text.contains("tool:main/1"), "{kind}:\n{text}");
        assert!(!text.contains("seq_loop"), "{kind}:\n{text}");
    }
}

#[test]
fn emitted_ir_builds_again() {
    let sandbox = Sandbox::with(&[("answer.jir", ANSWER_JIR)]);
    sandbox.joist("build answer.jir --emit ir -o again.jir").success();
    assert_eq!(sandbox.joist("run again.jir").success().trim_end(), "42");
}

#[test]
fn why_shows_the_chain_and_keep_adds_to_it() {
    let sandbox = with_tool();
    let chain = sandbox.joist("why lists:seq/2 tool.erl").success();
    assert!(chain.lines().last().unwrap().starts_with("lists:seq/2"), "{chain}");
    assert!(chain.lines().count() > 1, "{chain}");
    assert_eq!(sandbox.joist("why sofs tool.erl").success(), "sofs is not in the executable\n");
    let kept = sandbox.joist("why sofs tool.erl --keep sofs:empty_set/0").success();
    assert!(kept.starts_with("sofs:empty_set/0") && kept.contains("--keep"), "{kept}");
}

#[test]
fn a_query_in_a_string_brings_the_linter_and_not_the_compiler() {
    let source = printing("tool", "", "qlc:string_to_handle(\"[X || X <- []].\")");
    let sandbox = Sandbox::with(&[("tool.erl", &source)]);
    assert!(sandbox.joist("why erl_lint:module/2 tool.erl --closed").success().contains("qlc_pt:"));
    let absent = "compile:noenv_forms/2 is not in the executable\n";
    assert_eq!(sandbox.joist("why compile:noenv_forms/2 tool.erl --closed").success(), absent);
}

#[test]
fn a_program_pays_for_no_option_that_it_does_not_use() {
    let opening = |option| {
        let body = format!(
            r#"begin {{ok, File}} = file:open("out", [write, {option}]), file:close(File),
            {{ok, <<Magic:16, _/binary>>}} = file:read_file("out"), integer_to_list(Magic, 16) end"#
        );
        printing("tool", "", &body)
    };
    let sandbox = Sandbox::with(&[
        ("gzip/tool.erl", &opening("compressed")),
        ("zstd/tool.erl", &opening("{zstd, #{}}")),
        ("command/tool.erl", &printing("tool", "", r#"os:cmd("true")"#)),
    ]);
    let is_absent = |line| sandbox.joist(line).success().ends_with("is not in the executable\n");
    assert!(is_absent("why zstd:context/2 gzip/tool.erl"));
    assert!(is_absent("why joist_files:call/2 command/tool.erl"));
    if OTP.release() >= 29 {
        assert_eq!(sandbox.joist("run zstd/tool.erl").success(), r#""28B5""#);
    }
}

#[test]
fn the_size_report_adds_up_to_the_file() {
    let sandbox = with_tool();
    let report = sandbox.joist("build tool.erl --size-report").success();
    let rows: Vec<_> = report.lines().map(|line| line.trim().split_once("  ").unwrap()).collect();
    let bytes = |row: &(&str, &str)| row.0.parse::<usize>().unwrap();
    let (total, parts) = rows.split_last().unwrap();
    assert_eq!((bytes(total), total.1), (sandbox.read("tool").len(), "total"));
    let groups = parts.iter().filter(|row| !row.1.starts_with(' '));
    assert_eq!(groups.map(bytes).sum::<usize>(), bytes(total));
    for name in ["stdlib", "  lists", "(inputs)", "  tool"] {
        assert!(parts.iter().any(|row| row.1 == name && bytes(row) > 0), "{name}:\n{report}");
    }
}

#[test]
fn warnings_have_file_and_line_also_from_the_cache() {
    let source = printing("tool", "unused() -> ok.", "nowhere:at_all()");
    let sandbox = Sandbox::with(&[("tool.erl", &source)]);
    let warnings = ["tool.erl:3:1: Warning: function unused/0", "tool.erl:4: nowhere:at_all/0"];
    sandbox.joist("build tool.erl").says(0, &warnings);
    sandbox.joist("build tool.erl").says(0, &warnings);
}

#[test]
fn completions_know_the_options() {
    assert!(Sandbox::with(&[]).joist("completions bash").success().contains("--size-report"));
}
