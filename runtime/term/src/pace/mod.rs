//! Long operations that can be interrupted, written as `async fn`s.
//!
//! An operation counts its work on a [`Pace`], and after each [`WORK_PER_BREAK`] of work comes to a
//! *break*, where its future is pending. Whoever polls it decides whether to yield there.

mod bytes;

use std::cell::Cell;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

pub use self::bytes::CHUNK_BYTES;
use crate::prelude::*;

/// The work between two breaks. A unit is about a step along a list.
pub const WORK_PER_BREAK: usize = 2048;
const WORK_PER_REDUCTION: usize = 16;

/// The work that has been done since the last break.
#[derive(Default)]
pub struct Pace(Cell<usize>);

crate::moves_with_process!(Pace);

impl Pace {
    #[inline(always)]
    pub fn new() -> Self {
        Self(Cell::new(0))
    }

    /// Counts work without taking a break.
    #[inline(always)]
    pub fn note(&self, work: usize) {
        self.0.set(self.0.get() + work);
    }

    #[inline(always)]
    pub fn is_due(&self) -> bool {
        self.0.get() >= WORK_PER_BREAK
    }

    /// Counts work, and takes a break if one is due.
    #[inline(always)]
    pub fn spend(&self, work: usize) -> Break {
        self.note(work);
        Break(self.is_due())
    }

    /// Converts the work since the last break to reductions, and starts again from zero.
    #[inline(always)]
    pub fn take_reductions(&self) -> usize {
        self.0.take() / WORK_PER_REDUCTION
    }

    /// Calls `visit` on each element until it returns `Some`. If it never does, the error is the
    /// list's final tail.
    #[inline(always)]
    pub async fn find_in<'p, T>(
        &self,
        mut list: Term<'p>,
        mut visit: impl FnMut(Term<'p>) -> Option<T>,
    ) -> Result<T, Term<'p>> {
        loop {
            let (steps, outcome) = find_in_stretch(list, &mut visit);
            match outcome {
                Err(rest) if rest.is_cons() => list = rest,
                _ => {
                    self.note(steps);
                    return outcome;
                }
            }
            self.spend(WORK_PER_BREAK).await;
        }
    }

    /// Calls `step` with what is left of a list, and the most elements that it may take, until it
    /// has taken all. It gives how many it took, and the rest. An improper list is `badarg`.
    #[inline(always)]
    pub async fn in_stretches<'p>(
        &self,
        mut list: Term<'p>,
        mut step: impl FnMut(Term<'p>, usize) -> (usize, Term<'p>),
    ) -> Result<(), Failure<'p>> {
        while list.is_cons() {
            let taken;
            (taken, list) = step(list, WORK_PER_BREAK);
            self.spend(taken).await;
        }
        list.is_nil().then_some(()).or_badarg()
    }

    /// Gives each element of a list to `visit`. An improper list is `badarg`.
    #[inline(always)]
    pub async fn for_each<'p>(
        &self,
        list: Term<'p>,
        mut visit: impl FnMut(Term<'p>),
    ) -> Result<(), Failure<'p>> {
        let step = |element| {
            visit(element);
            None::<()>
        };
        (self.find_in(list, step).await == Err(Term::NIL)).then_some(()).or_badarg()
    }
}

/// Searches at most [`WORK_PER_BREAK`] elements. Returns the steps, and the match or the rest.
#[inline(always)]
fn find_in_stretch<'p, T>(
    mut list: Term<'p>,
    mut visit: impl FnMut(Term<'p>) -> Option<T>,
) -> (usize, Result<T, Term<'p>>) {
    for steps in 0..WORK_PER_BREAK {
        let Some((head, tail)) = list.as_cons() else { return (steps, Err(list)) };
        if let Some(answer) = visit(head) {
            return (steps, Ok(answer));
        }
        list = tail;
    }
    (WORK_PER_BREAK, Err(list))
}

/// A plain-function [`Pace::find_in`] for the `attempt` forms of the hottest natives, whose state
/// then stays in machine registers. `Some(None)` means no match, and `None` a long or improper
/// list.
#[inline(always)]
pub fn find_in_short<'p, T>(
    heap: Heap<'_>,
    list: Term<'p>,
    visit: impl FnMut(Term<'p>) -> Option<T>,
) -> Option<Option<T>> {
    let (steps, outcome) = find_in_stretch(list, visit);
    if steps >= WORK_PER_REDUCTION {
        heap.charge(steps / WORK_PER_REDUCTION);
    }
    outcome.map_or_else(|rest| rest.is_nil().then_some(None), |answer| Some(Some(answer)))
}

/// A plain-function [`Pace::in_stretches`]. `None` means a long or improper list.
#[inline(always)]
pub fn in_one_stretch<'p>(
    heap: Heap<'_>,
    step: impl FnOnce(usize) -> (usize, Term<'p>),
) -> Option<()> {
    let (steps, rest) = step(WORK_PER_BREAK);
    if steps >= WORK_PER_REDUCTION {
        heap.charge(steps / WORK_PER_REDUCTION);
    }
    rest.is_nil().then_some(())
}

/// A future that is pending once, or not at all.
#[must_use]
pub struct Break(bool);

impl Future for Break {
    type Output = ();

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<()> {
        if std::mem::take(&mut self.0) { Poll::Pending } else { Poll::Ready(()) }
    }
}

/// Runs an operation up to its next break. Gives its result if it has finished.
#[inline(always)]
pub fn until_break<T>(operation: Pin<&mut impl Future<Output = T>>) -> Option<T> {
    match operation.poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => Some(result),
        Poll::Pending => None,
    }
}

/// Runs an operation to its end, for callers that cannot suspend.
pub fn without_yielding<T>(pace: &Pace, operation: impl Future<Output = T>) -> T {
    let mut operation = pin!(operation);
    loop {
        match until_break(operation.as_mut()) {
            Some(result) => return result,
            None => pace.0.set(0),
        }
    }
}
