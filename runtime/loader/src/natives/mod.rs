//! The natives beneath OTP's `code` and `code_server`, and joist's `erts_code_purger`.

mod hardening;
mod loading;
mod purging;

use joist_vm::code::program;
use joist_vm::prelude::*;

/// The module that a native is asked to change.
fn module_to_change<'p>(env: Env<'p>, module: Term<'p>) -> Result<Atom, Failure<'p>> {
    if !program::is_open() {
        return Err(Failure::unsupported(env.heap(), "loading code in a build with --closed"));
    }
    module.as_atom().or_badarg()
}
