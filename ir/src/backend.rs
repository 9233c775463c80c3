//! What the compiler asks of a code generator.

use joist_abi::WordSize;
use target_lexicon::{PointerWidth, Triple};

use crate::frame;

/// Turns the frame form into machine code. It is shared by the threads of a build.
pub trait Backend: Sync {
    /// The same module and options must give the same bytes.
    fn compile(
        &self,
        module: &frame::Module,
        options: &CodegenOptions,
        output: OutputKind,
    ) -> Result<Vec<u8>, BackendError>;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CodegenOptions {
    pub target: Triple,
    pub level: Level,
    pub transfer: Transfer,
    /// Whether to emit line tables.
    pub debug_lines: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    /// The literal model: a body for each function, a transfer for each call and return.
    O0,
    O2,
}

/// How one code pointer hands over to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Transfer {
    /// It returns the next one to the scheduler's loop.
    Trampoline,
    /// It jumps there.
    MustTail,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OutputKind {
    Object,
    Assembly,
    /// The code generator's own intermediate form, as text.
    NativeIr,
}

#[derive(Debug, thiserror::Error)]
pub enum BackendError {
    /// The request is one that this backend cannot serve. The text gives the remedy.
    #[error("{0}")]
    Unsupported(String),
    #[error("internal error in the code generator: {0}")]
    Bug(String),
}

/// The word size of a target, if it has one that joist can lay terms out for.
pub fn word_size(target: &Triple) -> Option<WordSize> {
    match target.pointer_width() {
        Ok(PointerWidth::U32) => Some(WordSize::Bits32),
        Ok(PointerWidth::U64) => Some(WordSize::Bits64),
        _ => None,
    }
}
