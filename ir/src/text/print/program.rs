//! Writes a program of the SSA form, or a part of one, as a file.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter, from_fn};

use super::commas;
use crate::Constant;
use crate::ssa::{External, ExternalKind, Function, Module, Program};
use crate::text::VERSION;
use crate::text::keyword::Keyword;
use crate::verify::{Reference, references};

impl Display for Program {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "jir {VERSION}\n\nstart {}\ndata {}", self.start, self.data)?;
        self.modules.iter().try_for_each(|module| writeln!(out, "{module}"))?;
        self.externals.iter().try_for_each(|external| writeln!(out, "{external}"))?;
        self.functions.iter().try_for_each(|function| write!(out, "\n{function}"))
    }
}

impl Display for Module {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let exports = self.exports.iter();
        let exports =
            exports.map(|(name, arity)| from_fn(move |out| write!(out, "{name}/{arity}")));
        write!(
            out,
            "module {} {} exports [{}]",
            self.name,
            self.origin.keyword(),
            commas(exports)
        )?;
        if self.info != Constant::Nil {
            write!(out, " info {}", self.info)?;
        }
        Ok(())
    }
}

impl Display for External {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "external {} {}", self.kind.keyword(), self.name)
    }
}

/// A file that has only the given functions of a program and can still be parsed: the lambdas
/// that they make are added, and whatever else they name is declared as an external.
pub fn excerpt(program: &Program, functions: &[Function]) -> String {
    let all: BTreeMap<_, _> = program.functions.iter().map(|each| (&each.name, each)).collect();
    let kinds: BTreeMap<_, _> =
        program.externals.iter().map(|each| (&each.name, each.kind)).collect();
    let mut shown: BTreeMap<_, _> = functions.iter().map(|each| (&each.name, each)).collect();
    let mut pending: Vec<_> = functions.iter().collect();
    let mut named = BTreeSet::new();
    while let Some(function) = pending.pop() {
        references(function, &mut |_, name, reference| match (reference, all.get(name)) {
            (Reference::Lambda { .. }, Some(&lambda)) if !shown.contains_key(name) => {
                shown.insert(name, lambda);
                pending.push(lambda);
            }
            (Reference::Entry, _) => _ = named.insert(name),
            _ => {}
        });
    }
    let text = from_fn(|out| {
        writeln!(out, "jir {VERSION}\n")?;
        if shown.contains_key(&program.start) && program.start.name.as_str() != "main" {
            writeln!(out, "start {}", program.start)?;
        }
        for &name in named.iter().filter(|&name| !shown.contains_key(name)) {
            let kind = kinds.get(name).copied().unwrap_or(ExternalKind::Pruned);
            writeln!(out, "{}", External { name: name.clone(), kind })?;
        }
        shown.values().try_for_each(|function| write!(out, "\n{function}"))
    });
    text.to_string()
}
