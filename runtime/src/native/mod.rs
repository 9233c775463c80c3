//! The door between generated code and Rust: macros that write the C shims of natives and
//! services around safe functions. A panic cannot cross it, since a C function does not unwind.

mod step;
pub mod task;
#[cfg(test)]
mod tests;

pub use self::step::{Resume, RuntimeFrame, Step, StepResult};
use crate::exception::Failure;
use crate::process::Process;
use crate::term::Term;

pub type NativeResult<'p> = Result<Term<'p>, Failure<'p>>;

/// What a stack trace calls a native.
pub struct NativeName {
    pub module: &'static str,
    pub function: &'static str,
}

/// Declares natives, each as `form "module" "name" arity => function;`. The function, a path or a
/// closure, takes `&'p Process` and a `Term<'p>` for each argument. By form it gives:
///
/// - `leaf`: a [`NativeResult`].
/// - `attempt`: an `Option<Term>`, where `None` leaves the call to one of the next two.
/// - `suspending`: a [`StepResult`].
/// - `task`: a future of a [`NativeResult`], from an `async fn`. See [`task`].
macro_rules! natives {
    ($($form:ident $module:literal $name:literal $arity:tt => $function:expr;)*) => {$(
        $crate::native::natives!(@arguments $arity $form $module $name $arity $function);
    )*};
    (@arguments 0 $($rest:tt)*) => { $crate::native::natives!(@shim [] $($rest)*); };
    (@arguments 1 $($rest:tt)*) => { $crate::native::natives!(@shim [a] $($rest)*); };
    (@arguments 2 $($rest:tt)*) => { $crate::native::natives!(@shim [a b] $($rest)*); };
    (@arguments 3 $($rest:tt)*) => { $crate::native::natives!(@shim [a b c] $($rest)*); };
    (@arguments 4 $($rest:tt)*) => { $crate::native::natives!(@shim [a b c d] $($rest)*); };
    (@arguments 5 $($rest:tt)*) => { $crate::native::natives!(@shim [a b c d e] $($rest)*); };
    (@arguments 6 $($rest:tt)*) => { $crate::native::natives!(@shim [a b c d e f] $($rest)*); };
    (@term $lifetime:lifetime $argument:ident) => { $crate::term::Term<$lifetime> };
    (@name $module:literal $name:literal) => {
        &$crate::native::NativeName { module: $module, function: $name }
    };
    (@typed $function:expr, [$($argument:ident)*] $result:ty) => {{
        let function: for<'p> fn(
            &'p $crate::process::Process,
            $($crate::native::natives!(@term 'p $argument)),*
        ) -> $result = $function;
        function
    }};
    (@shim [$($argument:ident)*] leaf
        $module:literal $name:literal $arity:tt $function:expr) => {
        const _: () = {
            #[unsafe(export_name = concat!("joist.leaf.", $module, ":", $name, "/", $arity))]
            extern "C" fn shim<'a>(
                process: &'a $crate::process::Process,
                $($argument: $crate::term::Term<'a>),*
            ) -> usize {
                let function = $crate::native::natives!(
                    @typed $function, [$($argument)*] $crate::native::NativeResult<'p>
                );
                match function(process, $($argument),*) {
                    Ok(result) => result.word(),
                    Err(failure) => {
                        let name = $crate::native::natives!(@name $module $name);
                        process.record(failure, Some(name), &[$($argument),*])
                    }
                }
            }
        };
    };
    (@shim [$($argument:ident)*] attempt
        $module:literal $name:literal $arity:tt $function:expr) => {
        const _: () = {
            #[unsafe(export_name = concat!("joist.attempt.", $module, ":", $name, "/", $arity))]
            extern "C" fn shim<'a>(
                process: &'a $crate::process::Process,
                $($argument: $crate::term::Term<'a>),*
            ) -> usize {
                let function = $crate::native::natives!(
                    @typed $function, [$($argument)*] Option<$crate::term::Term<'p>>
                );
                $crate::native::ServiceResult::into_word(function(process, $($argument),*), process)
            }
        };
    };
    (@shim [$($argument:ident)*] $form:ident
        $module:literal $name:literal $arity:tt $function:expr) => {
        const _: () = {
            #[unsafe(export_name = concat!("joist.suspending.", $module, ":", $name, "/", $arity))]
            extern "C" fn shim(process: &$crate::process::Process) -> $crate::process::label::Code {
                // SAFETY: at an entry the registers hold the arguments.
                let [$($argument),*] = unsafe { process.arguments() };
                let name = $crate::native::natives!(@name $module $name);
                $crate::native::natives!(@$form process name [$($argument)*] $function)
            }
        };
    };
    (@suspending $process:ident $name:ident [$($argument:ident)*] $function:expr) => {{
        let function = $crate::native::natives!(
            @typed $function, [$($argument)*] $crate::native::StepResult<'p>
        );
        $process.finish_step(function($process, $($argument),*), Some($name), &[$($argument),*])
    }};
    (@task $process:ident $name:ident [$($argument:ident)*] $function:expr) => {
        $process.start_task(async move {
            let result = $function($process, $($argument),*).await;
            $process.finish_step(result.map(Into::into), Some($name), &[$($argument),*])
        })
    };
}
pub(crate) use natives;

/// Declares the services of [`joist_abi::service`], each as `kind "name"(process, operands) =>
/// expression;`. The expression is any [`ServiceResult`]. By kind, the operands are:
///
/// - `terms`: each a `Term`.
/// - `variadic`: a `Term` and a slice of the further ones.
/// - `words`: each a `usize`.
macro_rules! services {
    ($($kind:ident $name:literal($process:ident $(, $operand:ident)*) => $body:expr;)*) => {$(
        const _: () = {
            $crate::native::services!(@$kind $name $process [$($operand)*] $body);
        };
    )*};
    (@terms $name:literal $process:ident [$($operand:ident)*] $body:expr) => {
        #[unsafe(export_name = concat!("joist_", $name))]
        extern "C" fn shim(
            $process: &$crate::process::Process,
            $($operand: $crate::term::Term<'_>),*
        ) -> usize {
            $crate::native::ServiceResult::into_word($body, $process)
        }
    };
    (@variadic $name:literal $process:ident [$first:ident $rest:ident] $body:expr) => {
        #[unsafe(export_name = concat!("joist_", $name))]
        unsafe extern "C" fn shim<'p>(
            $process: &'p $crate::process::Process,
            $first: $crate::term::Term<'p>,
            address: *const $crate::term::Term<'p>,
            count: usize,
        ) -> usize {
            // SAFETY: generated code passes that many terms, which nothing changes meanwhile.
            let $rest = unsafe { std::slice::from_raw_parts(address, count) };
            $crate::native::ServiceResult::into_word($body, $process)
        }
    };
    (@words $name:literal $process:ident [$($operand:ident)*] $body:expr) => {
        #[unsafe(export_name = concat!("joist_", $name))]
        extern "C" fn shim($process: &$crate::process::Process, $($operand: usize),*) -> usize {
            $crate::native::ServiceResult::into_word($body, $process)
        }
    };
}
pub(crate) use services;

/// Declares a kind of frame that natives push: `frame!(static NAME: slots => function);`. When
/// the process returns to it, the frame is popped and the function gets the process, the result and
/// the slots as an array. It gives a [`StepResult`].
macro_rules! frame {
    ($(#[$doc:meta])* $visibility:vis static $name:ident: $slots:literal => $function:expr) => {
        $(#[$doc])*
        $visibility static $name: $crate::native::RuntimeFrame<$slots> = {
            const FUNCTION: $crate::native::Resume<$slots> = $function;
            unsafe extern "C" fn resume(
                process: *mut $crate::process::Process,
            ) -> $crate::process::label::Code {
                // SAFETY: this is called with the running process, on a return to this frame.
                unsafe { $crate::native::RuntimeFrame::<$slots>::resume(&*process, FUNCTION) }
            }
            $crate::native::RuntimeFrame::new(resume)
        };
    };
}
pub(crate) use frame;

/// What a service may give: a term, a word, nothing, or one of these that can fail silently (an
/// `Option`) or with an exception (a `Result`).
pub trait ServiceResult {
    fn into_word(self, process: &Process) -> usize;
}

impl ServiceResult for Term<'_> {
    #[inline(always)]
    fn into_word(self, _: &Process) -> usize {
        self.word()
    }
}

impl ServiceResult for usize {
    #[inline(always)]
    fn into_word(self, _: &Process) -> usize {
        self
    }
}

impl ServiceResult for () {
    #[inline(always)]
    fn into_word(self, _: &Process) -> usize {
        Term::NIL.word()
    }
}

impl<T: ServiceResult> ServiceResult for Option<T> {
    #[inline(always)]
    fn into_word(self, process: &Process) -> usize {
        self.map_or(crate::term::layout::NONE, |value| value.into_word(process))
    }
}

impl<T: ServiceResult> ServiceResult for Result<T, Failure<'_>> {
    #[inline(always)]
    fn into_word(self, process: &Process) -> usize {
        match self {
            Ok(value) => value.into_word(process),
            Err(failure) => process.record(failure, None, &[]),
        }
    }
}
