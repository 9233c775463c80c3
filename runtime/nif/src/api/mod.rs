//! The functions of `erl_nif.h`, by subject. OTP's manual says what each one does.

#[allow(unsafe_code)]
mod binaries;
mod calls;
mod containers;
#[allow(unsafe_code)]
mod io_queues;
#[allow(unsafe_code)]
mod locks;
mod maps;
pub mod monitors;
mod numbers;
mod processes;
mod resources;
#[allow(unsafe_code)]
mod select;
#[allow(unsafe_code)]
mod system;
mod terms;
mod text;
mod thread_data;
#[allow(unsafe_code)]
pub mod threads;
mod time;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[allow(unsafe_code)]
mod variadic;
