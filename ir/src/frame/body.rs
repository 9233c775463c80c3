//! A body: one native function that holds the code of one or more Erlang functions.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};

use super::Symbol;
use crate::Float;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "block");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    pub symbol: Symbol,
    /// The first block takes the process, and nothing jumps to it. All blocks are reachable, each
    /// comes after those that dominate it, and their order is a good layout. The graph may be
    /// irreducible.
    pub blocks: PrimaryMap<Block, BlockData>,
    pub values: PrimaryMap<Value, Type>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Word,
    Float,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BlockData {
    pub parameters: Vec<Value>,
    pub instructions: Vec<Instruction>,
    pub terminator: Terminator,
    /// Rarely run: it belongs out of line, and its calls should not cost the other blocks
    /// registers.
    pub cold: bool,
    /// If a profile measured it: in how many of 100 runs the block's branch goes to `then`.
    pub then_percent: Option<u8>,
    /// The function that it belongs to, for profilers, if the body is named after another.
    pub function: Option<Arc<str>>,
    /// Set only when line tables were asked for.
    pub line: Option<SourceLine>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    pub file: Arc<str>,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Value(Value),
    /// Cut to the size of a word.
    Word(i64),
    Float(Float),
    /// The address of a symbol, plus this many bytes.
    Address(Symbol, i32),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Instruction {
    Unary {
        result: Value,
        operator: UnaryOperator,
        operand: Operand,
    },
    Binary {
        result: Value,
        operator: BinaryOperator,
        left: Operand,
        right: Operand,
    },
    Select {
        result: Value,
        condition: Condition,
        then: Operand,
        otherwise: Operand,
    },
    /// A narrow load fills the rest of the word with zeros.
    Load {
        result: Value,
        memory: Memory,
    },
    Store {
        value: Operand,
        memory: Memory,
    },
    /// Copies two words, from and to places that do not overlap.
    CopyPair {
        to: Memory,
        from: Memory,
    },
    /// A native call to the runtime. It may read and write any region but the static one.
    Call {
        result: Value,
        function: Symbol,
        arguments: Vec<Operand>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOperator {
    ByteSwap,
    /// From a signed word to the nearest float.
    WordToFloat,
    FloatNegate,
    FloatAbsolute,
    FloatSquareRoot,
}

/// Word arithmetic wraps. A shift is by less than a word, and a division never overflows or
/// divides by zero. Float arithmetic is IEEE 754, with nothing fused or reordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOperator {
    Add,
    Subtract,
    Multiply,
    /// The upper word of the signed product.
    MultiplyHigh,
    /// Signed, towards zero.
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRightUnsigned,
    ShiftRightSigned,
    FloatAdd,
    FloatSubtract,
    FloatMultiply,
    FloatDivide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CheckedOperator {
    Add,
    Subtract,
    Multiply,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition {
    pub comparison: Comparison,
    pub left: Operand,
    pub right: Operand,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    /// Signed.
    Less,
    LessOrEqual,
    /// Unsigned.
    Below,
    BelowOrEqual,
    /// False if either side is not a number.
    FloatEqual,
    FloatLess,
}

/// What a load or a store touches. It never traps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub base: Operand,
    pub offset: i32,
    pub width: Width,
    pub region: Region,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    Bits8,
    Bits16,
    Bits32,
    Word,
    /// Aligned to a word only.
    Float,
}

/// Accesses to different regions never overlap, except that `Bytes` may overlap `Heap`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Region {
    /// The process's context and its spill area.
    Process,
    Stack,
    /// Terms, literals among them.
    Heap,
    /// The contents of a bit string. Not aligned.
    Bytes,
    /// Labels and other records that never change.
    Static,
    /// Words that the runtime publishes from any thread, such as export cells. Generated code only
    /// loads them, a whole word at a time, and each load is an atomic acquire.
    Shared,
}

/// Only a jump passes arguments: the targets of the others have no parameters.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Terminator {
    Jump {
        target: Block,
        arguments: Vec<Operand>,
    },
    Branch {
        condition: Condition,
        then: Block,
        otherwise: Block,
    },
    /// Signed arithmetic. The result is defined in both successors, wrapped in `overflow`.
    Checked {
        result: Value,
        operator: CheckedOperator,
        left: Operand,
        right: Operand,
        next: Block,
        overflow: Block,
    },
    /// The cases are distinct words, in rising unsigned order.
    Switch {
        value: Operand,
        cases: Vec<(u64, Block)>,
        default: Block,
    },
    /// Goes on with this code pointer, which is never null.
    Transfer(Operand),
    /// Returns null to the scheduler.
    Suspend,
    #[default]
    Unreachable,
}

impl Body {
    pub const ENTRY: Block = Block(0);
}

impl Terminator {
    /// The blocks that can follow, once for each edge, the likelier first.
    pub fn successors(&self) -> impl DoubleEndedIterator<Item = Block> {
        let (cases, first, second): (&[(u64, Block)], _, _) = match self {
            Self::Jump { target, .. } => (&[], Some(*target), None),
            Self::Branch { then, otherwise, .. } => (&[], Some(*then), Some(*otherwise)),
            Self::Checked { next, overflow, .. } => (&[], Some(*next), Some(*overflow)),
            Self::Switch { cases, default, .. } => (cases, Some(*default), None),
            Self::Transfer(_) | Self::Suspend | Self::Unreachable => (&[], None, None),
        };
        cases.iter().map(|case| case.1).chain(first).chain(second)
    }
}
