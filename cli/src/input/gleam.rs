//! Gleam projects. Gleam exports their bytecode, and its own launcher runs the package's `main/0`.

use std::path::Path;
use std::process::Command;

use joist_ir::Atom;

use super::{Inputs, Module, Surroundings, exports_main};
use crate::error::{Error, Result};
use crate::files;

/// The module that calls the launcher.
const STARTER: &str = "joist_gleam";

impl Inputs {
    pub(super) fn add_gleam_project(
        &mut self,
        project: &Path,
        surroundings: &Surroundings,
    ) -> Result<()> {
        let mut command = Command::new("gleam");
        command.args(["export", "erlang-shipment"]);
        surroundings.run_tool(&mut command, project, "https://gleam.run")?;

        let manifest = project.join("gleam.toml");
        let name = package_name(&String::from_utf8_lossy(&files::read(&manifest)?))
            .ok_or_else(|| Error::in_file(&manifest, "names no package", "add name = \"...\""))?;
        let shipment = project.join("build/erlang-shipment");
        self.add_built(&shipment, |package| package == name)?;
        // The launcher sets the streams up and prints a panic. It is Gleam's code, so a library.
        let is_launcher = |file: &Path| files::stem(file).ends_with("@@main");
        self.modules.retain(|it| !matches!(it, Module::Beam { file, .. } if is_launcher(file)));
        let ebin = shipment.join(&name).join("ebin");
        let launcher = files::list(&ebin)?.into_iter().find(|file| is_launcher(file));
        let has_main = exports_main(&ebin.join(format!("{name}.beam")), 0);
        self.conventions.likely_mains = vec![Atom::new(&name)];
        if let Some(launcher) = launcher.filter(|_| has_main && surroundings.chooses_main) {
            let launcher = files::stem(&launcher);
            let text = format!("-module({STARTER}). main(_) -> '{launcher}':run('{name}').\n");
            self.modules.push(Module::Script { file: STARTER.into(), text: text.into() });
            self.conventions.main = Some(Atom::new(STARTER));
            self.libraries.push(ebin);
        }
        self.conventions.arguments_are_bare = true;
        self.conventions.start = vec![Atom::new(&name)];
        self.conventions.name = Some(name);
        Ok(())
    }
}

/// Gleam has checked the file by now, and the first `name` in it is the package's.
fn package_name(manifest: &str) -> Option<String> {
    manifest.lines().find_map(|line| {
        let (_, value) = line.split_once('=').filter(|(key, _)| key.trim() == "name")?;
        Some(value.split(['"', '\'']).nth(1)?.into())
    })
}
