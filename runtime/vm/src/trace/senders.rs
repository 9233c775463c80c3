//! Who sent a message. Messages do not carry that, so it is passed beside them, and only while a
//! pattern for `'receive'` may ask.

use std::cell::Cell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::prelude::*;

static ARE_WANTED: AtomicBool = AtomicBool::new(false);

thread_local!(static SENDER: Cell<Term<'static>> = const { Cell::new(Term::NIL) });

pub fn set_senders_wanted(are_wanted: bool) {
    ARE_WANTED.store(are_wanted, Relaxed);
}

#[inline(always)]
pub fn are_senders_wanted() -> bool {
    ARE_WANTED.load(Relaxed)
}

/// The first message that `deliver` gives to a traced process is from this local pid or this node.
pub fn with_sender<R>(from: Term<'static>, deliver: impl FnOnce() -> R) -> R {
    SENDER.set(from);
    let result = deliver();
    SENDER.set(Term::NIL);
    result
}

/// What [`with_sender`] was given, or `[]`. The trace messages that follow have no sender.
pub(crate) fn sender() -> Term<'static> {
    SENDER.replace(Term::NIL)
}
