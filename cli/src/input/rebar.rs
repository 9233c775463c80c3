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
        let own = own_applications(project, &config)?;
        if built.join("checkouts").is_dir() {
            self.add_built(&built.join("checkouts"), |_| false)?;
        }
        self.add_built(&built.join("lib"), |name| own.iter().any(|own| own == name))?;

        let only_application = if let [only] = &own[..] { Some(only.clone()) } else { None };
        let main_application = setting("escript_main_app").or(only_application);
        let names = [main_application, setting("escript_name")];
        let release = first_release(&config);
        let conventions = &mut self.conventions;
        conventions.main = setting("escript_emu_args").and_then(|it| escript::main_in_flags(&it));
        conventions.likely_mains = names.iter().flatten().map(|name| Atom::new(name)).collect();
        let release_name = release.as_ref().map(|(name, _)| name.as_str().into());
        conventions.name = names.into_iter().flatten().last().or(release_name);
        conventions.release = release.map(|(_, started)| started).unwrap_or_default();
        let named = [("relx", "sys_config"), ("shell", "config")].into_iter().filter_map(
            |(section, key)| terms::text(terms::lookup(terms::list_at(&config, section), key)?),
        );
        let mut candidates = named.chain(["config/sys.config".into()]).map(|it| project.join(it));
        conventions.config_file = candidates.find(|file| file.exists());
        let has_template = terms::lookup(terms::list_at(&config, "relx"), "sys_config_src")
            .is_some()
            || project.join("config/sys.config.src").exists();
        if has_template && conventions.config_file.is_none() {
            let warning = "sys.config.src is left out; fill it in and give it with --config";
            surroundings.reporter.warning(warning);
        }
        Ok(())
    }
}

/// The names of the applications in the places where rebar3 looks for a project's own.
fn own_applications(project: &Path, config: &[Constant]) -> Result<Vec<String>> {
    let folders = |key, default: &[&str]| match terms::list_at(config, key) {
        [] => default.iter().map(|&folder| folder.to_owned()).collect::<Vec<_>>(),
        given => given.iter().filter_map(|entry| terms::text(first_part(entry))).collect(),
    };
    let mut roots = Vec::new();
    for pattern in folders("project_app_dirs", &["apps/*", "lib/*", "."]) {
        match pattern.strip_suffix('*').map(|parent| project.join(parent)) {
            Some(parent) if parent.is_dir() => roots.extend(files::list(&parent)?),
            _ => roots.push(project.join(pattern)),
        }
    }
    let inner = [folders("src_dirs", &[]), vec!["src".into(), "ebin".into()]].concat();
    let mut names = Vec::new();
    for folder in roots.iter().flat_map(|root| inner.iter().map(|name| root.join(name))) {
        for file in files::walk(&folder)? {
            let name = files::name(&file).trim_end_matches(".script").trim_end_matches(".src");
            names.extend(name.strip_suffix(".app").map(str::to_owned));
        }
    }
    names.sort();
    names.dedup();
    Ok(names)
}

/// The name in `{relx, [{release, {Name, Version}, Applications}]}`, and the applications that it
/// starts. `sasl` is there to upgrade releases, which an executable is not.
fn first_release(config: &[Constant]) -> Option<(Atom, Vec<Atom>)> {
    let release = terms::list_at(config, "relx").iter().find_map(|entry| match entry {
        Constant::Tuple(parts) if parts.first() == Some(&Constant::atom("release")) => Some(parts),
        _ => None,
    })?;
    let only_loaded = ["load", "none"].map(Constant::atom);
    let listed = release.iter().skip(2).find_map(terms::elements).unwrap_or_default().iter();
    let started = listed.filter(|entry| match entry {
        Constant::Tuple(parts) => !parts.iter().any(|part| only_loaded.contains(part)),
        _ => true,
    });
    let names = started.filter_map(|entry| first_part(entry).as_atom());
    let names = names.filter(|name| name.as_str() != "sasl").cloned().collect();
    Some((terms::pair(release.get(1)?)?.0.clone(), names))
}

/// rebar3's lists hold names, each alone or in a tuple with its options.
fn first_part(entry: &Constant) -> &Constant {
    match entry {
        Constant::Tuple(parts) => parts.first().unwrap_or(entry),
        _ => entry,
    }
}
