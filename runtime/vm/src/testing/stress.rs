//! The hostile modes that `JOIST_STRESS` switches on.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use joist_term::heap::Collection;

use crate::process::Pinned;

/// Larger stacks stay in place, or deep recursion would take quadratic time.
const MAX_MOVED_STACK_WORDS: usize = 1 << 12;

static YIELDS: AtomicBool = AtomicBool::new(false);
static MIGRATES: AtomicBool = AtomicBool::new(false);
static MOVES_STACK: AtomicBool = AtomicBool::new(false);

/// Reads `JOIST_STRESS`. The error is a message for the user.
pub fn load() -> Result<(), String> {
    let text = std::env::var_os("JOIST_STRESS").unwrap_or_default();
    for mode in text.to_string_lossy().split([',', ' ']).filter(|mode| !mode.is_empty()) {
        match mode {
            "yield" => YIELDS.store(true, Relaxed),
            "migrate" => MIGRATES.store(true, Relaxed),
            "collect" => joist_term::testing::stress::collect_always(),
            "stack" => MOVES_STACK.store(true, Relaxed),
            _ => {
                return Err(format!(
                    "JOIST_STRESS: unknown mode `{mode}`; \
                     the modes are yield, migrate, collect and stack"
                ));
            }
        }
    }
    Ok(())
}

/// Whether every entry yields.
#[inline]
pub(crate) fn yields() -> bool {
    YIELDS.load(Relaxed)
}

/// Whether a process resumes on another thread after every yield.
pub(crate) fn migrates() -> bool {
    MIGRATES.load(Relaxed)
}

/// Whether a stack of this many words moves at every push.
#[inline]
pub(crate) fn moves_stack(words: usize) -> bool {
    MOVES_STACK.load(Relaxed) && words < MAX_MOVED_STACK_WORDS
}

/// Runs a process as far as its next safe point, and asks for a collection there. With one
/// reduction, the next entry suspends.
#[cold]
pub(crate) fn run_to_safe_point(process: &mut Pinned) {
    process.with_budget(1, Pinned::run_code);
    process.heap.request(Collection::Minor);
}
