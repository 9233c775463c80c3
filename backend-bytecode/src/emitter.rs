//! The state of one function's emission, and the allocation of its registers.
//!
//! Blocks are visited once, in reverse postorder. A value gets a register where it is defined or
//! reloaded, and gives it up at its last use. If it is an argument of a call, it prefers the
//! register that the callee expects.

use cranelift_entity::SecondaryMap;
use joist_abi::bytecode::REGISTERS;
use joist_ir::analysis::{ControlFlowGraph, Liveness, Slots};
use joist_ir::bytecode::{Import, Imports, Settings};
use joist_ir::ssa::{
    self, Block, BlockData, Function, Operation, Raise, Representation, Site, Terminator, Value,
};
use joist_ir::{Constant, LimitError};
use rustc_hash::FxHashMap;

use crate::constants::Constants;
use crate::instruction::{Instruction, Register, Slot, Source, Target};
use crate::joins::PendingEdge;
use crate::layout::Runs;
use crate::places::Places;
use crate::sites::Sites;

/// Summed over a function's edges and calls. Memory grows with it, and it can be the square of the
/// function's size.
const MAX_LIVE_VALUES: usize = 1 << 24;

pub struct Emitter<'f, 'i> {
    pub function: &'f Function,
    pub settings: Settings,
    pub imports: &'i mut Imports,
    pub liveness: Liveness,
    pub slots: Slots,
    pub constants: Constants<'f>,
    pub sites: Sites,
    pub runs: Runs,
    pub places: Places,
    pub pending_edges: SecondaryMap<Block, Vec<PendingEdge>>,
    /// The start of each loop header that has been emitted, and where it expects its values.
    pub loop_headers: FxHashMap<Block, (Target, Places)>,
    /// The shared runs that only raise.
    pub raises: FxHashMap<Option<(Site, Raise)>, Target>,
    /// The resume index of the next continuation.
    pub resume: u32,
    hints: SecondaryMap<Value, Option<Register>>,
    is_used: SecondaryMap<Value, bool>,
    /// The registers below this are kept for arguments.
    first_temporary: Register,
    /// One more than the highest register so far.
    pub registers: Register,
    /// The number of the instruction being emitted, counted through all blocks.
    position: u32,
    /// The number of each value's last use in the present block, or of that block's end.
    last_use: SecondaryMap<Value, u32>,
}

pub struct Emitted<'f> {
    pub frame_words: usize,
    pub constants: Constants<'f>,
    pub sites: Sites,
    pub instructions: Vec<Instruction>,
}

