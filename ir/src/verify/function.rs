//! Checks one function of the SSA form by itself.
//!
//! A function may have values that nothing mentions and blocks that nothing reaches.

use cranelift_entity::EntityRef;
use joist_abi::service::{Failure, Service};
use joist_abi::symbol::{INTERNAL_MODULE, WAIT};
use rustc_hash::FxHashSet;

use super::dominance::Dominance;
use super::operation::{check_arity, check_call, check_shape, failure, operand_representation};
use super::{Checked, Place, VerifyError, Violation, require, require_count};
use crate::ssa::{
    Block, BlockData, Callee, Edge, FailureMode, Function, Instruction, Operation, Representation,
    Site, Terminator, Test, Value,
};

/// Checks all the rules that do not depend on the rest of the program.
pub fn function(function: &Function) -> Result<(), VerifyError> {
    check(function).map_err(|violation| violation.of(&function.name))
}

fn check(function: &Function) -> Checked {
    let successors = |block: &BlockData| block.terminator.successors().map(Block::index).collect();
    let dominance =
        Dominance::new(function.blocks.values().map(successors).collect(), function.values.len())?;
    let mut checker = Checker { function, dominance, place: Place { block: 0, step: 0 } };
    checker.definitions()?;
    checker.signature()?;
    for (block, data) in &function.blocks {
        checker.place = Place { block: block.index(), step: 0 };
        checker.block(data).map_err(|violation| violation.at(checker.place))?;
    }
    let receives =
        |block| function.blocks[Block::new(block)].all_instructions().any(advances_receive);
    match checker.dominance.find_cycle(receives) {
        Some(block) => {
            let problem = "this loop is not a receive's, so it could not yield; use a tail call";
            Err(Violation::new(problem.into()).at(Place { block, step: 0 }))
        }
        None => Ok(()),
    }
}

/// Whether the instruction takes a receive to its next message.
fn advances_receive(instruction: &Instruction) -> bool {
    match &instruction.operation {
        Operation::Call(Callee::Function(name)) => name.parts() == (INTERNAL_MODULE, WAIT, 1),
        operation => *operation == Operation::Service(Service::ReceiveSkip),
    }
}

struct Checker<'f> {
    function: &'f Function,
    dominance: Dominance,
    place: Place,
}

