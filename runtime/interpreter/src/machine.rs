//! The interpreter's state, and the steps that its instructions are made of.
//!
//! Every method here is `unsafe` for one reason: it must be called as linked code directs, on the
//! thread that runs the process. The emitter's input was verified, so a register or a slot is
//! written before it is read, and holds a term where one is expected.

use std::cell::Cell;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Acquire;

use joist_abi::bytecode::{InterpretedClosure, InterpretedEntry};
use joist_abi::code::{self, ExportCell, LabelKind};
use joist_abi::context::{Context, INLINE_REGISTERS};
use joist_abi::term::{Kind, TAG_BOXED};
use joist_term::{NONE, WORD_BYTES};
use joist_vm::exception;
use joist_vm::prelude::*;

use crate::operands::{Continuation, Cursor, Frame, List, Register, Slot, Source, Target};
use crate::run::code_pointer;

pub type Label = code::Label<usize>;

/// It breaks with the next code pointer, or with 0 to suspend.
pub type Flow = ControlFlow<usize>;

/// A process, as generated code passes it.
pub type Process = *const Context<Cell<usize>>;

unsafe extern "C" {
    fn joist_grow_heap(process: Process, words: usize) -> usize;
    fn joist_grow_stack(process: Process, frame: usize, words: usize) -> usize;
    fn joist_poll_return(process: Process) -> usize;
    fn joist_capture(process: Process, site: usize) -> usize;
    fn joist_raise(process: Process, site: usize) -> usize;
    fn joist_bad_fun_call(process: Process, fun: usize, arity: usize) -> usize;
    fn joist_find_function(process: Process, module: usize, name: usize, arity: usize) -> usize;
    fn joist_through_export(process: Process) -> usize;
    fn joist_unbound_lambda(process: Process) -> usize;
}

pub struct Machine<'p> {
    pub context: &'p Context<Cell<usize>>,
    /// Each holds a term in its first word, or a float.
    pub registers: *mut u64,
    /// The top of the stack, without the running function's frame.
    pub stack: *mut usize,
    pub next: Cursor,
}

#[expect(unsafe_op_in_unsafe_fn, reason = "the module's comment gives the one reason")]
impl<'p> Machine<'p> {
    #[inline(always)]
    pub unsafe fn word(&self, register: Register) -> usize {
        *self.registers.add(register.0.into()).cast()
    }

