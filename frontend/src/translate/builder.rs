//! The state of one function's translation, and the steps that opcodes are built from.

use std::collections::BTreeMap;

use joist_ir::ssa::{
    Block, Edge, FailureMode, Function, Instruction, Operation, Raise, Service, Site, SiteData,
    Terminator, Test, Value,
};
use rustc_hash::FxHashMap;

use super::operands::Fact;
use super::registers::{Registers, Variables};
use crate::beam::{Beam, FunctionCode, Instructions, Opcode, Operand, Register};
use crate::{BeamError, Natives};

pub(super) type Result<T = ()> = std::result::Result<T, BeamError>;

pub(super) const INSTRUCTION_WORK: usize = 32;

/// How a run of code is entered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Arrival {
    Normal,
    /// By an exception, at the `try_case` of a `try`.
    Try,
    /// By an exception, at the `catch_end` of a `catch`.
    Catch,
}

/// A place that edges lead to. On BEAM a handler is found at run time, so code that is shared by
/// different protected regions is translated once for each.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Join {
    position: usize,
    arrival: Arrival,
    /// An index into [`Builder::regions`].
    region: Option<usize>,
}

/// The extent of a `try` or a `catch`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Region {
    handler: u32,
    arrival: Arrival,
    outer: Option<usize>,
}

pub(super) struct Builder<'a> {
    pub beam: &'a Beam,
    pub natives: &'a Natives,
    pub instructions: &'a Instructions,
    pub function: Function,
    pub registers: Registers,
    pub arrival: Arrival,
    pub variables: Variables,
    /// The block being filled, until the run ends.
    block: Block,
    is_ended: bool,
    region: Option<usize>,
    /// The index of the instruction being translated.
    position: usize,
    /// The operand of the nearest `line` instruction above the present one.
    line: u32,
    pub facts: Vec<(Value, Fact<'a>)>,
    /// For each label, its position among the instructions.
    labels: FxHashMap<u32, usize>,
    joins: FxHashMap<Join, Block>,
    pending: BTreeMap<Join, Block>,
    regions: Vec<Region>,
    region_numbers: FxHashMap<Region, usize>,
    pub constants: FxHashMap<Operand, Value>,
    sites: FxHashMap<u32, Site>,
}

impl<'a> Builder<'a> {
    pub fn translate(beam: &Beam, code: &FunctionCode, natives: &Natives) -> Result<Function> {
        // Once the file is over its limit, no more of its functions are begun.
        beam.spend(0)?;
        let instructions = &code.decode(beam)?;
        let mut builder = Builder {
            beam,
            natives,
            instructions,
            function: Function::new(code.name.clone()),
            registers: Registers::at(Function::ENTRY),
            arrival: Arrival::Normal,
            variables: Variables::new(beam.work_left()),
            block: Function::ENTRY,
            is_ended: false,
            region: None,
            position: 0,
            line: 0,
            facts: Vec::new(),
            labels: FxHashMap::default(),
            joins: FxHashMap::default(),
            pending: BTreeMap::new(),
            regions: Vec::new(),
            region_numbers: FxHashMap::default(),
            constants: FxHashMap::default(),
            sites: FxHashMap::default(),
        };
        builder.function.lambda = beam.lambda(code)?.cloned();
        let translated = builder.translate_runs(code);
        let finished = translated.and_then(|()| builder.variables.finish(&mut builder.function));
        beam.spend(builder.variables.work()).and(finished)?;
        Ok(builder.function)
    }

    fn translate_runs(&mut self, code: &FunctionCode) -> Result {
        let lines = self.find_labels();
        for number in 0..self.function.name.arity {
            self.set_x(number.into(), self.function.parameters()[usize::from(number)])?;
        }
        self.divert_to_nif(code)?;
        self.run(self.position_of(code.entry)?, &lines)?;
        while let Some((join, block)) = self.pending.pop_first() {
            (self.block, self.is_ended) = (block, false);
            (self.registers, self.region) = (Registers::at(block), join.region);
            self.arrival = join.arrival;
            self.facts.clear();
            if join.arrival == Arrival::Catch {
                let value = self.service(Service::CaughtValue, Vec::new());
                self.set_x(0, value)?;
                let edge = self.edge_to(Join { arrival: Arrival::Normal, ..join });
                self.end(Terminator::Jump(edge));
            }
            self.run(join.position, &lines)?;
        }
        Ok(())
    }

