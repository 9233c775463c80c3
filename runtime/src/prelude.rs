//! What nearly every native needs.

pub(crate) use joist_abi::term::Kind;

pub(crate) use crate::atom::{Atom, atom};
pub(crate) use crate::exception::{Class, Failure, OrBadarg};
pub(crate) use crate::heap::Heap;
pub(crate) use crate::native::{NativeResult, Step, StepResult, frame, natives, services};
pub(crate) use crate::process::{Process, Root};
pub(crate) use crate::term::{Bits, ListBuilder, OwnedTerm, Term};
