//! `suspend_process` and `resume_process`. Both processes keep a count, so that suspensions nest,
//! and are released when the suspending process exits.

use super::request::run_on;
use super::{Actor, Pid, is_alive, receive};
use crate::Env;
use crate::time::{clock, timers};

/// Counts one more suspension of `target` by the caller, unless `unless_suspending` is set and it
/// has one. If this returns `true`, the caller must run [`add_held`] on the target.
pub fn note_suspending(env: Env<'_>, target: Pid, unless_suspending: bool) -> bool {
    let suspending = &mut env.actor().cold().suspending;
    // Pruning exited processes at every call would take quadratic time.
    if suspending.len().is_power_of_two() {
        suspending.retain(|pid, _| is_alive(*pid));
    }
    let count = suspending.entry(target).or_default();
    let is_added = !unless_suspending || *count == 0;
    *count += usize::from(is_added);
    is_added
}

/// Changes the number of suspensions that other processes hold on a process. While there is any,
/// its timeout and the timers for it stand still.
pub fn add_held(target: Env<'_>, change: isize) {
    let (actor, now) = (target.actor(), clock::now());
    let (before, since) = actor.cold().held;
    let count = before.saturating_add_signed(change);
    actor.cold().held = (count, if before == 0 { now } else { since });
    if before == 0 && count > 0 {
        receive::cancel_alarm(actor);
        timers::pause_for(actor.pid());
    } else if before > 0 && count == 0 {
        receive::postpone_timeout(actor, now - since);
        timers::resume_for(actor.pid());
    }
    add(target, count as isize - before as isize);
}

/// Changes the number of suspensions that a process is under.
pub(super) fn add(target: Env<'_>, change: isize) {
    let suspensions = &mut target.actor().cold().suspensions;
    *suspensions = suspensions.saturating_add_signed(change);
    target.actor().is_suspended.set(*suspensions > 0);
}

/// Ends one suspension. `None` if the caller has none on `target`.
pub fn resume(env: Env<'_>, target: Pid) -> Option<()> {
    let mut cold = env.actor().cold();
    let count = cold.suspending.get_mut(&target)?;
    *count -= 1;
    if *count == 0 {
        cold.suspending.remove(&target);
    }
    run_on(target, |target| add_held(target, -1));
    Some(())
}

/// Resumes all that an ending process has suspended.
pub(super) fn resume_all(actor: &Actor) {
    for (target, count) in std::mem::take(&mut actor.cold().suspending) {
        run_on(target, move |target| add_held(target, -(count as isize)));
    }
}
