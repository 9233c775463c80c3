//! The trampoline: the loop that calls one code pointer after another.

use super::label::{Code, CodeFunction};
use crate::Env;

/// Calls `code`, and each code pointer that comes back, until one gives null. With `ONCE` it
/// calls only the first, and returns the next.
///
/// # Safety
/// The process is ready for the label that the code belongs to.
#[inline(always)]
pub(super) unsafe fn run<const ONCE: bool>(mut code: CodeFunction, env: Env<'_>) -> Code {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    if joist_sys::processor::CALLS_AS_SYSTEM_V {
        // SAFETY: the caller's promise.
        return unsafe { run_saving_registers::<ONCE>(code, env) };
    }
    loop {
        // SAFETY: the caller's promise, which each code pointer keeps for the next.
        match unsafe { code(env) } {
            Code(Some(next)) if !ONCE => code = next,
            last => return last,
        }
    }
}

/// With this loop a code pointer need preserve only the stack pointer, so generated code does not
/// save callee-saved registers at each transfer.
///
/// # Safety
/// As for [`run`].
#[cfg(all(target_arch = "x86_64", not(miri)))]
#[inline(always)]
unsafe fn run_saving_registers<const ONCE: bool>(code: CodeFunction, env: Env<'_>) -> Code {
    let next;
    // SAFETY: the caller's promise. `rbx` and `rbp` cannot be declared as clobbered, so they are
    // saved here, and four pushes keep the stack aligned.
    unsafe {
        std::arch::asm!(
            "push rbx",
            "push rbp",
            "push rdi",
            "push rdi",
            ".p2align 4",
            "2:",
            "mov rdi, [rsp]",
            "call rax",
            ".if {repeats}",
            "test rax, rax",
            "jnz 2b",
            ".endif",
            "add rsp, 16",
            "pop rbp",
            "pop rbx",
            repeats = const !ONCE as u8,
            inout("rax") code => next,
            in("rdi") env.process(),
            out("r12") _,
            out("r13") _,
            out("r14") _,
            out("r15") _,
            clobber_abi("C"),
        );
        Code(std::mem::transmute::<usize, Option<CodeFunction>>(next))
    }
}
