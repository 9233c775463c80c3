//! Checks one body of the frame form: its types, its edges and the order of its blocks.

use cranelift_entity::EntityRef;

use super::dominance::Dominance;
use super::module::look_up;
use super::{Checked, Place, Violation, require, require_count};
use crate::frame::{
    BinaryOperator, Block, BlockData, Body, Comparison, Condition, Instruction, Memory, Module,
    Operand, Region, SymbolKind, Terminator, Type, UnaryOperator, Value, Width,
};

pub(super) fn check(module: &Module, body: &Body) -> Checked {
    let successors = |block: &BlockData| block.terminator.successors().map(Block::index).collect();
    let dominance =
        Dominance::new(body.blocks.values().map(successors).collect(), body.values.len())?;
    let mut checker = Checker { module, body, dominance, place: Place { block: 0, step: 0 } };
    checker.definitions()?;
    let takes_process = matches!(
        body.blocks[Body::ENTRY].parameters[..],
        [process] if body.values[process] == Type::Word
    );
    require!(takes_process, "the first block must take the process and nothing else");
    for (block, data) in &body.blocks {
        checker.place = Place { block: block.index(), step: 0 };
        checker.block(data).map_err(|violation| violation.at(checker.place))?;
    }
    Ok(())
}

fn result(instruction: &Instruction) -> Option<Value> {
    match *instruction {
        Instruction::Unary { result, .. }
        | Instruction::Binary { result, .. }
        | Instruction::Select { result, .. }
        | Instruction::Load { result, .. }
        | Instruction::Call { result, .. } => Some(result),
        Instruction::Store { .. } | Instruction::CopyPair { .. } => None,
    }
}

struct Checker<'m> {
    module: &'m Module,
    body: &'m Body,
    dominance: Dominance,
    place: Place,
}

