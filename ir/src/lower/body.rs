//! What the functions of one body share: the resume switch, the exit blocks, and static data.

use joist_abi::bytecode::InterpretedClosure;
use joist_abi::code::LabelKind;
use joist_abi::offset;
use joist_abi::service::TraceEvent;
use joist_abi::symbol::UNBOUND_LAMBDA;
use joist_abi::term::Kind;
use rustc_hash::FxHashMap;

use super::builder::{Builder, condition, equal, not_equal};
use super::cleanup::clean_up;
use super::function::lower_function;
use super::process::Field;
use super::results::{PendingResults, unpacked_members};
use super::returns::{Continuation, PendingReturn};
use super::safe_points::safe_points;
use super::switch::Case;
use super::terms::{bits, heap_word};
use crate::data::{self, Blob, LabelFields, Literals, Object, Sites, symbol_name};
use crate::frame::{
    self, Block, Comparison, Linkage, Memory, Operand, Region, SymbolKind, Terminator, Width,
};
use crate::pipeline::{Options, Unit};
use crate::ssa::{self, Callee, Function, Origin, Raise, Representation, Service, Site};
use crate::types::TypeFacts;
use crate::unit::{Member, Members};
use crate::{Constant, FunctionName, Level, LimitError};

pub(super) struct BodyLowering<'a, 'o> {
    pub code: Builder,
    pub object: &'a mut Object<'o>,
    pub members: &'a Members,
    pub options: Options,
    pub origin: Origin,
    pub starts: Vec<Start>,
    pub continuations: Vec<Continuation>,
    pub returns: Vec<PendingReturn>,
    pub results: Vec<PendingResults>,
    /// For each member, whether it may return several results. Empty unless the code is optimized.
    pub unpacked_members: Vec<bool>,
    pub shared: SharedBlocks,
    /// The top of the stack and `x[0]`, in the cases of the resume switch.
    pub resumed: [Operand; 2],
    /// The cases of the resume switch, by index.
    pub cases: Vec<Case>,
    labels: Blob,
    constants: Blob,
    cells: Option<Blob>,
    literals: Literals,
    sites: Sites,
    name: &'a FunctionName,
    heat_within: FxHashMap<FunctionName, f32>,
}

/// The first blocks of a member. They take the stack's top and the arguments.
#[derive(Clone, Copy)]
pub(super) struct Start {
    /// The one that spends a reduction, and the address of the entry that it yields at. A private
    /// member that is no safe point has neither.
    pub counted: Option<(Block, Operand)>,
    /// The one that calls within the body go to.
    pub within: Block,
}

impl Start {
    pub fn entry(self) -> Operand {
        self.counted.expect("only optimized code has members with no entry").1
    }
}

/// Each of these takes the top of the stack first.
pub(super) struct SharedBlocks {
    /// `(stack, x0, label)`: goes to a label, in this body or not.
    pub dispatch: Block,
    /// `(stack, x0, label)`: transfers to a label.
    pub transfer: Block,
    /// `(stack, x0, entry)`: yields at an entry that found no reduction left, undoing its
    /// decrement.
    pub suspend: Block,
    /// `(stack, site)`: raises out of the running function.
    pub raise: Block,
    /// `(stack, result)`: returns through a safe point.
    pub poll: Block,
}

/// Adds a unit's body and data to an object. `facts` is empty where types were not inferred.
pub(crate) fn lower_unit(
    object: &mut Object<'_>,
    unit: &Unit,
    members: &Members,
    facts: &[TypeFacts],
    options: Options,
) -> Result<(), LimitError> {
    let name = &unit.name;
    let symbol = object.symbol(&symbol_name("", name), SymbolKind::Code);
    let mut code = Builder::new(symbol, options.word);
    let (switch, [stack, first_register, label]) = code.block_with_parameters();
    let shared = shared_blocks(&mut code, object, switch, options.level);
    // A log of frames has every entry and every result.
    let takes_shortcuts = options.is_optimized() && !options.trace;
    let mut body = BodyLowering {
        code,
        members,
        options,
        origin: unit.origin,
        starts: Vec::new(),
        continuations: Vec::new(),
        returns: Vec::new(),
        results: Vec::new(),
        unpacked_members: if takes_shortcuts { unpacked_members(members) } else { Vec::new() },
        shared,
        resumed: [stack, first_register],
        cases: Vec::new(),
        labels: object.local_blob(&symbol_name("continuations.", name)),
        constants: object.local_blob(&symbol_name("constants.", name)),
        cells: None,
        literals: Literals::default(),
        sites: Sites::default(),
        object,
        name,
        heat_within: members.heat_within(),
    };
    for (member, is_safe_point) in members.iter().zip(safe_points(members)) {
        body.declare(member, is_safe_point || !takes_shortcuts);
    }
    for (index, hot) in members.hot().into_iter().enumerate() {
        lower_function(&mut body, index, facts.get(index), hot)?;
    }
    body.lower_returns();
    body.finish(switch, label)
}

