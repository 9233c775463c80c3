//! Lowers one function: its entry, the order of its blocks, and the joins between them.
//!
//! Blocks are visited in reverse postorder, each with a [`State`] that says where its values are.
//! An edge stays pending until its target is visited. By then the states of all incoming edges are
//! known, and only the values on which they differ become block parameters.

use cranelift_entity::SecondaryMap;
use joist_abi::service::TraceEvent;

use super::body::{BodyLowering, Start, frame_type};
use super::builder::condition;
use super::process::Field;
use super::results::unpacked_calls;
use super::state::{Location, PollState, Stack, State};
use super::terms::Typed;
use crate::analysis::{
    ControlFlowGraph, Liveness, Slots, block_frequencies, cold_blocks, failing_blocks,
};
use crate::frame::{self, Comparison, Memory, Operand, Region, Width};
use crate::ssa::{Block, Edge, Function, Instruction, Origin, Representation, Value};
use crate::types::{Type, TypeFacts};
use crate::{Level, LimitError};

pub(super) struct FunctionLowering<'f, 'a, 'o> {
    pub body: &'f mut BodyLowering<'a, 'o>,
    pub member: usize,
    pub function: &'a Function,
    pub facts: Option<&'f TypeFacts>,
    pub liveness: Liveness,
    pub slots: Slots,
    pub state: State,
    /// Heap words that are allocated and not yet used: their base, and their offsets in bytes.
    pub reserved: Option<(Operand, std::ops::Range<i32>)>,
    /// The block that is being lowered.
    pub block: Block,
    /// Whether it gets inline fast paths: at `-O2`, unless an error must follow.
    pub use_fast_paths: bool,
    /// Whether the function probably runs many times for one call from outside the body.
    pub hot: bool,
    /// Whether the larger fast paths are worth their size: in a hot function or one of an input,
    /// unless the block is cold.
    pub use_long_fast_paths: bool,
    pub cold: SecondaryMap<Block, bool>,
    pub frequencies: SecondaryMap<Block, f32>,
    /// For a call, how many instructions after it only take its result apart.
    pub unpacked_calls: SecondaryMap<Value, usize>,
    /// The groups of [twins](super::twins) of which none has been lowered.
    pub twins: Vec<Vec<&'a Instruction>>,
    /// For a call whose twin has been lowered: its label, and its continuation if that is likely.
    pub later_twins: SecondaryMap<Value, Option<(Operand, Option<usize>)>>,
    pending_edges: SecondaryMap<Block, Vec<PendingEdge>>,
    loop_headers: SecondaryMap<Block, Option<frame::Block>>,
}

/// An edge whose jump has not been emitted yet.
#[derive(Clone)]
struct PendingEdge {
    from: frame::Block,
    state: State,
    arguments: Vec<Value>,
}

pub(super) fn lower_function(
    body: &mut BodyLowering<'_, '_>,
    member: usize,
    facts: Option<&TypeFacts>,
    hot: bool,
) -> Result<(), LimitError> {
    let function = &body.members[member].function;
    let cfg = ControlFlowGraph::new(function);
    let liveness = Liveness::new(function, &cfg);
    let slots = Slots::assign(function, &liveness, body.options.word);
    if u16::try_from(slots.frame_words).is_err() {
        let problem = LimitError::TOO_MANY_VALUES;
        return Err(LimitError { function: body.members[member].source.clone(), problem });
    }
    let mut lowering = FunctionLowering {
        use_long_fast_paths: false,
        block: Function::ENTRY,
        unpacked_calls: if body.unpacked_members.contains(&true) {
            unpacked_calls(function)
        } else {
            SecondaryMap::new()
        },
        frequencies: block_frequencies(function),
        body,
        member,
        function,
        facts,
        liveness,
        slots,
        state: State::new(0.into()),
        reserved: None,
        use_fast_paths: false,
        hot,
        cold: cold_blocks(function),
        twins: Vec::new(),
        later_twins: SecondaryMap::new(),
        pending_edges: SecondaryMap::new(),
        loop_headers: SecondaryMap::new(),
    };
    lowering.twins = lowering.find_twins();
    let wants_long_paths = hot || lowering.body.origin == Origin::Input;
    let failing = failing_blocks(function);
    lowering.enter();
    for &block in &cfg.order {
        if block == Function::ENTRY || lowering.begin_block(block, cfg.is_loop_header(block)) {
            lowering.block = block;
            lowering.use_fast_paths = lowering.body.options.level == Level::O2
                && (block == Function::ENTRY || !failing[block]);
            lowering.use_long_fast_paths = wants_long_paths && !lowering.cold[block];
            lowering.lower_block(block);
        }
    }
    Ok(())
}

