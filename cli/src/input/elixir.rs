//! Mix projects and lone Elixir files. Elixir compiles them and runs a script of joist's, which
//! says what it has built.

use std::path::{Path, PathBuf};
use std::process::Command;

use joist_ir::{Constant, FunctionName};

use super::{Inputs, Module, Surroundings};
use crate::error::{Error, Result};
use crate::{files, terms};

const DESCRIBE_MIX: &str = include_str!("describe_mix.exs");
const DESCRIBE_SCRIPT: &str = include_str!("describe_script.exs");
const STARTER: &str = include_str!("elixir_starter.exs");

/// Runs `command` in `folder` with the script as its last argument. Gives the facts that the script
/// wrote, and all that was printed.
fn describe(
    mut command: Command,
    folder: &Path,
    script: &str,
    surroundings: &Surroundings,
) -> Result<(Vec<u8>, String)> {
    let [file, answer] = ["describe.exs", "facts.term"].map(|it| surroundings.scratch.join(it));
    files::write(&file, [STARTER, script].concat())?;
    command.arg(file).env("JOIST_CHOOSES_MAIN", surroundings.chooses_main.to_string());
    let messages = surroundings.run_tool(&mut command, folder, "https://elixir-lang.org")?;
    Ok((files::read(&answer)?, messages))
}

impl Inputs {
    pub(super) fn add_mix_project(
        &mut self,
        project: &Path,
        surroundings: &Surroundings,
    ) -> Result<()> {
        let mut command = Command::new("mix");
        // Every other task that runs a script would first evaluate `runtime.exs`, here and now.
        command.args(["do", "compile", "+", "loadconfig"]);
        command.env("MIX_ENV", std::env::var_os("MIX_ENV").unwrap_or("prod".into()));
        let (facts, _) = describe(command, project, DESCRIBE_MIX, surroundings)?;
        self.add_described(&facts, project.join("mix.exs"), project.join("config/config.exs"))
    }

    pub(super) fn add_elixir_file(
        &mut self,
        file: &Path,
        surroundings: &Surroundings,
    ) -> Result<()> {
        if self.conventions.prelude.is_some() {
            let remedy = "put the files in a Mix project, and give joist its folder";
            return Err(Error::in_file(file, "is not the only Elixir input", remedy));
        }
        let mut command = Command::new("elixir");
        command.env("JOIST_SOURCE", file);
        let (facts, warnings) = describe(command, Path::new("."), DESCRIBE_SCRIPT, surroundings)?;
        if !surroundings.reporter.verbose {
            surroundings.reporter.relay(&warnings);
        }
        self.add_described(&facts, file.into(), file.into())
    }

    /// Messages name `source` for the starter, and `config` for the settings.
    fn add_described(&mut self, facts: &[u8], source: PathBuf, config: PathBuf) -> Result<()> {
        let facts = joist_frontend::decode_term(facts).map_err(|problem| {
            let remedy = "keep to settings that can be written out: no pids or anonymous functions";
            Error::in_file(&config, &problem.to_string(), remedy)
        })?;
        let facts = terms::elements(&facts).unwrap_or_default();
        let folders = |key| terms::list_at(facts, key).iter().filter_map(terms::text);
        folders("own").try_for_each(|ebin| self.add_ebin(Path::new(&ebin)))?;
        for consolidated in folders("consolidated").map(PathBuf::from) {
            self.prefer_modules_in(&consolidated)?;
            self.libraries.push(consolidated);
        }
        self.libraries.extend(folders("libraries").map(PathBuf::from));
        if let Some(Constant::Bits(starter)) = terms::lookup(facts, "starter") {
            self.modules.push(Module::Beam { file: source, bytes: starter.bytes().into() });
            self.conventions.prelude = Some(FunctionName::new("joist_mix", "prepare", 0));
        }

        let atoms = |key| terms::list_at(facts, key).iter().filter_map(Constant::as_atom).cloned();
        let conventions = &mut self.conventions;
        conventions.name = terms::lookup(facts, "name").and_then(terms::text);
        conventions.main = atoms("main").next();
        conventions.start = atoms("start").collect();
        conventions.arguments_are_binaries = conventions.start.contains(&"elixir".into());
        conventions.settings = Some((config, terms::list_at(facts, "config").to_vec()));
        Ok(())
    }

    /// Mix writes a second, consolidated version of each protocol's module.
    fn prefer_modules_in(&mut self, folder: &Path) -> Result<()> {
        for module in &mut self.modules {
            if let Module::Beam { file, bytes } = module {
                let preferred = folder.join(files::name(file));
                if preferred.exists() {
                    (*bytes, *file) = (files::read(&preferred)?, preferred);
                }
            }
        }
        Ok(())
    }
}