impl Checker<'_> {
    fn definitions(&mut self) -> Checked {
        for (block, data) in &self.body.blocks {
            let parameters = data.parameters.iter().map(|&value| (0, Some(value)));
            let checked = match data.terminator {
                Terminator::Checked { result, .. } => Some(result),
                _ => None,
            };
            let results = (1..).zip(data.instructions.iter().map(result).chain([checked]));
            for (step, value) in parameters.chain(results) {
                let place = Place { block: block.index(), step };
                value.map_or(Ok(()), |value| self.dominance.define(value.index(), place))?;
            }
        }
        Ok(())
    }

    fn block(&mut self, data: &BlockData) -> Checked {
        let block = self.place.block;
        require!(self.dominance.is_reachable(block), "nothing leads to this block");
        // If each block has an earlier predecessor, a path of earlier blocks leads to it, and its
        // dominators are all on that path. Otherwise they have to be sought.
        if block > 0 && !self.dominance.predecessors(block).iter().any(|&from| from < block) {
            let mut later = block + 1..self.body.blocks.len();
            if let Some(above) = later.find(|&other| self.dominance.dominates(other, block)) {
                return Err(Violation::new(format!(
                    "block{above} dominates this block, but is later"
                )));
            }
        }
        for instruction in &data.instructions {
            self.place.step += 1;
            self.instruction(instruction)?;
        }
        self.place.step += 1;
        self.terminator(&data.terminator)
    }

    fn operand(&self, operand: Operand, wanted: Type) -> Checked {
        let found = match operand {
            Operand::Value(value) => {
                self.dominance.check_use(value.index(), self.place)?;
                return self.has(value, wanted);
            }
            Operand::Word(_) => Type::Word,
            Operand::Float(_) => Type::Float,
            Operand::Address(symbol, _) => look_up(self.module, symbol).map(|_| Type::Word)?,
        };
        require!(found == wanted, "a constant is not {}", describe(wanted));
        Ok(())
    }

    fn has(&self, value: Value, wanted: Type) -> Checked {
        require!(self.body.values[value] == wanted, "{value} is not {}", describe(wanted));
        Ok(())
    }

    fn pair(&self, left: Operand, right: Operand, wanted: Type) -> Checked {
        self.operand(left, wanted)?;
        self.operand(right, wanted)
    }

    fn condition(&self, Condition { comparison, left, right }: Condition) -> Checked {
        let is_float = matches!(comparison, Comparison::FloatEqual | Comparison::FloatLess);
        self.pair(left, right, Type::float_if(is_float))
    }

    /// Returns the type of what is loaded or stored.
    fn memory(&self, memory: Memory) -> Checked<Type> {
        self.operand(memory.base, Type::Word)?;
        let is_whole = memory.region != Region::Shared || memory.width == Width::Word;
        require!(is_whole, "the shared region holds words");
        Ok(Type::float_if(memory.width == Width::Float))
    }

    fn instruction(&self, instruction: &Instruction) -> Checked {
        match *instruction {
            Instruction::Unary { result, operator, operand } => {
                self.operand(operand, operator.types().0)?;
                self.has(result, operator.types().1)
            }
            Instruction::Binary { result, operator, left, right } => {
                self.pair(left, right, operator.operand_type())?;
                self.has(result, operator.operand_type())
            }
            Instruction::Select { result, condition, then, otherwise } => {
                self.condition(condition)?;
                self.pair(then, otherwise, self.body.values[result])
            }
            Instruction::Load { result, memory } => self.has(result, self.memory(memory)?),
            Instruction::Store { value, memory } => {
                require!(memory.region != Region::Static, "the static region never changes");
                require!(memory.region != Region::Shared, "the shared region is only loaded");
                self.operand(value, self.memory(memory)?)
            }
            Instruction::CopyPair { to, from } => {
                require!(to.region != Region::Static, "the static region never changes");
                let is_shared = [to.region, from.region].contains(&Region::Shared);
                require!(!is_shared, "the shared region is only loaded");
                require!([to.width, from.width] == [Width::Word; 2], "a pair is of words");
                self.pair(to.base, from.base, Type::Word)
            }
            Instruction::Call { result, function, ref arguments } => {
                let symbol = look_up(self.module, function)?;
                let SymbolKind::Function(words) = symbol.kind else {
                    return Err(Violation::new(format!("{:?} is not a function", symbol.name)));
                };
                require_count(format_args!("{:?}", symbol.name), words, arguments.len())?;
                arguments.iter().try_for_each(|&argument| self.operand(argument, Type::Word))?;
                self.has(result, Type::Word)
            }
        }
    }

    fn terminator(&self, terminator: &Terminator) -> Checked {
        let mut passed: &[Operand] = &[];
        match *terminator {
            Terminator::Jump { ref arguments, .. } => passed = arguments,
            Terminator::Branch { condition, .. } => self.condition(condition)?,
            Terminator::Checked { result, left, right, .. } => {
                self.pair(left, right, Type::Word)?;
                self.has(result, Type::Word)?;
            }
            Terminator::Switch { value, ref cases, .. } => {
                self.operand(value, Type::Word)?;
                let rising = cases.is_sorted_by(|first, second| first.0 < second.0);
                require!(rising, "the cases are not distinct and rising");
                let largest = u64::MAX >> (64 - self.module.word.bits());
                require!(cases.iter().all(|case| case.0 <= largest), "a case is not a word");
            }
            Terminator::Transfer(code) => {
                self.operand(code, Type::Word)?;
                let plausible = match code {
                    Operand::Address(symbol, offset) => {
                        offset == 0 && self.module.symbols[symbol].kind == SymbolKind::Code
                    }
                    _ => matches!(code, Operand::Value(_)),
                };
                require!(plausible, "a transfer needs a code pointer");
            }
            Terminator::Suspend | Terminator::Unreachable => {}
        }
        for target in terminator.successors() {
            let parameters = &self.body.blocks[target].parameters;
            require_count(target, parameters.len(), passed.len())?;
            for (&parameter, &argument) in parameters.iter().zip(passed) {
                self.operand(argument, self.body.values[parameter])?;
            }
        }
        Ok(())
    }
}

fn describe(kind: Type) -> &'static str {
    match kind {
        Type::Word => "a word",
        Type::Float => "a float",
    }
}

impl Type {
    pub(crate) fn float_if(is_float: bool) -> Self {
        if is_float { Self::Float } else { Self::Word }
    }
}

impl UnaryOperator {
    /// Of the operand and of the result.
    pub(crate) fn types(self) -> (Type, Type) {
        match self {
            Self::ByteSwap => (Type::Word, Type::Word),
            Self::WordToFloat => (Type::Word, Type::Float),
            _ => (Type::Float, Type::Float),
        }
    }
}

impl BinaryOperator {
    /// The result has it too.
    pub(crate) fn operand_type(self) -> Type {
        use BinaryOperator::{FloatAdd, FloatDivide, FloatMultiply, FloatSubtract};
        Type::float_if(matches!(self, FloatAdd | FloatSubtract | FloatMultiply | FloatDivide))
    }
}
