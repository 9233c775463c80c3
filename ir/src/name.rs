//! Atoms and the names of functions.

use std::fmt;
use std::sync::Arc;

/// An atom's text. Cheap to clone.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Atom(Arc<str>);

impl Atom {
    pub fn new(text: &str) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn needs_quotes(&self) -> bool {
        let plain = |character: char| character.is_ascii_alphanumeric() || "_@".contains(character);
        !self.0.starts_with(|first: char| first.is_ascii_lowercase()) || !self.0.chars().all(plain)
    }
}

impl From<&str> for Atom {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

/// Writes the atom as Erlang source would.
impl fmt::Display for Atom {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.needs_quotes() {
            return formatter.write_str(&self.0);
        }
        formatter.write_str("'")?;
        for character in self.0.chars() {
            match character {
                '\'' | '\\' => write!(formatter, "\\{character}")?,
                _ if character.is_control() => write!(formatter, "\\x{{{:X}}}", character as u32)?,
                _ => write!(formatter, "{character}")?,
            }
        }
        formatter.write_str("'")
    }
}

impl fmt::Debug for Atom {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

/// `module:name/arity`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionName {
    pub module: Atom,
    pub name: Atom,
    pub arity: u8,
}

impl FunctionName {
    pub fn new(module: impl Into<Atom>, name: impl Into<Atom>, arity: u8) -> Self {
        Self { module: module.into(), name: name.into(), arity }
    }

    /// The three parts, in a form that a `match` can take apart.
    pub fn parts(&self) -> (&str, &str, u8) {
        (self.module.as_str(), self.name.as_str(), self.arity)
    }
}

impl fmt::Display for FunctionName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}/{}", self.module, self.name, self.arity)
    }
}

impl fmt::Debug for FunctionName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
