//! The checked-in lists of cases: those that are left out, and those that are expected to fail.

use std::fs;

use crate::shell::{self, Result};

pub const FOLDER: &str = "conformance/otp-suites";

/// A suite, or one of its groups or cases.
pub struct Entry {
    pub suite: String,
    /// `case` in any group, `group/case`, `group/`, or empty for all.
    pub name: String,
    /// The word in brackets that its reason starts with.
    pub kind: String,
}

impl Entry {
    pub fn covers(&self, suite: &str, path: &str) -> bool {
        let name = format!("/{}", self.name);
        self.suite == suite
            && if name.ends_with('/') { path.contains(&name) } else { path.ends_with(&name) }
    }
}

pub struct List(pub Vec<Entry>);

impl List {
    /// A line that is indented goes on with the reason or the suite before it.
    pub fn read(name: &str, kinds: &[&str]) -> Result<Self> {
        let text = fs::read_to_string(shell::root().join(FOLDER).join(name))?.replace("\n ", " ");
        let (mut entries, mut kind) = (Vec::new(), None);
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            if let Some((word, _)) = line.strip_prefix('[').and_then(|it| it.split_once(']')) {
                kind = kinds.iter().find(|known| **known == word);
                continue;
            }
            let kind = kind.ok_or_else(|| {
                format!("{FOLDER}/{name}: `{line}` needs one of the reasons {}", kinds.join(", "))
            })?;
            let (suite, names) = line.split_once(' ').unwrap_or((line, ""));
            let names = names.split_whitespace().chain(names.is_empty().then_some(""));
            entries.extend(names.map(|name| Entry {
                suite: suite.into(),
                name: name.into(),
                kind: (*kind).into(),
            }));
        }
        Ok(Self(entries))
    }

    pub fn of<'a>(&'a self, suite: &'a str) -> impl Iterator<Item = &'a Entry> {
        self.0.iter().filter(move |entry| entry.suite == suite)
    }

    pub fn find(&self, suite: &str, path: &str) -> Option<&Entry> {
        self.0.iter().find(|entry| entry.covers(suite, path))
    }
}