    /// Notes where the labels are, and gives the line in force at each instruction.
    fn find_labels(&mut self) -> Vec<u32> {
        use Opcode::{CallExtLast, CallExtOnly, Label, Line, Move};
        let mut line = 0;
        // The line in force before a move to `x[0]`, while only a `line` has followed that move.
        let mut before_move = None;
        let lines = self.instructions.iter().enumerate().map(|(position, instruction)| {
            match (instruction, before_move.take()) {
                ((Label, &[Operand::Unsigned(label)]), _) => {
                    _ = self.labels.insert(label, position)
                }
                ((Move, &[_, Operand::Register(Register::X(0), _)]), _) => before_move = Some(line),
                ((Line, &[Operand::Unsigned(index)]), earlier) => {
                    (line, before_move) = (index, earlier)
                }
                // OTP's loader fuses the three and drops the line, so what follows does not get it.
                (
                    (CallExtLast | CallExtOnly, &[_, Operand::Unsigned(import), ..]),
                    Some(earlier),
                ) if self.beam.import(import).is_ok_and(|name| !self.natives.contains(name)) => {
                    return std::mem::replace(&mut line, earlier);
                }
                _ => {}
            }
            line
        });
        lines.collect()
    }

    /// Translates from the label at `position` to a terminator. Code may run off the function's end
    /// after a call that never returns, which leaves the block ending in `Unreachable`.
    fn run(&mut self, mut position: usize, lines: &[u32]) -> Result {
        while !self.is_ended {
            position += 1;
            let Some((opcode, operands)) = self.instructions.get(position) else { break };
            self.variables.spend(INSTRUCTION_WORK)?;
            (self.position, self.line) = (position, lines[position]);
            if opcode == Opcode::Label {
                let join = Join { position, arrival: Arrival::Normal, region: self.region };
                let edge = self.edge_to(join);
                self.end(Terminator::Jump(edge));
            } else {
                self.instruction(opcode, operands)?;
            }
        }
        Ok(())
    }

    /// Whether the present instruction is a fun call in tail position, which has no opcode of its
    /// own: BEAM's loader knows it by the instructions after it.
    pub fn returns_next(&self) -> bool {
        let after = |distance| self.instructions.get(self.position + distance).map(|next| next.0);
        after(1) == Some(Opcode::Deallocate) && after(2) == Some(Opcode::Return)
    }

    pub fn damaged(&self, problem: &str) -> BeamError {
        BeamError::Damaged(format!("{} {problem}", self.function.name))
    }

    pub fn malformed(&self, opcode: Opcode) -> BeamError {
        self.damaged(&format!("has a {opcode:?} instruction with wrong operands"))
    }

    // Instructions.

    pub fn site(&mut self) -> Result<Site> {
        if let Some(&site) = self.sites.get(&self.line) {
            return Ok(site);
        }
        let (file, line) = self.beam.position(self.line)?;
        let function = self.function.name.clone();
        let site = self.function.sites.push(SiteData { function, file, line, caller: None });
        self.sites.insert(self.line, site);
        Ok(site)
    }

    fn new_instruction(&mut self, operation: Operation, operands: Vec<Value>) -> Instruction {
        let result = self.function.add_variable(operation.result_representation());
        Instruction { result, operation, operands, site: None }
    }

    fn new_sited(&mut self, operation: Operation, operands: Vec<Value>) -> Result<Instruction> {
        Ok(Instruction { site: Some(self.site()?), ..self.new_instruction(operation, operands) })
    }

    fn push(&mut self, instruction: Instruction) -> Value {
        let result = instruction.result;
        self.function.blocks[self.block].instructions.push(instruction);
        result
    }

    /// An operation that cannot fail.
    pub fn emit(&mut self, operation: Operation, operands: Vec<Value>) -> Value {
        let instruction = self.new_instruction(operation, operands);
        self.push(instruction)
    }

    /// An operation of a kind that can raise, at a place where it is known not to.
    pub fn emit_safe(&mut self, operation: Operation, operands: Vec<Value>) -> Result<Value> {
        let instruction = self.new_sited(operation, operands)?;
        Ok(self.push(instruction))
    }

    /// A service that cannot fail here.
    pub fn service(&mut self, service: Service, operands: Vec<Value>) -> Value {
        self.emit(Operation::Service(service), operands)
    }

    /// A service that fails silently, to the label. With the label 0 it is known to succeed.
    pub fn try_service(
        &mut self,
        service: Service,
        operands: Vec<Value>,
        fail: u32,
    ) -> Result<Value> {
        if fail == 0 {
            return Ok(self.service(service, operands));
        }
        let instruction = self.new_instruction(Operation::Service(service), operands);
        let failure = self.edge(fail)?;
        Ok(self.attempt(instruction, failure, FailureMode::Guard))
    }

    /// An operation that goes to the label if it fails, or raises if the label is 0.
    pub fn fallible(
        &mut self,
        operation: Operation,
        operands: Vec<Value>,
        fail: u32,
    ) -> Result<Value> {
        let instruction = self.new_sited(operation, operands)?;
        if fail != 0 {
            let failure = self.edge(fail)?;
            return Ok(self.attempt(instruction, failure, FailureMode::Guard));
        }
        Ok(match self.handler()? {
            Some(handler) => self.attempt(instruction, handler, FailureMode::Catch),
            None => self.push(instruction),
        })
    }

