//! The `re` module: regular expressions with the syntax and the meaning of PCRE2.
//!
//! The matcher is our own. The crates that backtrack work on UTF-8 text only, while `re` matches
//! bytes by default; they differ from PCRE2 in newlines, empty loops, captures and lookbehinds;
//! and they bring automata that every program that logs would carry.
//!
//! A pattern goes through `parse`, `compile` and `optimize`; `search` then runs `matcher` from each
//! position that could start a match.

mod captures;
mod compile;
mod length;
mod matcher;
mod optimize;
mod options;
mod parse;
mod pattern;
mod program;
mod properties;
mod run;
mod search;
mod set;
mod subject;
mod syntax;
mod text;
