//! The frame form: bodies of machine-level code, and static data, for one object file.
//!
//! Tags, allocation, frames and reductions are already spelled out as loads, stores and branches,
//! so a backend needs to know nothing of Erlang. Bodies are in SSA form with block parameters.

mod body;

pub use body::{
    BinaryOperator, Block, BlockData, Body, CheckedOperator, Comparison, Condition, Instruction,
    Memory, Operand, Region, SourceLine, Terminator, Type, UnaryOperator, Value, Width,
};
use cranelift_entity::{PrimaryMap, entity_impl};
use joist_abi::WordSize;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);
entity_impl!(Symbol, "symbol");

/// The contents of one object file. Targets are little-endian.
#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    pub word: WordSize,
    pub symbols: PrimaryMap<Symbol, SymbolData>,
    pub bodies: Vec<Body>,
    pub data: Vec<Data>,
}

/// Every symbol ends up in the same executable, so all can be addressed relative to the code.
#[derive(Clone, Debug, PartialEq)]
pub struct SymbolData {
    /// Unique in the module, and without any prefix that the object format adds.
    pub name: String,
    pub kind: SymbolKind,
    pub linkage: Linkage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    /// A code pointer: a C function from the process to a code pointer.
    Code,
    /// A C function from this many words to a word. It never unwinds.
    Function(usize),
    Data,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Defined in another object.
    Import,
    /// Defined here, for this object alone.
    Local,
    /// Defined here, for all objects.
    Export,
}

/// Static bytes, aligned to eight.
#[derive(Clone, Debug, PartialEq)]
pub struct Data {
    pub symbol: Symbol,
    pub writable: bool,
    pub bytes: Vec<u8>,
    /// In the order of their offsets, which are multiples of the word size.
    pub addresses: Vec<Relocation>,
}

/// The word at `offset`, zero in the bytes, is the address of `symbol` plus `addend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u32,
    pub symbol: Symbol,
    pub addend: i32,
}

impl Module {
    pub fn new(word: WordSize) -> Self {
        Self { word, symbols: PrimaryMap::new(), bodies: Vec::new(), data: Vec::new() }
    }
}
