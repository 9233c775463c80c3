//! The arguments of MinGW's C compiler.

use std::ffi::OsString;

use joist_abi::symbol::MAIN;

use super::Job;
use crate::error::Result;
use crate::files;

/// The libraries of Windows that the runtime and Rust's standard library call.
const LIBRARIES: &str = "advapi32 bcrypt dbghelp iphlpapi kernel32 ntdll userenv ws2_32";

pub(super) fn arguments(job: &Job) -> Result<Vec<OsString>> {
    // No option that gives a symbol a second name works with both GNU's linker and lld.
    let main = format!(
        "int {MAIN}(int, char **);\n\
         int main(int count, char **arguments) {{ return {MAIN}(count, arguments); }}\n"
    );
    files::write(&job.folder.join("main.c"), main)?;
    let mut arguments = vec!["-static".into(), "main.c".into()];
    arguments.extend(job.inputs());
    arguments.extend(LIBRARIES.split(' ').map(|name| format!("-l{name}").into()));
    arguments.extend(job.options(["--gc-sections", "--no-insert-timestamp"]));
    Ok(arguments)
}
