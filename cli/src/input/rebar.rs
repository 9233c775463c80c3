//! rebar3 projects. rebar3 compiles them, and `rebar.config` says what runs.

use std::path::Path;
use std::process::Command;

use joist_ir::{Atom, Constant};

use super::{Inputs, Surroundings, escript};
use crate::error::Result;
use crate::otp::Task;
use crate::{files, terms};

impl Inputs {
    pub(super) fn add_rebar_project(
        &mut self,
        project: &Path,
        surroundings: &Surroundings,
    ) -> Result<()> {
        let mut command = Command::new("rebar3");
        // These would move the build from where it is read below.
        command.arg("compile").env_remove("REBAR_PROFILE").env_remove("REBAR_BASE_DIR");
        surroundings.run_tool(&mut command, project, "https://rebar3.org")?;

        let file = project.join("rebar.config");
        let config = match file.exists() {
            true => surroundings.vm.run_one(Task::Consult(file.clone()))?.terms(&file)?,
            false => Vec::new(),
        };
        let setting = |key| terms::lookup(&config, key).and_then(terms::text);
        let built = project.join(setting("base_dir").unwrap_or("_build".into())).join("default");
        let own = own_applications(project)?;
        if built.join("checkouts").is_dir() {
            self.add_built(&built.join("checkouts"), |_| false)?;
        }
        self.add_built(&built.join("lib"), |name| own.iter().any(|own| own == name))?;

        let only_application = if let [only] = &own[..] { Some(only.clone()) } else { None };
        let name = setting("escript_name").or(setting("escript_main_app")).or(only_application);
        let conventions = &mut self.conventions;
        conventions.main = setting("escript_emu_args").and_then(|it| escript::main_in_flags(&it));
        conventions.likely_main = name.as_deref().map(Atom::new);
        conventions.name = name.or_else(|| release_name(&config));
        let named = [("relx", "sys_config"), ("shell", "config")].into_iter().filter_map(
            |(section, key)| terms::text(terms::lookup(terms::list_at(&config, section), key)?),
        );
        let mut candidates = named.chain(["config/sys.config".into()]).map(|it| project.join(it));
        conventions.config_file = candidates.find(|file| file.exists());
        Ok(())
    }
}

/// The names of the applications in the places where rebar3 looks for a project's own.
fn own_applications(project: &Path) -> Result<Vec<String>> {
    let mut roots = vec![project.to_owned()];
    for parent in ["apps", "lib"].map(|name| project.join(name)) {
        roots.extend(if parent.is_dir() { files::list(&parent)? } else { Vec::new() });
    }
    let mut names = Vec::new();
    for folder in roots.iter().flat_map(|root| [root.join("src"), root.join("ebin")]) {
        for file in files::walk(&folder)? {
            let name = files::name(&file).trim_end_matches(".script").trim_end_matches(".src");
            names.extend(name.strip_suffix(".app").map(str::to_owned));
        }
    }
    names.sort();
    names.dedup();
    Ok(names)
}

/// The name in `{relx, [{release, {Name, Version}, ...}]}`.
fn release_name(config: &[Constant]) -> Option<String> {
    terms::list_at(config, "relx").iter().find_map(|entry| match entry {
        Constant::Tuple(parts) if parts.first() == Some(&Constant::atom("release")) => {
            Some(terms::pair(parts.get(1)?)?.0.as_str().into())
        }
        _ => None,
    })
}
