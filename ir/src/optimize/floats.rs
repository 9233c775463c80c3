//! Moves arithmetic off the heap where the operands are known to be floats.
//!
//! The float operation is attempted. If it fails, the original native runs after all, so that the
//! exception and its stack trace are the ones that it would have given.

use super::simplify::Simplifier;
use crate::builtin::Builtin;
use crate::ssa::{BlockData, Edge, FailureMode, Instruction, Operation, Terminator, Value};
use crate::types::{Kinds, Range, Type};

/// The integers that a float holds exactly.
const EXACT: Range = Range::new(-(1 << f64::MANTISSA_DIGITS), 1 << f64::MANTISSA_DIGITS);

fn converts_exactly(known: Type) -> bool {
    known.is(Kinds::FLOAT) || known.is_within(EXACT)
}

impl Simplifier<'_> {
    /// Writes a native as float arithmetic and gives its result, if its operands allow that.
    pub fn as_float_arithmetic(
        &mut self,
        native: &Instruction,
        types: &[Type],
        failure: Option<(&Edge, FailureMode)>,
    ) -> Option<Value> {
        let Operation::Native(name) = &native.operation else { return None };
        let builtin = Builtin::of(name)?;
        let gives_float =
            builtin.always_gives_float() || types.iter().any(|known| known.is(Kinds::FLOAT));
        let operator = builtin.float_operator().filter(|_| gives_float && !self.is_cold)?;
        if !types.iter().all(|&known| converts_exactly(known) && !known.is_none()) {
            return None;
        }

        let operands = self.floats(&native.operands);
        let instruction =
            self.function.instruction(Operation::Float(operator), operands, native.site);
        let (result, next) = (instruction.result, self.function.add_block());
        let failure = match failure {
            Some((edge, FailureMode::Guard)) => edge.clone(),
            _ => self.failing_block(native, failure),
        };
        self.function.blocks[self.block].terminator =
            Terminator::Attempt { instruction, next, failure, mode: FailureMode::Guard };
        self.block = next;
        Some(self.compute(Operation::BoxFloat, vec![result]))
    }

    /// The operands of `<` as floats, if they are.
    pub fn as_float_comparison(
        &mut self,
        operands: &[Value],
        types: &[Type],
    ) -> Option<Vec<Value>> {
        let has_float = types.iter().any(|known| known.is(Kinds::FLOAT));
        (has_float && types.iter().all(|&known| converts_exactly(known)))
            .then(|| self.floats(operands))
    }

    fn floats(&mut self, numbers: &[Value]) -> Vec<Value> {
        numbers.iter().map(|&number| self.compute(Operation::ToFloat, vec![number])).collect()
    }

    /// A block that runs a native which is known to fail.
    fn failing_block(
        &mut self,
        native: &Instruction,
        failure: Option<(&Edge, FailureMode)>,
    ) -> Edge {
        let instruction = self.function.instruction(
            native.operation.clone(),
            native.operands.clone(),
            native.site,
        );
        let mut data = BlockData::default();
        match failure {
            Some((handler, mode)) => {
                let next = self.function.add_block();
                data.terminator =
                    Terminator::Attempt { instruction, next, failure: handler.clone(), mode };
            }
            None => data.instructions.push(instruction),
        }
        Edge::to(self.function.blocks.push(data))
    }
}