impl FunctionLowering<'_, '_, '_> {
    fn enter(&mut self) {
        let Start { counted, within } = self.body.starts[self.member];
        self.body.code.line = self.source_line(self.function.sites.keys().next());
        self.body.begin_member(self.member);
        if let Some((counted, entry)) = counted {
            let incoming = self.take_arguments(counted);
            self.spend_reduction(entry);
            if counted == within {
                return;
            }
            self.body.code.jump(within, &incoming);
        }
        self.take_arguments(within);
    }

    /// Switches to a block that takes the stack's top and the arguments, and returns those.
    fn take_arguments(&mut self, start: frame::Block) -> Vec<Operand> {
        self.body.code.switch_to(start);
        let parameters = &self.body.code.body.blocks[start].parameters;
        let incoming: Vec<_> = parameters.iter().copied().map(Operand::Value).collect();
        self.state = State::new(incoming[0]);
        for (&parameter, &operand) in self.function.parameters().iter().zip(&incoming[1..]) {
            self.state.define(parameter, operand);
        }
        incoming
    }

    /// With none left, it yields with the arguments in the registers.
    fn spend_reduction(&mut self, entry: Operand) {
        let stack = self.stack_top();
        let (budget, spent) = (self.body.code.get(Field::Budget), self.body.code.cold_block());
        // On x86 the subtraction sets the flags for the test, so it comes first.
        let rest = self.body.code.subtract(budget, 1);
        self.body.code.set(Field::Budget, rest);
        self.body.code.require(condition(0, Comparison::LessOrEqual, rest), spent);
        if self.body.options.trace {
            let arguments = self.arguments_as_terms();
            self.body.code.set_registers(0, &arguments);
            self.body.trace(TraceEvent::Enter, stack, entry);
        }

        let running = self.body.code.current();
        self.body.code.switch_to(spent);
        let arguments = self.arguments_as_terms();
        let (first, others) = arguments.split_first().unwrap_or((&Operand::Word(0), &[]));
        self.body.code.set_registers(1, others);
        self.body.code.jump(self.body.shared.suspend, &[stack, *first, entry]);
        self.body.code.switch_to(running);
    }

    /// How often the current block runs, as [`Function::heat`] counts, if a profile measured it.
    pub fn heat(&self) -> Option<f32> {
        self.function.heat.map(|heat| heat.0 * self.frequencies[self.block])
    }

    fn arguments_as_terms(&mut self) -> Vec<Operand> {
        let function = self.function;
        let as_term = |&parameter: &Value| {
            let operand = self.read(parameter);
            match self.function.representation(parameter) {
                Representation::Term => operand,
                Representation::Float => self.body.box_float(operand),
            }
        };
        function.parameters().iter().map(as_term).collect()
    }

    /// A value's operand. This may load it, so it must not be used on only one side of a branch
    /// that is joined again without a [`PendingEdge`].
    pub fn read(&mut self, value: Value) -> Operand {
        if let Some(constant) = self.function.constant(value) {
            return self.body.constant(constant);
        }
        let location = self.state.locations[&value];
        location.operand.unwrap_or_else(|| {
            let operand = self.body.code.load(self.slot(value));
            self.state.locations.insert(value, Location { operand: Some(operand), ..location });
            operand
        })
    }

    pub fn read_all(&mut self, values: &[Value]) -> Vec<Operand> {
        values.iter().map(|&value| self.read(value)).collect()
    }

    pub fn read_typed(&mut self, values: &[Value], types: Option<&[Type]>) -> Vec<Typed> {
        let typed = |(position, &value): (usize, &Value)| {
            let unknown = || self.function.constant(value).map_or(Type::ANY, Type::of_constant);
            let known = types.map_or_else(unknown, |types| types[position]);
            Typed { word: self.read(value), known }
        };
        values.iter().enumerate().map(typed).collect()
    }

    pub fn frame_bytes(&self) -> i32 {
        self.body.code.words(self.slots.frame_words)
    }

    /// A word of the function's frame; the header is word 0.
    pub fn frame_word(&self, index: usize) -> Memory {
        let Stack { base, offset } = self.state.stack;
        let offset = offset - self.frame_bytes() + self.body.code.words(index);
        Memory { base, offset, width: Width::Word, region: Region::Stack }
    }

    pub fn slot(&self, value: Value) -> Memory {
        let word = self.frame_word(1 + self.slots.of(value));
        match self.function.representation(value) {
            Representation::Term => word,
            Representation::Float => Memory { width: Width::Float, ..word },
        }
    }

    /// The top of the stack without the function's frame.
    pub fn stack_top(&mut self) -> Operand {
        self.body.code.add(self.state.stack.base, i64::from(self.state.stack.offset))
    }

    /// Ends the current block with an edge. The state stays as it is.
    pub fn follow(&mut self, edge: &Edge) {
        let mut state = self.state.clone();
        let live = &self.liveness.at_start[edge.target];
        state
            .locations
            .retain(|value, _| live.binary_search(value).is_ok() || edge.arguments.contains(value));
        let pending = PendingEdge {
            from: self.body.code.current(),
            state,
            arguments: edge.arguments.clone(),
        };
        match self.loop_headers[edge.target] {
            Some(header) => {
                let kept = self.state.clone();
                let carried = self.liveness.at_start[edge.target].clone();
                self.finish_edge(pending, header, &carried, true);
                self.state = kept;
            }
            None => self.pending_edges[edge.target].push(pending),
        }
    }

    /// A block that takes the edge, with the state as it is now.
    pub fn block_following(&mut self, edge: &Edge) -> frame::Block {
        let (resumed, block) = (self.body.code.current(), self.body.code.block());
        self.body.code.switch_to(block);
        if self.cold[edge.target] {
            self.body.code.mark_cold();
        }
        self.follow(edge);
        self.body.code.switch_to(resumed);
        block
    }

    /// Joins the pending edges to a block and switches to it. Returns false if there are none.
    fn begin_block(&mut self, block: Block, is_loop_header: bool) -> bool {
        let mut pending_edges = std::mem::take(&mut self.pending_edges[block]);
        let parameters = &self.function.blocks[block].parameters;
        if pending_edges.is_empty() {
            return false;
        }
        if pending_edges.len() == 1 && !is_loop_header {
            let pending = pending_edges.remove(0);
            self.body.code.switch_to(pending.from);
            self.state = pending.state;
            for (&parameter, operand) in parameters.iter().zip(self.read_all(&pending.arguments)) {
                self.state.define(parameter, operand);
            }
        } else {
            self.join(block, pending_edges, is_loop_header);
        }
        if self.cold[block] {
            let cold = self.body.code.cold_block();
            self.body.code.continue_at(cold, &[]);
        }
        true
    }

    /// Merges the states of several edges. A loop header's back edges are not known yet, so every
    /// live value becomes one of its parameters.
    fn join(&mut self, block: Block, pending_edges: Vec<PendingEdge>, is_loop_header: bool) {
        let function = self.function;
        let target = self.body.code.block();
        let states = || pending_edges.iter().map(|pending| &pending.state);
        let mut joined = State::new(0.into());
        for &parameter in &function.blocks[block].parameters {
            joined.define(
                parameter,
                self.body.code.parameter(target, frame_type(function, parameter)),
            );
        }

        let mut carried = Vec::new();
        for &value in &self.liveness.at_start[block] {
            let first = pending_edges[0].state.locations[&value].operand;
            let in_slot = !is_loop_header && states().all(|state| state.locations[&value].in_slot);
            let all_loaded = states().all(|state| state.locations[&value].operand.is_some());
            let agreed = states().all(|state| state.locations[&value].operand == first);
            let operand = if agreed && !is_loop_header {
                first
            } else if in_slot && !all_loaded {
                None
            } else {
                carried.push(value);
                Some(self.body.code.parameter(target, frame_type(function, value)))
            };
            joined.locations.insert(value, Location { operand, in_slot });
        }

        let first_stack = pending_edges[0].state.stack;
        let passes_stack = is_loop_header || states().any(|state| state.stack != first_stack);
        joined.stack = if passes_stack {
            Stack { base: self.body.code.parameter(target, frame::Type::Word), offset: 0 }
        } else {
            first_stack
        };
        joined.stack_checked = !is_loop_header && states().all(|state| state.stack_checked);
        joined.poll_state =
            states().map(|state| state.poll_state).max().unwrap_or(PollState::AfterEntry);
        if is_loop_header {
            joined.poll_state = joined.poll_state.max(PollState::AfterReturn);
            self.loop_headers[block] = Some(target);
        }

        for pending in pending_edges {
            self.finish_edge(pending, target, &carried, passes_stack);
        }
        self.body.code.switch_to(target);
        self.state = joined;
    }

    /// Ends an edge with a jump that passes its arguments, then the carried values, then the stack.
    fn finish_edge(
        &mut self,
        pending: PendingEdge,
        target: frame::Block,
        carried: &[Value],
        passes_stack: bool,
    ) {
        self.body.code.switch_to(pending.from);
        self.state = pending.state;
        let mut arguments = self.read_all(&[&pending.arguments, carried].concat());
        if passes_stack {
            arguments.push(self.stack_top());
        }
        self.body.code.jump(target, &arguments);
    }
}
