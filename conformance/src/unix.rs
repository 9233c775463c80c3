//! How a program behaves towards the shell: its streams, signals, limits and exit status.

use std::path::{Path, PathBuf};

use crate::stress::StressMarks;
use crate::{Check, Configuration, Context, Failure, Outcome, Run, repository_path};

/// A shell script, in which `$0` is the program, and what it prints.
type Scenario = (&'static str, &'static str);

const PLAIN: &[Scenario] = &[
    (
        r#"{ "$0" raise 2>&1; echo $?; } | grep -v 'in call from'"#,
        "before\nescript: exception error: bad argument\n  in function  element/2\n     \
         called as element(3,{97,98})\n     *** argument 1: out of range\n127\n",
    ),
    (
        r#""$0" killed 2>&1 >/dev/null; echo $?"#,
        "Runtime terminating during boot ({bad,\"luck\"})\n1\n",
    ),
    (
        r#""$0" bystander >out; echo $?; sed 's/[0-9][0-9]*/0/g; s/-[A-Z][a-z]*-/-M-/' out"#,
        "3\n=ERROR REPORT==== 0-M-0::0:0:0.0 ===\n\
         Error in process <0.0.0> with exit value:\n{oops,[]}\n\n",
    ),
    (r#""$0" order 2>&1 | tr -d '\r'"#, "12345678\n"),
    (r#"{ "$0" flood 2>err; echo $? >>err; } | head -n 1; cat err"#, "again\n141\n"),
    (
        r#""$0" hello 2>&1 >/dev/full; echo $?"#,
        "cannot write to standard output: No space left on device (os error 28)\n1\n",
    ),
    (r#""$0" flood 2>/dev/null >/dev/full; echo $?"#, "1\n"),
    (r#"{ "$0" busy; echo $? >status; } | { read -r pid; kill "$pid"; }; cat status"#, "0\n"),
    (r#""$0" signal TERM; echo $?"#, "written\n0\n"),
    (r#"trap : INT; env --default-signal=INT "$0" signal INT; echo $?"#, "written\n130\n"),
    (r#""$0" feed | cat"#, "3000000\n"),
    (r#""$0" stop; echo $?; ls"#, "4\n"),
    (r#""$0" text é"#, "utf8 [233] é€\n"),
    (r#"LC_ALL=C "$0" text é | tr '\351' E"#, "latin1 [195,169] E\\x{20AC}\n"),
];

const LIMITS: &[Scenario] = &[
    (r#"JOIST_FLAGS="--max-stack 1M" "$0" child_stack"#, "resource_limit\n"),
    (
        r#"JOIST_FLAGS="--max-stack 1M" "$0" main_stack 2>&1; echo $?"#,
        "started\nRuntime terminating (resource_limit)\n70\n",
    ),
    (r#"JOIST_FLAGS="--max-heap 4M" "$0" heap"#, "killed\n"),
    (
        r#"JOIST_FLAGS="--max-memory 32M" "$0" memory 2>&1; echo $?"#,
        "started\njoist: out_of_memory\n70\n",
    ),
    (r#"JOIST_FLAGS="--max-processes 100" "$0" processes"#, "{system_limit,100,100}\n"),
    (r#"JOIST_FLAGS="--schedulers 3 --reductions=50" "$0" settings"#, "[3,50]\n"),
    (r#"JOIST_FLAGS="--schedulers 1" "$0" priorities"#, "[high,normal,low]\n"),
    (
        r#"JOIST_FLAGS=--stats "$0" settings 2>&1 >/dev/null | grep -v '^ ' | cut -d: -f1"#,
        "slices\nreductions\ncollections\npeak memory\ntranslated\ninterpreted\n",
    ),
    (
        r#"JOIST_FLAGS="--schedulers 0" "$0" settings 2>&1; echo $?"#,
        "joist: JOIST_FLAGS: --schedulers takes a number from 1 to 1024, not `0`\n2\n",
    ),
    (r#"ulimit -v 300000; "$0" memory 2>&1; echo $?"#, "started\njoist: out_of_memory\n70\n"),
];

const COSTS: &[Scenario] = &[
    (r#""$0" reductions"#, "[]\n"),
    (r#"JOIST_FLAGS="--schedulers 1" "$0" owner_exit"#, "another thread frees it true\n"),
    // Children start by `vfork`, whose cost does not grow with the program's memory.
    (
        r#"strace -f -b execve -o calls -e trace=clone,clone3,fork "$0" child 2>/dev/null
        grep -c CLONE_VFORK calls; grep -E '(clone3?|fork)\(' calls | grep -vc CLONE_VM; :"#,
        "{exit_status,3}\n1\n0\n",
    ),
    // Each failed spawn blocks a pool thread until its error reaches the terminal, which must not
    // deadlock the pool.
    (
        r#"export PROGRAM="$0"; script -qc '"$PROGRAM" failing_children' /dev/null | grep -c cd"#,
        "400\n",
    ),
    (r#"env --ignore-signal=CHLD "$0" child"#, "{exit_status,3}\n"),
];

/// `on_terminal` runs a command on a new terminal, and then says whether its modes are as before.
macro_rules! on_terminal {
    ($command:literal) => {
        concat!(
            r#"export PROGRAM="$0" TERM=xterm SHELL=/bin/sh; mkfifo keys; ulimit -c 0
            cat >commands <<'END'
            export DEVICE=$(tty); stty erase ^H; modes=$(stty -g)
            check() { [ "$(stty -g)" = "$modes" ] && echo "$1 restored" || echo "$1 changed"; }
            run() { env --default-signal "$PROGRAM" "$@" 2>/dev/null; check "$1 $?"; }
            "#,
            $command,
            "\nEND\nscript -qec 'sh commands 2>/dev/null' /dev/null <>keys | tr -d '\\r'"
        )
    };
}

const TERMINAL: &[Scenario] = &[
    (
        on_terminal!("for how in return halt no_flush slogan stop raise killed; do run $how; done"),
        "return 0 restored\nhalt 3 restored\nno_flush 4 restored\nslogan 1 restored\n\
         stop 5 restored\nraise 127 restored\nkilled 1 restored\n",
    ),
    (
        on_terminal!("run abort; export JOIST_FLAGS='--max-memory 200M'; run memory"),
        "abort 134 restored\nmemory 70 restored\n",
    ),
    (
        on_terminal!("for name in INT HUP QUIT SEGV USR1; do run $name; done; run TERM quietly"),
        "INT 130 restored\nHUP 129 restored\nQUIT 0 restored\nSEGV 139 restored\n\
         USR1 1 restored\nTERM 0 restored\n",
    ),
    (
        on_terminal!("run default_again; run broken_pipe; run driver_killed"),
        "default_again 143 restored\nbroken_pipe 141 restored\ndriver_killed 0 restored\n",
    ),
    // Nothing can catch this one, which shows that the check can fail.
    (on_terminal!("run KILL"), "KILL 137 changed\n"),
    (on_terminal!(r#"trap '' HUP; "$PROGRAM" ignored; check $?"#), "0 restored\n"),
    (
        on_terminal!("set -m; run suspend; touch continued; fg >/dev/null; check $?"),
        "suspend 148 restored\nraw again\n0 restored\n",
    ),
    // A container may have no terminfo database.
    (on_terminal!("TERM=unlisted; run return"), "return 0 restored\n"),
];

const SERVICE: &[Scenario] = &[
    (
        r#"ACTION=terminate "$0" >out; echo $?; grep -v SIGTERM out | grep ."#,
        "0\nlower starts with {ok,own}\nupper starts with {ok,configured}\n\
         upper stops\nlower stops\n",
    ),
    (
        r#"ACTION=crash "$0" 2>&1 >/dev/null; echo $?"#,
        "Kernel pid terminated (application_controller) ({application_terminated,upper,killed})\n\
         1\n",
    ),
    (
        r#"ACTION=halt "$0" >out; echo $?; tail -n 1 out; grep -c 'last words' log"#,
        "5\nlast words\n1\n",
    ),
];

const DAMAGED_CODE: &[Scenario] = &[
    (
        r#""$0" faults"#,
        "plain_loop: refused\n\
         skipping_for_ever: killed\n\
         rewinding_for_ever: killed\n\
         timing_out_for_ever: killed\n\
         trying_for_ever: refused\n\
         removing_no_message: {returned,ok}\n\
         head_of_an_atom: {error,joist_damaged_code}\n\
         element_beyond_a_tuple: {error,joist_damaged_code}\n\
         atom_as_context: {error,joist_damaged_code}\n\
         position_beyond_the_end: {error,joist_damaged_code}\n\
         context_in_a_term: {returned,{<<1,2>>}}\n\
         context_through_a_call: {returned,[<<1,2>>]}\n\
         raw_trace_as_a_term: {returned,{a_mutant,main,0,[]}}\n\
         number_as_a_trace: {returned,{'EXIT',{reason,[]}}}\n\
         appending_to_itself: {returned,<<0,7,0,7>>}\n\
         record_without_values: {error,badarg}\n\
         deep_tuple: {returned,false}\n\
         too_deep_tuple: refused\n\
         equal_deep_keys: {returned,false}\n\
         equal_deep_cases: refused\n\
         inflating_literal: refused\n\
         inflating_code: refused\n\
         too_many_atoms: refused\n\
         too_many_chunks: refused\n\
         too_many_live_values: refused\n\
         sound: true\n",
    ),
    (
        r#""$0" mutants 1 200"#,
        "undamaged: true\nboth are common: true\nprocesses left: 0\nsound: true\n",
    ),
];

/// Each node stays on loopback, with an epmd port and a home of its own.
macro_rules! as_nodes {
    ($script:literal) => {
        concat!(
            r#"echo '-kernel inet_dist_use_interface {127,0,0,1}' >vm.args
            export HOME="$PWD" JOIST_FLAGS="--vm-args vm.args" ERL_EPMD_PORT="$("$0" free_port)"
            one="$JOIST_FLAGS --sname one@localhost"
            named() { JOIST_FLAGS="$one --max-memory 128M" "$0" "$@"; }
            "#,
            $script
        )
    };
}

const NODES: &[Scenario] = &[
    (
        as_nodes!(r#""$0" listeners; ls -A; named listeners"#),
        "nonode@nohost: []\nvm.args\none@localhost: [\"0100007F\",\"0100007F\"]\n",
    ),
    (
        as_nodes!(
            "first=$(named cookie); stat -c '%a %s' .erlang.cookie; ls -A
            named cookie | grep -c $first; rm -f .erlang.cookie; named cookie | grep -c $first
            HOME=missing named cookie >out 2>&1; echo $?; grep -c '^The node has no cookie' out"
        ),
        "400 32\n.erlang.cookie\nvm.args\n1\n0\n1\n1\n",
    ),
    (
        as_nodes!(r#""$0" takeover"#),
        "both: {[\"first\",\"second\"],pong}\nalone: {[\"second\"],pang}\n",
    ),
    (
        as_nodes!("named faults >out; grep -c ': closed' out; grep -v ': closed' out"),
        "24\ntick: open\ndeep_term: open\nlarge_binary: open\ninterleaved_fragments: open\n\
         bystander: open\nepmd: [\"one\"]\n",
    ),
    (
        as_nodes!(r#"JOIST_FLAGS=$one "$0" atoms"#),
        "too_many_atoms: {closed,closed}\nbystander: open\nepmd: [\"one\"]\n",
    ),
    (
        as_nodes!("named mutants 1 2000"),
        "both_are_common: [true,true]\nbystander: open\nepmd: [\"one\"]\n",
    ),
];

/// The example serves until SIGTERM, and says where once it listens.
const HTTP_SERVER: &[Scenario] = &[(
    r#"sh -c 'echo $$ >pid; exec "$0" 0' "$0" | {
        read -r line
        bash -c 'exec 3<>"/dev/tcp/127.0.0.1/$0"
            printf "GET /other HTTP/1.1\r\n\r\nGET / HTTP/1.1\r\nConnection: close\r\n\r\n" >&3
            grep -v : <&3 | tr -d "\r"' "${line##*:}"
        kill "$(cat pid)"
        cat >/dev/null
    }"#,
    "HTTP/1.1 404 Not Found\n\nNot found\nHTTP/1.1 200 OK\n\nHello, world!\n",
)];

#[derive(Clone)]
struct Program {
    name: &'static str,
    build_arguments: Vec<PathBuf>,
    scenarios: &'static [Scenario],
    /// The hostile modes that it cannot run in.
    gentle: &'static [&'static str],
}

pub(crate) fn checks(context: &Context) -> Vec<Check> {
    let path = |name: &str| repository_path("conformance/unix").join(name);
    let program = |name, build_arguments, scenarios| Program {
        name,
        build_arguments,
        scenarios,
        gentle: &[],
    };
    let programs = [
        program("plain", vec![path("plain.erl")], PLAIN),
        // It prints the length of a time slice, which `yield` overrides.
        Program { gentle: &["yield"], ..program("limits", vec![path("limits.erl")], LIMITS) },
        program("costs", vec![path("costs.erl")], COSTS),
        // It is run many times, and `system/terminal_sessions` has the same code in these modes.
        Program {
            gentle: &["collect", "yield", "migrate", "stack"],
            ..program("terminal", vec![path("terminal.erl")], TERMINAL)
        },
        program(
            "service",
            vec![path("service"), "--config".into(), path("service.config")],
            SERVICE,
        ),
        program("damaged_code", vec![path("damaged_code")], DAMAGED_CODE),
        // `cluster/mixed_cluster` has the same code in these modes.
        Program {
            gentle: &["collect", "yield", "migrate", "stack"],
            ..program("nodes", vec![path("nodes")], NODES)
        },
        program("http_server", vec![repository_path("examples/http_server.erl")], HTTP_SERVER),
    ];
    let check = |program: &Program, configuration| {
        let oldest = match program.name {
            // It assembles instructions with the compiler's table, and some are new.
            "damaged_code" => 29,
            "terminal" => 28,
            _ => 25,
        };
        let (program, skip_reason) = (program.clone(), context.missing_otp(oldest));
        Check::new("unix", program.name, Some(configuration), move || match skip_reason {
            Some(reason) => Ok(Outcome::Skipped(reason)),
            None => program.check(configuration),
        })
    };
    let all = programs.iter().map(|program| check(program, Configuration::CRANELIFT));
    all.chain([check(&programs[0], Configuration::MIXED)]).collect()
}

impl Program {
    fn check(&self, configuration: Configuration) -> Result<Outcome, Failure> {
        let scratch = tempfile::tempdir()?;
        let executable = scratch.path().join("program");
        let build = configuration.build(&self.build_arguments)?;
        build.write_executable(&build.load(true)?, &executable)?;
        StressMarks::gentle(self.gentle).in_every_mode(|stress| {
            self.scenarios.iter().try_for_each(|it| run_scenario(&executable, it, stress))
        })?;
        Ok(Outcome::Counted(self.scenarios.len()))
    }
}

fn run_scenario(
    program: &Path,
    (script, expected): &Scenario,
    stress: &str,
) -> Result<(), Failure> {
    let mut run = Run::new("sh");
    run.command.args(["-c", script]).arg(program).env("JOIST_STRESS", stress);
    let outcome = run.finish().and_then(|output| output.expect(0, expected.as_bytes()));
    outcome.map_err(|Failure(reason)| format!("{script}\n{reason}").into())
}
