//! Funs whose code is not at hand: it was replaced, purged or never loaded.

use joist_abi::code::{self, LabelKind};
use joist_term::code::{Closure, Entry};

use super::stubs::{hand_over, label};
use super::{FoundLambda, LambdaId, call, program, registry, report_left_out};
use crate::exception;
use crate::prelude::*;
use crate::process::label::Code;

/// A new descriptor, which is never freed, for a decoded fun whose code is not there.
pub fn absent_lambda_entry(id: LambdaId, name: Atom) -> &'static Entry {
    let LambdaId { module, module_md5, index, checksum, arity, captures } = id;
    let label = label(unbound_lambda, LabelKind::Closure, arity as u16, captures as u16);
    let entry = code::Entry { label, module: module.word(), name: name.word() };
    let closure = Box::new(Closure { entry, index, checksum, module_md5 });
    // SAFETY: the closure is leaked, and its code reads only what its label counts.
    unsafe { Entry::at(Box::into_raw(closure) as usize) }
}

/// The code of a fun that has none of its own, or has lost it. As on OTP it raises `badfun` if
/// its module is loaded in another version, and otherwise loads that module or raises `undef`.
#[unsafe(export_name = "joist_unbound_lambda")]
unsafe extern "C" fn unbound_lambda(env: Env<'_>) -> Code {
    let id = env.process().next_entry().and_then(LambdaId::of).expect("it is a closure's code");
    // SAFETY: at a closure's entry the registers hold its arguments, and then the fun.
    let fun = unsafe { env.register(id.arity) };
    let reason = match registry().lambda(id) {
        FoundLambda::Ready(entry) => return env.process().go_to(entry.label()),
        FoundLambda::Undecided => {
            // SAFETY: as above.
            let attempt = [fun, unsafe { call::register_list(env, id.arity) }];
            return hand_over(env, atom!("joist_code"), atom!("apply_after_purge"), &attempt);
        }
        FoundLambda::Absent if registry().is_loaded(id.module) => {
            env.tuple(&[atom!("badfun"), fun])
        }
        FoundLambda::Absent if program::is_open() => {
            // SAFETY: as above.
            let attempt = [id.module, fun, unsafe { call::register_list(env, id.arity) }];
            let handler = env.actor().options().error_handler;
            return hand_over(env, handler, atom!("undefined_lambda"), &attempt);
        }
        FoundLambda::Absent => {
            report_left_out(id.module);
            atom!("undef")
        }
    };
    exception::error_in_caller(env, reason);
    exception::raise_recorded(env, None)
}
