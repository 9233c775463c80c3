//! The verifiers of both forms.
//!
//! What passes can be compiled. They do not check what code assumes about its terms, such as that
//! the operand of `head` is a list cell.

mod body;
mod dominance;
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

/// A broken rule, without the name of the function or symbol yet.
struct Violation {
    place: Option<Place>,
    problem: String,
}

type Checked<T = ()> = Result<T, Violation>;

impl Violation {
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

/// Returns a [`Violation`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($problem:tt)+) => {
        if !$condition {
            return Err($crate::verify::Violation::new(format!($($problem)+)));
        }
    };
}
use require;

fn require_count(what: impl fmt::Display, wanted: usize, given: usize) -> Checked {
    let plural = if wanted == 1 { "" } else { "s" };
    require!(wanted == given, "{what} takes {wanted} value{plural}, but is given {given}");
    Ok(())
}
