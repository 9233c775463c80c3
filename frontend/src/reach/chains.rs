//! Why each function is in the program.

use std::fmt;

use joist_ir::{Atom, FunctionName};
use rustc_hash::FxHashMap;

/// How a function follows from the one before it in a chain. It displays as a phrase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Root,
    InputExport,
    Keep,
    Data,
    OnLoad,
    Called,
    Fun,
    Named,
    DynamicCall,
    LiveNames,
    Service,
    Loader,
    Profile,
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Root => "where the program starts",
            Self::InputExport => "exported by an input",
            Self::Keep => "kept by --keep",
            Self::Data => "named by an application or the configuration",
            Self::OnLoad => "run when its module is loaded",
            Self::Called => "called",
            Self::Fun => "made into a fun",
            Self::Named => "named in a term",
            Self::DynamicCall => "may be the target of a dynamic call",
            Self::LiveNames => "its module and its name are atoms of the program",
            Self::Service => "serves a function that is reached",
            Self::Loader => "needed by code that is loaded",
            Self::Profile => "the profile saw it run",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub function: FunctionName,
    pub reason: Reason,
}

/// For each function that is reached, the first reason that was found.
#[derive(Default)]
pub struct Chains {
    causes: FxHashMap<FunctionName, (Reason, Option<FunctionName>)>,
    first_of_module: FxHashMap<Atom, FunctionName>,
}

impl Chains {
    /// From a root to the function, if it is in the program.
    pub fn to_function(&self, function: &FunctionName) -> Option<Vec<Link>> {
        let mut chain = Vec::new();
        let mut next = Some(function);
        while let Some(function) = next {
            let (reason, previous) = self.causes.get(function)?;
            chain.push(Link { function: function.clone(), reason: *reason });
            next = previous.as_ref();
        }
        chain.reverse();
        Some(chain)
    }

    /// From a root to the first function of the module that was reached.
    pub fn to_module(&self, module: &Atom) -> Option<Vec<Link>> {
        self.to_function(self.first_of_module.get(module)?)
    }

    pub(super) fn add(&mut self, name: &FunctionName, reason: Reason, from: Option<&FunctionName>) {
        if !self.causes.contains_key(name) {
            self.causes.insert(name.clone(), (reason, from.cloned()));
            self.first_of_module.entry(name.module.clone()).or_insert_with(|| name.clone());
        }
    }

    pub(super) fn has_function(&self, name: &FunctionName) -> bool {
        self.causes.contains_key(name)
    }

    pub(super) fn has_module(&self, module: &Atom) -> bool {
        self.first_of_module.contains_key(module)
    }

    pub(super) fn modules(&self) -> impl Iterator<Item = &Atom> {
        self.first_of_module.keys()
    }
}
