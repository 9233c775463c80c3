//! Finding OTP, the linker and the build tools, and what is said when one is not there.

use std::process::Command;

use crate::sandbox::{ANSWER_JIR, OTP, Sandbox, finish, printing};

/// joist on a machine whose only programs are those in the sandbox's `bin`.
fn on_a_bare_machine(sandbox: &Sandbox, line: &str) -> Command {
    let mut command = sandbox.command(line);
    command.env_remove("JOIST_OTP").env("PATH", sandbox.path("bin")).env("JOIST_CACHE", "cache");
    command
}

#[test]
fn without_otp_text_ir_builds_and_erlang_says_how_to_install_it() {
    let sandbox = Sandbox::with(&[("answer.jir", ANSWER_JIR), ("tool.erl", "")]);
    let ended = finish(sandbox.command("run answer.jir").env("JOIST_OTP", "absent"));
    assert_eq!(ended.success().trim_end(), "42");
    sandbox.write_script("bin/apt-get", "");
    let advice = ["cannot find Erlang/OTP", "apt-get install erlang", "JOIST_OTP"];
    finish(&mut on_a_bare_machine(&sandbox, "build tool.erl")).says(1, &advice);
    finish(&mut on_a_bare_machine(&sandbox, "doctor")).says(1, &advice);
}

#[test]
fn an_otp_out_of_range_is_named() {
    let sandbox = Sandbox::with(&[
        ("old/releases/24/OTP_VERSION", "24.3\n"),
        ("old/lib/stdlib-3.17/ebin/stdlib.app", ""),
        ("tool.erl", ""),
    ]);
    sandbox.joist("build tool.erl --otp old").says(1, &["is OTP 24.3", "needs OTP 25 to 29"]);
}

#[test]
fn otp_is_installed_once_unless_offline() {
    let sandbox = &Sandbox::with(&[("tool.erl", &printing("tool", "", "ok"))]);
    // It stands in for the installer, with a link to the OTP that the tests use.
    let installer = format!(
        "PATH=/usr/bin:/bin\necho \"$@\" >>calls\nwhile [ \"$1\" != --prefix ]; do shift; done\n\
         mkdir -p \"$2/lib\" && ln -s '{}' \"$2/lib/erlang\"",
        OTP.bin().parent().unwrap().display()
    );
    sandbox.write_script("bin/micromamba", &installer);
    let offline = finish(&mut on_a_bare_machine(sandbox, "build tool.erl --offline"));
    offline.says(1, &["cannot find Erlang/OTP"]);
    assert!(!sandbox.path("calls").exists());

    // OTP is looked for first, so the folder that is missing keeps these builds short.
    let build = || finish(&mut on_a_bare_machine(sandbox, "build tool.erl --pa absent"));
    let both = std::thread::scope(|scope| [(); 2].map(|()| scope.spawn(build)).map(|it| it.join()));
    let errors = both.map(|ended| ended.unwrap().errors).concat();
    assert_eq!(errors.matches("Installing Erlang/OTP 29.0.1").count(), 1, "{errors}");
    assert_eq!(errors.matches("cannot read the folder absent").count(), 2, "{errors}");
    assert_eq!(String::from_utf8_lossy(&sandbox.read("calls")).matches("erlang=29.0.1").count(), 1);
}

#[test]
fn a_missing_or_failing_linker_is_named() {
    let sandbox = Sandbox::with(&[("answer.jir", ANSWER_JIR), ("text.a", "no archive")]);
    let missing = ["cannot find the linker `cc`", "--linker"];
    finish(&mut on_a_bare_machine(&sandbox, "build answer.jir")).says(1, &missing);
    sandbox.write_script("bin/grumpy", "echo not today; exit 3");
    sandbox.joist("build answer.jir --linker bin/grumpy").says(1, &["grumpy", "not today"]);
    sandbox.joist("build answer.jir --runtime text.a").says(1, &["text.a is not joist's runtime"]);
    assert!(!sandbox.path("answer").exists());
}

#[test]
fn a_missing_or_failing_build_tool_is_named() {
    for (manifest, tool) in
        [("rebar.config", "rebar3"), ("mix.exs", "mix"), ("gleam.toml", "gleam")]
    {
        let sandbox = Sandbox::with(&[(manifest, "")]);
        let build = || finish(sandbox.command("build").env("PATH", sandbox.path("bin")));
        build().says(1, &[&format!("cannot find the project's build tool `{tool}`"), "https://"]);
        sandbox.write_script(&format!("bin/{tool}"), "echo a type error; exit 1");
        build().says(1, &[&format!("`{tool}` failed"), "a type error"]);
    }
}

#[test]
fn doctor_shows_what_it_finds() {
    let report = Sandbox::with(&[]).joist("doctor").success();
    assert!(report.contains(&format!("OTP        {} in ", OTP.version())), "{report}");
    assert_eq!(report.contains("--features llvm"), !cfg!(feature = "llvm"), "{report}");
}

#[cfg(not(feature = "llvm"))]
#[test]
fn the_llvm_backend_says_how_to_get_it() {
    let sandbox = Sandbox::with(&[("answer.jir", ANSWER_JIR)]);
    sandbox.joist("build answer.jir --backend llvm").says(1, &["--features llvm"]);
}
