//! Gleam projects. Gleam exports their bytecode, and the package's `main/0` runs.

use std::path::Path;
use std::process::Command;

use joist_ir::Atom;

use super::{Inputs, Module, Surroundings};
use crate::error::{Error, Result};
use crate::files;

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
        self.add_built(&project.join("build/erlang-shipment"), |package| package == name)?;
        // Gleam adds a module that launches the package in the VM.
        let is_launcher = |file: &Path| files::stem(file).ends_with("@@main");
        self.modules.retain(|it| !matches!(it, Module::Beam { file, .. } if is_launcher(file)));
        self.conventions.likely_main = Some(Atom::new(&name));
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
