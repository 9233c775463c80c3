//! Runs a process for one slice: the loop beneath all code pointers, and the bottom frame.

use std::cell::Cell;
use std::mem::MaybeUninit;

use joist_abi::context::{INLINE_REGISTERS, SPILL_WORDS};

use super::label::{Code, RuntimeLabel, live_registers};
use super::log::Event;
use super::{Process, Settings};
use crate::heap::Collection;
use crate::prelude::*;
use crate::reductions;

/// Why a process has come back to the scheduler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Its slice is used up, or it gave it up. It can run again at once.
    Preempted,
    /// A native suspended it, for a reason that the native has noted elsewhere.
    Suspended,
    /// Its first function returned: see [`Process::result`].
    Returned,
    /// An exception reached the bottom frame: see [`Process::exception`].
    Raised,
    /// Its stack has passed the limit. It must end, with no handler run.
    StackLimit,
    /// It has passed the limit of [`Process::set_max_heap_words`].
    HeapLimit,
}

static BOTTOM: [RuntimeLabel; 2] = RuntimeLabel::with_handler(returned, raised);
static REFILL: RuntimeLabel = RuntimeLabel::continuation(refill, 2);

unsafe extern "C" fn returned(process: *mut Process) -> Code {
    // SAFETY: a code pointer is called with the running process.
    unsafe { &*process }.stop_with(Stop::Returned)
}

unsafe extern "C" fn raised(process: *mut Process) -> Code {
    // SAFETY: a code pointer is called with the running process.
    unsafe { &*process }.stop_with(Stop::Raised)
}

/// Stands for null where generated code may jump to what it is given.
extern "C" fn suspend(_: *mut Process) -> Code {
    Code(None)
}

/// Undoes [`Process::save_spilled_registers`].
unsafe extern "C" fn refill(process: *mut Process) -> Code {
    // SAFETY: a code pointer is called with the running process, and this one with its own frame,
    // which holds the address of a label.
    unsafe {
        let process = &*process;
        process.lift_barrier();
        let [label, registers] = process.pop_slots();
        for (index, value) in registers.as_tuple().into_iter().flatten().enumerate() {
            process.set_register(index, *value);
        }
        process.go_to(&*(label.word() as *const _))
    }
}

impl Process {
    /// Empties the stack, so that the next return ends the process. For hibernation.
    #[inline]
    pub fn drop_frames(&self) {
        self.reset_stack(&BOTTOM[0]);
    }

    /// Has a process that is not running go on with the step that `first` takes, such as
    /// [`Process::apply`]. Its terms are those of this process.
    #[inline]
    pub fn begin(&mut self, first: impl for<'p> FnOnce(&'p Process) -> StepResult<'p>) {
        self.with_spill_area(|process| {
            process.finish_step(first(process), None, &[]);
            process.stop.set(None);
        });
    }

    /// What the first function returned, after [`Stop::Returned`].
    pub fn result(&self) -> Term<'_> {
        assert!(std::ptr::eq(self.resume_at(), BOTTOM[0].label()));
        // SAFETY: at a continuation the first register is live.
        unsafe { self.register(0) }
    }

    /// Runs until the process stops or has spent `reductions`; [`Heap::reductions_left`] then says
    /// how many it did not use. Collections happen in here.
    #[inline]
    pub fn run(&mut self, reductions: usize) -> Stop {
        self.set_reductions_left(reductions as isize);
        // SAFETY: it is unset below.
        unsafe { reductions::set_running(&raw const self.heap) };
        let stop = self.with_spill_area(|process| {
            loop {
                if let Some(kind) = process.wanted_collection() {
                    process.collect(kind);
                }
                process.end_interrupt();
                match process.stop.take() {
                    Some(stop) => return stop,
                    None if process.reductions_left() <= 0 => return Stop::Preempted,
                    None if Settings::get().always_collect => process.run_to_safe_point(),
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
        self.log(Event::Stopped(stop));
        stop
    }

    #[inline(always)]
    fn run_code(&mut self) {
        if let Code(Some(code)) = self.go_to(self.resume_at()) {
            // SAFETY: the process is ready for the label that the code belongs to.
            unsafe { super::trampoline::run(code, self) };
        }
    }

    /// With one reduction, the next entry suspends.
    #[cold]
    fn run_to_safe_point(&mut self) {
        let held_back = self.reductions_left() - 1;
        self.set_reductions_left(1);
        self.run_code();
        self.set_reductions_left(self.reductions_left() + held_back);
        self.request(Collection::Minor);
    }

    #[inline(always)]
    fn with_spill_area<R>(&mut self, action: impl FnOnce(&mut Self) -> R) -> R {
        thread_local! {
            static SPILL: Cell<MaybeUninit<[usize; SPILL_WORDS]>> =
                const { Cell::new(MaybeUninit::uninit()) };
        }
        self.context.spill.set(SPILL.with(Cell::as_ptr) as usize);
        let result = action(self);
        if live_registers(self.resume_at()) > INLINE_REGISTERS {
            self.save_spilled_registers();
        }
        self.context.spill.set(0);
        result
    }

    /// The spill area stays with the thread, so the registers go into a frame.
    #[cold]
    fn save_spilled_registers(&self) {
        let live = 0..live_registers(self.resume_at());
        // SAFETY: these registers are live.
        let registers = self.tuple_from(live.map(|index| unsafe { self.register(index) }));
        self.push_slots(&REFILL, &[Term::immediate(self.context.resume_at.get()), registers]);
        self.go_to(REFILL.label());
    }

    /// Returns to the scheduler. A passed limit takes precedence over any other reason.
    #[inline]
    pub(crate) fn stop_with(&self, stop: Stop) -> Code {
        self.stop.set(self.stop.get().or(Some(stop)));
        Code(None)
    }

    /// Returns `x[0]` to the newest frame. It is a safe point.
    #[inline(always)]
    pub(crate) fn poll_return(&self) -> Code {
        let code = self.go_to(self.top_label());
        if (self.context.budget.get() as isize) < 0 { Code(None) } else { code }
    }
}

services! {
    words "grow_heap"(process, words) => process.grow(words) as usize;
    words "grow_stack"(process, words) => process.grow_stack(words);
    words "poll_return"(process) => {
        process.log(Event::Return);
        process.poll_return().0.unwrap_or(suspend) as usize
    };
}
