//! The applications that a program has, and their specifications.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use joist_ir::{Atom, Constant};

use crate::error::{Error, Result};
use crate::modules::Modules;
use crate::report::Reporter;
use crate::{files, terms};

const SHAPE: &str = "it must hold one term, such as {application, myapp, [{vsn, \"1\"}]}.";

/// The keys that name other applications.
const DEPENDENCY_KEYS: [&str; 2] = ["applications", "included_applications"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    Program,
    Library,
    Otp,
}

pub(super) struct Application {
    pub name: Atom,
    pub owner: Owner,
    keys: Vec<Constant>,
    pub file: PathBuf,
}

impl Application {
    pub fn parse(file: &Path, contents: &[Constant], owner: Owner) -> Result<Self> {
        let malformed = || Error::in_text(file, "is not an application specification", SHAPE);
        let [Constant::Tuple(parts)] = contents else { return Err(malformed()) };
        let [tag, Constant::Atom(name), keys] = &parts[..] else { return Err(malformed()) };
        let keys = terms::elements(keys).filter(|_| *tag == Constant::atom("application"));
        let keys = keys.ok_or_else(malformed)?.to_vec();
        for key in DEPENDENCY_KEYS.into_iter().chain(["modules", "optional_applications"]) {
            let list = terms::lookup(&keys, key).map_or(Some(&[][..]), terms::elements);
            if !list.is_some_and(|list| list.iter().all(|each| each.as_atom().is_some())) {
                let problem = format!("has a value for {key} that is not a list of atoms");
                return Err(Error::in_file(file, &problem, format!("write {{{key}, [a, b]}}")));
            }
        }
        let is_callback = |it: &Constant| *it == Constant::Nil || terms::pair(it).is_some();
        if !terms::lookup(&keys, "mod").is_none_or(is_callback) {
            let problem = "has a value for mod that is not a module and an argument";
            return Err(Error::in_file(file, problem, "write {mod, {myapp_app, []}}"));
        }
        let settings = terms::lookup(&keys, "env").map_or(Some(&[][..]), terms::elements);
        if !settings.is_some_and(|list| list.iter().all(|each| terms::pair(each).is_some())) {
            let problem = "has a value for env that is not a list of settings";
            return Err(Error::in_file(file, problem, "write {env, [{key, value}]}"));
        }
        Ok(Self { name: name.clone(), owner, keys, file: file.into() })
    }

    /// The application of a folder that has no `.app` file. Its name may end in a version.
    pub fn implied_by(folder: &Path) -> Result<Self> {
        let real = folder.canonicalize().map_err(Error::io("find", folder))?;
        let name = files::name(&real);
        let versioned = name.rsplit_once('-').filter(|it| it.1.starts_with(char::is_numeric));
        let name = versioned.map_or(name, |(name, _)| name);
        let file = folder.join(format!("{name}.app"));
        Ok(Self { name: name.into(), owner: Owner::Program, keys: Vec::new(), file })
    }

    /// Whether starting it runs any code.
    pub fn has_callback(&self) -> bool {
        self.callback().is_some()
    }

    fn callback(&self) -> Option<&Atom> {
        Some(terms::lookup(&self.keys, "mod").and_then(terms::pair)?.0)
    }

    pub fn atoms_at(&self, key: &str) -> impl Iterator<Item = &Atom> {
        terms::list_at(&self.keys, key).iter().filter_map(Constant::as_atom)
    }

    /// Build tools fill in the `modules` of an `.app.src` file.
    pub fn complete_source(&mut self, modules: &[Atom]) {
        if files::extension(&self.file) == "src" && self.atoms_at("modules").next().is_none() {
            self.keys = self.keys_with_modules(modules);
        }
    }

    /// A release has the last word on these.
    pub fn set_included(&mut self, included: &Constant) {
        let key = Atom::new("included_applications");
        if terms::lookup(&self.keys, key.as_str()).unwrap_or(&Constant::Nil) != included {
            self.keys.retain(|it| terms::pair(it).is_none_or(|it| *it.0 != key));
            self.keys.push(terms::make_pair(&key, included.clone()));
        }
    }

