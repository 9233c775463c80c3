//! Infers types through the functions of a unit.
//!
//! Within a function, one walk over the dominator tree is enough, since only a receive loops. What
//! a test proves holds in the blocks that its edge dominates. Between functions, the types of
//! parameters and results start empty and grow to a fixed point.

use cranelift_entity::SecondaryMap;
use joist_abi::WordSize;

use super::narrow::{narrow, other_than};
use super::operations::{external_call_result, required_kinds, result_type};
use super::{Kinds, Type};
use crate::analysis::{ControlFlowGraph, Step};
use crate::ssa::{Block, Callee, Edge, Function, Instruction, Operation, Terminator, Value};
use crate::unit::Members;

/// The types in one function, as it was when they were inferred.
#[derive(Default)]
pub(crate) struct TypeFacts {
    /// The type of each variable where it is defined.
    pub defined: SecondaryMap<Value, Type>,
    /// Whether the block is reachable, given the types.
    pub reached: SecondaryMap<Block, bool>,
    operands: Vec<Type>,
    instruction_starts: SecondaryMap<Value, Option<u32>>,
    terminator_starts: SecondaryMap<Block, Option<u32>>,
}

impl TypeFacts {
    /// The types of an instruction's operands, unless it never runs.
    pub fn of_instruction(&self, instruction: &Instruction) -> Option<&[Type]> {
        let start = self.instruction_starts[instruction.result]? as usize;
        Some(&self.operands[start..][..instruction.operands.len()])
    }

    /// The types of the operands of a block's terminator, unless it never runs.
    pub fn of_terminator(&self, block: Block, terminator: &Terminator) -> Option<&[Type]> {
        let start = self.terminator_starts[block]? as usize;
        Some(&self.operands[start..][..terminator.operands().len()])
    }
}

/// What the other members know of a function.
struct Signature {
    parameters: Vec<WideningType>,
    result: WideningType,
    called: bool,
    /// The members whose facts depend on the result.
    callers: Vec<usize>,
    stale: bool,
}

/// A type that only grows. After a few exact steps its range is widened, so that inference ends.
#[derive(Clone, Copy, Default)]
struct WideningType {
    current: Type,
    steps: u8,
}

impl WideningType {
    const EXACT_STEPS: u8 = 3;

    fn include(&mut self, other: Type) -> bool {
        let mut joined = self.current.join(other);
        if joined == self.current {
            return false;
        }
        self.steps += 1;
        if self.steps > Self::EXACT_STEPS && self.current.may_be(Kinds::INTEGER) {
            joined.range = joined.range.widen(self.current.range);
        }
        self.current = joined;
        true
    }
}

/// The facts of each member, in the members' order.
pub(crate) fn infer_unit(members: &Members, word: WordSize) -> Vec<TypeFacts> {
    let mut signatures: Vec<Signature> = (members.iter())
        .map(|member| {
            let has_unknown_callers = member.is_called_from_outside();
            let current = if has_unknown_callers { Type::ANY } else { Type::NONE };
            Signature {
                parameters: vec![
                    WideningType { current, steps: 0 };
                    member.function.parameters().len()
                ],
                result: WideningType::default(),
                called: has_unknown_callers,
                callers: Vec::new(),
                stale: has_unknown_callers,
            }
        })
        .collect();
    let walks: Vec<(ControlFlowGraph, Vec<Step>)> = (members.iter())
        .map(|member| {
            let cfg = ControlFlowGraph::new(&member.function);
            let steps = cfg.dominator_walk();
            (cfg, steps)
        })
        .collect();

    let mut facts: Vec<TypeFacts> = members.iter().map(|_| TypeFacts::default()).collect();
    while signatures.iter().any(|signature| signature.stale) {
        for (index, member) in members.iter().enumerate() {
            if std::mem::take(&mut signatures[index].stale) {
                let inference = Inference {
                    members,
                    signatures: &mut signatures,
                    index,
                    function: &member.function,
                    cfg: &walks[index].0,
                    word,
                    facts: TypeFacts::default(),
                    current: SecondaryMap::new(),
                    undo: Vec::new(),
                    on_entry: SecondaryMap::new(),
                };
                facts[index] = inference.run(&walks[index].1);
            }
        }
    }
    facts
}

