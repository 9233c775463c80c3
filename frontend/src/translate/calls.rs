//! Calls of every kind, funs, and the choice among a native's forms.

use joist_ir::ssa::{Callee, Function, Instruction, Operation, Raise, SiteData, Terminator, Value};
use joist_ir::{Constant, FunctionName, NativeInfo};

use super::builder::{Builder, Result};
use crate::Natives;
use crate::beam::Operand::{Label, List, Unsigned};
use crate::beam::{Opcode, Operand, Register, is_load_nif};
use crate::natives::Forms;

/// What a call of the function raises, if that is all that it does.
fn raise_of(name: &FunctionName) -> Option<Raise> {
    NativeInfo::of(name)?.raise
}

/// If the name is that of a leaf native or a raise: a function around it, so that a fun or an
/// export can call it.
pub fn native_wrapper(name: &FunctionName, natives: &Natives) -> Option<Function> {
    if !natives.forms(name).map_or(raise_of(name).is_some(), |forms| !forms.suspending) {
        return None;
    }
    let mut function = Function::new(name.clone());
    // Traces leave out a site that has neither a file nor a line.
    let hidden = SiteData { function: name.clone(), file: "".into(), line: 0, caller: None };
    let site = function.sites.push(hidden);
    let operands = function.parameters().to_vec();
    function.blocks[Function::ENTRY].terminator = match raise_of(name) {
        Some(raise) => Terminator::Raise { raise, operands, site, handler: None },
        None => {
            let operation = Operation::Native(name.clone());
            let result = function.add_variable(operation.result_representation());
            let instruction = Instruction { result, operation, operands, site: Some(site) };
            function.blocks[Function::ENTRY].instructions.push(instruction);
            Terminator::Return(result)
        }
    };
    Some(function)
}

