//! The boot module and the OTP modules that joist replaces. A build compiles them with the user's
//! OTP.

/// The name and the text of each Erlang file of this folder.
pub static SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));
