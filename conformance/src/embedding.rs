//! Calls from a host: C and Rust programs, each linked with the library that `--emit lib` makes,
//! against the output beside it.

use std::fs;
use std::path::Path;

use crate::stress::StressMarks;
use crate::{Check, Configuration, Context, Failure, Outcome, Run, repository_path};

/// A host's source, and how to compile it in a folder that holds the library and its header.
type Host = (&'static str, &'static str);

const WORDS: &[Host] = &[
    ("host.c", "cc -std=c99 -Wall -Wextra -Werror host.c libwords.a -lm -o host"),
    ("host.rs", "rustc --edition 2024 -D warnings host.rs -L . -o host"),
];
const PEERS: &[Host] = &[("peers.c", "cc -Wall -Werror peers.c libpeers.a -lm -o host")];

pub(crate) fn checks(context: &Context) -> Vec<Check> {
    let check = |(folder, module, hosts, configuration)| {
        let (sources, has_otp) = (repository_path(folder), context.otp.is_some());
        Check::new("embedding", module, Some(configuration), move || match has_otp {
            true => check_hosts(&sources, module, hosts, configuration),
            false => Ok(Outcome::Skipped("needs OTP".into())),
        })
    };
    let libraries = [
        ("examples/embedding", "words", WORDS, Configuration::CRANELIFT),
        ("examples/embedding", "words", WORDS, Configuration::LLVM),
        ("conformance/embedding", "peers", PEERS, Configuration::CRANELIFT),
    ];
    libraries.map(check).into()
}

fn check_hosts(
    sources: &Path,
    module: &str,
    hosts: &[Host],
    configuration: Configuration,
) -> Result<Outcome, Failure> {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    let build = configuration.build([sources.join(format!("{module}.erl"))])?;
    build.write_library(&folder.join(format!("lib{module}.a")))?;
    for (source, command) in hosts {
        fs::copy(sources.join(source), folder.join(source))?;
        let mut compile = Run::new("sh");
        compile.command.args(["-c", &format!(r#"cd "$0" && {command}"#)]).arg(folder);
        compile.finish()?.expect(0, b"")?;

        let expected = fs::read(sources.join(format!("{source}.out")))?;
        // With one scheduler, most calls find it busy and are run by the runtime's own thread.
        for flags in ["--schedulers 1", "--schedulers 4"] {
            StressMarks::default().in_every_mode(|stress| {
                let mut run = Run::new(folder.join("host"));
                run.command.env("JOIST_FLAGS", flags).env("JOIST_STRESS", stress);
                run.finish()?.expect(0, &expected)
            })?;
        }
    }
    Ok(Outcome::Passed)
}