    fn keys_with_modules<'a>(&self, modules: impl IntoIterator<Item = &'a Atom>) -> Vec<Constant> {
        let name = Atom::new("modules");
        let others = self.keys.iter().filter(|it| terms::pair(it).is_none_or(|it| *it.0 != name));
        others.cloned().chain([terms::make_pair(&name, terms::atom_list(modules))]).collect()
    }

    /// The specification as the program has it. A library lists only its modules in `kept`, since
    /// naming a module in the program's data makes dynamic calls keep it.
    fn specification(&self, kept: &BTreeSet<&Atom>) -> Constant {
        let mut keys = match self.owner {
            Owner::Program => self.keys.clone(),
            _ => self.keys_with_modules(self.atoms_at("modules").filter(|it| kept.contains(it))),
        };
        // The boot module stands in for kernel's supervision tree.
        if is_always_there(&self.name) {
            remove_callback(&mut keys);
        }
        let name = Constant::Atom(self.name.clone());
        Constant::tuple([Constant::atom("application"), name, Constant::proper_list(keys)])
    }

    /// The folder that has its `priv` and `include`.
    pub fn folder(&self) -> PathBuf {
        let folder = files::folder_of(&self.file);
        let absolute = std::path::absolute(folder).unwrap_or_default();
        let in_subfolder = matches!(files::name(&absolute), "ebin" | "src");
        folder.join(if in_subfolder { ".." } else { "." })
    }
}

fn remove_callback(keys: &mut Vec<Constant>) {
    let is_of_callback = |key: &Atom| matches!(key.as_str(), "mod" | "registered");
    keys.retain(|key| !terms::pair(key).is_some_and(|(key, _)| is_of_callback(key)));
}

/// Those that none of the others includes, and so starts under its own supervisor.
pub(super) fn outermost(applications: &[Application]) -> Vec<Atom> {
    let included: BTreeSet<_> =
        applications.iter().flat_map(|it| it.atoms_at("included_applications")).collect();
    applications.iter().map(|it| it.name.clone()).filter(|it| !included.contains(it)).collect()
}

fn is_always_there(name: &Atom) -> bool {
    matches!(name.as_str(), "kernel" | "stdlib")
}

pub(super) struct Applications {
    chosen: Vec<Application>,
    /// Those that are at hand, and that nothing declares.
    pub spare: Vec<Application>,
}

impl Applications {
    /// The program's own applications, those in `wanted`, and all that they depend on. Of the
    /// `available` ones, which could not all be read, only the chosen ones must be sound.
    pub fn choose(
        own: Vec<Application>,
        wanted: impl IntoIterator<Item = Atom>,
        mut available: BTreeMap<Atom, Result<Application>>,
        reporter: Reporter,
    ) -> Result<Self> {
        let mut chosen = own;
        chosen.iter().for_each(|application| drop(available.remove(&application.name)));
        for name in ["kernel".into(), "stdlib".into()].into_iter().chain(wanted) {
            chosen.extend(available.remove(&name).transpose()?);
        }
        let mut next = 0;
        while let Some(application) = chosen.get(next) {
            let mut found = Vec::new();
            let optional: BTreeSet<_> = application.atoms_at("optional_applications").collect();
            for name in DEPENDENCY_KEYS.iter().flat_map(|key| application.atoms_at(key)) {
                found.extend(available.remove(name).transpose()?);
                let there = chosen.iter().chain(&found).any(|other| other.name == *name);
                if !there && !optional.contains(name) {
                    reporter.warning(format!(
                        "{} needs the application {name}, which is not here; add it with --pa",
                        application.file.display()
                    ));
                }
            }
            chosen.extend(found);
            next += 1;
        }
        chosen.sort_by(|left, right| left.name.cmp(&right.name));
        Ok(Self { chosen, spare: available.into_values().flatten().collect() })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Application> {
        self.chosen.iter()
    }

    pub fn declared(&self) -> Vec<Atom> {
        self.iter().map(|it| it.name.clone()).filter(|name| !is_always_there(name)).collect()
    }

    pub fn specifications(&self, kept: &BTreeSet<&Atom>) -> Constant {
        Constant::proper_list(self.iter().map(|application| application.specification(kept)))
    }

    /// The modules with the `start/2` of each library that is not OTP's core.
    pub fn library_callbacks(&self, modules: &Modules) -> Vec<Atom> {
        let libraries =
            self.iter().filter(|it| it.owner != Owner::Program && !is_always_there(&it.name));
        let callbacks = libraries.filter_map(|it| Some(it.callback()?.clone()));
        callbacks.filter(|module| modules.provenance(module).is_some()).collect()
    }

    pub fn modules_outside_otp(&self, modules: &Modules) -> Vec<Atom> {
        let listed =
            self.iter().filter(|it| it.owner != Owner::Otp).flat_map(|it| it.atoms_at("modules"));
        listed.filter(|module| modules.provenance(module).is_some()).cloned().collect()
    }
}
