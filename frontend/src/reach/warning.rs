//! Calls in the program's own code that cannot succeed.

use std::fmt;

use joist_ir::FunctionName;
use joist_ir::ssa::ExternalKind;

use super::Search;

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
        let mut warnings = Vec::new();
        let inputs = self.functions.iter().filter(|(it, _)| self.is_input(&it.name.module));
        for (caller, facts) in inputs {
            for reference in &facts.references {
                let (name, Some(site)) = (&reference.name, reference.site) else { continue };
                let kind = match self.externals.get(name) {
                    Some(ExternalKind::Unsupported) => WarningKind::Unsupported,
                    Some(ExternalKind::Undefined) => WarningKind::Undefined,
                    _ if self.is_refused(name, Some(&caller.name)) => WarningKind::Undefined,
                    _ => continue,
                };
                let site = &caller.sites[site];
                let (file, line) = (site.file.to_string(), site.line);
                warnings.push(Warning { file, line, function: name.clone(), kind });
            }
        }
        warnings.sort_unstable();
        warnings.dedup();
        warnings
    }
}
