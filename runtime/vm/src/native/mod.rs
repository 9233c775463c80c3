//! How natives are declared: macros that write C shims around safe functions. A panic cannot cross
//! a shim, since a C function does not unwind.

pub mod paced;
mod resumption;
pub(crate) mod step;
pub(crate) mod task;
#[cfg(test)]
mod tests;

use joist_term::{Failure, Term};

pub use self::resumption::Resumption;
pub use self::step::{Step, StepResult};

pub type NativeResult<'p> = Result<Term<'p>, Failure<'p>>;

/// The name of a native in a stack trace.
pub struct NativeName {
    pub module: &'static str,
    pub function: &'static str,
}

/// What the macros' output calls.
#[doc(hidden)]
pub mod shim {
    pub use joist_term::pace::Pace;
    pub use joist_term::{NONE, Term};

    pub use super::step::{arguments, finish};
    pub use super::task::{MovesWithProcess, start};
    pub use crate::exception::record;
    pub use crate::process::label::Code;
}

/// Declares natives, each as `form "module" "name" arity => function;`. The function, a path or a
/// closure, takes an [`Env<'p>`](crate::Env) and a `Term<'p>` for each argument. The form decides
/// what it returns:
///
/// - `leaf`: a [`NativeResult`].
/// - `guard`: the same, from a function that takes only the [`Heap`](joist_term::Heap). Match
///   specifications call these too.
/// - `attempt`: an `Option<Term>`. `None` falls back on the native's `suspending` or `task` form.
/// - `suspending`: a [`StepResult`].
/// - `task`: a future of a [`NativeResult`], from an `async fn`.
///
/// The heap is not collected while a task is paused, so it keeps its terms, iterators and builders
/// in ordinary variables. It is dropped if the process is killed.
///
/// ```
/// # use joist_vm::prelude::*;
/// async fn count<'p>(env: Env<'p>, list: Term<'p>) -> NativeResult<'p> {
///     let length = list.list_length().or_badarg()?;
///     env.work(length).await;
///     Ok(Term::count(length))
/// }
///
/// natives! { task "example" "count" 1 => count; }
/// ```
///
/// A task may resume on another thread, so what it holds across an `await` must be `Send`:
///
/// ```compile_fail
/// # use joist_vm::prelude::*;
/// async fn count<'p>(env: Env<'p>, list: Term<'p>) -> NativeResult<'p> {
///     let length = std::rc::Rc::new(list.list_length().or_badarg()?);
///     env.work(*length).await;
///     Ok(Term::count(*length))
/// }
///
/// natives! { task "example" "count" 1 => count; }
/// ```
#[macro_export]
macro_rules! natives {
    ($($form:ident $module:literal $name:literal $arity:tt => $function:expr;)*) => {$(
        const _: () = {
            $crate::natives!(@arguments $arity $form $module $name $arity $function);
        };
    )*};
    (@arguments 0 $($rest:tt)*) => { $crate::natives!(@shim [] $($rest)*); };
    (@arguments 1 $($rest:tt)*) => { $crate::natives!(@shim [a] $($rest)*); };
    (@arguments 2 $($rest:tt)*) => { $crate::natives!(@shim [a b] $($rest)*); };
    (@arguments 3 $($rest:tt)*) => { $crate::natives!(@shim [a b c] $($rest)*); };
    (@arguments 4 $($rest:tt)*) => { $crate::natives!(@shim [a b c d] $($rest)*); };
    (@arguments 5 $($rest:tt)*) => { $crate::natives!(@shim [a b c d e] $($rest)*); };
    (@arguments 6 $($rest:tt)*) => { $crate::natives!(@shim [a b c d e f] $($rest)*); };
    (@arguments 7 $($rest:tt)*) => { $crate::natives!(@shim [a b c d e f g] $($rest)*); };
    (@term $lifetime:lifetime $argument:ident) => { $crate::native::shim::Term<$lifetime> };
    (@function [$($argument:ident)*] $result:ty) => {
        for<'p> fn($crate::Env<'p>, $($crate::natives!(@term 'p $argument)),*) -> $result
    };
    (@name $module:literal $name:literal) => {
        Some(&$crate::native::NativeName { module: $module, function: $name })
    };
    // The user's function stands outside each shim, so that it is not in an unsafe context.
    (@shim [$($argument:ident)*] leaf $module:literal $name:literal $arity:tt $function:expr) => {
        const FUNCTION: $crate::natives!(
            @function [$($argument)*] $crate::native::NativeResult<'p>
        ) = $function;

        #[unsafe(export_name = concat!("joist.leaf.", $module, ":", $name, "/", $arity))]
        extern "C" fn shim<'p>(
            env: $crate::Env<'p>,
            $($argument: $crate::native::shim::Term<'p>),*
        ) -> usize {
            match FUNCTION(env, $($argument),*) {
                Ok(result) => result.word(),
                Err(failure) => {
                    let name = $crate::natives!(@name $module $name);
                    $crate::native::shim::record(env, failure, name, &[$($argument),*])
                }
            }
        }
    };
    (@shim [$($argument:ident)*] guard $module:literal $name:literal $arity:tt $function:expr) => {
        $crate::natives!(@shim [$($argument)*] leaf $module $name $arity
            |env, $($argument),*| ($function)(env.heap(), $($argument),*));
    };
    (@shim [$($argument:ident)*] attempt
        $module:literal $name:literal $arity:tt $function:expr) => {
        const FUNCTION: $crate::natives!(
            @function [$($argument)*] Option<$crate::native::shim::Term<'p>>
        ) = $function;

        #[unsafe(export_name = concat!("joist.attempt.", $module, ":", $name, "/", $arity))]
        extern "C" fn shim<'p>(
            env: $crate::Env<'p>,
            $($argument: $crate::native::shim::Term<'p>),*
        ) -> usize {
            FUNCTION(env, $($argument),*).map_or($crate::native::shim::NONE, |result| result.word())
        }
    };
    (@shim [$($argument:ident)*] suspending
        $module:literal $name:literal $arity:tt $function:expr) => {
        const FUNCTION: $crate::natives!(
            @function [$($argument)*] $crate::native::StepResult<'p>
        ) = $function;

        #[unsafe(export_name = concat!("joist.suspending.", $module, ":", $name, "/", $arity))]
        unsafe extern "C" fn shim(env: $crate::Env<'_>) -> $crate::native::shim::Code {
            use $crate::native::shim;
            let name = $crate::natives!(@name $module $name);
            // SAFETY: this is the code of an entry, where the registers hold the arguments.
            unsafe {
                let [$($argument),*] = shim::arguments(env);
                shim::finish(env, FUNCTION(env, $($argument),*), name, &[$($argument),*])
            }
        }
    };
    (@shim [$($argument:ident)*] task $module:literal $name:literal $arity:tt $function:expr) => {
        #[inline(always)]
        #[allow(clippy::too_many_arguments)]
        fn future_of_native<'p>(
            env: $crate::Env<'p>,
            $($argument: $crate::native::shim::Term<'p>),*
        ) -> impl Future<Output = $crate::native::NativeResult<'p>>
            + $crate::native::shim::MovesWithProcess
            + use<'p> {
            ($function)(env, $($argument),*)
        }

        #[unsafe(export_name = concat!("joist.suspending.", $module, ":", $name, "/", $arity))]
        unsafe extern "C" fn shim(env: $crate::Env<'_>) -> $crate::native::shim::Code {
            use $crate::native::shim;
            let name = $crate::natives!(@name $module $name);
            // SAFETY: this is the code of an entry, where the registers hold the arguments. The
            // rest of the task may change threads, as the native's own future may.
            unsafe {
                let [$($argument),*] = shim::arguments(env);
                shim::start(env, async move {
                    let result = future_of_native(env, $($argument),*).await;
                    shim::finish(env, result.map(Into::into), name, &[$($argument),*])
                })
            }
        }
    };
}
