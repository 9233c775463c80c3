//! Which targets LLVM serves, and with what settings.

use std::ffi::CStr;
use std::sync::Once;

use inkwell::OptimizationLevel;
use inkwell::llvm_sys::support::LLVMParseCommandLineOptions;
use inkwell::targets::{
    CodeModel, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple,
};
use joist_ir::{BackendError, CodegenOptions, Level, WordSize, word_size};
use target_lexicon::{
    Aarch64Architecture, Architecture, ArmArchitecture, BinaryFormat, Environment, Triple,
};

use crate::bug;

/// LLVM takes these only as a command line. It sees a body's returns and resumptions as loops, and
/// would hoist every address and atom out of them, to be spilled or made again after each call.
const COMMAND_LINE: [&CStr; 4] =
    [c"joist", c"-disable-machine-licm", c"-disable-constant-hoisting", c"-disable-lsr"];

pub fn machine(options: &CodegenOptions) -> Result<TargetMachine, BackendError> {
    static INITIALIZED: Once = Once::new();
    INITIALIZED.call_once(|| {
        let words = COMMAND_LINE.map(CStr::as_ptr);
        // SAFETY: these are that many C strings, and no other thread uses LLVM before this ends.
        unsafe { LLVMParseCommandLineOptions(words.len() as i32, words.as_ptr(), c"".as_ptr()) };
        let parts = InitializationConfig::default();
        Target::initialize_x86(&parts);
        Target::initialize_aarch64(&parts);
        Target::initialize_arm(&parts);
    });
    let Some((processor, features)) = baseline(&options.target) else {
        return Err(BackendError::Unsupported(format!(
            "the LLVM backend cannot compile for {}; it has x86_64, i686, aarch64 and armv7 with \
             hardware floats, and the Cranelift backend has riscv64gc",
            options.target
        )));
    };
    let level = match options.level {
        Level::O0 => OptimizationLevel::None,
        Level::O2 => OptimizationLevel::Default,
    };
    let triple = TargetTriple::create(&options.target.to_string());
    Target::from_triple(&triple)
        .map_err(bug)?
        .create_target_machine(
            &triple,
            processor,
            features,
            level,
            RelocMode::PIC,
            CodeModel::Small,
        )
        .ok_or_else(|| bug(format_args!("LLVM has no machine for {}", options.target)))
}

/// The oldest processor that Rust's target of the same name runs on, and its features.
fn baseline(target: &Triple) -> Option<(&'static str, &'static str)> {
    use BinaryFormat::{Coff, Elf, Macho};
    use WordSize::{Bits32, Bits64};
    match (target.architecture, word_size(target)?, target.binary_format) {
        (Architecture::X86_64, Bits64, Elf | Coff | Macho) => Some(("x86-64", "")),
        // Without SSE2, floats would be rounded twice.
        (Architecture::X86_32(_), Bits32, Elf | Coff) => Some(("pentium4", "")),
        (Architecture::Aarch64(Aarch64Architecture::Aarch64), Bits64, Elf | Coff | Macho) => {
            Some(("generic", ""))
        }
        (Architecture::Arm(ArmArchitecture::Armv7), Bits32, Elf) => {
            matches!(target.environment, Environment::Gnueabihf | Environment::Musleabihf)
                .then_some(("generic", "+v7,+vfp3d16,-d32,-neon"))
        }
        _ => None,
    }
}
