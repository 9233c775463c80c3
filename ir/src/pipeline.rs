//! The way from a program in SSA form to the modules that a backend compiles.

use std::hash::Hasher;

use crate::ssa::{Function, Origin, Program};
use crate::{FunctionName, Level, WordSize, frame};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    pub word: WordSize,
    pub level: Level,
    /// Whether blocks carry their source lines.
    pub debug_lines: bool,
    /// Whether code reports each entry, return and tail call to the runtime.
    pub trace: bool,
}

/// A program divided into units, which can be compiled in any order and on any thread.
pub struct Plan<'p> {
    program: &'p Program,
    units: Vec<Unit>,
}

/// The functions that share a body.
#[derive(Debug)]
pub struct Unit {
    /// The function that the body is named after.
    pub name: FunctionName,
    pub origin: Origin,
    /// About how many instructions it has.
    pub weight: usize,
}

/// A function that is beyond what joist can compile.
#[derive(Debug, thiserror::Error)]
#[error("{function} {problem}")]
pub struct LimitError {
    pub function: FunctionName,
    pub problem: &'static str,
}

impl<'p> Plan<'p> {
    /// The program must pass the verifier.
    pub fn new(program: &'p Program, _options: Options) -> Self {
        Self { program, units: Vec::new() }
    }

    pub fn units(&self) -> &[Unit] {
        &self.units
    }

    /// Hashes all that the unit's code depends on, besides the compiler itself and the backend.
    pub fn fingerprint(&self, _unit: &Unit, _hasher: &mut impl Hasher) {}

    /// The unit's functions as they are just before `lower_frames`.
    pub fn optimize(&self, _unit: &Unit) -> Vec<Function> {
        self.program.functions.clone()
    }

    /// One module with the bodies of the given units, and the data that they use.
    pub fn lower_frames(&self, _units: &[&Unit]) -> Result<frame::Module, LimitError> {
        Err(LimitError { function: self.program.start.clone(), problem: "cannot be lowered yet" })
    }

    /// The one module of the program's own: atoms, exports and the entries that have no code.
    pub fn tables(&self) -> frame::Module {
        frame::Module::new(WordSize::Bits64)
    }
}
