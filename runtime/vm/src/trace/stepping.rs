//! Runs a process one transfer at a time, so that the tracer sees each entry that it comes to.
//!
//! Generated code needs no hook for this: an entry that finds no reduction left suspends, with its
//! arguments in the registers. So each step gets no more than its own entry spends.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use joist_abi::code::{Continuation, LabelKind, RESHAPED, RESTORABLE};
use joist_term::heap::Collection;
use joist_term::testing::stress::always_collects;

use super::{Probe, Tracer, tracer};
use crate::code::ExportCell;
use crate::prelude::*;
use crate::process::Pinned;
use crate::process::label::{Label, entry_of};

static ARE_CALLS_WATCHED: AtomicBool = AtomicBool::new(false);

/// While this is set, the tracer is asked before each slice whether the process must step.
pub fn set_calls_watched(are_watched: bool) {
    ARE_CALLS_WATCHED.store(are_watched, Release);
}

/// Has the tracer asked again at the next safe point, if the process is running.
pub fn reconsider(env: Env<'_>) {
    env.actor().trace.get().inspect(|traced| traced.passed.set(0));
    if env.process().is_running() {
        env.process().heap.interrupt();
    }
}

#[inline(always)]
pub(crate) fn is_needed(process: &Pinned) -> bool {
    ARE_CALLS_WATCHED.load(Acquire)
        && tracer().is_some_and(|tracer| process.enter(|env| tracer.must_step(env)))
}

/// Runs until the process stops, is out of reductions or is interrupted.
#[cold]
pub(crate) fn run(process: &mut Pinned) {
    let tracer = tracer().expect("the tracer has asked for steps");
    while process.stop.get().is_none() && process.context().budget.get() as isize > 0 {
        process.enter(|env| intercept(env, tracer));
        let budget = budget_at(process.resume_at()).unwrap_or(process.heap.reductions_left());
        process.with_budget(budget, Pinned::run_one_transfer);
        if always_collects() {
            process.heap.request(Collection::Minor);
        }
    }
}

fn intercept(env: Env<'_>, tracer: &dyn Tracer) {
    let Some(entry) = env.process().next_entry() else { return };
    let passed = env.actor().trace.get().map(|traced| traced.passed.take());
    let is_function = entry.as_closure().is_none()
        && entry.label().words != RESHAPED
        && ExportCell::of(entry).is_none()
        && !Probe::is_at(entry);
    if !is_function || passed == Some(entry.address()) {
        return;
    }
    let recipes = (entry.label().words == RESTORABLE).then(|| {
        // SAFETY: a static literal follows such an entry.
        let recipe = unsafe { *std::ptr::from_ref(entry).add(1).cast::<Term<'static>>() };
        recipe.as_tuple().unwrap_or_default()
    });
    let arity = recipes.map_or(entry.arity(), <[_]>::len);
    let Some(probe) = tracer.intercept(env, entry, arity) else { return };
    assert!(Probe::is_at(probe) && probe.arity() == arity);
    let arguments: Vec<_> = recipes.into_iter().flatten().map(|it| restore(env, *it)).collect();
    arguments.into_iter().enumerate().for_each(|(index, value)| env.set_register(index, value));
    env.process().go_to(probe.label());
}

/// Follows a recipe of the [`RESTORABLE`] entry at which the process has stopped.
fn restore<'p>(env: Env<'p>, recipe: Term<'p>) -> Term<'p> {
    match (recipe.as_usize(), recipe.as_tuple()) {
        // SAFETY: a recipe names only the entry's arguments, which are live.
        (Some(register), _) => unsafe { env.register(register) },
        (_, Some(parts)) => {
            env.tuple(&parts.iter().map(|it| restore(env, *it)).collect::<Vec<_>>())
        }
        _ => recipe.as_cons().map_or(recipe, |(constant, _)| constant),
    }
}

/// `None` for the runtime's own labels, whose code enters no function by itself.
fn budget_at(label: &'static Label) -> Option<isize> {
    const FUNCTION: u16 = LabelKind::Function as u16;
    const CONTINUATION: u16 = LabelKind::Continuation as u16;
    match label.kind {
        FUNCTION => entry_of(label).map(|_| 1),
        CONTINUATION => {
            // SAFETY: a label's kind says which record it begins.
            let site = unsafe { (*std::ptr::from_ref(label).cast::<Continuation<usize>>()).site };
            (site != 0).then_some(0)
        }
        _ => Some(0),
    }
}