impl Builder<'_> {
    pub(super) fn call(&mut self, opcode: Opcode, operands: &[Operand]) -> Result {
        use Opcode::*;
        let is_tail = matches!(opcode, CallLast | CallOnly | CallExtLast | CallExtOnly | ApplyLast);
        match (opcode, operands) {
            (Call | CallLast | CallOnly, &[_, Operand::Label(entry), ..]) => {
                self.call_with_registers(&self.beam.functions()?.at(entry)?.name, is_tail)
            }
            (CallExt | CallExtLast | CallExtOnly, &[_, Unsigned(import), ..]) => {
                self.call_import(self.beam.import(import)?, is_tail)
            }
            (Send, _) => self.call_with_registers(&FunctionName::new("erlang", "send", 2), false),
            (Apply | ApplyLast, &[Unsigned(arity), ..]) => {
                let mut inputs = self.arguments(arity)?;
                inputs.extend([arity, arity + 1].map(|number| self.read(Register::X(number))));
                self.transfer(Callee::Dynamic, inputs, is_tail)
            }
            (CallFun, &[Unsigned(arity)]) => {
                let mut inputs = self.arguments(arity)?;
                inputs.push(self.read(Register::X(arity)));
                self.transfer(Callee::Fun, inputs, self.returns_next())
            }
            (CallFun2, &[tag, Unsigned(arity), fun]) => {
                let (inputs, fun) = (self.arguments(arity)?, self.term(fun)?);
                self.call_fun(tag, inputs, fun)
            }
            (MakeFun3, &[Unsigned(lambda), target, List(captured)]) => {
                let captured = self.groups::<1>(captured)?.as_flattened();
                self.make_fun(lambda, captured, target)
            }
            _ => Err(self.malformed(opcode)),
        }
    }

    /// A remote call to such a function must raise `undef`, so it cannot be bound by name.
    fn is_own_private(&self, name: &FunctionName) -> Result<bool> {
        Ok(name.module == *self.beam.name()
            && !self.beam.is_exported(name)
            && !self.natives.contains(name)
            && self.beam.functions()?.named(name).is_some())
    }

    fn call_import(&mut self, name: &FunctionName, is_tail: bool) -> Result {
        if let Some(version) = self.beam.nif_version().filter(|_| is_load_nif(name)) {
            return self.load_nif(version, is_tail);
        }
        let is_native = self.natives.contains(name) || raise_of(name).is_some();
        if is_native && self.keeps_call_of(name)? {
            return self.call_native_entry(name, is_tail);
        }
        if is_native || name.module != *self.beam.name() {
            return self.call_with_registers(name, is_tail);
        }
        let mut inputs = self.arguments(name.arity.into())?;
        if !self.is_own_private(name)? {
            return self.transfer(Callee::Export(name.clone()), inputs, is_tail);
        }
        inputs.extend([self.atom(name.module.as_str()), self.atom(name.name.as_str())]);
        self.transfer(Callee::Dynamic, inputs, is_tail)
    }

    /// Whether a tracer must be able to see this function's calls of the native.
    fn keeps_call_of(&self, native: &FunctionName) -> Result<bool> {
        Ok(!NativeInfo::of(native).is_some_and(|native| native.replaces_caller)
            && (self.natives.are_traceable || self.beam.is_traceable(&self.function.name)?))
    }

    /// The caller keeps its frame, as it does around any native.
    fn call_native_entry(&mut self, name: &FunctionName, is_tail: bool) -> Result {
        let arguments = self.arguments(name.arity.into())?;
        let result =
            self.fallible(Operation::Call(Callee::Function(name.clone())), arguments, 0)?;
        self.set_x(0, result)?;
        if raise_of(name).is_some() || NativeInfo::of(name).is_some_and(NativeInfo::never_returns) {
            self.end(Terminator::Unreachable);
        } else if is_tail {
            self.end(Terminator::Return(result));
        }
        Ok(())
    }

    fn call_with_registers(&mut self, name: &FunctionName, is_tail: bool) -> Result {
        let arguments = self.arguments(name.arity.into())?;
        if let Some(raise) = raise_of(name) {
            return self.raise(raise, arguments);
        }
        let info = NativeInfo::of(name);
        let never_returns = info.is_some_and(NativeInfo::never_returns);
        if !self.natives.contains(name) || info.is_some_and(|native| native.replaces_caller) {
            self.transfer(Callee::Function(name.clone()), arguments, is_tail && !never_returns)?;
        } else {
            let result = self.call_named(name, arguments)?;
            self.set_x(0, result)?;
            if is_tail {
                self.end(Terminator::Return(result));
            }
        }
        if never_returns {
            self.end(Terminator::Unreachable);
        }
        Ok(())
    }

    fn transfer(&mut self, callee: Callee, operands: Vec<Value>, is_tail: bool) -> Result {
        if is_tail {
            self.keep_frame_for_raise(&callee, &operands)?;
            let site = self.site()?;
            self.end(Terminator::TailCall { callee, operands, site });
            return Ok(());
        }
        let result = self.fallible(Operation::Call(callee), operands, 0)?;
        self.set_x(0, result)
    }

    /// As on OTP, a dynamic tail call that turns out to be of `error`, `exit` or `throw` keeps this
    /// function's frame, so that the trace starts here.
    fn keep_frame_for_raise(&mut self, callee: &Callee, operands: &[Value]) -> Result {
        let (module, name, list) = match (callee, operands) {
            (Callee::Dynamic, &[ref arguments @ .., module, name])
                if (1..=3).contains(&arguments.len()) =>
            {
                (module, name, None)
            }
            (Callee::Function(callee), &[module, name, list])
                if callee.parts() == ("erlang", "apply", 3) =>
            {
                (module, name, Some(list))
            }
            _ => return Ok(()),
        };
        let may_be = |value, is_wanted: fn(&str) -> bool| {
            let atom = self.function.constant(value).map(Constant::as_atom);
            atom.is_none_or(|atom| atom.is_some_and(|atom| is_wanted(atom.as_str())))
        };
        let leads_to_raise = |name: &str| {
            name == "apply" || raise_of(&FunctionName::new("erlang", name, 1)).is_some()
        };
        let test = FunctionName::new(joist_abi::symbol::INTERNAL_MODULE, "only_raises", 3);
        if !may_be(module, |module| module == "erlang")
            || !may_be(name, leads_to_raise)
            || !self.natives.contains(&test)
        {
            return Ok(());
        }
        let (tail, erlang) = (self.function.add_block(), self.atom("erlang"));
        self.require_identical(module, erlang, tail);
        let list = list.unwrap_or_else(|| self.function.add_constant(Constant::Nil));
        let raises = self.emit_safe(Operation::Native(test), vec![module, name, list])?;
        let yes = self.atom("true");
        self.require_identical(raises, yes, tail);
        let result = self.emit_safe(Operation::Call(callee.clone()), operands.to_vec())?;
        self.continue_in(tail, Terminator::Return(result));
        Ok(())
    }

    /// The tag is an index into the lambda table where the compiler knows which fun it is.
    fn call_fun(&mut self, tag: Operand, mut inputs: Vec<Value>, fun: Value) -> Result {
        let mut callee = Callee::Fun;
        if let Unsigned(lambda) = tag {
            let name = &self.beam.lambda_function(lambda)?.name;
            let Some(captured) = usize::from(name.arity).checked_sub(inputs.len()) else {
                return Err(self.malformed(Opcode::CallFun2));
            };
            for index in 0..captured as u32 {
                inputs.push(self.emit(Operation::Captured(index), vec![fun]));
            }
            callee = Callee::Function(name.clone());
        } else {
            inputs.push(fun);
        }
        self.transfer(callee, inputs, self.returns_next())
    }

    fn make_fun(&mut self, lambda: u32, captured: &[Operand], target: Operand) -> Result {
        let code = self.beam.lambda_function(lambda)?;
        if self.beam.lambda(code)?.is_none_or(|it| usize::from(it.captured) != captured.len()) {
            return Err(self.malformed(Opcode::MakeFun3));
        }
        let is_built_in_nif = code.is_nif && self.beam.nif_version().is_none();
        if captured.is_empty() && (is_built_in_nif || self.natives.contains(&code.name)) {
            let fun = self.function.add_constant(Constant::ExternalFun(code.name.clone()));
            return self.set(target, fun);
        }
        self.compute(Operation::MakeFun(code.name.clone()), captured, target)
    }

    pub(super) fn bif(&mut self, opcode: Opcode, operands: &[Operand]) -> Result {
        let collects = matches!(opcode, Opcode::GcBif1 | Opcode::GcBif2 | Opcode::GcBif3);
        let (fail, import, inputs, target) = match (collects, operands) {
            (false, &[Unsigned(import), target]) => (0, import, &[][..], target),
            (false, &[Label(fail), Unsigned(import), ref inputs @ .., target])
            | (true, &[Label(fail), _, Unsigned(import), ref inputs @ .., target]) => {
                (fail, import, inputs, target)
            }
            _ => return Err(self.malformed(opcode)),
        };
        let name = self.beam.import(import)?;
        if usize::from(name.arity) != inputs.len() {
            return Err(self.malformed(opcode));
        }
        let inputs = self.terms(inputs)?;
        let result = self.guard_function(name, inputs, fail)?;
        self.set(target, result)
    }

    /// Calls a function that guards may use. It fails to the label, or raises if that is 0.
    pub(super) fn guard_function(
        &mut self,
        name: &FunctionName,
        arguments: Vec<Value>,
        fail: u32,
    ) -> Result<Value> {
        // A guard function with no leaf form either cannot fail, like `min/2`, or is unsupported,
        // which must be an error and not a failed guard.
        if fail != 0 && self.natives.forms(name).is_some_and(|forms| forms.leaf) {
            return self.fallible(Operation::Native(name.clone()), arguments, fail);
        }
        self.call_named(name, arguments)
    }

    /// Calls a function or a native outside a guard. A native that may suspend is first tried in
    /// its attempt form, if it has one.
    pub(super) fn call_named(
        &mut self,
        name: &FunctionName,
        arguments: Vec<Value>,
    ) -> Result<Value> {
        let call = || Operation::Call(Callee::Function(name.clone()));
        match self.natives.forms(name) {
            Some(Forms { suspending: false, .. }) => {
                self.fallible(Operation::Native(name.clone()), arguments, 0)
            }
            Some(Forms { attempt: true, .. }) => {
                self.either(Operation::NativeAttempt(name.clone()), call(), arguments)
            }
            _ => self.fallible(call(), arguments, 0),
        }
    }
}
