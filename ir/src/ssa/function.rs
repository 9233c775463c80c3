//! A function in SSA form, with its blocks, values and source positions.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};

use super::{Frequency, Instruction, Terminator};
use crate::{Constant, FunctionName};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "block");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site(u32);
entity_impl!(Site, "site");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    pub name: FunctionName,
    /// Set if funs are made from this function.
    pub lambda: Option<Lambda>,
    /// The parameters of [`Function::ENTRY`] are the function's, and no edge leads to it. Every
    /// cycle of blocks must be a receive's: any other loop is a call, so that it can yield.
    pub blocks: PrimaryMap<Block, BlockData>,
    pub values: PrimaryMap<Value, ValueData>,
    pub sites: PrimaryMap<Site, SiteData>,
    /// Its calls for each million blocks that the program ran, if a profile saw it run.
    pub heat: Option<Frequency>,
}

/// What `erlang:fun_info/1` reports about a lambda's funs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lambda {
    /// How many of the function's last parameters are captured by the fun.
    pub captured: u8,
    pub index: u32,
    pub checksum: u32,
    pub module_md5: [u8; 16],
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct BlockData {
    pub parameters: Vec<Value>,
    pub instructions: Vec<Instruction>,
    pub terminator: Terminator,
    /// Its runs for each call of the function, if a profile measured them.
    pub frequency: Option<Frequency>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ValueData {
    /// Defined once, as a block's parameter or an instruction's result.
    Variable(Representation),
    /// A term that is available everywhere.
    Constant(Constant),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Representation {
    Term,
    /// A finite float outside the heap.
    Float,
}

/// A frame of a stack trace.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SiteData {
    /// The function that the code was written in.
    pub function: FunctionName,
    pub file: Arc<str>,
    /// 0 when it is not known.
    pub line: u32,
    /// The call that this code was inlined at. It is an earlier site.
    pub caller: Option<Site>,
}

impl Function {
    pub const ENTRY: Block = Block(0);

    /// A function with only its entry block, which has a term for each parameter.
    pub fn new(name: FunctionName) -> Self {
        let mut function = Self {
            name,
            lambda: None,
            blocks: PrimaryMap::new(),
            values: PrimaryMap::new(),
            sites: PrimaryMap::new(),
            heat: None,
        };
        function.add_block();
        for _ in 0..function.name.arity {
            function.add_parameter(Self::ENTRY, Representation::Term);
        }
        function
    }

    /// An empty block that ends in [`Terminator::Unreachable`].
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn add_parameter(&mut self, block: Block, representation: Representation) -> Value {
        let value = self.add_variable(representation);
        self.blocks[block].parameters.push(value);
        value
    }

    pub fn add_variable(&mut self, representation: Representation) -> Value {
        self.values.push(ValueData::Variable(representation))
    }

    pub fn add_constant(&mut self, constant: Constant) -> Value {
        self.values.push(ValueData::Constant(constant))
    }

    pub fn parameters(&self) -> &[Value] {
        &self.blocks[Self::ENTRY].parameters
    }

    pub fn constant(&self, value: Value) -> Option<&Constant> {
        match &self.values[value] {
            ValueData::Constant(constant) => Some(constant),
            ValueData::Variable(_) => None,
        }
    }

    pub fn representation(&self, value: Value) -> Representation {
        match self.values[value] {
            ValueData::Variable(representation) => representation,
            ValueData::Constant(_) => Representation::Term,
        }
    }
}

impl BlockData {
    /// The block's instructions, with the one that its terminator attempts.
    pub fn all_instructions(&self) -> impl Iterator<Item = &Instruction> {
        let attempted = match &self.terminator {
            Terminator::Attempt { instruction, .. } => Some(instruction),
            _ => None,
        };
        self.instructions.iter().chain(attempted)
    }
}
