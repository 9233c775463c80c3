//! Turns the frame form into machine code with Cranelift. A transfer returns the next code
//! pointer to the scheduler's loop.
//!
//! This crate is internal to joist and changes without notice.

#![forbid(unsafe_code)]

mod body;
mod branch;
mod call;
mod checked;
mod coalesce;
mod float_liveness;
mod instruction;
mod lines;
mod names;
mod object;
mod stub;
mod switch;
mod target;

use std::cell::RefCell;
use std::fmt::{Display, Write};

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use joist_ir::{Backend, BackendError, CodegenOptions, OutputKind, frame};

use crate::body::Translator;
use crate::lines::LineTable;
use crate::names::Parts;
use crate::object::ObjectFile;

/// The default backend, which needs no optional feature.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cranelift;

impl Cranelift {
    /// The version of Cranelift itself.
    pub fn version() -> String {
        cranelift_codegen::VERSION.to_string()
    }
}

thread_local! {
    /// Reused for every function: most modules are so small that allocating Cranelift's tables
    /// each time would cost more than compiling them.
    static CONTEXTS: RefCell<(Context, FunctionBuilderContext)> =
        RefCell::new((Context::new(), FunctionBuilderContext::new()));
}

impl Backend for Cranelift {
    fn compile(
        &self,
        module: &frame::Module,
        options: &CodegenOptions,
        output: OutputKind,
    ) -> Result<Vec<u8>, BackendError> {
        let isa = target::isa(options)?;
        let mut object = ObjectFile::new(isa.clone(), module)?;
        let (mut lines, mut parts) = (LineTable::default(), Vec::new());
        let mut text = String::new();
        CONTEXTS.with_borrow_mut(|(context, builder_context)| {
            for body in &module.bodies {
                context.clear();
                let builder = FunctionBuilder::new(&mut context.func, builder_context);
                Translator::new(builder, &*isa, &mut object).translate(body);
                if options.code_keeps_no_registers() {
                    // Winch's convention is System V with no callee-saved registers.
                    context.func.signature.call_conv = CallConv::Winch;
                }
                let name = &module.symbols[body.symbol].name;
                match output {
                    OutputKind::Object => {
                        let id = object.define_body(body.symbol, context)?;
                        let code = context.compiled_code().expect("it has just been compiled");
                        lines.add_body(id, name, body, code);
                        parts.push(Parts::of(id, body, code));
                    }
                    OutputKind::Assembly => {
                        context.set_disasm(true);
                        let code = context.compile(&*isa, &mut ControlPlane::default());
                        let code = code.map_err(|error| bug(error.inner))?;
                        let listing = code.vcode.as_deref().unwrap_or_default();
                        writeln!(text, "{name:?}:\n{listing}").map_err(bug)?;
                    }
                    OutputKind::NativeIr => {
                        writeln!(text, "; {name:?}\n{}", context.func).map_err(bug)?;
                    }
                }
            }
            Ok(())
        })?;
        match output {
            OutputKind::Object => object.finish(&lines, &parts),
            OutputKind::Assembly | OutputKind::NativeIr => Ok(text.into_bytes()),
        }
    }
}

fn bug(error: impl Display) -> BackendError {
    BackendError::Bug(error.to_string())
}
