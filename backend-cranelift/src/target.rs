//! The targets that this backend supports, and Cranelift's settings for them.

use std::sync::{Mutex, PoisonError};

use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use joist_ir::{BackendError, CodegenOptions, Transfer, WordSize, word_size};
use target_lexicon::{Aarch64Architecture, Architecture, BinaryFormat};

use crate::bug;

const SETTINGS: &[(&str, &str)] = &[
    // The frame form is already optimized, and has each constant where it is used.
    ("opt_level", "none"),
    ("enable_verifier", "false"),
    // `is_pic` would load every address from the GOT. Without it, a colocated symbol is addressed
    // relative to the program counter, which is position independent too.
    ("is_pic", "false"),
    // Align each body to a cache line. Otherwise a loop's speed varies by 10% or more with the
    // size of whatever is linked before it.
    ("log2_min_function_alignment", "6"),
    // Nothing unwinds through generated code.
    ("unwind_info", "false"),
    // Windows commits a stack one guard page at a time.
    ("enable_probestack", "true"),
    ("probestack_strategy", "inline"),
];

/// The code generator for the options' target. It is created once and shared by all threads.
pub fn isa(options: &CodegenOptions) -> Result<OwnedTargetIsa, BackendError> {
    static CACHE: Mutex<Vec<OwnedTargetIsa>> = Mutex::new(Vec::new());
    if options.transfer == Transfer::MustTail {
        let text = "the Cranelift backend has no `--transfer musttail`; use `--backend llvm`";
        return Err(BackendError::Unsupported(text.into()));
    }
    let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(isa) = cache.iter().find(|isa| *isa.triple() == options.target) {
        return Ok(isa.clone());
    }
    let isa = create_isa(options)?;
    cache.push(isa.clone());
    Ok(isa)
}

fn create_isa(options: &CodegenOptions) -> Result<OwnedTargetIsa, BackendError> {
    use Architecture::{Aarch64, Riscv64, X86_64};
    use BinaryFormat::{Coff, Elf, Macho};
    let target = &options.target;
    if word_size(target) == Some(WordSize::Bits32) {
        return Err(BackendError::Unsupported(format!(
            "the Cranelift backend has no 32-bit targets such as {target}; use `--backend llvm`"
        )));
    }
    if !matches!(
        (target.architecture, target.binary_format),
        (X86_64, Elf | Coff | Macho)
            | (Aarch64(Aarch64Architecture::Aarch64), Elf | Macho)
            | (Riscv64(_), Elf)
    ) {
        return Err(BackendError::Unsupported(format!(
            "the Cranelift backend cannot compile for {target}; it has x86_64 (Linux, Windows, \
             macOS), aarch64 (Linux, macOS) and riscv64gc (Linux)"
        )));
    }
    let mut flags = settings::builder();
    for (name, value) in SETTINGS {
        flags.set(name, value).map_err(bug)?;
    }
    // It holds the process. Cranelift does not restore it, so the caller must not mind.
    if options.code_keeps_no_registers() {
        flags.enable("enable_pinned_reg").map_err(bug)?;
    }
    isa::lookup(target.clone()).map_err(bug)?.finish(settings::Flags::new(flags)).map_err(bug)
}
