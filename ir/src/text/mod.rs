//! The `.jir` text format of both forms, as `docs/jir.md` describes it.
//!
//! Programs, functions, constants and frame modules are printed through `Display`. Printing what
//! was parsed from printed text gives that text again.

mod keyword;
#[cfg(feature = "codegen")]
mod parse;
mod print;

#[cfg(feature = "codegen")]
pub use parse::{ParseError, Source, parse_frames, parse_program};
pub use print::excerpt;

/// The number that a file starts with. It rises only if an older file would change its meaning.
const VERSION: u32 = 1;

#[cfg(test)]
mod tests;
