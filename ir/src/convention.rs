//! Where code pointers depart from the C convention.

use target_lexicon::{Architecture, OperatingSystem};

use crate::CodegenOptions;

impl CodegenOptions {
    /// Whether a code pointer may change every register but the stack pointer. Where that is so,
    /// the runtime's loop saves them once for a slice, in place of each body at each transfer.
    pub fn code_keeps_no_registers(&self) -> bool {
        self.target.architecture == Architecture::X86_64
            && self.target.operating_system != OperatingSystem::Windows
    }
}
