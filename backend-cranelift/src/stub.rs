//! Stubs that call a runtime function and preserve the caller's registers, for x86-64 System V.
//!
//! A stub takes the function's arguments and then the address to store its result at.

use cranelift_codegen::ir::{AbiParam, Signature};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use joist_ir::frame::Symbol;
use target_lexicon::Architecture;

use crate::body::WORD;

/// The caller-saved registers, by encoding: `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9` in argument
/// order, then `rax`, `r10` and `r11`. Nine pushes and the return address leave the stack aligned
/// to 16 bytes.
const CALLER_SAVED: [u8; 9] = [7, 6, 2, 1, 8, 9, 0, 10, 11];
const FLOAT_REGISTERS: u8 = 16;
const ARGUMENT_REGISTERS: usize = 6;

const PUSH: u8 = 0x50;
const POP: u8 = 0x58;
const MOVSD_LOAD: u8 = 0x10;
const MOVSD_STORE: u8 = 0x11;

#[derive(Clone, Copy, PartialEq)]
pub struct Stub {
    pub function: Symbol,
    pub arity: usize,
    /// Whether it preserves the float registers too, which matters only where a float is live.
    pub saves_floats: bool,
}

/// The arguments and the result's address must all fit in registers.
pub fn is_supported(isa: &dyn TargetIsa, arity: usize) -> bool {
    isa.triple().architecture == Architecture::X86_64
        && isa.default_call_conv() == CallConv::SystemV
        && arity < ARGUMENT_REGISTERS
}

pub fn signature(arity: usize) -> Signature {
    let params = vec![AbiParam::new(WORD); arity + 1];
    Signature { params, returns: Vec::new(), call_conv: CallConv::PreserveAll }
}

/// The machine code, and the offset of the call's 32-bit displacement in it.
pub fn assemble(arity: usize, saves_floats: bool) -> (Vec<u8>, u32) {
    let mut code = Vec::new();
    CALLER_SAVED.iter().for_each(|&register| push_or_pop(&mut code, PUSH, register));
    if saves_floats {
        code.extend([0x48, 0x83, 0xC4, 0x80]); // add rsp, -128
        move_floats(&mut code, MOVSD_STORE);
    }
    code.extend([0xE8, 0, 0, 0, 0]); // call
    let displacement = code.len() as u32 - 4;
    if saves_floats {
        move_floats(&mut code, MOVSD_LOAD);
        code.extend([0x48, 0x83, 0xEC, 0x80]); // sub rsp, -128
    }
    // The result's address was the last argument, so it is among the pushed registers.
    let offset = 8 * (CALLER_SAVED.len() - 1 - arity) as u8;
    code.extend([0x48, 0x8B, 0x4C, 0x24, offset]); // mov rcx, [rsp + offset]
    code.extend([0x48, 0x89, 0x01]); // mov [rcx], rax
    CALLER_SAVED.iter().rev().for_each(|&register| push_or_pop(&mut code, POP, register));
    code.push(0xC3); // ret
    (code, displacement)
}

fn push_or_pop(code: &mut Vec<u8>, opcode: u8, register: u8) {
    code.extend((register >= 8).then_some(0x41)); // REX.B
    code.push(opcode + register % 8);
}

/// Stores or loads every float register, at `rsp + 8 * register`.
fn move_floats(code: &mut Vec<u8>, opcode: u8) {
    for register in 0..FLOAT_REGISTERS {
        code.push(0xF2);
        code.extend((register >= 8).then_some(0x44)); // REX.R
        code.extend([0x0F, opcode, 0x44 | (register % 8) << 3, 0x24, 8 * register]);
    }
}
