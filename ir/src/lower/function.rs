//! Lowers one function: its entry, the order of its blocks, and the joins between them.
//!
//! Blocks are taken in reverse postorder, each with a [`State`] that says where its values are.
//! An edge is left open until its target's turn comes. By then all the states that meet there are
//! known, and only the values on which they differ become parameters.

use cranelift_entity::SecondaryMap;
use joist_abi::service::TraceEvent;

use super::body::{BodyLowering, frame_type};
use super::builder::condition;
use super::process::Field;
use super::slots::Slots;
use super::state::{Debt, Place, Stack, State};
use super::terms::Typed;
use crate::Level;
use crate::analysis::{Flow, Liveness, cold_blocks};
use crate::frame::{self, Comparison, Memory, Operand, Region, Width};
use crate::pipeline::LimitError;
use crate::ssa::{Block, Edge, Function, Origin, Representation, Value};
use crate::types::{Facts, Type};

pub(super) struct FunctionLowering<'f, 'a, 'o> {
    pub body: &'f mut BodyLowering<'a, 'o>,
    pub member: usize,
    pub function: &'a Function,
    pub facts: Option<&'f Facts>,
    pub liveness: Liveness,
    pub slots: Slots,
    pub state: State,
    /// Heap words that are allocated and not yet used: their base, and their offsets in bytes.
    pub reserved: Option<(Operand, std::ops::Range<i32>)>,
    /// Whether to spend code on fast paths in the present block.
    pub tuned: bool,
    /// Whether the function probably runs many times for one call from outside the body.
    pub hot: bool,
    /// Whether the function is hot or the program's own, and so worth the longer fast paths.
    pub is_busy: bool,
    pub cold: SecondaryMap<Block, bool>,
    arrivals: SecondaryMap<Block, Vec<Arrival>>,
    loop_headers: SecondaryMap<Block, Option<frame::Block>>,
}

/// An edge whose code is not finished.
#[derive(Clone)]
struct Arrival {
    from: frame::Block,
    state: State,
    arguments: Vec<Value>,
}

pub(super) fn lower_function(
    body: &mut BodyLowering<'_, '_>,
    member: usize,
    facts: Option<&Facts>,
    hot: bool,
) -> Result<(), LimitError> {
    let function = &body.members[member].function;
    let flow = Flow::new(function);
    let liveness = Liveness::new(function, &flow);
    let slots = Slots::assign(function, &liveness, body.options.word);
    if u16::try_from(slots.frame_words).is_err() {
        let problem =
            "keeps more than 65,534 values across a call; split it into smaller functions";
        return Err(LimitError { function: body.members[member].source.clone(), problem });
    }
    let mut lowering = FunctionLowering {
        is_busy: hot || body.origin == Origin::Input,
        body,
        member,
        function,
        facts,
        liveness,
        slots,
        state: State::new(0.into()),
        reserved: None,
        tuned: false,
        hot,
        cold: cold_blocks(function),
        arrivals: SecondaryMap::new(),
        loop_headers: SecondaryMap::new(),
    };
    lowering.enter();
    for &block in &flow.order {
        if block == Function::ENTRY || lowering.arrive(block, flow.is_loop_header(block)) {
            lowering.tuned = lowering.body.options.level == Level::O2 && !lowering.cold[block];
            lowering.lower_block(block);
        }
    }
    Ok(())
}

