//! Turns a function in SSA form into [bytecode](joist_abi::bytecode), with no optimizing.
//!
//! Its frames and continuations are those of native code at `-O0`. The compiler uses it for cold
//! code, and the runtime's loader for all that it loads.
//!
//! This crate is internal to joist and changes without notice.

#![forbid(unsafe_code)]

mod calls;
mod constants;
mod control;
mod emitter;
mod instruction;
mod joins;
mod layout;
mod operations;
mod peephole;
mod places;
mod sites;

use joist_ir::bytecode::{Imports, Settings};
use joist_ir::ssa::Function;
use joist_ir::{Constant, LimitError};

use self::constants::Constants;
use self::emitter::Emitter;
use self::instruction::{Store, put_number};

/// An [`Emitter`](joist_ir::bytecode::Emitter).
pub fn emit(
    function: &Function,
    settings: Settings,
    imports: &mut Imports,
) -> Result<Vec<u8>, LimitError> {
    let emitted = Emitter::run(function, settings, imports)?;
    let mut bytes = Vec::new();
    put_number(&mut bytes, emitted.frame_words as u64);
    emitted.constants.store(&mut bytes, imports);
    emitted.sites.store(&mut bytes, function, imports);
    emitted.instructions.store(&mut bytes);
    Ok(bytes)
}

/// A constant by itself, as the steps that build it.
pub fn emit_constant(constant: &Constant, imports: &mut Imports) -> Vec<u8> {
    let (mut constants, mut bytes) = (Constants::default(), Vec::new());
    constants.index(constant);
    constants.store(&mut bytes, imports);
    bytes
}

/// The function's instructions as text, one a line, and the constants and imports that they name.
pub fn listing(function: &Function, settings: Settings) -> Result<String, LimitError> {
    let mut imports = Imports::default();
    let emitted = Emitter::run(function, settings, &mut imports)?;
    let mut text = format!("{}, frame of {}\n", function.name, emitted.frame_words);
    for (index, constant) in emitted.constants.list.iter().enumerate() {
        text += &format!("    constant {index}: {constant}\n");
    }
    for (index, import) in imports.into_list().iter().enumerate() {
        text += &format!("    import {index}: {import:?}\n");
    }
    for (index, instruction) in emitted.instructions.iter().enumerate() {
        text += &format!("{index:5}  {instruction:?}\n");
    }
    Ok(text)
}
