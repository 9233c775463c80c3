//! Long operations, written once as `async fn`s and run in either form of a native.
//!
//! An operation counts its work on a [`Pace`], and comes to a *break* after each stretch. The
//! attempt form gives up at the first, so a short call allocates nothing and a long one wastes
//! little. The suspending form lets other processes run at a break if the slice has ended.
//!
//! A call that is just too long does its first stretch twice. So a process that has made a long
//! call of a native skips the attempt at its next one: see [`Habit`].

use std::cell::Cell;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use crate::prelude::*;

/// The work between two breaks. A unit is about a step along a list.
pub(crate) const STRETCH: usize = 2048;
const WORK_PER_REDUCTION: usize = 16;

/// The work that has been done since the last break.
pub(crate) struct Pace(Cell<usize>);

impl Pace {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self(Cell::new(0))
    }

    /// Counts work where there can be no break.
    #[inline(always)]
    pub(crate) fn note(&self, work: usize) {
        self.0.set(self.0.get() + work);
    }

    #[inline(always)]
    pub(crate) fn is_due(&self) -> bool {
        self.0.get() >= STRETCH
    }

    /// Counts work, and takes a break if one is due.
    #[inline(always)]
    pub(crate) fn spend(&self, work: usize) -> Break {
        self.note(work);
        Break(self.is_due())
    }

    #[inline(always)]
    fn take_reductions(&self) -> usize {
        self.0.take() / WORK_PER_REDUCTION
    }

    /// Gives each head of a list to `visit` until that has an answer, or else gives the last tail.
    #[inline(always)]
    pub(crate) async fn find_in<'p, T>(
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
            self.spend(STRETCH).await;
        }
    }

    /// Gives each element of a list to `visit`. An improper list is `badarg`.
    #[inline(always)]
    pub(crate) async fn for_each<'p>(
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

/// The steps taken, and the answer or what is left of the list.
#[inline(always)]
fn find_in_stretch<'p, T>(
    mut list: Term<'p>,
    mut visit: impl FnMut(Term<'p>) -> Option<T>,
) -> (usize, Result<T, Term<'p>>) {
    for steps in 0..STRETCH {
        let Some((head, tail)) = list.as_cons() else { return (steps, Err(list)) };
        if let Some(answer) = visit(head) {
            return (steps, Ok(answer));
        }
        list = tail;
    }
    (STRETCH, Err(list))
}

/// For the attempts of the hottest natives, which are written out so that their state stays in
/// machine registers. Gives the answer if there is one, or `None` if the list is long or improper.
#[inline(always)]
pub(crate) fn find_in_short<'p, T>(
    heap: &Heap,
    list: Term<'p>,
    visit: impl FnMut(Term<'p>) -> Option<T>,
) -> Option<Option<T>> {
    let (steps, outcome) = find_in_stretch(list, visit);
    if steps >= WORK_PER_REDUCTION {
        heap.charge(steps / WORK_PER_REDUCTION);
    }
    outcome.map_or_else(|rest| rest.is_nil().then_some(None), |answer| Some(Some(answer)))
}

/// A future that is pending once, or not at all.
#[must_use]
pub(crate) struct Break(bool);

impl Future for Break {
    type Output = ();

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<()> {
        if std::mem::take(&mut self.0) { Poll::Pending } else { Poll::Ready(()) }
    }
}

#[inline(always)]
fn until_break<T>(operation: Pin<&mut impl Future<Output = T>>) -> Option<T> {
    match operation.poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => Some(result),
        Poll::Pending => None,
    }
}

/// Runs an operation to its end, for callers that cannot suspend.
pub(crate) fn without_yielding<T>(pace: &Pace, operation: impl Future<Output = T>) -> T {
    let mut operation = pin!(operation);
    loop {
        match until_break(operation.as_mut()) {
            Some(result) => return result,
            None => pace.0.set(0),
        }
    }
}

