//! Regular expressions with the syntax and the semantics of PCRE2, on bytes or UTF-8.
//!
//! It knows no term, no process and no other crate of joist.
//!
//! [`compile()`] turns a pattern into a [`Program`]. A [`Search`] runs the program on a subject, in
//! slices that the caller bounds with [`Matcher::fuel`]. After a match, the [`Matcher`] holds the
//! captures.
//!
//! No existing crate fits. Those that backtrack work on UTF-8 text only, while Erlang's `re`
//! matches bytes by default; they differ from PCRE2 in newlines, empty loops, captures and
//! lookbehinds; and they bring automata that would enlarge every program that logs.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod compile;
mod length;
mod matcher;
mod optimize;
mod parse;
mod program;
mod properties;
mod search;
mod set;
mod settings;
mod subject;
mod syntax;
mod text;

pub use self::compile::compile;
pub use self::matcher::Matcher;
pub use self::program::Program;
pub use self::search::{Limit, Progress, Search, SearchOptions};
pub use self::settings::{Flags, Newline, Settings};
pub use self::syntax::SyntaxError;
