//! Each fault is named with its remedy, gives its status, and leaves an existing output whole.

use std::fs::File;

use crate::sandbox::{ANSWER_JIR, Sandbox, printing};

#[track_caller]
fn refused(sandbox: &Sandbox, arguments: &str, phrases: &[&str]) {
    sandbox.write("out", "the previous build");
    sandbox.joist(&format!("build -o out {arguments}")).says(1, phrases);
    assert_eq!(sandbox.read("out"), b"the previous build");
}

fn with_tool() -> Sandbox {
    Sandbox::with(&[("tool.erl", &printing("tool", "", "ok"))])
}

#[test]
fn source_errors_have_file_line_and_column() {
    let sandbox = Sandbox::with(&[
        ("a.erl", "-module(a).\n-export([main/1]).\nmain(_) -> Unbound.\n"),
        ("b.erl", "-module(b).\n-include(\"absent.hrl\").\n"),
        ("marked.erl", "\u{feff}-module(marked).\n"),
        ("script", "#!/usr/bin/env escript\n\nmain(_) -> 1 +.\n"),
        ("empty.erl", ""),
        ("returns.erl", "%% One long comment.\r-module(returns).\r"),
    ]);
    sandbox.write("wide.erl", b"\xff\xfe-\0m\0");
    refused(&sandbox, "returns.erl wide.erl", &["carriage returns alone", "UTF-16"]);
    let both = ["a.erl:3:12: variable 'Unbound' is unbound", "b.erl:2:10", "absent.hrl"];
    refused(&sandbox, "a.erl b.erl", &both);
    refused(&sandbox, "marked.erl", &["marked.erl:1:1", "byte-order mark"]);
    refused(&sandbox, "script", &["script:3:15: syntax error"]);
    sandbox.write("grammar.yrl", "Nonterminals a.\nTerminals b.\nRootsymbol a.\na -> c.\n");
    refused(&sandbox, "grammar.yrl", &["grammar.yrl:4", "symbol c"]);
    sandbox.write("one-line", "#!/usr/bin/env escript\rmain(_) -> ok.\r");
    refused(&sandbox, "one-line", &["one-line has nothing after its first line"]);
    refused(&sandbox, "empty.erl", &["empty.erl", "no module definition"]);
    refused(&with_tool(), "tool.erl -DSIZE={", &["not_an_erlang_term", "SIZE={"]);
}

#[test]
fn the_way_that_a_file_was_saved_is_named() {
    let sandbox = with_tool();
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let (config, app) = ("%% Settings.\n[{a, [{key, 1}]}].\n", "%% It.\n{application, a, []}.\n");
    for (option, name, text) in [("--config", "sys.config", config), ("", "a.app", app)] {
        let cases = [
            (text.replace('\n', "\r").into_bytes(), "carriage returns alone"),
            (wide(text), "is in UTF-16"),
            (wide(&format!("\u{feff}{text}")), "is in UTF-16"),
            (format!("\u{feff}{text}").into_bytes(), "byte-order mark"),
        ];
        for (bytes, cause) in cases {
            sandbox.write(name, bytes);
            refused(&sandbox, &format!("tool.erl {option} {name}"), &[name, cause]);
        }
    }
    sandbox.write("latin.erl", b"-module(latin).\n%% Caf\xe9 au lait\n");
    refused(&sandbox, "latin.erl", &["latin.erl is in another encoding than UTF-8"]);
    sandbox.write("mac.erl", "-module(mac).\r%% Main.\r-export([main/1]).\rmain(_) -> ok.\r");
    refused(&sandbox, "mac.erl", &["mac does not export main/1", "carriage returns alone"]);
    sandbox.write("marked.hrl", "\u{feff}-define(A, 1).\n");
    sandbox.write("includer.erl", "-module(includer).\n-include(\"marked.hrl\").\n");
    refused(&sandbox, "includer.erl", &["marked.hrl starts with a byte-order mark"]);
    sandbox.write("loud/tool.ERL", sandbox.read("tool.erl"));
    refused(&sandbox, "loud/tool.ERL", &["extension in capitals", "rename it to tool.erl"]);
    refused(&sandbox, "loud", &["tool.ERL has its extension in capitals"]);
}

#[test]
fn missing_things_are_named() {
    let sandbox = with_tool();
    sandbox.write("library.erl", "-module(library).\n");
    sandbox.write("other.erl", printing("other", "", "ok"));
    sandbox.write("notes/todo.txt", "");
    refused(&sandbox, "absent.erl", &["cannot read absent.erl"]);
    refused(&sandbox, "tool", &["did you mean tool.erl?"]);
    refused(&sandbox, "notes", &["no project and no module in notes"]);
    refused(&sandbox, "notes/todo.txt", &["notes/todo.txt is not a kind of input"]);
    refused(&sandbox, "library.erl", &["library does not export main/1", "-export([main/1])"]);
    refused(&sandbox, "tool.erl other.erl", &["tool, other", "--main tool"]);
    refused(&sandbox, "tool.erl --main nowhere", &["no module nowhere", "--pa"]);
    refused(&sandbox, "tool.erl --main tool:go", &["tool does not export go/1"]);
    refused(&sandbox, "tool.erl --keep lists:nothing/9", &["lists:nothing/9"]);
    refused(&sandbox, "tool.erl --pa absent", &["absent"]);
    refused(&sandbox, "tool.erl --config absent.config", &["absent.config"]);
    refused(&sandbox, "tool.erl --otp notes", &["no Erlang/OTP in notes", "bin/erlc"]);
}

