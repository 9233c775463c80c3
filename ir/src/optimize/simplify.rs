//! Instruction simplification, from inferred types and from the definitions of operands.
//!
//! It folds constants and tests, forwards the fields of a structure from its allocation to their
//! loads, removes redundant loads, reduces natives to plain operations, unboxes float arithmetic,
//! and devirtualizes calls of known funs.
//!
//! Needs the unit's types, freshly inferred. Leaves each function that can be called simplified,
//! with `simplify_cfg` run to remove what the rewrites made unused or unreachable.

use std::collections::BTreeSet;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::edit::Replacements;
use super::fold;
use super::simplify_cfg::simplify_cfg;
use crate::analysis::{ControlFlowGraph, Step, cold_blocks};
use crate::natives::Intrinsic;
use crate::ssa::{
    Block, Callee, Edge, Function, Instruction, Operation, Representation, Service, Terminator,
    Test, Value,
};
use crate::types::{Kinds, Type, TypeFacts, can_fail, fold_test, has_effect};
use crate::unit::Members;
use crate::{Atom, Constant, FunctionName};

#[derive(Default)]
struct Outcome {
    /// The results of the instructions that cannot fail.
    infallible: EntitySet<Value>,
    /// Whether a call of a fun became a direct call.
    devirtualized: bool,
}

pub(super) struct Simplifier<'a> {
    pub function: &'a mut Function,
    facts: &'a TypeFacts,
    /// The names of the unit's members, which [`Type::lambda`] indexes.
    members: &'a [FunctionName],
    /// The modules whose external funs lead through export cells.
    replaceable: &'a BTreeSet<Atom>,
    /// The block that instructions are emitted to. A rewrite may end it and start another.
    pub block: Block,
    /// Whether that block rarely runs.
    pub is_cold: bool,
    pub replacements: Replacements,
    definitions: SecondaryMap<Value, Option<(Operation, Vec<Value>)>>,
    /// The loads and conversions in the dominating blocks, for common subexpression elimination.
    available: FxHashMap<(Operation, Value), Value>,
    available_order: Vec<(Operation, Value)>,
    outcome: Outcome,
}

/// Returns whether a call of a fun became a direct call.
pub(super) fn simplify_unit(
    members: &mut Members,
    facts: &[TypeFacts],
    replaceable: &BTreeSet<Atom>,
) -> bool {
    let names: Vec<_> = members.iter().map(|member| member.function.name.clone()).collect();
    let mut devirtualized = false;
    for (member, facts) in members.iter_mut().zip(facts) {
        if facts.reached[Function::ENTRY] {
            let outcome = simplify_function(&mut member.function, facts, &names, replaceable);
            devirtualized |= outcome.devirtualized;
            simplify_cfg(&mut member.function, &outcome.infallible);
        }
    }
    devirtualized
}

fn simplify_function(
    function: &mut Function,
    facts: &TypeFacts,
    members: &[FunctionName],
    replaceable: &BTreeSet<Atom>,
) -> Outcome {
    let (steps, cold) = (ControlFlowGraph::new(function).dominator_walk(), cold_blocks(function));
    let mut simplifier = Simplifier {
        function,
        facts,
        members,
        replaceable,
        block: Function::ENTRY,
        is_cold: false,
        replacements: Replacements::default(),
        definitions: SecondaryMap::new(),
        available: FxHashMap::default(),
        available_order: Vec::new(),
        outcome: Outcome::default(),
    };
    let mut scopes = Vec::new();
    for step in steps {
        match step {
            Step::Enter(block) => {
                scopes.push(simplifier.available_order.len());
                simplifier.is_cold = cold[block];
                simplifier.visit(block);
            }
            Step::Leave => {
                for key in simplifier.available_order.drain(scopes.pop().unwrap_or(0)..) {
                    simplifier.available.remove(&key);
                }
            }
        }
    }
    simplifier.replacements.apply(simplifier.function);
    simplifier.outcome
}

