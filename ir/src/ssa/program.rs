//! A closed program: every function that can run, and what the runtime must know about them.

use super::Function;
use crate::{Atom, Constant, FunctionName};

/// Every function that a call, a fun or a constant names is in `functions` or in `externals`.
/// An export that is in neither was pruned.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub modules: Vec<Module>,
    pub functions: Vec<Function>,
    pub externals: Vec<External>,
    /// What the first process runs. It takes the command line's arguments.
    pub start: FunctionName,
    /// What the native `joist:program_data/0` gives.
    pub data: Constant,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    pub name: Atom,
    pub origin: Origin,
    /// All of them, pruned or not, as name and arity.
    pub exports: Vec<(Atom, u8)>,
    /// A list of pairs: what `module_info` gives besides the name and the exports.
    pub info: Constant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// One of the user's inputs.
    Input,
    Library,
}

/// A function that has an entry but no generated code.
#[derive(Clone, Debug, PartialEq)]
pub struct External {
    pub name: FunctionName,
    pub kind: ExternalKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ExternalKind {
    /// A native in its suspending form. A leaf native has an ordinary function around it instead.
    Suspending,
    /// There is no such function: a call raises `undef`.
    Undefined,
    /// It exists but was left out: a call names the option that keeps it.
    Pruned,
    /// A native that the runtime does not have: a call names it.
    Unsupported,
}
