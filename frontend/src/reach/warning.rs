//! Calls that cannot succeed, in the program's own code and in the libraries that it calls.
//!
//! Code often names what may not be there, and asks first or catches the error. So a missing
//! function is warned of only where nothing suggests that the author has thought of it.

use std::fmt;

use joist_ir::ssa::{ExternalKind, Function};
use joist_ir::{Constant, FunctionName};
use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::{Facts, Use};
use super::library::Module;
use super::{Search, policy};

/// It displays as a sentence, without the file and the line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Warning {
    pub file: String,
    /// 0 if the code has no line information.
    pub line: u32,
    /// The function that is called.
    pub function: FunctionName,
    pub kind: WarningKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum WarningKind {
    Undefined,
    Unsupported,
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let problem = match self.kind {
            WarningKind::Undefined => "is undefined",
            WarningKind::Unsupported => "is not supported by joist",
        };
        write!(formatter, "{} {problem}; the call will fail", self.function)
    }
}

impl Search<'_> {
    pub(super) fn warnings(&self) -> Vec<Warning> {
        let is_users =
            |name: &FunctionName| self.library.get(&name.module).is_some_and(Module::is_users);
        let users = self.functions.iter().filter(|(function, _)| is_users(&function.name));
        let users: FxHashMap<_, _> = users.map(|it| (&it.0.name, it)).collect();
        let probed: FxHashSet<_> = users.values().flat_map(|(_, facts)| &facts.probed).collect();
        let called = self.called_from_inputs(&users);
        let mut callees = called.iter().flat_map(|(_, facts)| &facts.references);
        let may_gain_modules = self.is_open() && callees.any(|it| policy::adds_code(&it.name));

        let mut warnings = Vec::new();
        for (caller, facts) in called {
            for reference in &facts.references {
                let (name, Some(site)) = (&reference.name, reference.site) else { continue };
                let kind = match self.externals.get(name) {
                    Some(ExternalKind::Unsupported) => WarningKind::Unsupported,
                    Some(ExternalKind::Undefined) => WarningKind::Undefined,
                    _ if self.is_refused(name, Some(&caller.name)) => WarningKind::Undefined,
                    _ => continue,
                };
                // To a library, a module that is not there is an optional dependency.
                let may_be_absent = may_gain_modules || !self.is_input(&caller.name.module);
                let is_foreseen = || {
                    reference.is_caught
                        || probed.contains(&name.module)
                        || (may_be_absent && self.library.get(&name.module).is_none())
                        || asks_what_there_is(caller, facts, &users)
                };
                if kind == WarningKind::Unsupported || !is_foreseen() {
                    let site = &caller.sites[site];
                    let (file, line) = (site.file.to_string(), site.line);
                    warnings.push(Warning { file, line, function: name.clone(), kind });
                }
            }
        }
        warnings.sort_unstable();
        warnings.dedup();
        warnings
    }

    /// The inputs' functions, and those of libraries that calls and lambdas lead to from them.
    fn called_from_inputs<'s>(&self, users: &Functions<'s>) -> Vec<&'s (Function, Facts)> {
        let mut called: Vec<_> = users.values().copied().collect();
        called.retain(|(function, _)| self.is_input(&function.name.module));
        let mut seen: FxHashSet<_> = called.iter().map(|(function, _)| &function.name).collect();
        let mut next = 0;
        while let Some(&(_, facts)) = called.get(next) {
            let uses =
                facts.references.iter().filter(|it| matches!(it.how, Use::Call | Use::Lambda));
            let callees = uses.filter_map(|reference| users.get(&reference.name).copied());
            called.extend(callees.filter(|(callee, _)| seen.insert(&callee.name)));
            next += 1;
        }
        called
    }
}

type Functions<'s> = FxHashMap<&'s FunctionName, &'s (Function, Facts)>;

/// Whether the function, or a helper in its module, asks about code or about OTP's release.
fn asks_what_there_is(function: &Function, facts: &Facts, users: &Functions) -> bool {
    let asks = |function: &Function, facts: &Facts| {
        facts.references.iter().any(|reference| policy::is_probe(&reference.name))
            || function.constants().any(|it| *it == Constant::atom("otp_release"))
    };
    let helpers = facts.references.iter().filter(|it| it.name.module == function.name.module);
    let mut helpers = helpers.filter_map(|reference| users.get(&reference.name));
    asks(function, facts) || helpers.any(|(helper, facts)| asks(helper, facts))
}
