//! Checks that a program in either form keeps the rules of that form.
//!
//! What passes can be compiled. The verifier does not check the promises that code makes about its
//! terms, such as that the operand of `head` is a list cell.

mod body;
mod flow;
mod function;
mod module;
mod operation;
mod program;

use std::fmt;

pub use function::function;
pub use module::module;
pub(crate) use operation::failure;
pub use program::program;
pub(crate) use program::{Reference, external_funs, references};

/// The first rule that was found broken.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct VerifyError {
    /// The function, the symbol or the module that is at fault.
    pub subject: String,
    pub(crate) place: Option<Place>,
    pub problem: String,
}

/// A point in a block: 0 is its start, instruction `n` is at `n + 1`, and the terminator follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub block: usize,
    pub step: usize,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "in {}", self.subject)?;
        if let Some(place) = self.place {
            write!(out, ", block{}", place.block)?;
        }
        write!(out, ": {}", self.problem)
    }
}

/// A broken rule, before it is known whose it is.
struct Fault {
    place: Option<Place>,
    problem: String,
}

type Checked<T = ()> = Result<T, Fault>;

impl Fault {
    fn new(problem: String) -> Self {
        Self { place: None, problem }
    }

    fn at(self, place: Place) -> Self {
        Self { place: self.place.or(Some(place)), ..self }
    }

    fn of(self, subject: impl fmt::Display) -> VerifyError {
        VerifyError { subject: subject.to_string(), place: self.place, problem: self.problem }
    }
}

/// Leaves the function with a [`Fault`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($problem:tt)+) => {
        if !$condition {
            return Err($crate::verify::Fault::new(format!($($problem)+)));
        }
    };
}
use require;

fn require_count(what: impl fmt::Display, wanted: usize, given: usize) -> Checked {
    let plural = if wanted == 1 { "" } else { "s" };
    require!(wanted == given, "{what} takes {wanted} value{plural}, but is given {given}");
    Ok(())
}
