//! Runs a process for one slice, and defines the bottom frame of its stack.

use std::cell::Cell;
use std::mem::MaybeUninit;

use joist_abi::context::{INLINE_REGISTERS, SPILL_WORDS};
use joist_term::code::Entry;
use joist_term::reductions;
use joist_term::testing::stress::always_collects;

use super::label::{Code, Label, RuntimeLabel, entry_of, live_registers};
use super::{Pinned, Process, pop_frame, push_frame};
use crate::native::step;
use crate::prelude::*;
use crate::services::services;
use crate::testing::frame_log::{self, Event};
use crate::testing::stress;
use crate::trace::stepping;

/// Why a process has come back to the scheduler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It used up its slice, or yielded. It is still runnable.
    Preempted,
    /// A native suspended it, for a reason that the native has noted elsewhere.
    Suspended,
    /// Its first function returned, and the result is in `x[0]`.
    Returned,
    /// An exception reached the bottom frame, and is in the failure channel.
    Raised,
    /// Its stack has passed the limit. It must end, with no handler run.
    StackLimit,
    /// It has passed [`Process::max_heap_words`].
    HeapLimit,
}

static BOTTOM: [RuntimeLabel; 2] = RuntimeLabel::with_handler(returned, raised, 0);
static RESTORE_REGISTERS: RuntimeLabel = RuntimeLabel::continuation(restore_registers, 2);

thread_local!(static HELD_BACK: Cell<isize> = const { Cell::new(0) });

/// The reductions of the running slice that [`Pinned::with_budget`] has taken out of the budget.
pub fn held_back() -> isize {
    HELD_BACK.get()
}

extern "C" fn returned(env: Env<'_>) -> Code {
    env.process().stop_with(Stop::Returned)
}

extern "C" fn raised(env: Env<'_>) -> Code {
    env.process().stop_with(Stop::Raised)
}

/// A code pointer that only suspends. It replaces null where generated code jumps without a check.
extern "C" fn suspend(_: Env<'_>) -> Code {
    Code(None)
}

/// Saves the live registers in a frame. The spill area belongs to the thread, so a process that
/// stops cannot leave them there.
#[cold]
fn save_spilled_registers(env: Env<'_>) {
    let process = env.process();
    let live = 0..live_registers(process.resume_at());
    // SAFETY: these registers are live.
    let registers = env.tuple_from(live.map(|index| unsafe { env.register(index) }));
    push_frame(
        env,
        &RESTORE_REGISTERS,
        &[Term::immediate(process.context().resume_at.get()), registers],
    );
    process.go_to(RESTORE_REGISTERS.label());
}

/// Undoes [`save_spilled_registers`].
unsafe extern "C" fn restore_registers(env: Env<'_>) -> Code {
    // SAFETY: this code is reached only with its own frame on top, which has a label's address.
    unsafe {
        let [label, registers] = pop_frame(env);
        for (index, value) in registers.as_tuple().into_iter().flatten().enumerate() {
            env.set_register(index, *value);
        }
        env.process().go_to(&*(label.word() as *const _))
    }
}

