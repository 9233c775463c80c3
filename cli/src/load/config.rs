//! The applications' settings, from a `sys.config` file and those that it names.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use joist_ir::{Atom, Constant};

use crate::error::{Error, Result};
use crate::otp::{Task, Vm};
use crate::{files, terms};

/// Each application's settings, in the order in which they were read.
#[derive(Default)]
pub(super) struct Config(BTreeMap<Atom, Vec<(Atom, Constant)>>);

impl Config {
    /// Adds the terms that were read from `file`.
    pub fn add(&mut self, file: &Path, contents: &[Constant], vm: &Vm) -> Result<()> {
        for item in terms::config_items(file, contents)? {
            // As on OTP, only the first file may name others.
            let Some(name) = terms::elements(item).and_then(|_| terms::text(item)) else {
                self.add_application(file, item)?;
                continue;
            };
            let name = if name.ends_with(".config") { name } else { name + ".config" };
            let beside = files::folder_of(file).join(&name);
            let other = if beside.exists() { beside } else { name.into() };
            let contents = vm.run_one(Task::Consult(other.clone()))?.terms(&other)?;
            for item in terms::config_items(&other, &contents)? {
                self.add_application(&other, item)?;
            }
        }
        Ok(())
    }

    pub fn add_application(&mut self, file: &Path, item: &Constant) -> Result<()> {
        let malformed = || {
            let problem = "has an entry that is not {Application, [{Key, Value}]}";
            Error::in_file(file, problem, terms::CONFIG_SHAPE)
        };
        let (name, settings) = terms::pair(item).ok_or_else(malformed)?;
        let merged = self.0.entry(name.clone()).or_default();
        for setting in terms::elements(settings).ok_or_else(malformed)? {
            let (key, value) = terms::pair(setting).ok_or_else(malformed)?;
            merged.push((key.clone(), value.clone()));
        }
        Ok(())
    }

    /// Of the values for one key, the last wins.
    pub fn into_term(self) -> Constant {
        Constant::proper_list(self.0.into_iter().map(|(name, mut settings)| {
            let mut seen = HashSet::new();
            settings.reverse();
            settings.retain(|(key, _)| seen.insert(key.clone()));
            let pairs = settings.into_iter().rev().map(|(key, it)| terms::make_pair(&key, it));
            terms::make_pair(&name, Constant::proper_list(pairs))
        }))
    }
}