fn shared_blocks(
    code: &mut Builder,
    object: &mut Object<'_>,
    switch: Block,
    level: Level,
) -> SharedBlocks {
    let mut incoming = vec![code.get(Field::StackTop)];
    incoming.extend(code.get_registers(0..1));
    incoming.push(code.get(Field::ResumeAt));
    code.jump(switch, &incoming);

    let publish = |code: &mut Builder| {
        let (block, [stack, first_register, label]) = code.block_with_parameters();
        code.switch_to(block);
        code.set(Field::StackTop, stack);
        code.set_registers(0, &[first_register]);
        code.set(Field::ResumeAt, label);
        (block, label)
    };
    let (suspend, _) = publish(code);
    code.mark_cold();
    let budget = code.get(Field::Budget);
    let restored = code.add(budget, 1);
    code.set(Field::Budget, restored);
    code.terminate(Terminator::Suspend);

    let (transfer, label) = publish(code);
    let next = code.label_code(label);
    code.terminate(Terminator::Transfer(next));

    let (dispatch, arguments @ [.., label]) = code.block_with_parameters::<3>();
    code.switch_to(dispatch);
    if level == Level::O2 {
        let (next, here) = (code.label_code(label), code.block());
        code.in_block(here, |code| code.jump(switch, &arguments));
        code.branch_if(equal(next, Operand::Address(code.body.symbol, 0)), here);
    }
    code.jump(transfer, &arguments);

    let (raise, [stack, site]) = code.block_with_parameters();
    code.switch_to(raise);
    code.mark_cold();
    code.set(Field::StackTop, stack);
    let next = code.call(object.service(Service::Raise), &[site]);
    code.terminate(Terminator::Transfer(next));

    let (poll, [stack, result]) = code.block_with_parameters();
    code.switch_to(poll);
    code.mark_cold();
    code.set(Field::StackTop, stack);
    code.set_registers(0, &[result]);
    let next = code.call(object.service(Service::PollReturn), &[]);
    code.terminate(Terminator::Transfer(next));

    SharedBlocks { dispatch, transfer, suspend, raise, poll }
}

pub(super) fn frame_type(function: &Function, value: crate::ssa::Value) -> frame::Type {
    match function.representation(value) {
        Representation::Term => frame::Type::Word,
        Representation::Float => frame::Type::Float,
    }
}

impl BodyLowering<'_, '_> {
    fn own_code(&self) -> Operand {
        Operand::Address(self.code.body.symbol, 0)
    }

    /// Adds a case to the resume switch, and returns its block and index.
    fn add_case(&mut self, frequency: f32) -> (Block, u16) {
        let (word, target) = (self.cases.len() as i64, self.code.block());
        self.cases.push(Case { word, target, frequency });
        // `finish` refuses a body with too many.
        (target, word as u16)
    }

    /// Marks the blocks that follow as a member's.
    pub fn begin_member(&mut self, member: usize) {
        let source = Some(&self.members[member].source).filter(|&source| source != self.name);
        self.code.function = source.map(|source| symbol_name("", source).into());
    }

    fn start_block(&mut self, function: &Function) -> Block {
        let (start, [_stack]) = self.code.block_with_parameters();
        for &parameter in function.parameters() {
            self.code.parameter(start, frame_type(function, parameter));
        }
        start
    }

