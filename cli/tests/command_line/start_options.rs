//! The settings that a program takes from `JOIST_FLAGS` as it starts.

use crate::sandbox::{Ended, Sandbox, finish, printing};

fn run(sandbox: &Sandbox, program: &str, flags: &str) -> Ended {
    finish(sandbox.program(sandbox.path(program)).env("JOIST_FLAGS", flags).env("WIDTH", "7"))
}

#[test]
fn an_open_program_takes_settings_flags_and_code_at_its_start() {
    let report = "{application:load(sasl), lists:sort(application:get_all_env(sasl)),\
        init:get_argument(setcookie), init:get_argument(mine), tl(init:get_plain_arguments()),\
        [erlang:system_info(It) || It <- [schedulers, schedulers_online, process_limit]],\
        code:which(list_to_atom(\"plugin\")) =/= non_existing}";
    let flags = "-setcookie ${UNSET:-old} # -mine 0\n-mine 1 \"a b\" -mine\n+S 5:4 +P2000 +K true\n\
        +sbwt none\n\
        -sasl width ${WIDTH} -extra -x";
    let sandbox = Sandbox::with(&[
        ("show.erl", &printing("show", "", report)),
        ("extra/plugin.erl", "-module(plugin)."),
        ("built.config", "[{sasl, [{a, built}, {b, built}]}]."),
        ("site.config", "\u{FEFF}[{sasl, [{b, site}, {width, 1}]},\r\n \"more\"].\r\n"),
        ("more.config", "[{sasl, [{c, \"å\"}]}]."),
        ("vm.args", flags),
        ("cookie", "sesame \r\n"),
        ("blank", "\n"),
        ("lines", "sesame\nsesame\n"),
        ("broken.config", "[{sasl,\n [{password, sesame sesame}]}]."),
        ("shape.config", "[{sasl, [sesame]}]."),
        ("loop.args", "-args_file loop.args"),
        ("count.args", "-setcookie +sesame +S many"),
        ("name.args", "-sname ${UNSET}"),
        ("term.args", "-sasl url http://sesame"),
    ]);
    sandbox.erlc("-o extra extra/plugin.erl");
    sandbox.joist("build show.erl --config built.config").says(0, &["open"]);

    let all = "--cookie-file cookie --vm-args vm.args --config site.config --pa extra";
    let ended = run(&sandbox, "show", all);
    assert_eq!(ended.errors, "joist: +K in vm.args has no effect\n");
    let settings = "[{a,built},{b,site},{c,\"å\"},{width,7}]";
    let arguments = "{ok,[[\"sesame\"]]},{ok,[[\"1\",\"a b\"],[]]},[\"-x\"]";
    assert_eq!(ended.success(), format!("{{ok,{settings},{arguments},[5,4,2000],true}}"));
    let output =
        run(&sandbox, "show", "--vm-args vm.args --schedulers 6 --max-processes 99").output;
    assert!(output.contains("[[\"old\"]]") && output.contains("[6,6,99],false"), "{output}");

    for (flags, complaint) in [
        ("--cookie-file absent", "cannot read absent: no such file"),
        ("--cookie-file blank", "the cookie file blank is empty"),
        ("--cookie-file lines", "the cookie in lines must be one line"),
        ("--cookie-file /dev/zero", "/dev/zero is over the limit of 4 MiB"),
        ("--config broken.config", "broken.config:2: "),
        ("--config shape.config", "a setting of sasl that is not {Key, Value}"),
        ("--pa absent", "--pa absent: no such file"),
        ("--vm-args loop.args", "go round in a circle"),
        ("--vm-args count.args", "+S takes a number from 1 to 1024"),
        ("--vm-args name.args", "-sname takes one node name"),
        ("--vm-args term.args", "the value of -sasl url is not an Erlang term"),
    ] {
        let ended = run(&sandbox, "show", flags);
        ended.says(2, &[complaint]);
        assert!(!ended.errors.contains("sesame"), "{}", ended.errors);
    }
}

#[test]
fn a_closed_program_refuses_them_by_name() {
    let sandbox = Sandbox::with(&[("hello.erl", &printing("hello", "", "hello"))]);
    sandbox.joist("build hello.erl").says(0, &["closed"]);
    for option in ["--name", "--sname", "--cookie-file", "--config", "--pa", "--vm-args"] {
        run(&sandbox, "hello", &format!("{option} x")).says(2, &[option, "--keep net_kernel"]);
    }
}

#[test]
fn a_script_that_was_found_on_the_path_knows_where_it_is() {
    let sandbox = Sandbox::with(&[("own.erl", &printing("own", "", "escript:script_name()"))]);
    sandbox.joist("build own.erl").says(0, &[]);
    let folder = sandbox.path("").canonicalize().unwrap();
    let output = finish(sandbox.program("own").env("PATH", &folder)).success();
    assert_eq!(output, format!("{:?}", folder.join("own")));
}
