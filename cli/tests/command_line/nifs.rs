//! Libraries of NIFs in a dependency's `priv`, and the builds that cannot load them.

use joist::Otp;
use object::{Object, ObjectSymbol};

use crate::sandbox::{Sandbox, finish, printing};

const LIBRARY: &str = r#"
#include <erl_nif.h>
#include <stdio.h>
int beside(void);
static int bytes_read;
static ERL_NIF_TERM get(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[]) {
    return enif_make_tuple2(env, enif_make_int(env, bytes_read), enif_make_int(env, beside()));
}
static int load(ErlNifEnv *env, void **private, ERL_NIF_TERM info) {
    ERL_NIF_TERM paths, path;
    ErlNifBinary name;
    char text[4096];
    enif_get_map_value(env, info, enif_make_atom(env, "data"), &paths);
    while (enif_get_list_cell(env, paths, &path, &paths)) {
        enif_inspect_iolist_as_binary(env, path, &name);
        snprintf(text, sizeof text, "%.*s", (int)name.size, name.data);
        FILE *file = fopen(text, "r");
        if (file) bytes_read += fread(text, 1, sizeof text, file);
    }
    return 0;
}
static ErlNifFunc functions[] = {{"get", 0, get}};
ERL_NIF_INIT(answer, functions, load, NULL, NULL, NULL)
"#;

/// It does without its library if it must.
const MODULE: &str = r#"
-module(answer).
-export([get/0]).
-on_load(load/0).
load() ->
    [Library, Data] = [filename:join(code:priv_dir(answer), Name) || Name <- [answer, data]],
    Info = #{data => [Data, list_to_binary(Data) | improper]},
    persistent_term:put(answer, erlang:load_nif(Library, Info)).
get() ->
    {error, {Reason, Text}} = persistent_term:get(answer),
    {Reason, string:find(Text, "--static") =/= nomatch}.
"#;

/// A program, and a dependency whose library needs the files beside it.
fn project() -> Sandbox {
    let resource = r#"{application, answer, [{vsn, "1"}, {modules, [answer]}]}."#;
    let sandbox = Sandbox::with(&[
        ("tool.erl", &printing("tool", "", "answer:get()")),
        ("answer.erl", MODULE),
        ("answer/ebin/answer.app", resource),
        ("answer/priv/answer.c", LIBRARY),
        ("answer/priv/data", "12345"),
        ("answer/priv/beside.c", "int beside(void) { return 42; }"),
    ]);
    sandbox.erlc("-o answer/ebin answer.erl");
    std::fs::remove_file(sandbox.path("answer.erl")).unwrap();
    let headers = Otp::of_environment(false).unwrap().headers();
    for line in
        ["beside.c -o libbeside.so", "answer.c -o answer.so -L. -lbeside -Wl,-rpath,$ORIGIN"]
    {
        let mut cc = sandbox.program("cc");
        cc.current_dir(sandbox.path("answer/priv")).args(["-shared", "-fPIC", "-I"]).arg(&headers);
        finish(cc.args(line.split(' '))).success();
    }
    sandbox
}

fn run(sandbox: &Sandbox, name: &str) -> String {
    let mut program = sandbox.program(sandbox.path(name));
    finish(program.env("JOIST_UNPACK_DIR", sandbox.path("unpacked"))).success()
}

#[test]
fn a_library_in_priv_works_once_its_folder_is_gone() {
    let sandbox = project();
    sandbox.joist("build tool.erl --pa answer -o open").success();
    sandbox.joist("build tool.erl --pa answer --closed -o closed").success();
    std::fs::remove_dir_all(sandbox.path("answer")).unwrap();
    assert_eq!(run(&sandbox, "open"), "{10,42}");
    assert_eq!(run(&sandbox, "closed"), "{10,42}");
}

#[test]
fn any_open_program_can_load_a_module_that_has_nifs() {
    let sandbox = project();
    let call = r#"code:add_path("answer/ebin") andalso (list_to_atom("answer")):get()"#;
    sandbox.write("tool.erl", printing("tool", "", call));
    sandbox.joist("build tool.erl").success();
    assert_eq!(run(&sandbox, "tool"), "{10,42}");
}

#[test]
fn a_library_for_another_machine_is_named() {
    const MACHINE_AT: usize = 18;
    const S390: u8 = 22;
    let sandbox = project();
    let mut library = sandbox.read("answer/priv/answer.so");
    library[MACHINE_AT] = S390;
    sandbox.write("answer/priv/answer.so", library);
    let warning = "answer/priv/answer.so has NIFs for another machine (S390x";
    sandbox.joist("build tool.erl --pa answer --closed").says(0, &[warning]);
    assert_eq!(run(&sandbox, "tool"), "{load_failed,false}");
}

#[test]
fn builds_that_cannot_load_nifs_say_so() {
    let sandbox = project();
    let warning = "answer has NIFs, which will not load with";
    sandbox
        .joist("build tool.erl --pa answer --closed --emit lib")
        .says(0, &[warning, "--emit lib"]);
    sandbox.joist("build tool.erl --pa answer --closed --static").says(0, &[warning, "answer.so"]);
    assert_eq!(run(&sandbox, "tool"), "{load_failed,true}");
}

#[test]
fn a_program_that_cannot_load_nifs_has_none_of_their_interface() {
    let sandbox = Sandbox::with(&[("tool.erl", &printing("tool", "", "ok"))]);
    sandbox.joist("build tool.erl").success();
    let bytes = sandbox.read("tool");
    let executable = object::File::parse(&*bytes).unwrap();
    let names: Vec<_> = executable.symbols().filter_map(|symbol| symbol.name().ok()).collect();
    assert!(names.contains(&"joist_main"));
    assert!(!names.iter().any(|name| name.starts_with("enif_") || name.contains("joist_nif")));
}
