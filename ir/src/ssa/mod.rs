//! The SSA form: one function for each Erlang function, with terms and ordinary calls.
//!
//! Blocks take parameters in place of phi nodes, and constants are values that no instruction
//! defines. Nothing here speaks of words, frames, heap space or reductions.

mod frequency;
mod function;
mod instruction;
mod program;
mod references;

pub use frequency::Frequency;
pub use function::{
    Block, BlockData, Function, Lambda, Representation, Site, SiteData, Value, ValueData,
};
pub use instruction::{
    Callee, Edge, FailureMode, FloatOperator, Hint, Instruction, Operation, Terminator, Test,
    TypeTest,
};
pub use joist_abi::code::Raise;
pub use joist_abi::service::Service;
pub use program::{External, ExternalKind, Module, OpenWorld, Origin, Program, called_modules};
