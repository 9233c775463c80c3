//! What the compiler asks of the emitter of [bytecode](joist_abi::bytecode).

use std::sync::Arc;

use joist_abi::symbol::NativeForm;
use rustc_hash::FxHashMap;

use crate::ssa::{Function, Service};
use crate::{Atom, FunctionName, LimitError, WordSize};

/// Gives a valid function as it is stored, and adds what it refers to to the imports.
pub type Emitter = fn(&Function, Settings, &mut Imports) -> Result<Vec<u8>, LimitError>;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub word: WordSize,
    /// Whether code reports each entry, return and tail call to the runtime.
    pub trace: bool,
}

/// A word that is not known until the code is linked.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Import {
    Atom(Atom),
    /// The address of a source file's name, which ends with a zero byte.
    File(Arc<str>),
    /// The entry that a local call goes to.
    Local(FunctionName),
    /// The entry that a remote call goes to, and an external fun points to.
    Remote(FunctionName),
    /// The descriptor of a lambda's funs.
    Closure(FunctionName),
    /// The C function of a leaf or an attempt.
    Native(NativeForm, FunctionName),
    Service(Service),
}

/// A table of imports, which several functions may share.
#[derive(Default)]
pub struct Imports {
    list: Vec<Import>,
    indices: FxHashMap<Import, u32>,
}

impl Imports {
    pub fn index(&mut self, import: Import) -> u32 {
        *self.indices.entry(import).or_insert_with_key(|import| {
            self.list.push(import.clone());
            self.list.len() as u32 - 1
        })
    }

    pub fn into_list(self) -> Vec<Import> {
        self.list
    }
}