impl FunctionLowering<'_, '_, '_> {
    /// Spends a reduction, or yields with the arguments in the registers.
    fn enter(&mut self) {
        let start = self.body.starts[self.member];
        self.body.code.line = self.source_line(self.function.sites.keys().next());
        self.body.code.switch_to(start);
        let incoming = self.body.code.body.blocks[start].parameters.clone();
        let stack = Operand::Value(incoming[0]);
        self.state = State::new(stack);
        for (&parameter, &value) in self.function.parameters().iter().zip(&incoming[1..]) {
            self.state.define(parameter, Operand::Value(value));
        }

        let entry = self.body.entries[self.member];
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
    /// that is joined again without an [`Arrival`].
    pub fn read(&mut self, value: Value) -> Operand {
        if let Some(constant) = self.function.constant(value) {
            return self.body.constant(constant);
        }
        let place = self.state.places[&value];
        place.operand.unwrap_or_else(|| {
            let operand = self.body.code.load(self.slot(value));
            self.state.places.insert(value, Place { operand: Some(operand), ..place });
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
            .places
            .retain(|value, _| live.binary_search(value).is_ok() || edge.arguments.contains(value));
        let arrival =
            Arrival { from: self.body.code.current(), state, arguments: edge.arguments.clone() };
        match self.loop_headers[edge.target] {
            Some(header) => {
                let kept = self.state.clone();
                let carried = self.liveness.at_start[edge.target].clone();
                self.complete(arrival, header, &carried, true);
                self.state = kept;
            }
            None => self.arrivals[edge.target].push(arrival),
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

    /// Joins the edges to a block and goes on there, unless there are none.
    fn arrive(&mut self, block: Block, is_loop_header: bool) -> bool {
        let mut arrivals = std::mem::take(&mut self.arrivals[block]);
        let parameters = &self.function.blocks[block].parameters;
        if arrivals.is_empty() {
            return false;
        }
        if arrivals.len() == 1 && !is_loop_header {
            let arrival = arrivals.remove(0);
            self.body.code.switch_to(arrival.from);
            self.state = arrival.state;
            for (&parameter, operand) in parameters.iter().zip(self.read_all(&arrival.arguments)) {
                self.state.define(parameter, operand);
            }
        } else {
            self.join(block, arrivals, is_loop_header);
        }
        if self.cold[block] {
            let cold = self.body.code.cold_block();
            self.body.code.continue_at(cold, &[]);
        }
        true
    }

    /// A loop header has not seen all its edges, so it assumes nothing and takes every value.
    fn join(&mut self, block: Block, arrivals: Vec<Arrival>, is_loop_header: bool) {
        let function = self.function;
        let target = self.body.code.block();
        let states = || arrivals.iter().map(|arrival| &arrival.state);
        let mut joined = State::new(0.into());
        for &parameter in &function.blocks[block].parameters {
            joined.define(
                parameter,
                self.body.code.parameter(target, frame_type(function, parameter)),
            );
        }

        let mut carried = Vec::new();
        for &value in &self.liveness.at_start[block] {
            let first = arrivals[0].state.places[&value].operand;
            let in_slot = !is_loop_header && states().all(|state| state.places[&value].in_slot);
            let all_loaded = states().all(|state| state.places[&value].operand.is_some());
            let agreed = states().all(|state| state.places[&value].operand == first);
            let operand = if agreed && !is_loop_header {
                first
            } else if in_slot && !all_loaded {
                None
            } else {
                carried.push(value);
                Some(self.body.code.parameter(target, frame_type(function, value)))
            };
            joined.places.insert(value, Place { operand, in_slot });
        }

        let first_stack = arrivals[0].state.stack;
        let passes_stack = is_loop_header || states().any(|state| state.stack != first_stack);
        joined.stack = if passes_stack {
            Stack { base: self.body.code.parameter(target, frame::Type::Word), offset: 0 }
        } else {
            first_stack
        };
        joined.has_room = !is_loop_header && states().all(|state| state.has_room);
        joined.debt = states().map(|state| state.debt).max().unwrap_or(Debt::AfterEntry);
        if is_loop_header {
            joined.debt = joined.debt.max(Debt::AfterReturn);
            self.loop_headers[block] = Some(target);
        }

        for arrival in arrivals {
            self.complete(arrival, target, &carried, passes_stack);
        }
        self.body.code.switch_to(target);
        self.state = joined;
    }

    /// Ends an edge with a jump that passes its arguments, then the carried values, then the stack.
    fn complete(
        &mut self,
        arrival: Arrival,
        target: frame::Block,
        carried: &[Value],
        passes_stack: bool,
    ) {
        self.body.code.switch_to(arrival.from);
        self.state = arrival.state;
        let mut arguments = self.read_all(&[&arrival.arguments, carried].concat());
        if passes_stack {
            arguments.push(self.stack_top());
        }
        self.body.code.jump(target, &arguments);
    }
}
