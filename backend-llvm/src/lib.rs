//! Turns the frame form into machine code with LLVM. A transfer is a `musttail` call, or on
//! request returns the next code pointer. The crate is empty unless its feature `llvm` is on.
//!
//! This crate is internal to joist and changes without notice.

#![cfg(feature = "llvm")]

mod alias;
mod body;
mod branch;
mod instruction;
mod lines;
mod symbols;
mod target;

use std::fmt::Display;

use inkwell::context::Context;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::FileType;
use joist_ir::{Backend, BackendError, CodegenOptions, Level, OutputKind, frame};

use crate::lines::LineTable;
use crate::symbols::Symbols;

/// The frame form is already inlined and specialized. Its large bodies have irreducible control
/// flow, on which loop passes are slow and gain little. So these passes only remove redundant
/// memory accesses, and simplify instructions and branches.
const PASSES: &str = "function(early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg)";

/// The backend for the fastest code, and for 32-bit targets.
#[derive(Clone, Copy, Debug, Default)]
pub struct Llvm;

impl Llvm {
    /// The version of the LLVM library that is loaded.
    pub fn version() -> String {
        let (major, minor, patch) = inkwell::support::get_llvm_version();
        format!("{major}.{minor}.{patch}")
    }
}

impl Backend for Llvm {
    fn compile(
        &self,
        source: &frame::Module,
        options: &CodegenOptions,
        output: OutputKind,
    ) -> Result<Vec<u8>, BackendError> {
        let machine = target::machine(options)?;
        let context = Context::create();
        let module = context.create_module("joist");
        module.set_triple(&machine.get_triple());
        module.set_data_layout(&machine.get_target_data().get_data_layout());
        // Dropping the line table finalizes the debug information, which the passes need.
        {
            let symbols = Symbols::new(&context, &module, source, options);
            let lines = LineTable::new(&module, source, options.level);
            for body in &source.bodies {
                body::translate(&context, &module, &symbols, lines.as_ref(), body, options)
                    .map_err(bug)?;
            }
        }
        if options.level == Level::O2 {
            module.run_passes(PASSES, &machine, PassBuilderOptions::create()).map_err(bug)?;
        }
        let kind = match output {
            OutputKind::Object => FileType::Object,
            OutputKind::Assembly => FileType::Assembly,
            OutputKind::NativeIr => {
                module.verify().map_err(bug)?;
                return Ok(module.print_to_string().to_bytes().to_vec());
            }
        };
        Ok(machine.write_to_memory_buffer(&module, kind).map_err(bug)?.as_slice().to_vec())
    }
}

fn bug(error: impl Display) -> BackendError {
    BackendError::Bug(error.to_string())
}
