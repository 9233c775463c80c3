//! From a function of a `.beam` file to its stored bytecode.

use std::sync::LazyLock;

use joist_abi::WordSize;
use joist_abi::symbol::NativeForm;
use joist_frontend::{
    Beam, Natives, is_stub, native_wrapper, translate_function, translate_module,
};
use joist_ir::bytecode::{Import, Imports, Settings};
use joist_ir::ssa::{Function, Raise, SiteData, Terminator};
use joist_ir::{Constant, FunctionName, verify};
use joist_term::Atom;
use joist_vm::code::program;

use crate::harden;

pub struct Bytecode {
    pub bytes: Vec<u8>,
    pub imports: Vec<Import>,
}

static NATIVES: LazyLock<Natives> = LazyLock::new(|| {
    let mut natives = Natives::default();
    for native in program::natives() {
        let (module, name, arity) = native.name();
        let name = function_name(module, name, arity);
        let forms = NativeForm::ALL.into_iter().filter(|&form| native.form(form) != 0);
        forms.for_each(|form| natives.insert(name.clone(), form));
    }
    natives
});

static TRACEABLE_NATIVES: LazyLock<Natives> = LazyLock::new(|| {
    let mut natives = NATIVES.clone();
    natives.are_traceable = true;
    natives
});

/// Which of its two codes a function is translated to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Variant {
    Plain,
    /// Its calls are all in sight of [`probes`](crate::probes).
    Traced,
}

impl Variant {
    fn natives(self) -> &'static Natives {
        if self == Self::Plain { &NATIVES } else { &TRACEABLE_NATIVES }
    }
}

pub fn function_name(module: Atom, name: Atom, arity: usize) -> FunctionName {
    let [module, name] = [module, name].map(|atom| atom.atom_text().unwrap_or_default());
    FunctionName::new(module, name, arity as u8)
}

/// The code around a leaf native, if the name is that of one.
pub fn of_native(name: &FunctionName) -> Option<Bytecode> {
    emit(&native_wrapper(name, &NATIVES)?).ok()
}

/// The functions of a file that may be damaged, except those that natives replace. Here and below,
/// the error reads on from the module's name.
pub fn of_untrusted(
    beam: &Beam,
    variant: Variant,
) -> Result<Vec<(FunctionName, Bytecode)>, String> {
    let mut functions =
        translate_module(beam, variant.natives()).map_err(|problem| problem.to_string())?;
    for function in &functions {
        verify::function(function).map_err(|fault| format!("is damaged: {fault}"))?;
    }
    let is_native = |name: &_| NATIVES.contains(name) || native_wrapper(name, &NATIVES).is_some();
    functions.retain(|function| !is_native(&function.name));
    harden::module(&mut functions);
    functions.into_iter().map(|function| emit(&function).map(|it| (function.name, it))).collect()
}

/// A function of a file that the program carries. In a module of the `system`, one that only stands
/// in for a missing native fails by name.
pub fn of_function(
    beam: &Beam,
    name: &FunctionName,
    is_system: bool,
    variant: Variant,
) -> Result<Bytecode, String> {
    let function =
        translate_function(beam, name, variant.natives()).map_err(|problem| problem.to_string())?;
    let function = function.ok_or_else(|| format!("is damaged: it lacks {name}"))?;
    if is_system
        && (is_stub(&function) || beam.nifs().is_ok_and(|mut all| all.any(|it| it == name)))
    {
        return Ok(failing(name, &name.to_string()));
    }
    if !is_system {
        verify::function(&function).map_err(|fault| format!("is damaged: {fault}"))?;
    }
    emit(&function)
}

/// Code that raises `{joist_unsupported, What}`.
pub fn failing(name: &FunctionName, what: &str) -> Bytecode {
    let mut function = Function::new(name.clone());
    let site = SiteData { function: name.clone(), file: "?".into(), line: 0, caller: None };
    let reason = Constant::tuple([Constant::atom("joist_unsupported"), Constant::string(what)]);
    let (site, operands) = (function.sites.push(site), vec![function.add_constant(reason)]);
    function.blocks[Function::ENTRY].terminator =
        Terminator::Raise { raise: Raise::Error, operands, site, handler: None };
    emit(&function).expect("it is within every limit")
}

pub fn of_constant(constant: &Constant) -> Bytecode {
    let mut imports = Imports::default();
    let bytes = joist_backend_bytecode::emit_constant(constant, &mut imports);
    Bytecode { bytes, imports: imports.into_list() }
}

fn emit(function: &Function) -> Result<Bytecode, String> {
    let (mut imports, settings) =
        (Imports::default(), Settings { word: WordSize::NATIVE, trace: false });
    let bytes = joist_backend_bytecode::emit(function, settings, &mut imports);
    let bytes = bytes.map_err(|limit| format!("is beyond a limit: {limit}"))?;
    Ok(Bytecode { bytes, imports: imports.into_list() })
}