impl Checker<'_> {
    fn definitions(&mut self) -> Checked {
        for (block, data) in &self.function.blocks {
            for &parameter in &data.parameters {
                self.define(parameter, block, 0)?;
            }
            for (index, instruction) in data.instructions.iter().enumerate() {
                self.define(instruction.result, block, index + 1)?;
            }
            if let Terminator::Attempt { instruction, next, .. } = &data.terminator {
                self.define(instruction.result, *next, 0)?;
            }
        }
        Ok(())
    }

    fn define(&mut self, value: Value, block: Block, step: usize) -> Checked {
        self.dominance.define(value.index(), Place { block: block.index(), step })?;
        require!(self.function.constant(value).is_none(), "{value} is a constant, yet is defined");
        Ok(())
    }

    fn signature(&self) -> Checked {
        let Function { name, lambda, sites, .. } = self.function;
        let count = self.function.parameters().len();
        require!(count == name.arity.into(), "its arity is not its number of parameters, {count}");
        let captured = lambda.as_ref().map_or(0, |lambda| lambda.captured);
        require!(captured <= name.arity, "it captures more terms than it has parameters");
        for (site, data) in sites {
            let earlier = data.caller.is_none_or(|caller| caller < site);
            require!(earlier, "the caller of {site} is not an earlier site");
        }
        Ok(())
    }

    fn block(&mut self, data: &BlockData) -> Checked {
        for instruction in &data.instructions {
            self.place.step += 1;
            self.instruction(instruction, None)?;
        }
        self.place.step += 1;
        self.terminator(&data.terminator)?;
        data.terminator.edges().try_for_each(|edge| self.edge(edge))
    }

    fn has(&self, value: Value, wanted: Representation) -> Checked {
        let (wanted_name, other_name) = match wanted {
            Representation::Term => ("a term", "an unboxed float"),
            Representation::Float => ("an unboxed float", "a term"),
        };
        require!(
            self.function.representation(value) == wanted,
            "{} is {other_name} where {wanted_name} is needed",
            self.function.constant(value).map_or(value.to_string(), ToString::to_string)
        );
        Ok(())
    }

    fn operands(&self, values: &[Value], wanted: Option<Representation>) -> Checked {
        values.iter().try_for_each(|&value| {
            if !self.function.values.is_valid(value) || self.function.constant(value).is_none() {
                self.dominance.check_use(value.index(), self.place)?;
            }
            wanted.map_or(Ok(()), |wanted| self.has(value, wanted))
        })
    }

    fn site(&self, site: Site) -> Checked {
        require!(self.function.sites.is_valid(site), "{site} does not exist");
        Ok(())
    }

    fn instruction(&self, instruction: &Instruction, mode: Option<FailureMode>) -> Checked {
        let Instruction { result, operation, operands, site } = instruction;
        self.operands(operands, operand_representation(operation))?;
        self.has(*result, operation.result_representation())?;
        check_shape(self.function, instruction)?;
        let problem = match (failure(operation), mode, operation) {
            (_, Some(FailureMode::Guard), Operation::Call(_)) => "can only fail to a `catch`",
            (_, None, Operation::NativeAttempt(_) | Operation::CheckExport(_)) => "needs an `else`",
            (Failure::Never, Some(_), _) => "cannot fail",
            (Failure::Silent, Some(FailureMode::Catch), _) => "raises nothing, so it takes `else`",
            (Failure::Recorded, None | Some(FailureMode::Catch), _) if site.is_none() => {
                "can raise, so it needs a site"
            }
            _ => return site.map_or(Ok(()), |site| self.site(site)),
        };
        Err(Violation::new(format!("`{operation}` {problem}")))
    }

    fn terminator(&self, terminator: &Terminator) -> Checked {
        let wanted = match terminator {
            Terminator::Attempt { .. }
            | Terminator::TailCall { callee: Callee::Function(_), .. } => None,
            Terminator::Branch { test: Test::FloatLess, .. } => Some(Representation::Float),
            _ => Some(Representation::Term),
        };
        self.operands(terminator.operands(), wanted)?;
        let given = terminator.operands().len();
        match terminator {
            Terminator::Branch { test, .. } => {
                if let Test::TupleOf(arity) = test {
                    check_arity(*arity as usize)?;
                }
                let binary = !matches!(test, Test::Is(_) | Test::TupleOf(_) | Test::FunOf(_));
                require_count(format_args!("`{test}`"), 1 + usize::from(binary), given)
            }
            Terminator::Switch { cases, .. } => {
                let mut seen = FxHashSet::default();
                for (constant, _) in cases {
                    require!(seen.insert(constant), "the case {constant} stands twice");
                }
                Ok(())
            }
            Terminator::Attempt { instruction, next, mode, .. } => {
                let parameters = &self.function.blocks[*next].parameters;
                require!(parameters.is_empty(), "{next} follows an attempt, but has parameters");
                let alone = match self.dominance.predecessors(next.index()) {
                    [only] => *only == self.place.block,
                    others => others.is_empty(),
                };
                require!(alone, "{next} follows an attempt, so nothing else may lead to it");
                self.instruction(instruction, Some(*mode))
            }
            Terminator::TailCall { callee, site, .. } => {
                self.site(*site)?;
                check_call(callee, given)
            }
            Terminator::Raise { raise, site, .. } => {
                self.site(*site)?;
                let arity = self.function.sites[*site].function.arity.into();
                let wanted = raise.operands().unwrap_or(arity);
                require_count(format_args!("`raise {}`", raise.name()), wanted, given)
            }
            Terminator::Jump(_) | Terminator::Return(_) | Terminator::Unreachable => Ok(()),
        }
    }

    fn edge(&self, edge: &Edge) -> Checked {
        let parameters = &self.function.blocks[edge.target].parameters;
        require_count(edge.target, parameters.len(), edge.arguments.len())?;
        parameters.iter().zip(&edge.arguments).try_for_each(|(&parameter, &argument)| {
            self.operands(&[argument], Some(self.function.representation(parameter)))
        })
    }
}
