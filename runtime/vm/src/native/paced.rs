//! Natives whose `attempt` and `task` forms both run one [paced](joist_term::pace) operation.
//!
//! The attempt gives up at the first break, so a short call allocates nothing and a long one wastes
//! little. The task lets other processes run at a break if the slice has ended.
//!
//! A call that is too long for the attempt repeats its first stretch in the task. So if a process's
//! last call of a native was long, its next call skips the attempt.

use std::pin::pin;

use joist_term::pace::{Pace, until_break};

use crate::prelude::*;

/// The result of an operation that succeeds before its first break.
#[inline(always)]
pub fn attempt<'p>(
    env: Env<'p>,
    pace: &Pace,
    operation: impl Future<Output = NativeResult<'p>>,
) -> Option<Term<'p>> {
    let result = until_break(pin!(operation))?.ok()?;
    env.charge(pace.take_reductions());
    Some(result)
}

/// The bit in which a process notes that its last call of a native was long. Natives may share a
/// bit, which can only cost time.
#[derive(Clone, Copy)]
pub struct LongCallFlag(u16);

impl LongCallFlag {
    pub const fn of(native: &str) -> Self {
        let word = joist_abi::atom::word(native, joist_abi::WordSize::Bits32);
        Self(1 << joist_abi::atom::first_place(word, u16::BITS as usize))
    }

    #[inline(always)]
    pub fn is_set(self, env: Env<'_>) -> bool {
        env.process().long_calls.get() & self.0 != 0
    }

    #[inline(always)]
    fn set(self, env: Env<'_>, is_long: bool) {
        env.process()
            .long_calls
            .update(|bits| if is_long { bits | self.0 } else { bits & !self.0 });
    }
}

/// Runs an operation within a task.
#[inline(always)]
pub async fn run<T>(
    env: Env<'_>,
    pace: &Pace,
    flag: LongCallFlag,
    operation: impl Future<Output = T>,
) -> T {
    let mut operation = pin!(operation);
    flag.set(env, false);
    loop {
        if let Some(result) = until_break(operation.as_mut()) {
            env.charge(pace.take_reductions());
            return result;
        }
        flag.set(env, true);
        env.work(pace.take_reductions()).await;
    }
}

/// Declares natives as `form "module" "name" arity (arguments) => function;`, where the function
/// is an `async fn` of the [`Env`], a [`Pace`] and the arguments.
///
/// - `pure`: it has no side effect before its last break, so it can be abandoned and restarted. A
///   hand-written attempt may follow the function, after a comma.
/// - `effect`: it cannot be restarted, so it has only the `task` form.
#[macro_export]
macro_rules! paced_natives {
    ($(
        $form:ident $module:literal $name:literal $arity:tt $names:tt =>
            $function:expr $(, $attempt:expr)?;
    )*) => {$(
        $crate::paced_natives!(@$form $module $name $arity $names $function $(, $attempt)?);
    )*};
    (@pure $module:literal $name:literal $arity:tt ($($argument:ident),*) $function:expr) => {
        $crate::paced_natives!(
            @pure $module $name $arity ($($argument),*) $function,
            |env, $($argument),*| {
                let pace = $crate::native::shim::Pace::new();
                $crate::native::paced::attempt(env, &pace, ($function)(env, &pace, $($argument),*))
            }
        );
    };
    (@pure $module:literal $name:literal $arity:tt ($($argument:ident),*)
        $function:expr, $attempt:expr) => {
        $crate::natives! {
            attempt $module $name $arity => |env, $($argument),*| {
                let attempt: $crate::natives!(
                    @function [$($argument)*] Option<$crate::native::shim::Term<'p>>
                ) = $attempt;
                let flag = const { $crate::native::paced::LongCallFlag::of($name) };
                if flag.is_set(env) { None } else { attempt(env, $($argument),*) }
            };
        }
        $crate::paced_natives!(@effect $module $name $arity ($($argument),*) $function);
    };
    (@effect $module:literal $name:literal $arity:tt ($($argument:ident),*) $function:expr) => {
        const _: () = {
            async fn paced_task<'p>(
                env: $crate::Env<'p>,
                $($argument: $crate::native::shim::Term<'p>),*
            ) -> $crate::native::NativeResult<'p> {
                let pace = $crate::native::shim::Pace::new();
                let operation = ($function)(env, &pace, $($argument),*);
                let flag = const { $crate::native::paced::LongCallFlag::of($name) };
                $crate::native::paced::run(env, &pace, flag, operation).await
            }
            $crate::natives! { task $module $name $arity => paced_task; }
        };
    };
}
