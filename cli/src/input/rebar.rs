//! rebar3 projects. rebar3 compiles them, says what they hold, and assembles their releases.

use std::path::{Path, PathBuf};
use std::process::Command;

use joist_ir::{Atom, Constant};

use super::release::Origin;
use super::{Inputs, Surroundings, escript, exports_main};
use crate::error::{Error, Result};
use crate::{files, terms};

const HOME_PAGE: &str = "https://rebar3.org";
const PROVIDER: &str = include_str!("describe_rebar.erl");

/// rebar3 evaluates it as its configuration, which is the one way to give it a provider that is
/// neither in the project nor in a registry.
const INSTALLER: &str = r#"
Source = filename:join(os:getenv("JOIST_SCRATCH"), "describe_rebar.erl"),
{ok, Module, Code} = compile:file(Source, [binary, report_errors]),
{module, _} = code:load_binary(Module, Source, Code),
Module:install().
"#;

impl Inputs {
    pub(super) fn add_rebar_project(
        &mut self,
        project: &Path,
        surroundings: &Surroundings,
    ) -> Result<()> {
        let facts = describe(project, surroundings)?;
        let facts = terms::elements(&facts).unwrap_or_default();
        let texts = |key| terms::list_at(facts, key).iter().filter_map(terms::text);
        let setting =
            |key| terms::lookup(facts, key).and_then(terms::text).filter(|it| !it.is_empty());
        let own: Vec<_> = texts("own_names").collect();
        let only_application = if let [only] = &own[..] { Some(only.clone()) } else { None };
        let names = [setting("escript_main_app").or(only_application), setting("escript_name")];
        let main = setting("escript_emu_args").and_then(|flags| escript::main_in_flags(&flags));
        let is_main = |module: &String| {
            texts("own")
                .any(|ebin| exports_main(&Path::new(&ebin).join(format!("{module}.beam")), 1))
        };
        let has_main = surroundings.options.main.is_some()
            || (surroundings.chooses_main
                && (main.is_some() || names.iter().flatten().any(is_main)));
        self.conventions.has_profiles = true;

        let usual_release = texts("releases").next().filter(|_| !has_main);
        if let Some(name) = surroundings.options.release.clone().or(usual_release) {
            let folder = surroundings.scratch.join("release");
            let mut command = rebar3(surroundings);
            command.arg("release").arg(format!("--relname={name}"));
            surroundings.run_tool(command.arg("--output-dir").arg(&folder), project, HOME_PAGE)?;
            let has_vm_args = texts("vm_args").any(|file| project.join(file).exists());
            let origin = Origin::Project { own, has_vm_args, cookie: None };
            return self.add_release(&folder.join(name), &origin, surroundings);
        }

        texts("own").try_for_each(|ebin| self.add_ebin(Path::new(&ebin)))?;
        self.libraries.extend(texts("libraries").map(PathBuf::from).filter(|ebin| ebin.is_dir()));
        let conventions = &mut self.conventions;
        conventions.main = main;
        conventions.likely_mains = names.iter().flatten().map(|name| Atom::new(name)).collect();
        conventions.name = names.into_iter().flatten().last();
        let present = |key| texts(key).map(|it| project.join(it)).filter(|file| file.is_file());
        conventions.config_file = present("configs").next();
        surroundings.warn_of_unread(present("release_files"));
        Ok(())
    }
}

fn rebar3(surroundings: &Surroundings) -> Command {
    let mut command = Command::new("rebar3");
    command.args(surroundings.options.profile.iter().flat_map(|profile| ["as", profile]));
    command
}

/// Compiles the project, and gives the facts that the provider wrote.
fn describe(project: &Path, surroundings: &Surroundings) -> Result<Constant> {
    let scratch = surroundings.scratch;
    files::write(&scratch.join("describe_rebar.erl"), PROVIDER)?;
    files::write(&scratch.join("rebar.config.script"), INSTALLER)?;
    let mut command = rebar3(surroundings);
    command.arg("joist").env("JOIST_SCRATCH", scratch);
    command.env("JOIST_REBAR_CONFIG", std::env::var_os("REBAR_CONFIG").unwrap_or_default());
    command.env("REBAR_CONFIG", scratch.join("rebar.config"));
    surroundings.run_tool(&mut command, project, HOME_PAGE)?;
    joist_frontend::decode_term(&files::read(&scratch.join("facts.term"))?)
        .map_err(|problem| Error::Bug(format!("rebar3's description of the project {problem}")))
}
