//! Which function a program runs.

use joist_frontend::{Beam, ModuleSource};
use joist_ir::{Atom, FunctionName};

use crate::error::{Error, Result};
use crate::input::Conventions;
use crate::modules::Modules;
use crate::saving;

/// What `--main` says, or else the project, or else the modules themselves.
pub(super) fn choose(
    given: Option<&(Atom, Atom)>,
    conventions: &Conventions,
    modules: &Modules,
) -> Result<Option<FunctionName>> {
    let main = Atom::new("main");
    let conventional = conventions.main.clone().map(|module| (module, main.clone()));
    if let Some((module, function)) = given.or(conventional.as_ref()) {
        return named(modules, module, function).map(Some);
    }
    match conventions.likely_mains.iter().find_map(|module| named(modules, module, &main).ok()) {
        None => only_main(modules.inputs()),
        found => Ok(found),
    }
}

/// The function that `--main` or a project names. It takes the arguments, or else none.
fn named(modules: &Modules, module: &Atom, function: &Atom) -> Result<FunctionName> {
    let in_elixir = Atom::new(&format!("Elixir.{}", module.as_str()));
    let found = [module, &in_elixir].into_iter().find(|name| modules.provenance(name).is_some());
    let module = found.ok_or_else(|| joist_frontend::Error::MissingModule(module.clone()))?;
    let arity = [1, 0].into_iter().find(|&arity| modules.exports(module, function, arity));
    let arity = arity.ok_or_else(|| not_exported(modules, module, function))?;
    Ok(FunctionName::new(module.clone(), function.clone(), arity))
}

fn not_exported(modules: &Modules, module: &Atom, function: &Atom) -> Error {
    let advice = modules.locate(module).and_then(|it| saving::advice_on(it.file.as_ref()));
    let usual = format!("add `-export([{function}/1]).`, or name another function with --main");
    Error::fault(
        format!("the module {module} does not export {function}/1"),
        advice.unwrap_or(usual),
    )
}

/// The `main/1` of the one input module that has it, if any has.
fn only_main(inputs: &[Beam]) -> Result<Option<FunctionName>> {
    let main = (Atom::new("main"), 1);
    let having = inputs.iter().filter(|beam| beam.exports().contains(&main));
    match &having.map(Beam::name).collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [module] => Ok(Some(FunctionName::new((*module).clone(), main.0, main.1))),
        several => {
            let names: Vec<_> = several.iter().map(ToString::to_string).collect();
            Err(Error::fault(
                format!("several modules export main/1: {}", names.join(", ")),
                format!("choose one, as in --main {}", names[0]),
            ))
        }
    }
}

pub(super) fn missing(modules: &Modules) -> Error {
    match modules.inputs() {
        [only] => not_exported(modules, only.name(), &Atom::new("main")),
        _ => Error::fault(
            "no input module exports main/1",
            "export it from one, or name the function to run with --main MODULE[:FUNCTION]",
        ),
    }
}