    /// Makes a member's first blocks and its descriptors.
    fn declare(&mut self, member: &Member, is_safe_point: bool) {
        let function = &member.function;
        let within = self.start_block(function);
        if !is_safe_point && !member.is_exported() {
            return self.starts.push(Start { counted: None, within });
        }
        let start = if is_safe_point { within } else { self.start_block(function) };
        let heat = self.heat_from_outside(member);

        // The runtime counts the live registers by the entry's arity.
        let name =
            FunctionName { arity: function.parameters().len() as u8, ..member.source.clone() };
        let (case, resume) = self.add_case(if member.exports_entry { heat } else { 0.0 });
        let code = self.own_code();
        self.code.switch_to(case);
        let entry = if member.exports_entry {
            let mut blob = Blob::new(self.object.entry(&name), self.options.word);
            let entry = blob.append_entry(self.object, &name, code, resume);
            self.object.define_data(blob, Linkage::Export);
            entry
        } else {
            let recipe = self.stored_recipe(member);
            let entry = self.constants.append_entry(self.object, &name, code, resume);
            if member.recipe.is_some() {
                self.constants.mark_reshaped(entry, recipe);
            }
            // A private entry is used only to resume a process that yielded.
            self.code.mark_cold();
            entry
        };
        self.starts.push(Start { counted: Some((start, entry)), within });
        let arguments = self.incoming_registers(name.arity.into());
        self.enter(function, start, arguments);

        if let Some(lambda) = function.lambda.as_ref().filter(|_| member.exports_closure) {
            let (case, resume) = self.add_case(heat);
            let mut blob = Blob::new(self.object.closure(&name), self.options.word);
            blob.append_closure(self.object, (&name, lambda), code, resume);
            self.code.switch_to(case);
            if self.object.is_replaceable(&name.module) {
                self.require_bound(blob.address(0));
                blob = blob.bound_to(Operand::Word(1));
            }
            self.object.define_data(blob, Linkage::Export);
            let arity = usize::from(name.arity - lambda.captured);
            let mut arguments = self.incoming_registers(arity + 1);
            let fun = arguments.remove(arity);
            let captured = 0..usize::from(lambda.captured);
            arguments.extend(captured.map(|index| self.code.load_captured(fun, index)));
            self.enter(function, start, arguments);
        }
    }

    /// The heat of a member's calls that come through the resume switch. With no profile it is 1.
    fn heat_from_outside(&self, member: &Member) -> f32 {
        let Some(heat) = member.function.heat else { return 1.0 };
        (heat.0 - self.heat_within.get(&member.source).unwrap_or(&0.0)).max(0.0)
    }

    /// A tracer needs the recipe to take a process out of a loop that it may never leave.
    fn stored_recipe(&mut self, member: &Member) -> Option<Operand> {
        let function = &member.function;
        let recipe = member.recipe.as_ref().filter(|it| !data::needs_runtime_layout(it))?;
        let loops = function.blocks.values().any(|block| match &block.terminator {
            ssa::Terminator::TailCall { callee: Callee::Function(name), .. } => {
                self.members.position(name).is_some()
            }
            _ => false,
        });
        (loops && self.object.is_replaceable(&member.source.module))
            .then(|| self.literals.term(self.object, &mut self.constants, recipe))
    }

    /// A fun that outlives its version of the module must find another version, or fail.
    fn require_bound(&mut self, closure: Operand) {
        let ([stack, first_register], unbound) = (self.resumed, self.code.cold_block());
        let next = Operand::Address(self.object.symbol(UNBOUND_LAMBDA, SymbolKind::Code), 0);
        self.code.in_block(unbound, |code| {
            code.set(Field::StackTop, stack);
            code.set_registers(0, &[first_register]);
            code.set(Field::ResumeAt, closure);
            code.terminate(Terminator::Transfer(next));
        });
        let offset = offset!(self.options.word, InterpretedClosure, function) as i32;
        let memory = Memory { base: closure, offset, width: Width::Word, region: Region::Shared };
        let function = self.code.load(memory);
        self.code.branch_if(equal(function, 0), unbound);
    }

    fn incoming_registers(&mut self, count: usize) -> Vec<Operand> {
        let mut registers = vec![self.resumed[1]];
        registers.extend(self.code.get_registers(1..count));
        registers.truncate(count);
        registers
    }

    /// Jumps from a case of the resume switch to a function, given its arguments as terms.
    fn enter(&mut self, function: &Function, start: Block, mut arguments: Vec<Operand>) {
        for (argument, &parameter) in arguments.iter_mut().zip(function.parameters()) {
            if function.representation(parameter) == Representation::Float {
                *argument = self.code.load_float(*argument);
            }
        }
        arguments.insert(0, self.resumed[0]);
        self.code.jump(start, &arguments);
    }