    #[inline(always)]
    pub unsafe fn term(&self, register: Register) -> Term<'p> {
        Term::from_word(self.word(register))
    }

    #[inline(always)]
    pub unsafe fn float(&self, register: Register) -> f64 {
        *self.registers.add(register.0.into()).cast()
    }

    #[inline(always)]
    pub unsafe fn set<Value>(&mut self, register: Register, value: Value) {
        self.registers.add(register.0.into()).cast::<Value>().write(value);
    }

    #[inline(always)]
    pub unsafe fn read<Value>(&self, source: Source) -> Value {
        let registers = self.registers.cast_const().cast();
        let base = std::hint::select_unpredictable(source.offset < 0, source.after, registers);
        base.offset(source.offset as isize).cast::<Value>().read()
    }

    #[inline(always)]
    pub unsafe fn slot<Value>(&self, slot: Slot) -> *mut Value {
        self.stack.sub(slot.0.into()).cast()
    }

    #[inline(always)]
    pub unsafe fn make_moves(&mut self, moves: List<(Register, Source)>) {
        for (to, from) in moves {
            self.set(to, self.read::<u64>(from));
        }
    }

    #[inline(always)]
    pub unsafe fn jump(&mut self, target: Target) {
        self.next = target.cursor();
    }

    #[inline(always)]
    pub unsafe fn require(&mut self, holds: bool, fail: Target) {
        if !holds {
            self.jump(fail);
        }
    }

    /// Takes what a native or a service has returned.
    #[inline(always)]
    pub unsafe fn set_or_fail(&mut self, to: Register, result: usize, fail: Target) {
        if result == NONE { self.jump(fail) } else { self.set(to, result) }
    }

    #[inline(always)]
    pub unsafe fn set_finite(&mut self, to: Register, result: f64, fail: Target) {
        if result.is_finite() { self.set(to, result) } else { self.jump(fail) }
    }

    #[inline(always)]
    pub unsafe fn allocate(&mut self, words: usize) -> *mut usize {
        let top = self.context.heap_top.get();
        if top + words * WORD_BYTES > self.context.heap_limit.get() {
            std::hint::cold_path();
            return joist_grow_heap(self.context, words) as *mut usize;
        }
        self.context.heap_top.set(top + words * WORD_BYTES);
        top as *mut usize
    }

    /// Makes an object, and gives its term and the words after its header, which must be filled.
    #[inline(always)]
    pub unsafe fn boxed(&mut self, kind: Kind, words: usize) -> (usize, *mut usize) {
        let object = self.allocate(1 + words);
        object.write(kind.header(words) as usize);
        (object as usize + TAG_BOXED as usize, object.add(1))
    }

    #[inline(always)]
    pub unsafe fn fill(&self, mut words: *mut usize, sources: List<Source>) {
        for source in sources {
            words.write(self.read(source));
            words = words.add(1);
        }
    }

    /// Grows the stack if a frame does not fit. That is at its first use, so no slot is lost.
    #[inline(always)]
    pub unsafe fn reserve(&mut self, words: usize) {
        if (self.stack as usize - self.context.stack_limit.get()) < words * WORD_BYTES {
            std::hint::cold_path();
            let frame = self.stack.wrapping_sub(words) as usize;
            self.stack = (joist_grow_stack(self.context, frame, words) as *mut usize).add(words);
        }
    }

    #[inline(always)]
    pub unsafe fn push(&mut self, frame: Frame) {
        let words = (*frame.0).label.words.into();
        self.reserve(words);
        self.stack = self.stack.sub(words);
        self.stack.write(frame.0 as usize);
    }

    #[inline(always)]
    pub unsafe fn publish_stack(&self) {
        self.context.stack_top.set(self.stack as usize);
    }

    /// The process's own register, as generated code and the runtime see it.
    #[inline(always)]
    pub unsafe fn process_register(&self, index: usize) -> *mut usize {
        match index < INLINE_REGISTERS {
            true => self.context.x[index].as_ptr(),
            false => (self.context.spill.get() as *mut usize).add(index),
        }
    }

    #[inline(always)]
    pub unsafe fn publish_registers(&self, count: usize) {
        for index in 0..count {
            self.process_register(index).write_volatile(self.word(Register(index as u16)));
        }
    }

    #[inline(always)]
    unsafe fn take_registers(&mut self, count: usize) {
        for index in 0..count {
            self.set(Register(index as u16), self.process_register(index).read_volatile());
        }
    }

    /// Leaves the interpreter for a label, with this many registers live.
    #[inline(always)]
    unsafe fn leave(&mut self, label: *const Label, registers: usize, code: usize) -> Flow {
        self.publish_registers(registers);
        self.publish_stack();
        self.context.resume_at.set(label as usize);
        Break(code)
    }

    /// Goes on at the label that the process was transferred to.
    #[inline(always)]
    pub unsafe fn resume(&mut self) -> Flow {
        const CLOSURE: u16 = LabelKind::Closure as u16;
        const CONTINUATION: u16 = LabelKind::Continuation as u16;
        const HANDLER: u16 = LabelKind::Handler as u16;
        let label = self.context.resume_at.get() as *const Label;
        let arity = (*label).arity_or_handler.into();
        match (*label).kind {
            CONTINUATION => {
                self.take_registers(1);
                self.pop(Frame(label.cast()));
            }
            HANDLER => {
                let frame = Frame(label.cast::<Continuation>().sub(1));
                self.pop(frame);
                self.jump(frame.handler().unwrap_unchecked());
            }
            CLOSURE => {
                self.take_registers(arity + 1);
                return self.enter_closure(label);
            }
            _ => {
                self.take_registers(arity);
                return self.enter(label);
            }
        }
        Continue(())
    }

    #[inline(always)]
    unsafe fn pop(&mut self, frame: Frame) {
        self.stack = self.stack.add((*frame.0).label.words.into());
        self.next = frame.return_point();
    }

    /// Goes to a function's entry, with its arguments in the registers.
    #[inline(always)]
    pub unsafe fn enter(&mut self, mut entry: *const Label) -> Flow {
        if (*entry).code != code_pointer() {
            if (*entry).code == joist_through_export as *const () as usize {
                entry = (*entry.cast::<ExportCell<AtomicUsize>>()).target.load(Acquire) as _;
            }
            if (*entry).code != code_pointer() {
                return self.leave(entry, (*entry).arity_or_handler.into(), (*entry).code);
            }
        }
        let budget = self.context.budget.get() as isize;
        if budget <= 0 {
            std::hint::cold_path();
            return self.leave(entry, (*entry).arity_or_handler.into(), 0);
        }
        self.context.budget.set(budget as usize - 1);
        let record = entry.cast::<InterpretedEntry<AtomicUsize>>();
        self.next = Cursor(match (*record).linked.load(Acquire) {
            0 => crate::function::link(record),
            start => start,
        } as *const u8);
        Continue(())
    }

    /// Goes to what a fun points to. The fun is in the register after its arguments.
    #[inline(always)]
    pub unsafe fn enter_closure(&mut self, label: *const Label) -> Flow {
        let (arity, mut entry) = ((*label).arity_or_handler, label);
        if (*label).kind == LabelKind::Closure as u16 {
            if (*label).code != code_pointer() {
                return self.leave(label, usize::from(arity) + 1, (*label).code);
            }
            let closure = &*label.cast::<InterpretedClosure<AtomicUsize>>();
            entry = closure.function.load(Acquire) as *const Label;
            if entry.is_null() {
                let code = joist_unbound_lambda as *const () as usize;
                return self.leave(label, usize::from(arity) + 1, code);
            }
            let fun = self.term(Register(arity)).as_fun().unwrap_unchecked();
            for (index, captured) in (arity..).zip(fun.captured) {
                self.set(Register(index), captured.word());
            }
        }
        self.enter(entry)
    }

    /// What the fun after the arguments points to, or else `None` with the error recorded.
    #[inline(always)]
    pub unsafe fn fun_label(&mut self, arity: usize) -> Option<*const Label> {
        let fun = self.term(Register(arity as u16));
        if let Some(fun) = fun.as_fun().filter(|fun| fun.arity() == arity) {
            return Some(fun.entry.label());
        }
        std::hint::cold_path();
        self.publish_registers(arity);
        joist_bad_fun_call(self.context, fun.word(), arity);
        None
    }

    /// The entry that the two registers after the arguments name, or else as above.
    #[inline(always)]
    pub unsafe fn named_entry(&mut self, arity: usize) -> Option<*const Label> {
        let [module, name] = [arity, arity + 1].map(|index| self.word(Register(index as u16)));
        self.publish_registers(arity);
        let entry = joist_find_function(self.context, module, name, arity);
        (entry != NONE).then_some(entry as *const Label)
    }

    /// Raises the recorded error of a call that has not pushed its frame.
    #[inline(always)]
    pub unsafe fn fail_call(&mut self, frame: Frame) -> Flow {
        let Some(handler) = frame.handler() else { return self.raise((*frame.0).site) };
        self.capture((*frame.0).site);
        self.jump(handler);
        Continue(())
    }

    /// Returns the term in register 0. It is a safe point.
    #[inline(always)]
    pub unsafe fn return_result(&mut self) -> Flow {
        if (self.context.budget.get() as isize) < 0 {
            std::hint::cold_path();
            self.publish_registers(1);
            self.publish_stack();
            return Break(joist_poll_return(self.context));
        }
        let label = self.stack.read() as *const Label;
        if (*label).code != code_pointer() {
            return self.leave(label, 1, (*label).code);
        }
        self.pop(Frame(label.cast()));
        Continue(())
    }

    #[inline(always)]
    pub unsafe fn publish_operands(&self, operands: List<Source>) {
        for (index, operand) in operands.enumerate() {
            self.process_register(index).write(self.read(operand));
        }
    }

    #[inline(always)]
    pub unsafe fn capture(&self, site: usize) {
        self.publish_stack();
        joist_capture(self.context, site);
    }

    #[inline(always)]
    pub unsafe fn raise(&self, site: usize) -> Flow {
        self.publish_stack();
        Break(joist_raise(self.context, site))
    }

    /// Raises the error for code that does what no compiler makes it do.
    #[inline(always)]
    pub unsafe fn damaged<Value>(&self) -> ControlFlow<usize, Value> {
        self.publish_stack();
        Break(raise_damaged(self.context))
    }
}

/// # Safety
/// The process is the running one, and its stack's top is up to date.
#[cold]
#[inline(never)]
unsafe fn raise_damaged(process: Process) -> usize {
    // SAFETY: an `Env` is a pointer to its process; the caller's promise.
    unsafe {
        let env = std::mem::transmute::<Process, Env<'_>>(process);
        exception::error_in_caller(env, atom!("joist_damaged_code"));
        joist_raise(process, 0)
    }
}
