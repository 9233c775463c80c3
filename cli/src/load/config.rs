//! The applications' settings, from a `sys.config` file and those that it names.

use std::path::Path;

use joist_ir::{Atom, Constant};

use crate::error::{Error, Result};
use crate::otp::{Task, Vm};
use crate::{files, terms};

const SHAPE: &str = "it must hold one list, such as [{myapp, [{key, value}]}].";

/// Each application's settings, in the order of their first mention. A later value wins.
#[derive(Default)]
pub(super) struct Config(Vec<(Atom, Vec<Constant>)>);

impl Config {
    /// Adds the terms that were read from `file`.
    pub fn add(&mut self, file: &Path, contents: &[Constant], vm: &Vm) -> Result<()> {
        for item in items(file, contents)? {
            // As on OTP, only the first file may name others.
            let Some(name) = terms::elements(item).and_then(|_| terms::text(item)) else {
                self.add_application(file, item)?;
                continue;
            };
            let name = if name.ends_with(".config") { name } else { name + ".config" };
            let beside = files::folder_of(file).join(&name);
            let other = if beside.exists() { beside } else { name.into() };
            let contents = vm.run_one(Task::Consult(other.clone()))?.terms(&other)?;
            for item in items(&other, &contents)? {
                self.add_application(&other, item)?;
            }
        }
        Ok(())
    }

    pub fn add_application(&mut self, file: &Path, item: &Constant) -> Result<()> {
        let malformed = || {
            Error::in_file(file, "has an entry that is not {Application, [{Key, Value}]}", SHAPE)
        };
        let (name, settings) = terms::pair(item).ok_or_else(malformed)?;
        let place = self.0.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
            self.0.push((name.clone(), Vec::new()));
            self.0.len() - 1
        });
        let merged = &mut self.0[place].1;
        for setting in terms::elements(settings).ok_or_else(malformed)? {
            let (key, _) = terms::pair(setting).ok_or_else(malformed)?;
            merged.retain(|old| terms::pair(old).is_none_or(|(old_key, _)| old_key != key));
            merged.push(setting.clone());
        }
        Ok(())
    }

    pub fn into_term(self) -> Constant {
        let entry = |(name, settings)| terms::make_pair(&name, Constant::proper_list(settings));
        Constant::proper_list(self.0.into_iter().map(entry))
    }
}

fn items<'t>(file: &Path, contents: &'t [Constant]) -> Result<&'t [Constant]> {
    let list = if let [list] = contents { terms::elements(list) } else { None };
    list.ok_or_else(|| Error::in_file(file, "is not a configuration file", SHAPE))
}