    /// Adds a continuation, with a record for each site, and after it a handler if it has one.
    /// Returns the records' addresses and the cases of the resume switch for the two.
    pub fn add_continuation(
        &mut self,
        sites: &[Operand],
        frame_words: u16,
        term_slots: impl Iterator<Item = usize>,
        has_handler: bool,
        heat: f32,
    ) -> (Vec<Operand>, Block, Option<Block>) {
        let word = self.options.word;
        let mut map = vec![0_u8; usize::from(frame_words).div_ceil(8).max(size_of::<i64>())];
        term_slots.for_each(|slot| map[slot / 8] |= 1 << (slot % 8));
        let live = match map.first_chunk() {
            Some(&bytes) if u32::from(frame_words - 1) <= word.bits() => {
                i64::from_le_bytes(bytes).into()
            }
            _ => self.constants.append(&map),
        };

        let (case, resume) = self.add_case(heat);
        let handler = has_handler.then(|| self.add_case(0.0));
        let mut label = LabelFields {
            code: self.own_code(),
            resume,
            kind: LabelKind::Continuation,
            arity_or_handler: handler.map_or(0, |handler| handler.1),
            words: frame_words,
        };
        let append = |&site: &Operand| self.labels.append_continuation(&label, site, live);
        let addresses = sites.iter().map(append).collect();
        if let Some((_, resume)) = handler {
            label = LabelFields { resume, kind: LabelKind::Handler, arity_or_handler: 0, ..label };
            self.labels.append_continuation(&label, sites[0], live);
        }
        (addresses, case, handler.map(|handler| handler.0))
    }

    pub fn site(&mut self, function: &Function, site: Option<Site>, raise: Raise) -> Operand {
        let Some(site) = site else { return 0.into() };
        self.sites.record(self.object, &mut self.constants, (function, site), raise)
    }

    pub fn service(&mut self, service: Service, arguments: &[Operand]) -> Operand {
        self.code.call(self.object.service(service), arguments)
    }

    pub fn boolean(&self, value: bool) -> Operand {
        self.object.atom(&if value { "true" } else { "false" }.into())
    }

    /// The term of a constant.
    pub fn constant(&mut self, constant: &Constant) -> Operand {
        let literal = self.literals.term(self.object, &mut self.constants, constant);
        if !data::needs_runtime_layout(constant) {
            return literal;
        }
        let name = symbol_name("cells.", self.name);
        let cells = self.cells.get_or_insert_with(|| self.object.local_blob(&name).writable());
        let offset = cells.reserve_words(1);
        let cell = cells.address(offset);
        let built = self.code.load(Memory { region: Region::Shared, ..heap_word(cell, 0) });
        let (first_use, build) =
            (self.code.cold_block(), self.object.service(Service::BuildLiteral));
        self.code.require(not_equal(built, 0), first_use);
        self.code.merge(built, first_use, |code| code.call(build, &[cell, literal]))
    }

    /// The address of this many fresh words. The collector never sees those left unwritten.
    pub fn allocate(&mut self, words: usize) -> Operand {
        self.allocate_counted(Operand::Word(words as i64))
    }

    /// The same, for a number that may be known only when the code runs.
    pub fn allocate_counted(&mut self, words: Operand) -> Operand {
        let grow = self.object.service(Service::GrowHeap);
        let code = &mut self.code;
        let (top, limit, full) =
            (code.get(Field::HeapTop), code.get(Field::HeapLimit), code.cold_block());
        let bytes = code.bytes_in(words);
        let new_top = code.add(top, bytes);
        code.require(condition(new_top, Comparison::BelowOrEqual, limit), full);
        code.set(Field::HeapTop, new_top);
        code.merge(top, full, |code| code.call(grow, &[words]))
    }

    pub fn box_float(&mut self, value: Operand) -> Operand {
        let address = self.allocate(self.code.float_words());
        self.code.write_float((address, 0), value)
    }

    pub fn make_boxed(&mut self, kind: Kind, fields: &[Operand]) -> Operand {
        let address = self.allocate(1 + fields.len());
        self.code.write_boxed((address, 0), kind, fields)
    }

    /// Reports an event, in instrumented code.
    pub fn trace(&mut self, event: TraceEvent, stack: Operand, label: Operand) {
        self.code.set(Field::StackTop, stack);
        self.service(Service::Trace, &[bits(event as u64), label]);
    }

    fn finish(mut self, switch: Block, label: Operand) -> Result<(), LimitError> {
        if u16::try_from(self.cases.len()).is_err() {
            let problem = LimitError::TOO_MANY_CALLS;
            return Err(LimitError { function: self.name.clone(), problem });
        }
        (self.code.line, self.code.function) = (None, None);
        self.code.switch_to(switch);
        let (index, nowhere) = (self.code.label_resume(label), self.code.cold_block());
        let total = self.cases.iter().map(|case| case.frequency).sum();
        self.code.test_likeliest(index, &mut self.cases, total);
        self.code.switch_among(index, &self.cases, nowhere);

        for blob in [self.labels, self.constants].into_iter().chain(self.cells) {
            self.object.define_data(blob, Linkage::Local);
        }
        self.object.define_body(clean_up(self.code.body));
        Ok(())
    }
}