/// What the first function returned, after [`Stop::Returned`].
pub fn result(env: Env<'_>) -> Term<'_> {
    assert!(std::ptr::eq(env.process().resume_at(), BOTTOM[0].label()));
    // SAFETY: at a continuation the first register is live.
    unsafe { env.register(0) }
}

impl Process {
    /// Empties the stack, so that the next return ends the process. For hibernation.
    #[inline]
    pub fn drop_frames(&self) {
        self.reset_stack(&BOTTOM[0]);
    }

    /// As [`Process::next_entry`], even if the registers have been saved in a frame meanwhile.
    pub fn entry_ahead(&self) -> Option<&'static Entry> {
        if !std::ptr::eq(self.resume_at(), RESTORE_REGISTERS.label()) {
            return self.next_entry();
        }
        // SAFETY: the frame on top is then the one whose first slot has a label's address.
        entry_of(unsafe { *(self.context().stack_top.get() as *const &'static Label).add(1) })
    }

    /// Whether the process is within a slice. Only then does it have a spill area.
    pub fn is_running(&self) -> bool {
        self.context().spill.get() != 0
    }

    /// Returns to the scheduler. An earlier reason, such as an exceeded limit, takes precedence.
    #[inline]
    pub fn stop_with(&self, stop: Stop) -> Code {
        self.stop.set(self.stop.get().or(Some(stop)));
        Code(None)
    }

    /// Returns `x[0]` to the newest frame. It is a safe point.
    #[inline(always)]
    pub fn poll_return(&self) -> Code {
        let code = self.go_to(self.top_label());
        if (self.context().budget.get() as isize) < 0 { Code(None) } else { code }
    }
}

impl Pinned {
    /// Sets up a new process to start with the step that `first` returns.
    #[inline]
    pub fn begin(&mut self, first: impl for<'p> FnOnce(Env<'p>) -> StepResult<'p>) {
        self.with_spill_area(|process| {
            // SAFETY: the process is not running, and has only its bottom frame.
            process.enter(|env| unsafe { step::finish(env, first(env), None, &[]) });
            process.stop.set(None);
        });
    }

    /// Runs until the process stops or has spent `reductions`; its heap then says how many are
    /// left. Collections happen in here.
    #[inline]
    pub fn run(&mut self, reductions: usize) -> Stop {
        self.heap.set_reductions_left(reductions as isize);
        // SAFETY: it is unset below.
        unsafe { reductions::set_running(&raw const self.heap) };
        let stop = self.with_spill_area(|process| {
            loop {
                if let Some(kind) = process.heap.wanted_collection() {
                    process.collect(kind);
                }
                process.heap.end_interrupt();
                match process.stop.take() {
                    Some(stop) => return stop,
                    None if process.heap.reductions_left() <= 0 => return Stop::Preempted,
                    None if stepping::is_needed(process) => stepping::run(process),
                    None if always_collects() => stress::run_to_safe_point(process),
                    None => process.run_code(),
                }
                // The end of a process needs no collection.
                if let Some(stop @ (Stop::Returned | Stop::Raised)) = process.stop.get() {
                    process.stop.set(None);
                    return stop;
                }
            }
        });
        // SAFETY: it is null.
        unsafe { reductions::set_running(std::ptr::null()) };
        self.enter(|env| frame_log::note(env, Event::Stopped(stop)));
        stop
    }

    #[inline(always)]
    pub fn run_code(&mut self) {
        if let Code(Some(code)) = self.go_to(self.resume_at()) {
            // SAFETY: the process is ready for the label that the code belongs to.
            self.enter(|env| unsafe { super::trampoline::run::<false>(code, env) });
        }
    }

    /// Runs as far as the next label that code returns to the loop for.
    pub fn run_one_transfer(&mut self) {
        let mut next = self.go_to(self.resume_at());
        while let Code(Some(code)) = next {
            // SAFETY: the process is ready for this code, as each code pointer leaves it.
            next = self.enter(|env| unsafe { super::trampoline::run::<true>(code, env) });
            // Code other than the label's own, such as an unbound lambda's, must run at once.
            next.0 = next.0.filter(|&code| code as usize != self.resume_at().code);
        }
    }

    /// Runs `action` with only this much of the slice in the budget.
    pub fn with_budget(&mut self, budget: isize, action: fn(&mut Self)) {
        HELD_BACK.set(self.heap.reductions_left() - budget);
        self.heap.set_reductions_left(budget);
        action(self);
        self.heap.set_reductions_left(self.heap.reductions_left() + HELD_BACK.take());
    }

    #[inline(always)]
    fn with_spill_area<R>(&mut self, action: impl FnOnce(&mut Self) -> R) -> R {
        thread_local! {
            static SPILL: Cell<MaybeUninit<[usize; SPILL_WORDS]>> =
                const { Cell::new(MaybeUninit::uninit()) };
        }
        self.context().spill.set(SPILL.with(Cell::as_ptr) as usize);
        let result = action(self);
        if live_registers(self.resume_at()) > INLINE_REGISTERS {
            self.enter(save_spilled_registers);
        }
        self.context().spill.set(0);
        result
    }
}

services! {
    words "grow_heap"(env, words) => env.process().heap.grow(words) as usize;
    words "grow_stack"(env, frame, words) => {
        let bytes = words * size_of::<usize>();
        env.process().context().stack_top.set(frame.wrapping_add(bytes));
        env.process().grow_stack(words) - bytes
    };
    words "poll_return"(env) => {
        frame_log::note(env, Event::Return);
        env.process().poll_return().0.unwrap_or(suspend) as usize
    };
}
