//! Mix projects. Mix compiles them and runs `describe_mix.exs`, which says what it has built.

use std::path::{Path, PathBuf};
use std::process::Command;

use joist_ir::{Constant, FunctionName};

use super::{Inputs, Module, Surroundings};
use crate::error::{Error, Result};
use crate::{files, terms};

const DESCRIBE: &str = include_str!("describe_mix.exs");
const STARTER: &str = include_str!("mix_starter.exs");

impl Inputs {
    pub(super) fn add_mix_project(
        &mut self,
        project: &Path,
        surroundings: &Surroundings,
    ) -> Result<()> {
        let [script, answer] = ["describe.exs", "mix.term"].map(|it| surroundings.scratch.join(it));
        files::write(&script, [STARTER, DESCRIBE].concat())?;
        let mut command = Command::new("mix");
        // Every other task that runs a script would first evaluate `runtime.exs`, here and now.
        command.args(["do", "compile", "+", "loadconfig"]).arg(script);
        command.env("JOIST_CHOOSES_MAIN", surroundings.chooses_main.to_string());
        command.env("MIX_ENV", std::env::var_os("MIX_ENV").unwrap_or("prod".into()));
        surroundings.run_tool(&mut command, project, "https://elixir-lang.org")?;

        let config = project.join("config/config.exs");
        let facts = joist_frontend::decode_term(&files::read(&answer)?).map_err(|problem| {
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
            let (file, bytes) = (project.join("mix.exs"), starter.bytes().into());
            self.modules.push(Module::Beam { file, bytes });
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
