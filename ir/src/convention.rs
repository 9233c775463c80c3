//! Where code pointers depart from the C convention.

use target_lexicon::{Architecture, OperatingSystem};

use crate::CodegenOptions;

impl CodegenOptions {
    /// Whether a code pointer may clobber every register but the stack pointer. If so, the
    /// runtime's loop saves the callee-saved registers once for a time slice, and bodies save none.
    pub fn code_keeps_no_registers(&self) -> bool {
        self.target.architecture == Architecture::X86_64
            && self.target.operating_system != OperatingSystem::Windows
    }
}