/// The result of an operation that succeeds before its first break.
#[inline(always)]
pub(crate) fn attempt<'p>(
    process: &Process,
    pace: &Pace,
    operation: impl Future<Output = NativeResult<'p>>,
) -> Option<Term<'p>> {
    let result = until_break(pin!(operation))?.ok()?;
    process.charge(pace.take_reductions());
    Some(result)
}

/// A native's bit in a process's record of those whose last call was long. Natives that share a bit
/// only mislead each other about the quicker form.
#[derive(Clone, Copy)]
pub(crate) struct Habit(u16);

impl Habit {
    pub(crate) const fn of(native: &str) -> Self {
        let word = joist_abi::atom::word(native, joist_abi::WordSize::Bits32);
        Self(1 << joist_abi::atom::first_place(word, u16::BITS as usize))
    }

    #[inline(always)]
    pub(crate) fn is_long(self, process: &Process) -> bool {
        process.long_natives.get() & self.0 != 0
    }

    #[inline(always)]
    fn set_long(self, process: &Process, is_long: bool) {
        process.long_natives.update(|bits| if is_long { bits | self.0 } else { bits & !self.0 });
    }
}

/// Runs an operation within a task.
#[inline(always)]
pub(crate) async fn run<T>(
    process: &Process,
    pace: &Pace,
    habit: Habit,
    operation: impl Future<Output = T>,
) -> T {
    let mut operation = pin!(operation);
    habit.set_long(process, false);
    loop {
        if let Some(result) = until_break(operation.as_mut()) {
            process.charge(pace.take_reductions());
            return result;
        }
        habit.set_long(process, true);
        process.work(pace.take_reductions()).await;
    }
}

/// Declares natives as `form "module" "name" arity (arguments) => function;`, where the function
/// is an `async fn` of the process, a [`Pace`] and the arguments.
///
/// - `pure`: it has no effect before its last break, so it may be given up and started again. After
///   a comma may come an attempt that is written by hand.
/// - `effect`: it gets only the suspending form.
macro_rules! paced_natives {
    ($(
        $form:ident $module:literal $name:literal $arity:tt $names:tt =>
            $function:expr $(, $attempt:expr)?;
    )*) => {$(
        $crate::paced::paced_natives!(@$form $module $name $arity $names $function $(, $attempt)?);
    )*};
    (@pure $module:literal $name:literal $arity:tt ($($argument:ident),*) $function:expr) => {
        $crate::paced::paced_natives!(
            @pure $module $name $arity ($($argument),*) $function,
            |process, $($argument),*| {
                let pace = $crate::paced::Pace::new();
                $crate::paced::attempt(process, &pace, ($function)(process, &pace, $($argument),*))
            }
        );
    };
    (@pure $module:literal $name:literal $arity:tt ($($argument:ident),*)
        $function:expr, $attempt:expr) => {
        $crate::native::natives! {
            attempt $module $name $arity => |process, $($argument),*| {
                let attempt = $crate::native::natives!(
                    @typed $attempt, [$($argument)*] Option<$crate::term::Term<'p>>
                );
                let habit = const { $crate::paced::Habit::of($name) };
                if habit.is_long(process) { None } else { attempt(process, $($argument),*) }
            };
        }
        $crate::paced::paced_natives!(@effect $module $name $arity ($($argument),*) $function);
    };
    (@effect $module:literal $name:literal $arity:tt ($($argument:ident),*) $function:expr) => {
        const _: () = {
            async fn task<'p>(
                process: &'p $crate::process::Process,
                $($argument: $crate::term::Term<'p>),*
            ) -> $crate::native::NativeResult<'p> {
                let pace = $crate::paced::Pace::new();
                let operation = ($function)(process, &pace, $($argument),*);
                let habit = const { $crate::paced::Habit::of($name) };
                $crate::paced::run(process, &pace, habit, operation).await
            }
            $crate::native::natives! { task $module $name $arity => task; }
        };
    };
}
pub(crate) use paced_natives;
