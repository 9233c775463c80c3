//! Loads BEAM code into a running program: the front end's translator and the bytecode emitter,
//! behind the natives that OTP's own code server calls.
//!
//! Only an open program has it. A module is loaded in one of two ways:
//!
//! - The program *carries* the file. Its functions that the build compiled are used as they are,
//!   and any other is translated at its first call.
//! - Any other file is translated, verified and hardened whole before it is accepted.

// Unsafe code is confined to the modules that allow it.
#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod code;
mod file;
mod harden;
#[allow(unsafe_code)]
mod imports;
mod modules;
mod natives;
#[allow(unsafe_code)]
pub mod probes;
mod translate;

#[allow(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn joist_install_loader() {
    joist_vm::code::install_registry(&modules::Modules);
}
