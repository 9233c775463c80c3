//! Helpers for reading and rewriting a function, shared by the passes.

use cranelift_entity::SecondaryMap;

use crate::FunctionName;
use crate::ssa::{
    Block, BlockData, Callee, Function, Instruction, Operation, Site, SiteData, Terminator, Value,
};

/// A pending substitution of values, applied to all their uses at once.
#[derive(Default)]
pub(super) struct Replacements(SecondaryMap<Value, Option<Value>>);

impl Replacements {
    pub fn insert(&mut self, old: Value, new: Value) {
        self.0[old] = Some(self.resolve(new)).filter(|&new| new != old);
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(next) = self.0[value] {
            value = next;
        }
        value
    }

    pub fn apply(&self, function: &mut Function) {
        for block in function.blocks.values_mut() {
            block.for_each_use(|value| *value = self.resolve(*value));
        }
    }
}

impl Function {
    /// A new instruction, with a new variable for its result.
    pub(super) fn instruction(
        &mut self,
        operation: Operation,
        operands: Vec<Value>,
        site: Option<Site>,
    ) -> Instruction {
        let result = self.add_variable(operation.result_representation());
        Instruction { result, operation, operands, site }
    }

    /// A new instruction that is known to succeed. The verifier still wants a site on `to_float`.
    pub(super) fn infallible_instruction(
        &mut self,
        operation: Operation,
        operands: Vec<Value>,
    ) -> Instruction {
        let site = (operation == Operation::ToFloat).then(|| {
            let unknown =
                SiteData { function: self.name.clone(), file: "".into(), line: 0, caller: None };
            self.sites.keys().next().unwrap_or_else(|| self.sites.push(unknown))
        });
        self.instruction(operation, operands, site)
    }

    /// Moves a block's instructions from `position` on, and its terminator, to a new block.
    pub(crate) fn split_block(&mut self, block: Block, position: usize) -> Block {
        let data = &mut self.blocks[block];
        let instructions = data.instructions.split_off(position);
        let terminator = std::mem::take(&mut data.terminator);
        let frequency = data.frequency;
        self.blocks.push(BlockData { parameters: Vec::new(), instructions, terminator, frequency })
    }

    /// The instruction that defines each variable that is not a parameter.
    pub(super) fn definitions(&self) -> SecondaryMap<Value, Option<&Instruction>> {
        let mut definitions = SecondaryMap::new();
        for instruction in self.blocks.values().flat_map(BlockData::all_instructions) {
            definitions[instruction.result] = Some(instruction);
        }
        definitions
    }

    /// Whether two values are the same variable or equal constants.
    pub(super) fn is_same(&self, left: Value, right: Value) -> bool {
        left == right || self.constant(left).is_some_and(|left| Some(left) == self.constant(right))
    }
}

impl Operation {
    /// Whether all it does is allocate a term that holds its operands.
    pub(super) fn is_allocation(&self) -> bool {
        matches!(self, Self::BoxFloat | Self::MakeTuple | Self::MakeCons | Self::MakeFun(_))
    }
}

impl BlockData {
    pub(super) fn for_each_use(&mut self, mut visit: impl FnMut(&mut Value)) {
        self.instructions.iter_mut().flat_map(|each| &mut each.operands).for_each(&mut visit);
        self.terminator.for_each_use(visit);
    }

    /// Each call and tail call by name, with the number of the block's instructions before it.
    pub(super) fn named_calls_mut(
        &mut self,
    ) -> impl Iterator<Item = (usize, &mut FunctionName, &mut Vec<Value>)> {
        fn parts(instruction: &mut Instruction) -> Option<(&mut Callee, &mut Vec<Value>)> {
            match &mut instruction.operation {
                Operation::Call(callee) => Some((callee, &mut instruction.operands)),
                _ => None,
            }
        }
        let last = match &mut self.terminator {
            Terminator::Attempt { instruction, .. } => parts(instruction),
            Terminator::TailCall { callee, operands, .. } => Some((callee, operands)),
            _ => None,
        };
        let calls = self.instructions.iter_mut().map(parts).chain([last]).enumerate();
        calls.filter_map(|(position, call)| match call? {
            (Callee::Function(name), operands) => Some((position, name, operands)),
            _ => None,
        })
    }
}

impl Terminator {
    pub(super) fn for_each_use(&mut self, mut visit: impl FnMut(&mut Value)) {
        self.operands_mut().iter_mut().for_each(&mut visit);
        self.edges_mut().flat_map(|edge| &mut edge.arguments).for_each(visit);
    }

    pub(super) fn for_each_successor(&mut self, mut visit: impl FnMut(&mut Block)) {
        if let Self::Attempt { next, .. } = self {
            visit(next);
        }
        self.edges_mut().for_each(|edge| visit(&mut edge.target));
    }
}
