//! What I/O costs a process, and how much of it may run on a scheduler's thread.

/// The most bytes that are read or written on a scheduler.
pub const QUICK_BYTES: u64 = 512 << 10;

/// The reductions that a system call costs.
pub const CALL_REDUCTIONS: usize = 200;
