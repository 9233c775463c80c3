//! Building for other machines: where runtimes come from, and what is said of missing tools.

use std::collections::BTreeSet;
use std::process::Command;

use object::{Architecture, Object};

use crate::sandbox::{ANSWER_JIR, Sandbox, finish, printing};

/// It is never the machine that the tests run on.
const TARGET: &str = "x86_64-pc-windows-gnu";

/// A machine whose only tools are a Rust compiler without libraries, and a Cargo that counts.
fn with_mock_rust() -> Sandbox {
    let sandbox = Sandbox::with(&[("answer.jir", ANSWER_JIR)]);
    let [libraries, calls] = ["rust", "calls"].map(|name| sandbox.path(name).display().to_string());
    sandbox.write_script("bin/rustc", &format!("echo '{libraries}'"));
    let release = format!("target/{TARGET}/release");
    let cargo = format!(
        "PATH=/bin:/usr/bin; echo \"$@\" >>'{calls}'
        test -f ../sources/*/sys/src/lib.rs -o -f ../sources/joist-sys-*/src/lib.rs &&
        mkdir -p {release} && echo built >{release}/libjoist.a"
    );
    sandbox.write_script("bin/cargo", &cargo);
    sandbox
}

fn mocked(sandbox: &Sandbox, mut command: Command) -> Command {
    command.env("PATH", sandbox.path("bin")).env("JOIST_CACHE", sandbox.path("cache"));
    command.env_remove("RUSTC").env_remove("CARGO");
    command
}

#[test]
fn what_a_target_lacks_is_named_with_its_remedy() {
    let sandbox = with_mock_rust();
    let joist = |line: &str| finish(&mut mocked(&sandbox, sandbox.command(line)));
    let (rustup, compiler) = (format!("`rustup target add {TARGET}`"), "x86_64-w64-mingw32-gcc");
    let build = format!("build answer.jir --target {TARGET}");
    let list = joist("targets").success();
    assert!(list.contains(&rustup) && list.contains(compiler), "{list}");
    assert_eq!(list.lines().filter(|line| !line.starts_with(' ')).count(), 7, "{list}");
    joist(&build).says(1, &[&rustup]);

    sandbox.write("rust/libstd-0.rlib", "");
    joist(&build).says(1, &[compiler, "--linker"]);
    joist(&format!("{build} --emit lib")).says(2, &["no --emit lib for Windows"]);
    joist(&format!("run answer.jir --target {TARGET}")).says(1, &["cannot run a program for"]);
    assert!(!sandbox.path("calls").exists());
    std::fs::remove_file(sandbox.path("bin/rustc")).unwrap();
    joist(&build).says(1, &["`rustc`", "install Rust", "release archive"]);
}

#[test]
fn a_runtime_is_built_once_and_is_found_beside_the_command() {
    let sandbox = with_mock_rust();
    sandbox.write("rust/libstd-0.rlib", "");
    let line = format!("targets --prepare {TARGET}");
    let prepare = || finish(&mut mocked(&sandbox, sandbox.command(&line)));
    let both =
        std::thread::scope(|scope| [(); 2].map(|()| scope.spawn(prepare)).map(|it| it.join()));
    let [first, second] = both.map(Result::unwrap);
    let said = format!("{}{}", first.errors, second.errors);
    assert_eq!(said.matches(&format!("Building the runtime for {TARGET}")).count(), 1, "{said}");
    assert_eq!(String::from_utf8_lossy(&sandbox.read("calls")).lines().count(), 1);
    let folder = first.success();
    assert_eq!(folder, second.success());
    assert_eq!(sandbox.read(&format!("{}/libjoist.a", folder.trim_end())), b"built\n");

    let install = r#"mkdir -p kit/runtimes && cp -R "$1" kit/runtimes && cp "$0" kit"#;
    let arguments = ["-c", install, env!("CARGO_BIN_EXE_joist"), folder.trim_end()];
    finish(sandbox.program("sh").args(arguments)).success();
    finish(&mut mocked(&sandbox, sandbox.command("cache clean"))).success();
    assert!(!sandbox.path("cache/runtimes").exists());
    std::fs::remove_dir_all(sandbox.path("bin")).unwrap();
    let mut installed = mocked(&sandbox, sandbox.program(sandbox.path("kit/joist")));
    let found = finish(installed.args(line.split(' '))).success();
    assert!(found.contains("/kit/runtimes/"), "{found}");
}

