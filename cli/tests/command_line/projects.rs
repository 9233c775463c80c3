//! Folders in the layouts that people keep. The suite `projects` of `conformance` runs the real
//! build tools.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use crate::sandbox::{Sandbox, finish, printing};

#[test]
fn a_plain_folder_with_grammars_headers_and_priv() {
    let headers = "-include_lib(\"sum/include/start.hrl\"). -include(\"factor.hrl\").";
    let body = "begin {ok, Text} = file:read_file(filename:join(code:priv_dir(sum), \"text\")),\
        {ok, Tokens, _} = scanner:string(binary_to_list(Text)),\
        {ok, Sum} = parser:parse(Tokens), ?START + ?FACTOR * Sum end";
    let scanner = "Definitions.\nRules.\n[0-9] : {token, {digit, 1, hd(TokenChars) - $0}}.\n\
        Erlang code.\n";
    let parser = "Nonterminals sum.\nTerminals digit.\nRootsymbol sum.\n\
        sum -> '$empty' : 0.\nsum -> digit sum : element(3, '$1') + '$2'.\n";
    let sandbox = Sandbox::with(&[
        ("sum/src/sum.erl", &printing("sum", headers, body)),
        ("sum/src/syntax/scanner.xrl", scanner),
        ("sum/src/syntax/parser.yrl", parser),
        ("sum/src/syntax/parser.erl", "stale"),
        ("sum/src/syntax/factor.hrl", "-define(FACTOR, 10).\n"),
        ("sum/include/start.hrl", "-define(START, 1).\n"),
        ("sum/priv/text", "123"),
    ]);
    sandbox.joist("build sum").says(0, &["Built sum/sum "]);
    assert_eq!(sandbox.run("sum/sum"), "61");
    // Where the grammars were turned into Erlang leaves no trace.
    let executable = sandbox.read("sum/sum");
    assert!(!executable.windows(7).any(|bytes| bytes == b"/built/"));
}

#[test]
fn an_application_without_main_runs_until_sigterm() {
    let sandbox = Sandbox::with(&[]);
    let project = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/projects/service");
    finish(sandbox.command("build").arg(project)).success();
    let mut command = sandbox.program(sandbox.path("heartbeat"));
    let mut service = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(service.stdout.take().unwrap());
    let mut printed = String::new();
    output.read_line(&mut printed).unwrap();
    finish(Command::new("sh").arg("-c").arg(format!("kill -TERM {}", service.id()))).success();
    output.read_to_string(&mut printed).unwrap();
    assert!(printed.starts_with("lighthouse is up\n"), "{printed}");
    assert!(printed.contains("lighthouse is down\n"), "{printed}");
    assert_eq!(service.wait().unwrap().code(), Some(0));
}
