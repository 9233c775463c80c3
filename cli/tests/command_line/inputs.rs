//! Each kind of input gives the program that OTP would run.

use crate::sandbox::{Sandbox, finish, printing};

#[test]
fn run_passes_arguments_and_status() {
    let body = "begin io:format(\"~tp\", [_Arguments]), halt(7) end";
    let sandbox = Sandbox::with(&[("tool.erl", &printing("tool", "", body))]);
    let ended = finish(sandbox.command("run tool.erl -- --help -o").args(["", "å b"]));
    assert_eq!((ended.status, &*ended.output), (7, r#"["--help","-o",[],"å b"]"#));
    assert_eq!(ended.errors, "");
}

#[test]
fn sources_are_read_as_people_save_them() {
    let text = printing("tool", "", "{?LINE, \"é\"}");
    let latin1 = format!("%% coding: latin-1\n{}", text.replacen('\n', " ", 1));
    let sandbox = Sandbox::with(&[]);
    for (folder, bytes) in [
        ("wîth spaces", text.clone().into_bytes()),
        ("crlf", text.replace('\n', "\r\n").into_bytes()),
        ("no-last-newline", text.trim_end().into()),
        ("latin1", latin1.chars().map(|character| character as u8).collect()),
    ] {
        let file = format!("{folder}/tool.erl");
        sandbox.write(&file, bytes);
        assert_eq!(finish(sandbox.command("run").arg(file)).success(), "{4,\"é\"}", "{folder}");
    }
}

#[test]
fn a_module_whose_options_hold_a_fun_is_taken() {
    let time = "is_function(proplists:get_value(time, proplists:get_value(options, \
                tool:module_info(compile))))";
    let sandbox = Sandbox::with(&[("tool.erl", &printing("tool", "", time))]);
    sandbox.erlang("compile:file(tool, [{time, fun(_, _) -> ok end}])");
    assert_eq!(sandbox.joist("run tool.beam").success(), "true");
}

#[test]
fn includes_macros_libraries_and_main() {
    let sandbox = Sandbox::with(&[
        ("headers/size.hrl", "-define(SIZE, 3).\n"),
        ("sources/twice.erl", "-module(twice). -export([it/1]). it(N) -> 2 * N.\n"),
        ("plus.erl", "-module(plus). -export([one/1]). one(N) -> N + 1.\n"),
        (
            "app/tool.erl",
            "-module(tool). -export([go/0]). -include(\"size.hrl\").\n\
             go() -> io:format(\"~p\", [{?ON, ?PAIR, plus:one(twice:it(?SIZE))}]).\n",
        ),
    ]);
    sandbox.write("built/ebin/placeholder", "");
    sandbox.erlc("-o built/ebin plus.erl");
    let line = "run app/tool.erl -I headers -DON -D PAIR={a,1} --pa sources --pa built";
    assert_eq!(sandbox.joist(&format!("{line} --main tool:go")).success(), "{true,{a,1},7}");
}

#[test]
fn a_lone_file_finds_the_siblings_that_it_calls_or_names() {
    let calls = "{called:value(), (persistent_term:get(absent, named)):value(), broken}";
    let transform = "-module(same). -export([parse_transform/2]). parse_transform(F, _) -> F.\n";
    let sandbox = Sandbox::with(&[
        ("src/tool.erl", &printing("tool", "-compile({parse_transform, same}).", calls)),
        ("src/same.erl", transform),
        ("src/called.erl", "-module(called). -export([value/0]). value() -> further:value().\n"),
        ("further.erl", "-module(further). -export([value/0]). value() -> 1.\n"),
        ("src/named.erl", "-module(named). -export([value/0]). value() -> 2.\n"),
        ("src/broken.erl", "not Erlang"),
    ]);
    sandbox.erlc("-o src further.erl");
    assert_eq!(sandbox.joist("run src/tool.erl").success(), "{1,2,broken}");
}

#[test]
fn a_folder_prefers_sources_and_orders_its_parse_transforms() {
    let transform = "-module(z_swap). -export([parse_transform/2]).\n\
        parse_transform(Forms, _) -> [case Form of\n\
            {function, At, word, 0, _} ->\n\
                {function, At, word, 0, [{clause, At, [], [], [{atom, At, new}]}]};\n\
            _ -> Form end || Form <- Forms].\n";
    let sandbox =
        Sandbox::with(&[("a.erl", &printing("a", "", "stale")), ("z_swap.erl", transform)]);
    sandbox.erlc("a.erl z_swap.erl");
    let declarations = "-compile({parse_transform, z_swap}). word() -> old.";
    sandbox.write("a.erl", printing("a", declarations, "word()"));
    assert_eq!(sandbox.joist("run").success(), "new");
    sandbox.write("z_swap.erl", transform.replace("new", "newer"));
    assert_eq!(sandbox.joist("run").success(), "newer");
    assert_eq!(sandbox.joist("run a.beam").success(), "stale");
}

#[test]
fn escripts_of_bytecode_and_archives() {
    let sandbox = Sandbox::with(&[
        ("tool.erl", &printing("tool", "", "helper:value()")),
        ("single.erl", &printing("single", "", "alone")),
        ("helper.erl", "-module(helper). -export([value/0]). value() -> packed.\n"),
    ]);
    sandbox.erlc("tool.erl helper.erl single.erl");
    sandbox.erlang(
        r#"Read = fun(File) -> element(2, file:read_file(File)) end,
        ok = escript:create("bytecode", [shebang, {beam, Read("single.beam")}]),
        Members = [{"tool/ebin/tool.beam", Read("tool.beam")},
                   {"helper/ebin/helper.beam", Read("helper.beam")}],
        ok = escript:create("archive", [shebang, comment, {emu_args, "-escript main tool"},
                                        {archive, Members, []}])"#,
    );
    assert_eq!(sandbox.joist("run bytecode").success(), "alone");
    assert_eq!(sandbox.joist("run archive").success(), "packed");
}

#[test]
fn settings_merge_over_the_application_file() {
    let settings = "{application:load(a), lists:sort(application:get_all_env(a))}";
    let sandbox = Sandbox::with(&[
        ("tool.erl", &printing("tool", "", settings)),
        ("a.app", "{application, a, [{env, [{x, 1}, {y, 1}, {z, 1}]}]}."),
        ("config/sys.config", "[{a, [{y, 2}, {z, 2}]}, \"more\"]."),
        ("config/more.config", "[{a, [{z, #{k => <<\"v\">>}}]}]."),
    ]);
    let printed = sandbox.joist("run tool.erl a.app --config config/sys.config").success();
    assert_eq!(printed, "{ok,[{x,1},{y,2},{z,#{k => <<\"v\">>}}]}");
}

#[test]
fn a_script_is_read_as_escript_reads_it() {
    let sandbox = Sandbox::with(&[(
        "lib/helper.erl",
        "-module(helper). -export([value/0]). value() -> found.\n",
    )]);
    let latin1 = "%%! -pa absent lib -escript main other\n%% coding: latin-1\n\
        main(_) -> io:format(\"~0tp\", [{?MODULE, ?LINE, helper:value(), \"é\n-module(x).\"}]).\n";
    let text = latin1.chars().map(|character| character as u8);
    sandbox
        .write("tool", "\u{FEFF}#!/usr/bin/env escript\n".bytes().chain(text).collect::<Vec<_>>());
    assert_eq!(sandbox.joist("run tool").success(), r#"{tool__escript,4,found,"é\n-module(x)."}"#);
}
