//! Checks that a program of the SSA form defines all that it names, and that its parts agree.

use cranelift_entity::EntityRef;
use joist_abi::symbol::NativeForm;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Checked, Place, VerifyError, Violation, require, require_count};
use crate::ssa::{Callee, Function, Module, Operation, Program, Representation, Terminator, Value};
use crate::{Constant, FunctionName};

/// What a function's name is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reference {
    /// A call or an external fun.
    Entry,
    Lambda {
        captured: usize,
    },
    Native(NativeForm),
}

/// Checks every function, and that whatever they name is there.
pub fn program(program: &Program) -> Result<(), VerifyError> {
    let mut entries = Entries(FxHashMap::default());
    let functions = program.functions.iter().map(|function| (&function.name, Some(function)));
    for (name, function) in functions.chain(program.externals.iter().map(|it| (&it.name, None))) {
        if entries.0.insert(name, function).is_some() {
            return Err(Violation::new("it is defined twice".into()).of(name));
        }
    }
    for function in &program.functions {
        super::function(function)?;
        check_terms_only(function).map_err(|violation| violation.of(&function.name))?;
        let mut outcome = Ok(());
        references(function, &mut |place, name, reference| {
            if outcome.is_ok() {
                outcome = entries.check(name, reference).map_err(|violation| violation.at(place));
            }
        });
        outcome.map_err(|violation| violation.of(&function.name))?;
    }
    let mut modules = FxHashSet::default();
    for module in &program.modules {
        let is_first = modules.insert(&module.name);
        check_module(module, is_first, &entries).map_err(|violation| violation.of(&module.name))?;
    }
    check_start(program, &entries).map_err(|violation| violation.of("the program"))
}

/// Only the optimizer may pass unboxed floats between functions, since it knows all the callers.
fn check_terms_only(function: &Function) -> Checked {
    let check = |values: &[Value]| {
        for &value in values {
            let is_term = function.representation(value) == Representation::Term;
            require!(is_term, "{value} is an unboxed float, but functions take terms");
        }
        Ok(())
    };
    check(function.parameters())?;
    for (block, data) in &function.blocks {
        let at = |index: usize| Place { block: block.index(), step: index + 1 };
        for (index, instruction) in data.all_instructions().enumerate() {
            if let Operation::Call(_) = instruction.operation {
                check(&instruction.operands).map_err(|violation| violation.at(at(index)))?;
            }
        }
        if let Terminator::TailCall { operands, .. } = &data.terminator {
            check(operands).map_err(|violation| violation.at(at(data.instructions.len())))?;
        }
    }
    Ok(())
}

fn check_module(module: &Module, is_first: bool, entries: &Entries<'_>) -> Checked {
    require!(is_first, "module {} is declared twice", module.name);
    let mut exports = FxHashSet::default();
    for (name, arity) in &module.exports {
        require!(exports.insert((name, arity)), "{name}/{arity} is exported twice");
    }
    entries.check_constant(&module.info)
}

fn check_start(program: &Program, entries: &Entries<'_>) -> Checked {
    let start = &program.start;
    require!(start.arity == 1, "{start} cannot start a program, since its arity is not 1");
    entries.check(start, Reference::Entry)?;
    entries.check_constant(&program.data)
}

/// Each function that has an entry, with its code unless it is an external.
struct Entries<'p>(FxHashMap<&'p FunctionName, Option<&'p Function>>);

impl Entries<'_> {
    fn check_constant(&self, constant: &Constant) -> Checked {
        let mut named = Vec::new();
        external_funs(constant, &mut |name| named.push(name));
        named.into_iter().try_for_each(|name| self.check(name, Reference::Entry))
    }

    fn check(&self, name: &FunctionName, reference: Reference) -> Checked {
        match (reference, self.0.get(name)) {
            (Reference::Native(_), _) | (Reference::Entry, Some(_)) => Ok(()),
            (_, None) => Err(Violation::new(format!("{name} is not defined"))),
            (Reference::Lambda { captured }, Some(function)) => {
                let Some(lambda) = function.and_then(|function| function.lambda.as_ref()) else {
                    return Err(Violation::new(format!("{name} does not say what it captures")));
                };
                require_count(format_args!("a fun of {name}"), lambda.captured.into(), captured)
            }
        }
    }
}

pub(crate) fn external_funs<'c>(constant: &'c Constant, visit: &mut impl FnMut(&'c FunctionName)) {
    constant.walk(&mut |part| {
        if let Constant::ExternalFun(name) = part {
            visit(name);
        }
    });
}

/// Visits each use of a function's name in the code of `function`.
pub(crate) fn references<'f>(
    function: &'f Function,
    visit: &mut impl FnMut(Place, &'f FunctionName, Reference),
) {
    let constants = |values: &'f [Value]| values.iter().filter_map(|&it| function.constant(it));
    for (block, data) in &function.blocks {
        let at = |index: usize| Place { block: block.index(), step: index + 1 };
        for (index, instruction) in data.all_instructions().enumerate() {
            let mut found = |name, reference| visit(at(index), name, reference);
            let captured = instruction.operands.len();
            match &instruction.operation {
                Operation::Call(Callee::Function(name) | Callee::Export(name))
                | Operation::CheckExport(name) => found(name, Reference::Entry),
                Operation::MakeFun(name) => found(name, Reference::Lambda { captured }),
                Operation::Native(name) => found(name, Reference::Native(NativeForm::Leaf)),
                Operation::NativeAttempt(name) => {
                    found(name, Reference::Native(NativeForm::Attempt))
                }
                _ => {}
            }
            for constant in constants(&instruction.operands) {
                external_funs(constant, &mut |name| found(name, Reference::Entry));
            }
        }
        let mut found = |name| visit(at(data.instructions.len()), name, Reference::Entry);
        match &data.terminator {
            Terminator::TailCall { callee, .. } => callee.name().into_iter().for_each(&mut found),
            Terminator::Switch { cases, .. } => {
                cases.iter().for_each(|(constant, _)| external_funs(constant, &mut found));
            }
            _ => {}
        }
        let arguments = data.terminator.edges().flat_map(|edge| constants(&edge.arguments));
        for constant in constants(data.terminator.operands()).chain(arguments) {
            external_funs(constant, &mut found);
        }
    }
}
