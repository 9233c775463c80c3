//! Calls from a host: the C and the Rust program of `examples/embedding`, each linked with the
//! library that `--emit lib` makes, against the output beside it.

use std::fs;
use std::path::Path;

use crate::{Check, Configuration, Context, Failure, Run, Verdict};

/// Each host's source, and how to compile it in a folder that holds the library and its header.
const HOSTS: [(&str, &str); 2] = [
    ("host.c", "cc -std=c99 -Wall -Wextra -Werror host.c libwords.a -lm -o host"),
    ("host.rs", "rustc --edition 2024 -D warnings host.rs -L . -o host"),
];

pub(crate) fn checks(context: &Context) -> Vec<Check> {
    let check = |configuration| {
        let (examples, has_otp) = (context.path("examples/embedding"), context.otp.is_some());
        Check::new("embedding", "words", Some(configuration), move || match has_otp {
            true => check_hosts(&examples, configuration),
            false => Ok(Verdict::Skipped("needs OTP".into())),
        })
    };
    [Configuration::CRANELIFT, Configuration::LLVM].map(check).into()
}

fn check_hosts(examples: &Path, configuration: Configuration) -> Result<Verdict, Failure> {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    configuration.build([examples.join("words.erl")])?.write_library(&folder.join("libwords.a"))?;
    for (source, command) in HOSTS {
        fs::copy(examples.join(source), folder.join(source))?;
        let mut compile = Run::new("sh");
        compile.command.args(["-c", &format!(r#"cd "$0" && {command}"#)]).arg(folder);
        compile.finish()?.expect(0, b"")?;

        let expected = fs::read(examples.join(format!("{source}.out")))?;
        // With one seat, most calls find it taken and wait for the runtime's own thread.
        for flags in ["--schedulers 1", "--schedulers 4"] {
            let mut run = Run::new(folder.join("host"));
            run.command.env("JOIST_FLAGS", flags);
            run.finish()?.expect(0, &expected)?;
        }
    }
    Ok(Verdict::Passed)
}
