//! Mix projects and lone Elixir files. Elixir compiles them and runs a script of joist's, which
//! says what it has built.

use std::path::{Path, PathBuf};
use std::process::Command;

use joist_ir::{Constant, FunctionName};

use super::release::Origin;
use super::{Inputs, Module, Surroundings};
use crate::error::{Error, Result};
use crate::{files, terms};

/// The applications that come with Elixir. Like OTP's, each is carried only if it is wanted.
pub(crate) const APPLICATIONS: [&str; 6] = ["eex", "elixir", "ex_unit", "iex", "logger", "mix"];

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
        command.env("JOIST_HAS_MAIN", surroundings.options.main.is_some().to_string());
        command.env("JOIST_RELEASE", surroundings.options.release.as_deref().unwrap_or_default());
        let (facts, _) = describe(command, project, DESCRIBE_MIX, surroundings)?;
        let config = project.join("config/config.exs");
        let facts = decode(&facts, &config)?;
        if terms::lookup(&facts, "release").is_some() {
            return self.add_assembled(&facts, surroundings);
        }
        if !terms::list_at(&facts, "evaluates").is_empty() {
            check_evaluator(surroundings)?;
        }
        let unread = ["rel/vm.args.eex", "rel/env.sh.eex"].into_iter().map(|it| project.join(it));
        surroundings.warn_of_unread(unread.filter(|file| file.exists()));
        self.conventions.presets_config = true;
        self.add_described(&facts, project.join("mix.exs"), config)
    }

    fn add_assembled(&mut self, facts: &[Constant], surroundings: &Surroundings) -> Result<()> {
        let texts = |key| terms::list_at(facts, key).iter().filter_map(terms::text);
        texts("warnings").for_each(|warning| surroundings.reporter.warning(warning));
        let (own, cookie) = (texts("own_names").collect(), texts("cookie").next());
        let origin = Origin::Project { own, has_vm_args: true, cookie };
        let folder = terms::lookup(facts, "release").and_then(terms::text).unwrap_or_default();
        self.add_release(Path::new(&folder), &origin, surroundings)?;
        self.libraries.extend(texts("libraries").map(PathBuf::from));
        self.conventions.name = texts("name").next().or(self.conventions.name.take());
        Ok(())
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
        self.add_described(&decode(&facts, file)?, file.into(), file.into())
    }

    /// Messages name `source` for the starter, and `config` for the settings.
    fn add_described(
        &mut self,
        facts: &[Constant],
        source: PathBuf,
        config: PathBuf,
    ) -> Result<()> {
        let folders = |key| terms::list_at(facts, key).iter().filter_map(terms::text);
        folders("own").try_for_each(|ebin| self.add_ebin(Path::new(&ebin)))?;
        for consolidated in folders("consolidated").map(PathBuf::from) {
            self.add_consolidated(consolidated)?;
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
    pub(super) fn add_consolidated(&mut self, folder: PathBuf) -> Result<()> {
        for module in &mut self.modules {
            if let Module::Beam { file, bytes } = module {
                let preferred = folder.join(files::name(file));
                if preferred.exists() {
                    (*bytes, *file) = (files::read(&preferred)?, preferred);
                }
            }
        }
        self.libraries.push(folder);
        Ok(())
    }
}

/// Messages name `config`, since only settings can fail here.
fn decode(facts: &[u8], config: &Path) -> Result<Vec<Constant>> {
    let facts = joist_frontend::decode_term(facts).map_err(|problem| {
        let remedy = "keep to settings that can be written out: no pids or anonymous functions";
        Error::in_file(config, &problem.to_string(), remedy)
    })?;
    Ok(terms::elements(&facts).unwrap_or_default().to_vec())
}

/// For a project with a `runtime.exs`.
pub(super) fn check_evaluator(surroundings: &Surroundings) -> Result<()> {
    if surroundings.options.closed {
        let problem = "runtime.exs is evaluated at each start, which a closed program cannot do";
        return Err(Error::fault(problem, "leave out --closed"));
    }
    Ok(())
}