#[test]
fn a_failed_build_of_a_runtime_leaves_none() {
    let sandbox = with_mock_rust();
    sandbox.write("rust/libstd-0.rlib", "");
    sandbox.write_script("bin/cargo", "echo no network >&2; exit 101");
    let joist = |line: &str| finish(&mut mocked(&sandbox, sandbox.command(line)));
    for _ in 0..2 {
        joist(&format!("targets --prepare {TARGET}")).says(1, &["no network", "`cargo` failed"]);
    }
}

#[test]
fn a_port_program_for_another_machine_is_named() {
    let application = "{application, helper, [{vsn, \"1\"}, {modules, []}]}.";
    let tool = printing("tool", "", "code:priv_dir(helper) =/= []");
    let sandbox = Sandbox::with(&[("helper/ebin/helper.app", application), ("tool.erl", &tool)]);
    sandbox.write("helper/priv/run", std::fs::read("/bin/sh").unwrap());
    let warnings = |target: &str| {
        let ended = sandbox.joist(&format!("build tool.erl helper --closed --emit obj {target}"));
        ended.says(0, &[]);
        ended.errors.contains("helper/priv/run is a program for another machine")
    };
    assert!(!warnings(""));
    assert!(warnings(&format!("--target {TARGET}")));
    assert!(warnings("--target x86_64-unknown-linux-musl"));
}

#[cfg(target_env = "gnu")]
#[test]
fn an_executable_is_a_pie_with_full_relro_and_needs_no_newer_glibc_than_a_program_in_c() {
    let open = printing("tool", "", "(list_to_atom(os:getenv(\"M\"))):start(os:cmd(\"\"))");
    let sandbox = Sandbox::with(&[("tool.erl", &open), ("empty.c", "int main() { return 0; }")]);
    sandbox.joist("build tool.erl").success();
    finish(sandbox.program("cc").args(["empty.c", "-o", "empty"])).success();
    let dump = |name| finish(sandbox.program("readelf").args(["-WldV", name])).success();
    let newest = |dump: &str| {
        let minor = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
        BTreeSet::<u32>::from_iter(dump.split("GLIBC_2.").skip(1).filter_map(minor)).pop_last()
    };
    let (ours, of_c) = (dump("tool"), dump("empty"));
    assert!(["PIE", "GNU_RELRO", "BIND_NOW"].iter().all(|it| ours.contains(it)), "{ours}");
    // Before 2.34 a C program demands less than the newest function that the runtime calls.
    assert!(newest(&ours).unwrap() <= newest(&of_c).unwrap().max(33), "{ours}");
}

#[test]
fn an_unlisted_target_gives_an_object_and_names_what_an_executable_lacks() {
    let sandbox = Sandbox::with(&[("tool.erl", &printing("tool", "", "ok"))]);
    let foreign = "build tool.erl --target riscv64gc-unknown-linux-gnu";
    sandbox.joist(&format!("{foreign} --emit obj --linker absent")).success();
    let object = sandbox.read("tool.o");
    assert_eq!(object::File::parse(&*object).unwrap().architecture(), Architecture::Riscv64);
    sandbox.joist(foreign).says(1, &["no runtime library for riscv64gc", "--runtime"]);
    let narrow = "build tool.erl --emit obj --target i686-unknown-linux-gnu";
    sandbox.joist(narrow).says(1, &["llvm"]);
}
