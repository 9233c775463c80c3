//! The services of [`joist_abi::service`]: what generated code calls for Erlang's own syntax.
//!
//! The services for stacks, calls, exceptions and `receive` are in the modules for those subjects.

mod bit_construction;
mod bit_matching;
mod bit_room;
mod maps;
mod terms;

use joist_term::NONE;

use crate::prelude::*;

/// Declares services, each as `kind "name"(env, operands) => expression;`. The expression is any
/// [`ServiceResult`]. By kind, the operands are:
///
/// - `terms`: each a `Term`.
/// - `variadic`: a `Term` and a slice of the further ones.
/// - `words`: each a `usize`.
macro_rules! services {
    ($($kind:ident $name:literal($env:ident $(, $operand:ident)*) => $body:expr;)*) => {$(
        #[allow(unsafe_code)]
        const _: () = {
            $crate::services::services!(@$kind $name $env [$($operand)*] $body);
        };
    )*};
    (@terms $name:literal $env:ident [$($operand:ident)*] $body:expr) => {
        #[unsafe(export_name = concat!("joist_", $name))]
        extern "C" fn shim<'p>(
            $env: $crate::Env<'p>,
            $($operand: joist_term::Term<'p>),*
        ) -> usize {
            $crate::services::ServiceResult::into_word($body, $env)
        }
    };
    (@variadic $name:literal $env:ident [$first:ident $rest:ident] $body:expr) => {
        #[unsafe(export_name = concat!("joist_", $name))]
        unsafe extern "C" fn shim<'p>(
            $env: $crate::Env<'p>,
            $first: joist_term::Term<'p>,
            address: *const joist_term::Term<'p>,
            count: usize,
        ) -> usize {
            // SAFETY: generated code passes that many terms, which nothing changes meanwhile.
            let $rest = unsafe { std::slice::from_raw_parts(address, count) };
            $crate::services::ServiceResult::into_word($body, $env)
        }
    };
    (@words $name:literal $env:ident [$($operand:ident)*] $body:expr) => {
        #[unsafe(export_name = concat!("joist_", $name))]
        extern "C" fn shim($env: $crate::Env<'_>, $($operand: usize),*) -> usize {
            $crate::services::ServiceResult::into_word($body, $env)
        }
    };
}
pub(crate) use services;

/// What a service may give: a term, a word, nothing, or one of these that can fail silently (an
/// `Option`) or with an exception (a `Result`).
pub(crate) trait ServiceResult<'p> {
    fn into_word(self, env: Env<'p>) -> usize;
}

impl<'p> ServiceResult<'p> for Term<'p> {
    #[inline(always)]
    fn into_word(self, _: Env<'p>) -> usize {
        self.word()
    }
}

impl ServiceResult<'_> for usize {
    #[inline(always)]
    fn into_word(self, _: Env<'_>) -> usize {
        self
    }
}

impl ServiceResult<'_> for () {
    #[inline(always)]
    fn into_word(self, _: Env<'_>) -> usize {
        Term::NIL.word()
    }
}

impl<'p, T: ServiceResult<'p>> ServiceResult<'p> for Option<T> {
    #[inline(always)]
    fn into_word(self, env: Env<'p>) -> usize {
        self.map_or(NONE, |value| value.into_word(env))
    }
}

impl<'p, T: ServiceResult<'p>> ServiceResult<'p> for Result<T, Failure<'p>> {
    #[inline(always)]
    fn into_word(self, env: Env<'p>) -> usize {
        match self {
            Ok(value) => value.into_word(env),
            Err(failure) => crate::exception::record(env, failure, None, &[]),
        }
    }
}