#[test]
fn clashing_modules_are_refused() {
    let sandbox = with_tool();
    sandbox.write("copy/tool.erl", sandbox.read("tool.erl"));
    sandbox.write("init.erl", printing("init", "", "ok"));
    sandbox.write("answer.jir", ANSWER_JIR);
    refused(&sandbox, "tool.erl copy/tool.erl", &["tool.erl and copy/tool.erl both hold"]);
    refused(&sandbox, "init.erl", &["init.erl holds the module init", "another name"]);
    refused(&sandbox, "answer.jir tool.erl", &["cannot be built together with tool.erl"]);
}

#[test]
fn damaged_bytecode_names_its_file() {
    let sandbox = with_tool();
    sandbox.erlc("tool.erl");
    let beam = sandbox.read("tool.beam");
    for length in [0, 3, 12, 40, beam.len() / 2] {
        sandbox.write("cut.beam", &beam[..length]);
        refused(&sandbox, "cut.beam", &["cut.beam is "]);
    }
    File::create(sandbox.path("huge.beam")).unwrap().set_len(257 << 20).unwrap();
    refused(&sandbox, "huge.beam", &["huge.beam", "limit of 256 MiB"]);
    std::os::unix::fs::symlink("/dev/zero", sandbox.path("endless.beam")).unwrap();
    refused(&sandbox, "endless.beam", &["endless.beam", "not a regular file"]);
}

#[test]
fn damaged_term_files_name_their_file() {
    let sandbox = with_tool();
    let deep = format!("{{application, a, [{{env, {}{}}}]}}.", "[".repeat(3000), "]".repeat(3000));
    for (text, phrase) in [
        ("{application, a,\n [{vsn, ", "a.app:2:"),
        ("{application, a, []}. {more}.", "a.app is not an application specification"),
        ("{application, a, [{applications, kernel}]}.", "applications that is not a list"),
        ("{application, a, [{mod, a_app}]}.", "mod that is not a module and an argument"),
        ("{application, a, [{env, [{a, <<0:99999999999>>}]}]}.", "binaries are over the limit"),
        (&deep, "a.app is beyond a limit"),
        (&" ".repeat(5 << 20), "limit of 4 MiB"),
    ] {
        sandbox.write("a.app", text);
        refused(&sandbox, "tool.erl a.app", &[phrase]);
    }
    sandbox.write("sys.config", "[{a, [no_value]}].");
    refused(&sandbox, "tool.erl --config sys.config", &["sys.config has an entry that is not"]);
}

#[test]
fn damaged_archives_and_text_ir_name_their_file() {
    let sandbox = Sandbox::with(&[
        ("cut", "#!/usr/bin/env escript\nPK\u{3}\u{4} and no more"),
        ("cut.jir", &ANSWER_JIR[..50]),
    ]);
    refused(&sandbox, "cut", &["cut holds an archive that cannot be unpacked"]);
    refused(&sandbox, "cut.jir", &["cut.jir:3:"]);
    sandbox.write("bytes.jir", b"jir 1 \xff");
    refused(&sandbox, "bytes.jir", &["bytes.jir is not UTF-8"]);
}

#[test]
fn an_output_never_replaces_a_source() {
    let sandbox = with_tool();
    sandbox.write("greet", "#!/usr/bin/env escript\nmain(_) -> ok.\n");
    sandbox.joist("build greet").says(1, &["greet is a source", "-o"]);
    sandbox.joist("build greet -o tool.erl").says(1, &["tool.erl is a source"]);
    sandbox.joist("build tool.erl -o .").says(1, &["is a folder"]);
    sandbox.joist("build tool.erl -o absent/tool").says(1, &["no folder absent"]);
    assert!(sandbox.read("greet").starts_with(b"#!"));
    assert!(sandbox.read("tool.erl").starts_with(b"-module"));
}

#[test]
fn wrong_usage_has_status_2() {
    let sandbox = with_tool();
    for (line, phrase) in [
        ("", "Usage"),
        ("build tool.erl --fast", "--fast"),
        ("build tool.erl -O3", "-O0 and -O2"),
        ("build tool.erl --backend gcc", "cranelift"),
        ("build tool.erl --transfer musttail", "--backend llvm"),
        ("build tool.erl --keep lists:sort", "add the arity"),
        ("build tool.erl --target toaster", "aarch64-unknown-linux-gnu"),
        ("build tool.erl --emit ir --size-report", "--emit exe"),
        ("why lists:sort", "add the arity"),
    ] {
        sandbox.joist(line).says(2, &[phrase]);
    }
}