impl<'f, 'i> Emitter<'f, 'i> {
    pub fn run(
        function: &'f Function,
        settings: Settings,
        imports: &'i mut Imports,
    ) -> Result<Emitted<'f>, LimitError> {
        let refuse = |problem| Err(LimitError { function: function.name.clone(), problem });
        let cfg = ControlFlowGraph::new(function);
        let Some(liveness) = Liveness::within(function, &cfg, MAX_LIVE_VALUES) else {
            return refuse("keeps too many values for too long; split it into smaller functions");
        };
        let slots = Slots::assign(function, &liveness, settings.word);
        if u16::try_from(slots.frame_words).is_err() {
            return refuse(LimitError::TOO_MANY_VALUES);
        }
        let (hints, first_temporary) = hints(function, &cfg);
        let mut emitter = Self {
            function,
            settings,
            imports,
            liveness,
            slots,
            constants: Constants::default(),
            sites: Sites::default(),
            runs: Runs::new(),
            places: Places::default(),
            pending_edges: SecondaryMap::new(),
            loop_headers: FxHashMap::default(),
            raises: FxHashMap::default(),
            // Native code numbers the entry, and a lambda's closure, before its continuations.
            resume: 1 + u32::from(function.lambda.is_some()),
            hints,
            is_used: used_values(function),
            first_temporary,
            registers: first_temporary,
            position: 0,
            last_use: SecondaryMap::new(),
        };
        emitter.enter();
        for (index, &block) in cfg.order.iter().enumerate() {
            if block != Function::ENTRY {
                emitter.begin_block(block, cfg.is_loop_header(block));
            }
            emitter.block(&function.blocks[block], cfg.order.get(index + 1).copied());
        }
        if u16::try_from(emitter.resume).is_err() {
            return refuse(LimitError::TOO_MANY_CALLS);
        }
        // Moves may use one more.
        if emitter.registers as usize >= REGISTERS {
            return refuse("has more than 65,534 values at once; split it into smaller functions");
        }
        let Self { slots, constants, sites, runs, .. } = emitter;
        let instructions = runs.lay_out();
        Ok(Emitted { frame_words: slots.frame_words, constants, sites, instructions })
    }

    fn enter(&mut self) {
        for (register, &parameter) in (0..).zip(self.function.parameters()) {
            self.places.define(parameter, register);
        }
        if self.settings.trace {
            let entry = self.own_entry();
            self.push(Instruction::TraceEnter { entry });
        }
    }

    pub fn own_entry(&mut self) -> u32 {
        self.imports.index(Import::Local(self.function.name.clone()))
    }

    fn block(&mut self, data: &'f BlockData, next: Option<Block>) {
        let code = data.instructions.iter();
        let code: Vec<_> = code.filter(|it| !self.is_idle(it)).collect();
        let mut position = self.position;
        let operands = code.iter().map(|it| &it.operands[..]).chain([data.terminator.operands()]);
        for operands in operands {
            position += 1;
            operands.iter().for_each(|&operand| self.last_use[operand] = position);
        }
        let live_out = data.terminator.successors().flat_map(|it| &self.liveness.at_start[it]);
        for &value in live_out.chain(data.terminator.edges().flat_map(|edge| &edge.arguments)) {
            self.last_use[value] = position + 1;
        }
        for instruction in code {
            self.advance();
            self.instruction(instruction, None);
        }
        self.advance();
        self.terminator(&data.terminator, next);
        self.position += 1;
    }

    /// A hint needs no code, unless text has named its result and uses it.
    fn is_idle(&self, instruction: &ssa::Instruction) -> bool {
        matches!(instruction.operation, Operation::Assume(_)) && !self.is_used[instruction.result]
    }

    fn advance(&mut self) {
        self.release();
        self.position += 1;
    }

    /// Frees the registers of the values that nothing after the present instruction uses.
    fn release(&mut self) {
        self.places.0.retain(|place| self.last_use[place.value] > self.position);
    }

    pub fn push(&mut self, instruction: Instruction) {
        self.runs.push(instruction);
    }

    /// A free register among `places`, for a value that is about to be put there.
    pub fn choose_register(&mut self, places: &Places, value: Value) -> Register {
        let register = places.free_register(self.hints[value], self.first_temporary);
        self.registers = self.registers.max(register + 1);
        register
    }

    fn free_register(&mut self, value: Value) -> Register {
        let places = std::mem::take(&mut self.places);
        let register = self.choose_register(&places, value);
        self.places = places;
        register
    }

    /// The register for the result of an instruction whose operands have been read. It may be one
    /// of theirs.
    pub fn define(&mut self, result: Value) -> Register {
        self.release();
        let register = self.free_register(result);
        self.places.define(result, register);
        register
    }

    pub fn is_float(&self, value: Value) -> bool {
        self.function.representation(value) == Representation::Float
    }

    pub fn slot(&self, value: Value) -> Slot {
        (self.slots.frame_words - 1 - self.slots.of(value)) as Slot
    }

    pub fn load(&self, value: Value, to: Register) -> Instruction {
        let from = self.slot(value);
        match self.is_float(value) {
            true => Instruction::LoadFloat { to, from },
            false => Instruction::Load { to, from },
        }
    }

    /// A value as an operand. This reloads it if a call has left it only in its slot.
    pub fn source(&mut self, value: Value) -> Source {
        if let Some(constant) = self.function.constant(value) {
            return Source::Constant(self.constants.index(constant));
        }
        Source::Register(self.places.of(value).register.unwrap_or_else(|| {
            let register = self.free_register(value);
            self.places.set_register(value, register);
            self.push(self.load(value, register));
            register
        }))
    }

    pub fn sources(&mut self, values: &[Value]) -> Vec<Source> {
        values.iter().map(|&value| self.source(value)).collect()
    }

    /// A value as an operand that cannot be a constant. An instruction has only one such term.
    pub fn register(&mut self, value: Value) -> Register {
        match self.source(value) {
            Source::Register(register) => register,
            from => {
                let to = self.registers;
                self.registers += 1;
                self.push(Instruction::Move { to, from });
                to
            }
        }
    }

    /// The index of a constant that needs no memory.
    pub fn immediate(&mut self, constant: &'f Constant) -> Option<u32> {
        let small = self.settings.word.min_small()..=self.settings.word.max_small();
        let is_immediate = match constant {
            Constant::Integer(value) => small.contains(value),
            Constant::Atom(_) | Constant::Nil => true,
            _ => false,
        };
        is_immediate.then(|| self.constants.index(constant))
    }

    pub fn site(&mut self, site: Site, raise: Raise) -> u32 {
        self.sites.index(self.function, site, raise)
    }
}

/// The register that each value would best have, and the most registers that any call uses.
fn hints(
    function: &Function,
    cfg: &ControlFlowGraph,
) -> (SecondaryMap<Value, Option<Register>>, Register) {
    let mut hints = SecondaryMap::new();
    let mut most = function.parameters().len().max(1);
    // Backwards, so that a value's first call has the last word.
    for data in cfg.order.iter().rev().map(|&block| &function.blocks[block]) {
        for edge in data.terminator.edges() {
            let parameters = &function.blocks[edge.target].parameters;
            for (&argument, &parameter) in edge.arguments.iter().zip(parameters) {
                hints[argument] = Option::or(hints[parameter], hints[argument]);
            }
        }
        let calls = data.all_instructions().filter(|it| matches!(it.operation, Operation::Call(_)));
        let mut calls: Vec<_> = calls.map(|call| &call.operands).collect();
        if let Terminator::TailCall { operands, .. } = &data.terminator {
            calls.push(operands);
        }
        for operands in calls.into_iter().rev() {
            most = most.max(operands.len());
            (0..).zip(operands).for_each(|(register, &operand)| hints[operand] = Some(register));
        }
    }
    (hints, most as Register)
}

fn used_values(function: &Function) -> SecondaryMap<Value, bool> {
    let mut is_used = SecondaryMap::new();
    for block in function.blocks.values() {
        let operands = block.instructions.iter().flat_map(|instruction| &instruction.operands);
        let passed = block.terminator.edges().flat_map(|edge| &edge.arguments);
        let all = operands.chain(block.terminator.operands()).chain(passed);
        all.for_each(|&value| is_used[value] = true);
    }
    is_used
}
