//! Finds the modules that a lone source file uses in the folder that it lies in.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use joist_frontend::Beam;
use joist_ir::Atom;

use crate::error::Result;
use crate::files;
use crate::modules::Modules;
use crate::otp::{Task, Vm};
use crate::report::Reporter;

/// Adds each sibling that an input calls, until there are no more. One that is only named, as a
/// callback module is, counts unless it is a program of its own or does not compile.
pub(crate) fn add(source: &Path, modules: &mut Modules, vm: &Vm, reporter: Reporter) -> Result<()> {
    let folder = source.parent().unwrap_or(Path::new(""));
    let beside = super::without_derived(files::list(files::folder_of(source)).unwrap_or_default());
    let mut candidates: BTreeMap<Atom, PathBuf> = (beside.iter())
        .filter(|file| !super::is_application(file) && file.file_name() != source.file_name())
        .map(|file| (files::stem(file).into(), folder.join(files::name(file))))
        .filter(|(name, _)| modules.provenance(name).is_none())
        .collect();
    loop {
        let imports = modules.inputs().iter().flat_map(|beam| beam.imports());
        let called: BTreeSet<_> = imports.map(|function| function.module.clone()).collect();
        let named: BTreeSet<_> = modules.inputs().iter().flat_map(|beam| beam.atoms()).collect();
        let is_used = |name: &Atom, file: &mut PathBuf| {
            called.contains(name) || (named.contains(name) && is_library(file))
        };
        let used: Vec<_> = candidates.extract_if(.., is_used).collect();
        if used.is_empty() {
            return Ok(());
        }
        let (sources, compiled): (Vec<_>, Vec<_>) =
            used.into_iter().partition(|(_, file)| super::is_source(file));
        for (_, file) in compiled {
            modules.add_input(&file, files::read(&file)?)?;
        }
        let tasks: Vec<_> = sources.iter().map(|(_, file)| Task::Compile(file.clone())).collect();
        for ((name, file), outcome) in sources.iter().zip(vm.run(&tasks)?) {
            match outcome {
                Ok(outcome) => {
                    reporter.relay(&outcome.warnings);
                    modules.add_input(file, outcome.bytes)?;
                }
                Err(error) if called.contains(name) => return Err(error),
                Err(_) => reporter.warning(format!("{} does not compile", file.display())),
            }
        }
    }
}

fn is_library(file: &Path) -> bool {
    let bytes = files::read(file).unwrap_or_default();
    if super::is_source(file) {
        return !bytes.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"main("));
    }
    Beam::parse(bytes).is_ok_and(|beam| beam.exports().iter().all(|it| it.0.as_str() != "main"))
}
