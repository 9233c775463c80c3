//! The part of a process that generated code reads and writes. It lies at the process's address.
//!
//! Neither generated code nor a service collects. When the heap is full a service adds a fragment
//! and makes the budget negative; the collection follows at the next *safe point*, which is an
//! entry, a return that polls, or anything in between two code pointers. So within a function only
//! a call moves terms, and the roots are the frames and the first few registers.

/// Registers from this number on lie in the spill area, which keeps an idle process small.
pub const INLINE_REGISTERS: usize = 8;

/// The words of the spill area. A call uses at most 256: its arguments and its fun.
pub const SPILL_WORDS: usize = 1024;

/// The reductions of one slice, unless the user chooses another number.
pub const DEFAULT_REDUCTIONS: usize = 4000;

#[repr(C)]
pub struct Context<Word> {
    /// The [`Label`](crate::code::Label) that the process goes to next. Every transfer and every
    /// suspension sets it, and a body starts with a switch on its resume index.
    pub resume_at: Word,
    /// The address of the newest frame. The stack grows downwards. Code keeps this in a machine
    /// register, and writes it back at transfers and before the services that use the stack.
    pub stack_top: Word,
    /// The lowest address that a frame may occupy.
    pub stack_limit: Word,
    /// The next free address of the heap, which grows upwards.
    pub heap_top: Word,
    /// Code allocates inline as long as the new top is at most this.
    pub heap_limit: Word,
    /// Objects from here to `heap_top` were made since the last collection, so a write into one
    /// cannot make an older generation point to a younger.
    pub fresh_start: Word,
    /// Signed. An entry that finds this at zero or below suspends, with its arguments in the
    /// registers, and otherwise takes one off. A return that may have allocated since the last
    /// safe point calls [`PollReturn`](crate::service::Service::PollReturn) if this is negative.
    pub budget: Word,
    /// The address of [`SPILL_WORDS`] words that belong to the running thread. Register `n` of
    /// the higher ones is word `n`. Code also lays out the operands of variadic services here.
    pub spill: Word,
    /// The first arguments of a call, and in `x[0]` its result.
    pub x: [Word; INLINE_REGISTERS],
}
