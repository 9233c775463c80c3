//! Stubs that call a function of the runtime and keep every register, for x86-64 System V.
//!
//! A stub takes the function's arguments and then the address to store its result at.

use cranelift_codegen::ir::{AbiParam, Signature};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use target_lexicon::Architecture;

use crate::body::WORD;

/// The numbers of `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`, which hold arguments, and then of the
/// other registers that a C function may change. With the return address they keep the alignment.
const SAVED: [u8; 9] = [7, 6, 2, 1, 8, 9, 0, 10, 11];
const FLOAT_REGISTERS: u8 = 16;

const ARGUMENT_REGISTERS: usize = 6;

pub fn is_possible(isa: &dyn TargetIsa, words: usize) -> bool {
    isa.triple().architecture == Architecture::X86_64
        && isa.default_call_conv() == CallConv::SystemV
        && words < ARGUMENT_REGISTERS
}

pub fn signature(words: usize) -> Signature {
    let params = vec![AbiParam::new(WORD); words + 1];
    Signature { params, returns: Vec::new(), call_conv: CallConv::PreserveAll }
}

/// The machine code, and the offset of the call's 32-bit displacement in it.
pub fn assemble(words: usize, keeps_floats: bool) -> (Vec<u8>, u32) {
    let mut code = Vec::new();
    SAVED.iter().for_each(|&register| push_or_pop(&mut code, 0x50, register));
    if keeps_floats {
        code.extend([0x48, 0x83, 0xC4, 0x80]); // add rsp, -128
        move_floats(&mut code, 0x11);
    }
    code.extend([0xE8, 0, 0, 0, 0]); // call
    let displacement = code.len() as u32 - 4;
    if keeps_floats {
        move_floats(&mut code, 0x10);
        code.extend([0x48, 0x83, 0xEC, 0x80]); // sub rsp, -128
    }
    let address = 8 * (SAVED.len() - 1 - words) as u8;
    code.extend([0x48, 0x8B, 0x4C, 0x24, address]); // mov rcx, [rsp + address]
    code.extend([0x48, 0x89, 0x01]); // mov [rcx], rax
    SAVED.iter().rev().for_each(|&register| push_or_pop(&mut code, 0x58, register));
    code.push(0xC3); // ret
    (code, displacement)
}

fn push_or_pop(code: &mut Vec<u8>, opcode: u8, register: u8) {
    code.extend((register >= 8).then_some(0x41));
    code.push(opcode + register % 8);
}

/// `movsd` between each float register and its place at `rsp`, in the direction of the opcode.
fn move_floats(code: &mut Vec<u8>, opcode: u8) {
    for register in 0..FLOAT_REGISTERS {
        code.push(0xF2);
        code.extend((register >= 8).then_some(0x44));
        code.extend([0x0F, opcode, 0x44 | (register % 8) << 3, 0x24, 8 * register]);
    }
}
