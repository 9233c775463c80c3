//! Which code a process is in the middle of, for the purging of old code.

use joist_term::code::Entry;

use super::ExportCell;
use crate::exception::trace;
use crate::prelude::*;

/// Whether the process will go on at a label of the module that `is_wanted` accepts by its address.
/// A call that was inlined counts, and a cell or a fun that has yet to be entered does not.
pub fn is_in_module(env: Env<'_>, module: Atom, is_wanted: impl Fn(usize) -> bool) -> bool {
    is_in(env, module, !env.process().is_running(), is_wanted)
}

/// As [`is_in_module`], for a process that is between two code pointers, even within its slice.
pub fn is_paused_in_module(env: Env<'_>, module: Atom, is_wanted: impl Fn(usize) -> bool) -> bool {
    is_in(env, module, true, is_wanted)
}

fn is_in(env: Env<'_>, module: Atom, is_paused: bool, is_wanted: impl Fn(usize) -> bool) -> bool {
    let process = env.process();
    let is_in_it = |entry: &'static Entry| {
        let is_code = entry.as_closure().is_none() && ExportCell::of(entry).is_none();
        is_code && entry.module() == module && is_wanted(entry.address())
    };
    if is_paused && process.entry_ahead().is_some_and(is_in_it) {
        return true;
    }
    let mut frames = process.frames();
    while let Some(frame) = frames.next() {
        let mut scopes = trace::with_callers(frame.continuation.site).map(trace::scope);
        if scopes.any(|scope| scope.module == module.word())
            && is_wanted(std::ptr::from_ref(frame.continuation) as usize)
        {
            return true;
        }
        frames.skip_repeats(frame);
    }
    false
}
