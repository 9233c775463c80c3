//! Tells the user of code that was wanted, and that the build left out.

use std::collections::BTreeSet;
use std::io::Write;

use joist_term::Atom;
use parking_lot::Mutex;

use super::program;

/// Says once that a module is missing only because the build left it out. Libraries take a
/// missing module for an optional one, which would hide that.
pub fn report_left_out(module: Atom) {
    static REPORTED: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());
    if program::is_left_out(module) && REPORTED.lock().insert(module.word()) {
        let module = module.atom_text().unwrap_or_default();
        complain(&format!("the module {module} was wanted"), module);
    }
}

pub(super) fn complain(event: &str, keep: &str) {
    let message = format!(
        "joist: {event}, but the build left it out as unreachable; build with --keep {keep}\n"
    );
    // If standard error is closed, there is nobody to tell.
    let _ = std::io::stderr().write_all(message.as_bytes());
}