    /// Tries the first operation, and does the second, which can raise, if the first declines.
    pub fn either(
        &mut self,
        first: Operation,
        second: Operation,
        operands: Vec<Value>,
    ) -> Result<Value> {
        let (slow, merged) = (self.function.add_block(), self.function.add_block());
        let result = self.function.add_parameter(merged, first.result_representation());
        let instruction = self.new_sited(first, operands.clone())?;
        let quick = self.attempt(instruction, Edge::to(slow), FailureMode::Guard);
        let finish = |value| Terminator::Jump(Edge { target: merged, arguments: vec![value] });
        self.continue_in(slow, finish(quick));
        let late = self.fallible(second, operands, 0)?;
        self.continue_in(merged, finish(late));
        Ok(result)
    }

    fn attempt(&mut self, instruction: Instruction, failure: Edge, mode: FailureMode) -> Value {
        let (result, next) = (instruction.result, self.function.add_block());
        self.continue_in(next, Terminator::Attempt { instruction, next, failure, mode });
        result
    }

    // Control flow.

    pub fn continue_in(&mut self, next: Block, terminator: Terminator) {
        self.function.blocks[self.block].terminator = terminator;
        self.block = next;
    }

    pub fn end(&mut self, terminator: Terminator) {
        self.function.blocks[self.block].terminator = terminator;
        self.is_ended = true;
    }

    pub fn jump(&mut self, label: u32) -> Result {
        let edge = self.edge(label)?;
        self.end(Terminator::Jump(edge));
        Ok(())
    }

    /// Goes on if the test gives `wanted`, and otherwise to the label.
    pub fn require(&mut self, test: Test, operands: Vec<Value>, wanted: bool, fail: u32) -> Result {
        if let (Test::Is(passed), true) = (test, wanted) {
            self.facts.push((operands[0], Fact::Passed(passed)));
        }
        let (failure, next) = (self.edge(fail)?, self.function.add_block());
        let (then, otherwise) =
            if wanted { (Edge::to(next), failure) } else { (failure, Edge::to(next)) };
        self.continue_in(next, Terminator::Branch { test, operands, then, otherwise });
        Ok(())
    }

    /// Goes on if the values are identical, and otherwise to a block of the present run.
    pub fn require_identical(&mut self, left: Value, right: Value, otherwise: Block) {
        let (test, operands, next) =
            (Test::Identical, vec![left, right], self.function.add_block());
        let (then, otherwise) = (Edge::to(next), Edge::to(otherwise));
        self.continue_in(next, Terminator::Branch { test, operands, then, otherwise });
    }

    /// Goes on if the value is `true`, and otherwise to the label.
    pub fn require_true(&mut self, value: Value, fail: u32) -> Result {
        let operands = vec![value, self.atom("true")];
        self.require(Test::Identical, operands, true, fail)
    }

    pub fn raise(&mut self, raise: Raise, operands: Vec<Value>) -> Result {
        let (site, handler) = (self.site()?, self.handler()?);
        self.end(Terminator::Raise { raise, operands, site, handler });
        Ok(())
    }

    fn position_of(&self, label: u32) -> Result<usize> {
        let position = self.labels.get(&label).copied();
        position.ok_or_else(|| self.damaged(&format!("jumps to label {label}, which it lacks")))
    }

    /// An edge from the present block, which carries the registers as they stand.
    pub fn edge(&mut self, label: u32) -> Result<Edge> {
        let position = self.position_of(label)?;
        Ok(self.edge_to(Join { position, arrival: Arrival::Normal, region: self.region }))
    }

    fn handler(&mut self) -> Result<Option<Edge>> {
        let Some(number) = self.region else { return Ok(None) };
        let Region { handler, arrival, .. } = self.regions[number];
        let position = self.position_of(handler)?;
        Ok(Some(self.edge_to(Join { position, arrival, region: self.region })))
    }

    fn edge_to(&mut self, join: Join) -> Edge {
        let target = *self.joins.entry(join).or_insert_with(|| {
            let block = self.function.add_block();
            self.pending.insert(join, block);
            block
        });
        self.variables.add_edge(self.block, &self.registers, target);
        Edge::to(target)
    }

    pub fn enter_region(&mut self, handler: u32, arrival: Arrival) {
        let region = Region { handler, arrival, outer: self.region };
        self.region = Some(*self.region_numbers.entry(region).or_insert_with(|| {
            self.regions.push(region);
            self.regions.len() - 1
        }));
    }

    /// Only a path that is never taken can come to the end of a region that it is not in.
    pub fn leave_region(&mut self) {
        match self.region {
            Some(number) => self.region = self.regions[number].outer,
            None => self.end(Terminator::Unreachable),
        }
    }
}
