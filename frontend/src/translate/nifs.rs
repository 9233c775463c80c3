//! What a module needs in order to load NIFs.
//!
//! Each function that a NIF may replace starts by asking whether one has. So every caller gets the
//! NIF, in any tier, and the optimizer sees that the stub's body is not all that it may do.

use joist_abi::symbol::INTERNAL_MODULE;
use joist_ir::ssa::{Callee, Function, Operation, Terminator};
use joist_ir::{Constant, FunctionName};

use super::builder::{Builder, Result};
use crate::beam::FunctionCode;

fn call_nif() -> FunctionName {
    FunctionName::new(INTERNAL_MODULE, "call_nif", 4)
}

fn loader() -> FunctionName {
    FunctionName::new("joist_nif", "load", 5)
}

/// Whether the function loads NIFs, or may be replaced by one.
pub fn uses_nifs(function: &Function) -> bool {
    let natives = [call_nif(), loader()];
    function.calls().filter_map(Callee::name).any(|callee| natives.contains(callee))
}

impl Builder<'_> {
    #[inline(never)]
    pub(super) fn divert_to_nif(&mut self, code: &FunctionCode) -> Result {
        let Some(version) = self.beam.nif_version() else { return Ok(()) };
        let Some(index) = self.beam.functions()?.nif_index(code) else { return Ok(()) };
        let [version, index] = [version.into(), index as i64]
            .map(|number| self.function.add_constant(Constant::Integer(number)));
        let nif = [self.atom(self.beam.name().as_str()), version, index];

        let has_nif = Operation::Native(FunctionName::new(INTERNAL_MODULE, "has_nif", 3));
        let (is_replaced, yes) = (self.emit_safe(has_nif, nif.to_vec())?, self.atom("true"));
        let body = self.function.add_block();
        self.require_identical(is_replaced, yes, body);
        let arguments = self.emit(Operation::MakeTuple, self.function.parameters().to_vec());
        // Not a tail call: the frame shows in stack traces, and tells a purge of the call.
        let call = Operation::Call(Callee::Function(call_nif()));
        let result = self.fallible(call, [&nif[..], &[arguments]].concat(), 0)?;
        self.continue_in(body, Terminator::Return(result));
        Ok(())
    }

    /// A call of `erlang:load_nif/2`, which acts on the module that makes it.
    #[cold]
    pub(super) fn load_nif(&mut self, version: u32, is_tail: bool) -> Result {
        let functions = self.beam.functions()?;
        let describe = |code: &FunctionCode| {
            Constant::tuple([
                Constant::Atom(code.name.name.clone()),
                Constant::Integer(code.name.arity.into()),
                Constant::boolean(functions.nif_index(code).is_some()),
            ])
        };
        let caller = [
            Constant::Atom(self.beam.name().clone()),
            Constant::Integer(version.into()),
            Constant::proper_list(functions.all.iter().map(describe)),
        ];
        let mut operands = caller.map(|constant| self.function.add_constant(constant)).to_vec();
        operands.extend(self.arguments(2)?);
        // The caller's frame stays, so that its version cannot be purged during the load.
        let result = self.fallible(Operation::Call(Callee::Function(loader())), operands, 0)?;
        if is_tail {
            self.end(Terminator::Return(result));
            return Ok(());
        }
        self.set_x(0, result)
    }
}
