//! Natives that are nearly always short, and now and then long, written once as an `async fn`.
//!
//! The attempt form polls the function on the native stack, and gives up after a little work. The
//! task form then starts it afresh and may pause, so the function must have no effects.

use std::task::{Context, Poll, Waker};

use crate::prelude::*;

/// The most work that an attempt does, and so the most that is done twice.
const ATTEMPT_REDUCTIONS: isize = 256;

/// How many bytes are copied or scanned for one reduction.
pub const BYTES_PER_REDUCTION: usize = 512;

/// How many bytes to work on between two calls of [`Pace::work`].
pub const CHUNK_BYTES: usize = 64 * BYTES_PER_REDUCTION;

#[derive(Clone, Copy)]
pub struct Pace<'p> {
    pub process: &'p Process,
    /// In an attempt, the budget at which it gives up.
    floor: Option<isize>,
}

impl<'p> Pace<'p> {
    pub fn task(process: &'p Process) -> Self {
        Self { process, floor: None }
    }

    #[inline(always)]
    pub fn attempt<F: Future<Output = NativeResult<'p>>>(
        process: &'p Process,
        native: impl FnOnce(Self) -> F,
    ) -> Option<Term<'p>> {
        let pace = Self { process, floor: Some(process.reductions_left() - ATTEMPT_REDUCTIONS) };
        match std::pin::pin!(native(pace)).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => result.ok(),
            Poll::Pending => None,
        }
    }

    /// Spends reductions in the middle of the work.
    #[inline(always)]
    pub async fn work(self, reductions: usize) {
        let Some(floor) = self.floor else { return self.process.work(reductions).await };
        self.process.charge(reductions);
        if self.process.reductions_left() < floor {
            std::future::pending().await
        }
    }

    /// Gives up an attempt before a large allocation that it could not fill.
    #[inline(always)]
    pub async fn expect_bytes(self, bytes: usize) {
        if self.floor.is_some() && bytes > ATTEMPT_REDUCTIONS as usize * BYTES_PER_REDUCTION / 2 {
            std::future::pending().await
        }
    }
}

/// Declares natives, each as `"module" "name" arity => |pace, arguments| future;`.
macro_rules! paced {
    ($($module:literal $name:literal $arity:tt =>
        |$pace:ident $(, $argument:ident)*| $future:expr;)*) => {$(
        const _: () = {
            use $crate::native::paced::Pace;

            fn task<'p>(
                process: &'p Process,
                $($argument: Term<'p>),*
            ) -> impl Future<Output = NativeResult<'p>> {
                let $pace = Pace::task(process);
                $future
            }

            natives! {
                attempt $module $name $arity =>
                    |process, $($argument),*| Pace::attempt(process, |$pace| $future);
                task $module $name $arity => task;
            }
        };
    )*};
}
pub(crate) use paced;
