//! The targets that this backend supports, and LLVM's settings for them.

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

/// Options that LLVM accepts only as a command line. The returns and resumptions within a body look
/// like loops to LLVM. It would hoist every address and atom out of them, only to spill or
/// rematerialize each one after every call.
const COMMAND_LINE: [&CStr; 4] =
    [c"joist", c"-disable-machine-licm", c"-disable-constant-hoisting", c"-disable-lsr"];

pub fn machine(options: &CodegenOptions) -> Result<TargetMachine, BackendError> {
    static INITIALIZED: Once = Once::new();
    INITIALIZED.call_once(|| {
        let argv = COMMAND_LINE.map(CStr::as_ptr);
        // SAFETY: `argv` holds `argv.len()` static C strings, and `call_once` keeps every other
        // thread out of LLVM until this returns.
        unsafe { LLVMParseCommandLineOptions(argv.len() as i32, argv.as_ptr(), c"".as_ptr()) };
        let config = InitializationConfig::default();
        Target::initialize_x86(&config);
        Target::initialize_aarch64(&config);
        Target::initialize_arm(&config);
    });
    let Some((processor, features)) = baseline_cpu(&options.target) else {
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
fn baseline_cpu(target: &Triple) -> Option<(&'static str, &'static str)> {
    use BinaryFormat::{Coff, Elf, Macho};
    use WordSize::{Bits32, Bits64};
    match (target.architecture, word_size(target)?, target.binary_format) {
        (Architecture::X86_64, Bits64, Elf | Coff | Macho) => Some(("x86-64", "")),
        // Without SSE2, floats would go through the x87's 80 bits and be rounded twice.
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