struct Inference<'a> {
    members: &'a Members,
    signatures: &'a mut [Signature],
    index: usize,
    function: &'a Function,
    cfg: &'a ControlFlowGraph,
    word: WordSize,
    facts: TypeFacts,
    /// The type of each variable at this point of the walk.
    current: SecondaryMap<Value, Type>,
    undo: Vec<(Value, Type)>,
    /// What is known on each of the edges seen so far to a block.
    on_entry: SecondaryMap<Block, Vec<(Value, Type)>>,
}

impl Inference<'_> {
    fn run(mut self, steps: &[Step]) -> TypeFacts {
        let parameters = &self.signatures[self.index].parameters;
        for (&value, parameter) in self.function.parameters().iter().zip(parameters) {
            self.facts.defined[value] = parameter.current;
        }
        self.facts.reached[Function::ENTRY] = true;
        let mut scopes = Vec::new();
        for &step in steps {
            match step {
                Step::Enter(block) => {
                    scopes.push(self.undo.len());
                    self.visit(block);
                }
                Step::Leave => {
                    for (value, earlier) in self.undo.drain(scopes.pop().unwrap_or(0)..).rev() {
                        self.current[value] = earlier;
                    }
                }
            }
        }
        self.facts
    }

    fn visit(&mut self, block: Block) {
        let data = &self.function.blocks[block];
        let known = std::mem::take(&mut self.on_entry[block]);
        if self.cfg.is_loop_header(block) {
            // Its back edges have not been visited yet, so nothing is known of its parameters.
            self.facts.reached[block] = true;
            data.parameters.iter().for_each(|&value| self.facts.defined[value] = Type::ANY);
        } else {
            known.into_iter().for_each(|(value, narrowed)| self.refine(value, narrowed));
        }
        if !self.facts.reached[block] {
            return;
        }
        for &parameter in &data.parameters {
            self.current[parameter] = self.facts.defined[parameter];
        }
        for instruction in &data.instructions {
            if self.evaluate(instruction).is_none() {
                return;
            }
            for (value, narrowed) in self.after_success(instruction) {
                self.refine(value, narrowed);
            }
        }
        self.facts.terminator_starts[block] =
            Some(self.record_operands(data.terminator.operands()));
        self.visit_terminator(&data.terminator);
    }

    fn visit_terminator(&mut self, terminator: &Terminator) {
        match terminator {
            Terminator::Jump(edge) | Terminator::Raise { handler: Some(edge), .. } => {
                self.follow(edge, Vec::new());
            }
            Terminator::Branch { test, operands, then, otherwise } => {
                let types = self.types(operands);
                for (edge, passed) in [(then, true), (otherwise, false)] {
                    if let Some(narrowed) = narrow(*test, &types, passed) {
                        self.follow(edge, operands.iter().copied().zip(narrowed).collect());
                    }
                }
            }
            Terminator::Switch { value, cases, default } => {
                let subject = self.type_of(*value);
                let mut rest = subject;
                for (constant, edge) in cases {
                    let case = Type::of_constant(constant);
                    rest = other_than(rest, case);
                    if !subject.meet(case).is_none() {
                        self.follow(edge, vec![(*value, subject.meet(case))]);
                    }
                }
                if !rest.is_none() {
                    self.follow(default, vec![(*value, rest)]);
                }
            }
            Terminator::Attempt { instruction, next, failure, .. } => {
                if !self.evaluate(instruction).is_none() {
                    self.follow(&Edge::to(*next), self.after_success(instruction));
                }
                self.follow(failure, Vec::new());
            }
            Terminator::Return(value) => self.record_return(self.type_of(*value)),
            Terminator::TailCall { callee, operands, .. } => {
                let result = self.call(callee, &self.types(operands));
                self.record_return(result);
            }
            Terminator::Raise { handler: None, .. } | Terminator::Unreachable => {}
        }
    }

    fn evaluate(&mut self, instruction: &Instruction) -> Type {
        let start = self.record_operands(&instruction.operands);
        self.facts.instruction_starts[instruction.result] = Some(start);
        let operands = &self.facts.operands[start as usize..];
        let result = match &instruction.operation {
            Operation::Call(callee) => self.call(callee, &self.types(&instruction.operands)),
            Operation::MakeFun(name) => {
                let arity = (name.arity as usize).saturating_sub(operands.len()) as u8;
                Type::fun(Some(arity), self.members.position(name).map(|index| index as u32))
            }
            operation => result_type(operation, operands, self.word),
        };
        self.facts.defined[instruction.result] = result;
        self.current[instruction.result] = result;
        result
    }

    fn after_success(&self, instruction: &Instruction) -> Vec<(Value, Type)> {
        let narrow = |(position, &operand): (usize, &Value)| {
            let before = self.type_of(operand);
            let after = match &instruction.operation {
                Operation::Assume(hint) => before.meet(Type::of_hint(hint)),
                operation => before.only(required_kinds(operation, position)),
            };
            // An empty type would mean that the Erlang compiler and this pass disagree, or that
            // the operation always fails. Nothing is gained by drawing conclusions from either.
            (after != before && !after.is_none()).then_some((operand, after))
        };
        instruction.operands.iter().enumerate().filter_map(narrow).collect()
    }

    fn call(&mut self, callee: &Callee, arguments: &[Type]) -> Type {
        let Callee::Function(name) = callee else { return Type::ANY };
        let Some(target) = self.members.position(name) else {
            return external_call_result(name, self.word);
        };
        let signature = &mut self.signatures[target];
        signature.stale |= !std::mem::replace(&mut signature.called, true);
        for (parameter, &argument) in signature.parameters.iter_mut().zip(arguments) {
            signature.stale |= parameter.include(argument);
        }
        if !signature.callers.contains(&self.index) {
            signature.callers.push(self.index);
        }
        signature.result.current
    }

    fn record_return(&mut self, result: Type) {
        if self.signatures[self.index].result.include(result) {
            for caller in self.signatures[self.index].callers.clone() {
                self.signatures[caller].stale = true;
            }
        }
    }

    /// Marks an edge as taken. `known` holds the types that are narrower on it than in this block.
    fn follow(&mut self, edge: &Edge, mut known: Vec<(Value, Type)>) {
        let find = |known: &[(Value, Type)], value| {
            known.iter().find(|entry| entry.0 == value).map(|entry| entry.1)
        };
        let parameters = &self.function.blocks[edge.target].parameters;
        for (&parameter, &argument) in parameters.iter().zip(&edge.arguments) {
            let argument = find(&known, argument).unwrap_or_else(|| self.type_of(argument));
            self.facts.defined[parameter] = self.facts.defined[parameter].join(argument);
        }
        if std::mem::replace(&mut self.facts.reached[edge.target], true) {
            let earlier = &self.on_entry[edge.target];
            let join = |&(value, before): &(Value, Type)| {
                (value, before.join(find(&known, value).unwrap_or_else(|| self.type_of(value))))
            };
            known = earlier.iter().map(join).collect();
        }
        self.on_entry[edge.target] = known;
    }

    fn refine(&mut self, value: Value, narrowed: Type) {
        self.undo.push((value, std::mem::replace(&mut self.current[value], narrowed)));
    }

    fn record_operands(&mut self, operands: &[Value]) -> u32 {
        let start = self.facts.operands.len() as u32;
        for &operand in operands {
            self.facts.operands.push(self.type_of(operand));
        }
        start
    }

    fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.type_of(value)).collect()
    }

    fn type_of(&self, value: Value) -> Type {
        self.function.constant(value).map_or(self.current[value], Type::of_constant)
    }
}
