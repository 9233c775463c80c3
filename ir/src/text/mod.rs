//! The `.jir` text format of both forms, as `docs/jir.md` describes it.
//!
//! Programs, functions, constants and frame modules are printed through `Display`. Printing what
//! was parsed from printed text gives that text again.

mod keyword;
mod print;

pub use print::excerpt;

/// The number that a file starts with. It rises only if an older file would change its meaning.
const VERSION: u32 = 1;
