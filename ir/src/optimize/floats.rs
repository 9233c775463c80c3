//! The float rules of `simplify`: arithmetic on known floats becomes arithmetic on unboxed ones.
//!
//! If the unboxed operation fails, a cold block calls the original native, so that the exception
//! and its stack trace do not change.

use super::simplify::Simplifier;
use crate::natives::Intrinsic;
use crate::ssa::{BlockData, Edge, FailureMode, Instruction, Operation, Terminator, Value};
use crate::types::{Kinds, Range, Type};

/// The integers that a float holds exactly.
const EXACT: Range = Range::new(-(1 << f64::MANTISSA_DIGITS), 1 << f64::MANTISSA_DIGITS);

fn converts_exactly(known: Type) -> bool {
    known.is(Kinds::FLOAT) || known.is_within(EXACT)
}

impl Simplifier<'_> {
    /// Emits a native as unboxed arithmetic and returns the boxed result, if the operands' types
    /// allow.
    pub fn as_float_arithmetic(
        &mut self,
        native: &Instruction,
        types: &[Type],
        failure: Option<(&Edge, FailureMode)>,
    ) -> Option<Value> {
        let Operation::Native(name) = &native.operation else { return None };
        let intrinsic = Intrinsic::of(name)?;
        let returns_float =
            intrinsic.always_returns_float() || types.iter().any(|known| known.is(Kinds::FLOAT));
        let operator = intrinsic.float_operator().filter(|_| returns_float && !self.is_cold)?;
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

    /// The operands of `<` unboxed, if one is a float and the other converts exactly.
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