impl Simplifier<'_> {
    /// Rewrites a block. It ends in `unreachable` from the point where the types show that control
    /// cannot arrive.
    fn visit(&mut self, block: Block) {
        self.block = block;
        let data = &mut self.function.blocks[block];
        let instructions = std::mem::take(&mut data.instructions);
        let terminator = std::mem::take(&mut data.terminator);
        for instruction in instructions {
            let Some(types) = self.facts.of_instruction(&instruction) else { return };
            self.rewrite(instruction, types);
        }
        if let Some(types) = self.facts.of_terminator(block, &terminator) {
            let terminator = self.rewrite_terminator(terminator, types);
            self.function.blocks[self.block].terminator = terminator;
        }
    }

    fn update_operands(&mut self, operands: &mut [Value], types: &[Type]) {
        for (operand, known) in operands.iter_mut().zip(types) {
            *operand = self.replacements.resolve(*operand);
            if self.function.constant(*operand).is_none()
                && self.function.representation(*operand) == Representation::Term
                && let Some(constant) = known.constant()
            {
                *operand = self.function.add_constant(constant);
            }
        }
    }

    fn rewrite(&mut self, mut instruction: Instruction, types: &[Type]) {
        self.update_operands(&mut instruction.operands, types);
        if !can_fail(&instruction.operation, types) {
            self.outcome.infallible.insert(instruction.result);
            if !has_effect(&instruction.operation)
                && let Some(constant) = self.facts.defined[instruction.result].constant()
            {
                let constant = self.function.add_constant(constant);
                return self.replacements.insert(instruction.result, constant);
            }
            self.reduce_strength(&mut instruction, types);
        }
        if let Operation::Call(callee) = &mut instruction.operation {
            self.devirtualize(callee, &mut instruction.operands, types);
        }
        let result = instruction.result;
        let value = self
            .as_float_arithmetic(&instruction, types, None)
            .unwrap_or_else(|| self.emit(instruction));
        self.replacements.insert(result, value);
    }

    /// Replaces an intrinsic that cannot fail by the equivalent unchecked operation.
    fn reduce_strength(&mut self, instruction: &mut Instruction, types: &[Type]) {
        let Operation::Native(name) = &instruction.operation else { return };
        let index = types.first().and_then(|index| index.integer()).map(|index| (index - 1) as u32);
        instruction.operation = match (Intrinsic::of(name), index) {
            (Some(Intrinsic::Head), _) => Operation::Head,
            (Some(Intrinsic::Tail), _) => Operation::Tail,
            (Some(Intrinsic::Element), Some(index)) => Operation::Element(index),
            (Some(Intrinsic::SetElement), Some(index)) => {
                let Some(arity) = types[1].tuple_arity else { return };
                Operation::UpdateTuple { arity, indices: vec![index], in_place: false }
            }
            _ => return,
        };
        if !matches!(instruction.operation, Operation::Head | Operation::Tail) {
            instruction.operands.remove(0);
        }
    }

    /// Emits an operation that cannot fail, or reuses a value that already holds its result.
    pub fn compute(&mut self, operation: Operation, operands: Vec<Value>) -> Value {
        let instruction = self.function.infallible_instruction(operation, operands);
        self.outcome.infallible.insert(instruction.result);
        self.emit(instruction)
    }

    fn emit(&mut self, mut instruction: Instruction) -> Value {
        if let Some(value) = self.known_result(&instruction) {
            return value;
        }
        if let Operation::UpdateTuple { indices, .. } = &instruction.operation
            && let Some((Operation::MakeTuple, elements)) =
                &self.definitions[instruction.operands[0]]
            && indices.iter().all(|&index| (index as usize) < elements.len())
        {
            let mut elements = elements.clone();
            indices
                .iter()
                .zip(&instruction.operands[1..])
                .for_each(|(&index, &value)| elements[index as usize] = value);
            (instruction.operation, instruction.operands) = (Operation::MakeTuple, elements);
        }
        if is_reusable(&instruction.operation) {
            let key = (instruction.operation.clone(), instruction.operands[0]);
            self.available.insert(key.clone(), instruction.result);
            self.available_order.push(key);
        }
        let result = instruction.result;
        if !has_effect(&instruction.operation) {
            self.definitions[result] =
                Some((instruction.operation.clone(), instruction.operands.clone()));
        }
        self.function.blocks[self.block].instructions.push(instruction);
        result
    }

    fn known_result(&mut self, instruction: &Instruction) -> Option<Value> {
        let Instruction { operation, operands, .. } = instruction;
        let &subject = operands.first()?;
        if let Some(constant) = fold::evaluate(self.function, operation, operands) {
            return Some(self.function.add_constant(constant));
        }
        let field = match (operation, &self.definitions[subject]) {
            (Operation::Element(index), Some((Operation::MakeTuple, fields)))
            | (Operation::Captured(index), Some((Operation::MakeFun(_), fields))) => {
                fields.get(*index as usize)
            }
            (
                Operation::Element(index),
                Some((Operation::UpdateTuple { indices, .. }, operands)),
            ) => indices
                .iter()
                .rposition(|changed| changed == index)
                .map(|position| &operands[1 + position]),
            (Operation::Head, Some((Operation::MakeCons, fields)))
            | (Operation::ToFloat, Some((Operation::BoxFloat, fields))) => fields.first(),
            (Operation::Tail, Some((Operation::MakeCons, fields))) => fields.last(),
            // An `assume` on an allocation adds nothing. Its result is unused, so any value will
            // do.
            (Operation::Assume(_), Some((made, _))) if made.is_allocation() => Some(&subject),
            _ => None,
        };
        let earlier =
            || is_reusable(operation).then(|| self.available.get(&(operation.clone(), subject)))?;
        field.or_else(earlier).copied()
    }

    fn devirtualize(&mut self, callee: &mut Callee, operands: &mut Vec<Value>, types: &[Type]) {
        let (Callee::Fun, Some((&fun, arguments)), Some(&known)) =
            (&*callee, operands.split_last(), types.last())
        else {
            return;
        };
        if !known.is(Kinds::FUN) || known.fun_arity.map(usize::from) != Some(arguments.len()) {
            return;
        }
        let name = match (self.function.constant(fun), known.lambda) {
            (Some(Constant::ExternalFun(name)), _) if self.replaceable.contains(&name.module) => {
                *callee = Callee::Export(name.clone());
                operands.pop();
                return;
            }
            (Some(Constant::ExternalFun(name)), _) => name.clone(),
            (_, Some(member)) => self.members[member as usize].clone(),
            _ => return,
        };
        let captured = u32::from(name.arity) - arguments.len() as u32;
        operands.pop();
        for index in 0..captured {
            operands.push(self.compute(Operation::Captured(index), vec![fun]));
        }
        *callee = Callee::Function(name);
        self.outcome.devirtualized = true;
    }

    fn rewrite_terminator(&mut self, mut terminator: Terminator, types: &[Type]) -> Terminator {
        self.update_operands(terminator.operands_mut(), types);
        if let Some(edge) = fold::fold_terminator(self.function, &terminator, terminator.operands())
        {
            return Terminator::Jump(edge.clone());
        }
        match terminator {
            Terminator::Branch { test, operands, then, otherwise } => {
                match fold_test(test, types) {
                    Some(passed) => Terminator::Jump(if passed { then } else { otherwise }),
                    None => self.rewrite_branch(test, operands, types, [then, otherwise]),
                }
            }
            Terminator::Switch { value, cases, default } => {
                self.rewrite_switch(value, types[0], cases, default)
            }
            Terminator::Attempt { mut instruction, next, failure, mode } => {
                let is_context = instruction.operation == Operation::Service(Service::MatchStart)
                    && types[0].is(Kinds::CONTEXT);
                let known = if is_context {
                    Some(instruction.operands[0])
                } else {
                    self.known_result(&instruction)
                };
                if let Some(value) = known.or_else(|| {
                    self.as_float_arithmetic(&instruction, types, Some((&failure, mode)))
                }) {
                    self.replacements.insert(instruction.result, value);
                } else if !can_fail(&instruction.operation, types) {
                    self.rewrite(instruction, types);
                } else {
                    if let Operation::Call(callee) = &mut instruction.operation {
                        self.devirtualize(callee, &mut instruction.operands, types);
                    }
                    return Terminator::Attempt { instruction, next, failure, mode };
                }
                Terminator::Jump(Edge::to(next))
            }
            Terminator::TailCall { mut callee, mut operands, site } => {
                self.devirtualize(&mut callee, &mut operands, types);
                Terminator::TailCall { callee, operands, site }
            }
            other => other,
        }
    }

    fn rewrite_branch(
        &mut self,
        test: Test,
        operands: Vec<Value>,
        types: &[Type],
        edges: [Edge; 2],
    ) -> Terminator {
        let [then, otherwise] = edges;
        if test == Test::Identical
            && let Some(expected) =
                [true, false].into_iter().find(|&value| types[1] == Type::boolean(Some(value)))
        {
            let edges = if expected {
                [then.clone(), otherwise.clone()]
            } else {
                [otherwise.clone(), then.clone()]
            };
            if let Some(branch) = self.branch_on_predicate(operands[0], edges) {
                return branch;
            }
        }
        if test == Test::Less
            && let Some(floats) = self.as_float_comparison(&operands, types)
        {
            return Terminator::Branch { test: Test::FloatLess, operands: floats, then, otherwise };
        }
        Terminator::Branch { test, operands, then, otherwise }
    }

    fn rewrite_switch(
        &mut self,
        value: Value,
        known: Type,
        mut cases: Vec<(Constant, Edge)>,
        default: Edge,
    ) -> Terminator {
        cases.retain(|case| !known.meet(Type::of_constant(&case.0)).is_none());
        if known.is(Kinds::BOOLEAN) {
            let edge_for = |outcome| cases.iter().find(|case| case.0 == Constant::boolean(outcome));
            let edges = [true, false]
                .map(|outcome| edge_for(outcome).map_or(&default, |case| &case.1).clone());
            let [then, otherwise] = edges.clone();
            let operands = vec![value, self.function.add_constant(Constant::boolean(true))];
            let plain = Terminator::Branch { test: Test::Identical, operands, then, otherwise };
            return self.branch_on_predicate(value, edges).unwrap_or(plain);
        }
        if cases.is_empty() {
            Terminator::Jump(default)
        } else {
            Terminator::Switch { value, cases, default }
        }
    }

    /// If `boolean` is the result of a predicate in this block, a branch on that predicate's test.
    /// The edges are those for `true` and for `false`.
    fn branch_on_predicate(&self, boolean: Value, mut edges: [Edge; 2]) -> Option<Terminator> {
        // An append or an update in place could change an operand after the test.
        let preserves_operands = |later: &&Instruction| {
            !has_effect(&later.operation)
                && !matches!(later.operation, Operation::UpdateTuple { .. })
        };
        let mut recent = self.function.blocks[self.block]
            .instructions
            .iter()
            .rev()
            .take_while(preserves_operands);
        let Instruction { operation, operands, .. } = recent.find(|each| each.result == boolean)?;
        let Operation::Native(name) = operation else { return None };
        let Some(Intrinsic::Predicate(predicate)) = Intrinsic::of(name) else { return None };
        if predicate.negated {
            edges.reverse();
        }
        let [then, otherwise] = edges;
        Some(Terminator::Branch {
            test: predicate.test,
            operands: predicate.arrange(operands),
            then,
            otherwise,
        })
    }
}

/// Whether a second such operation on the same operand gives the same result.
fn is_reusable(operation: &Operation) -> bool {
    use Operation::*;
    matches!(operation, Element(_) | Head | Tail | Captured(_) | ToFloat)
}
