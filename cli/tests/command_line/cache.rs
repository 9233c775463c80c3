//! The cache can make a build faster, and never different.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::SystemTime;

use crate::sandbox::{ANSWER_JIR, Ended, Sandbox, finish, printing};

fn build(sandbox: &Sandbox, cache: &str, output: &str) -> Ended {
    let mut command = sandbox.command(&format!("build answer.jir -O0 --verbose -o {output}"));
    finish(command.env("JOIST_CACHE", cache))
}

fn entries(sandbox: &Sandbox) -> Vec<PathBuf> {
    let list = |folder| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    list(sandbox.path("cache/entries")).flat_map(list).collect()
}

#[test]
fn damaged_entries_are_compiled_again() {
    let sandbox = Sandbox::with(&[("answer.jir", ANSWER_JIR)]);
    build(&sandbox, "cache", "first").success();
    let entries = entries(&sandbox);
    let all = format!(" {0} of {0} units", entries.len());
    build(&sandbox, "cache", "again").says(0, &[" 0 of "]);
    let originals: Vec<_> = entries.iter().map(|entry| fs::read(entry).unwrap()).collect();
    let damages: [&dyn Fn(usize) -> Vec<u8>; 4] = [
        &|_| Vec::new(),
        &|at| originals[at][..100].to_vec(),
        &|at| [&originals[at][..99], &[!originals[at][99]], &originals[at][100..]].concat(),
        &|at| originals[(at + 1) % originals.len()].clone(),
    ];
    for damage in damages {
        (0..entries.len()).for_each(|at| fs::write(&entries[at], damage(at)).unwrap());
        build(&sandbox, "cache", "again").says(0, &[&all]);
        assert!(sandbox.read("first") == sandbox.read("again"));
    }
}

#[test]
fn builds_at_once_and_without_a_writable_cache_agree() {
    let sandbox = &Sandbox::with(&[("answer.jir", ANSWER_JIR), ("file", "")]);
    build(sandbox, "file/cache", "uncached").success();
    fs::create_dir(sandbox.path("locked")).unwrap();
    fs::set_permissions(sandbox.path("locked"), fs::Permissions::from_mode(0o555)).unwrap();
    build(sandbox, "locked", "read-only").success();
    assert!(sandbox.read("uncached") == sandbox.read("read-only"));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| build(sandbox, "cache", "shared").success());
        }
    });
    assert!(sandbox.read("uncached") == sandbox.read("shared"));
    assert_eq!(sandbox.run("shared").trim_end(), "42");
}

#[test]
fn a_build_that_runs_out_of_room_or_is_killed_keeps_the_old_output() {
    let sandbox = Sandbox::with(&[("answer.jir", ANSWER_JIR), ("out", "the previous build")]);
    let mut limited = sandbox.program("sh");
    limited.args(["-c", r#"trap '' XFSZ; ulimit -f 64; exec "$0" build answer.jir -o out"#]);
    finish(limited.arg(env!("CARGO_BIN_EXE_joist"))).says(1, &["error:"]);

    sandbox.write_script("linker", "echo half >program; kill -KILL $PPID");
    let mut killed = sandbox.command("build answer.jir -o out --linker ./linker");
    assert_eq!(killed.env("TMPDIR", sandbox.path("")).output().unwrap().status.code(), None);
    assert_eq!(sandbox.read("out"), b"the previous build");
}

#[test]
fn a_build_that_adds_to_a_large_cache_removes_the_oldest_entries() {
    let sandbox = Sandbox::with(&[("answer.jir", ANSWER_JIR)]);
    let [old, recent] = ["cache/entries/00/old", "cache/entries/00/recent"];
    for (name, time) in [(old, SystemTime::UNIX_EPOCH), (recent, SystemTime::now())] {
        sandbox.write(name, "");
        let file = fs::File::create(sandbox.path(name)).unwrap();
        file.set_len(600 << 20).unwrap();
        file.set_times(fs::FileTimes::new().set_accessed(time).set_modified(time)).unwrap();
    }
    build(&sandbox, "cache", "out").success();
    assert_eq!([old, recent].map(|name| sandbox.path(name).exists()), [false, true]);
    build(&sandbox, "cache", "out").says(0, &[" 0 of "]);
}

#[test]
fn clean_removes_the_entries_alone() {
    let sandbox = Sandbox::with(&[("answer.jir", ANSWER_JIR), ("cache/notes", "mine")]);
    build(&sandbox, "cache", "out").success();
    let removed = format!("Removed {} entries", entries(&sandbox).len());
    finish(sandbox.command("cache clean").env("JOIST_CACHE", "cache")).says(0, &[&removed]);
    assert!(!sandbox.path("cache/entries").exists());
    assert_eq!(sandbox.read("cache/notes"), b"mine");
}

#[test]
fn a_module_is_compiled_again_when_anything_that_it_read_changes() {
    let sandbox = Sandbox::with(&[
        ("src/tool.erl", &printing("tool", "-include(\"outer.hrl\").", "{?INNER, ?FLAG}")),
        ("far/outer.hrl", "-include(\"inner.hrl\").\n"),
        ("far/inner.hrl", "-define(INNER, first).\n"),
    ]);
    let run = |flag| sandbox.joist(&format!("run src/tool.erl -I far -DFLAG={flag}")).success();
    assert_eq!(run(1), "{first,1}");
    assert_eq!(run(2), "{first,2}");
    sandbox.write("far/inner.hrl", "-define(INNER, edited).\n");
    assert_eq!(run(2), "{edited,2}");
    sandbox.write("src/outer.hrl", "-define(INNER, nearer).\n");
    assert_eq!(run(2), "{nearer,2}");

    sandbox.write("src/outer.hrl", "-include(\"$HEADERS/inner.hrl\").\n");
    sandbox.write("other/inner.hrl", "-define(INNER, other).\n");
    for (folder, printed) in [("far", "{edited,2}"), ("other", "{other,2}")] {
        let mut command = sandbox.command("run src/tool.erl -DFLAG=2");
        assert_eq!(finish(command.env("HEADERS", sandbox.path(folder))).success(), printed);
    }
}
