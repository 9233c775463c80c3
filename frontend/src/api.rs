//! The entry points.

use std::fmt;

use joist_ir::{Atom, Constant, FunctionName, ssa};

use crate::{BeamError, Error, Natives, Request};

/// A `.beam` file whose tables have been read. Code and literals are decoded when asked for.
pub struct Beam {
    name: Atom,
    exports: Vec<(Atom, u8)>,
    imports: Vec<FunctionName>,
}

fn unwritten() -> BeamError {
    BeamError::Unsupported("bytecode".into())
}

impl Beam {
    pub fn parse(_bytes: Vec<u8>) -> Result<Self, BeamError> {
        Err(unwritten())
    }
    pub fn name(&self) -> &Atom {
        &self.name
    }
    pub fn exports(&self) -> &[(Atom, u8)] {
        &self.exports
    }
    pub fn imports(&self) -> &[FunctionName] {
        &self.imports
    }
}

/// A term in external format, with its version byte.
pub fn decode_term(_bytes: &[u8]) -> Result<Constant, BeamError> {
    Err(unwritten())
}

/// Every function of a module that has code.
pub fn translate_module(_beam: &Beam, _natives: &Natives) -> Result<Vec<ssa::Function>, BeamError> {
    Err(unwritten())
}

pub struct Reached {
    pub program: ssa::Program,
    pub warnings: Vec<Warning>,
    pub chains: Chains,
}

pub fn reach(request: &Request) -> Result<Reached, Error> {
    Err(Error::MissingFunction(request.start.clone()))
}

/// Displays as a sentence without the file and the line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Warning {
    pub file: String,
    pub line: u32,
    pub function: FunctionName,
    pub kind: WarningKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum WarningKind {
    Undefined,
    Unsupported,
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.function)
    }
}

pub struct Chains;

impl Chains {
    /// From a root to the function, if it is in the program.
    pub fn to_function(&self, _function: &FunctionName) -> Option<Vec<Link>> {
        None
    }
    /// From a root to the first function of the module that was reached.
    pub fn to_module(&self, _module: &Atom) -> Option<Vec<Link>> {
        None
    }
}

pub struct Link {
    pub function: FunctionName,
    pub reason: Reason,
}

/// Displays as a phrase, such as "called" or "kept by --keep".
pub enum Reason {
    Root,
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a root")
    }
}
