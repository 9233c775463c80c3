//! Entries for functions that have no code. Each raises an error that names the cause.

use std::collections::HashMap;
use std::io::Write;

use joist_abi::code::{self, Label, LabelKind};
use joist_term::code::{Closure, Entry};
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

use super::{call, find_entry, program};
use crate::exception;
use crate::native::step;
use crate::prelude::*;
use crate::process::label::{Code, CodeFunction};

type Stubs = HashMap<(Atom, Atom, usize), &'static Entry, FxBuildHasher>;

static STUBS: Mutex<Stubs> = Mutex::new(HashMap::with_hasher(FxBuildHasher));

fn label(code: CodeFunction, kind: LabelKind, arity: u16, words: u16) -> Label<usize> {
    Label { code: code as usize, resume: 0, kind: kind as u16, arity_or_handler: arity, words }
}

/// The entry of a function that does not exist, or that the build has pruned.
pub(super) fn function_entry(
    module: Atom,
    name: Atom,
    arity: usize,
    is_pruned: bool,
) -> &'static Entry {
    STUBS.lock().entry((module, name, arity)).or_insert_with(|| {
        let code = if is_pruned { pruned_function } else { undefined_function };
        let label = label(code, LabelKind::Function, arity as u16, 0);
        let entry = Box::new(code::Entry { label, module: module.word(), name: name.word() });
        // SAFETY: the entry is leaked, and its code reads the arguments that the label counts.
        unsafe { Entry::at(Box::into_raw(entry) as usize) }
    })
}

/// A decoded fun whose code the program does not have.
pub struct AbsentLambda {
    pub module: Atom,
    pub name: Atom,
    pub arity: u8,
    pub captures: u8,
    pub index: u32,
    pub checksum: u32,
    pub module_md5: [u8; 16],
}

/// A new entry, which is never freed.
pub fn absent_lambda_entry(lambda: AbsentLambda) -> &'static Entry {
    let AbsentLambda { module, name, arity, captures, index, checksum, module_md5 } = lambda;
    let label = label(absent_lambda, LabelKind::Closure, arity.into(), captures.into());
    let entry = code::Entry { label, module: module.word(), name: name.word() };
    let closure = Box::new(Closure { entry, index, checksum, module_md5 });
    // SAFETY: the closure is leaked, and its code reads only the fun.
    unsafe { Entry::at(Box::into_raw(closure) as usize) }
}

/// As on OTP: `undef` if there is no such module, and `badfun` if the fun is of another version.
unsafe extern "C" fn absent_lambda(env: Env<'_>) -> Code {
    // SAFETY: at a closure's entry, the fun is in the register after its arguments.
    let fun = unsafe { env.register(env.process().resume_at().arity_or_handler.into()) };
    let has_module = fun.as_fun().and_then(|fun| program::module(fun.module())).is_some();
    let reason = if has_module { env.tuple(&[atom!("badfun"), fun]) } else { atom!("undef") };
    exception::error_in_caller(env, reason);
    exception::raise_recorded(env, None)
}

/// The module, name and arguments of the stub at which the process has arrived.
fn attempted_call(env: Env<'_>) -> [Term<'_>; 3] {
    // SAFETY: these code pointers belong to entries, and at an entry the arguments are live.
    unsafe {
        let entry = Entry::at(env.process().context().resume_at.get());
        [entry.module(), entry.name(), call::register_list(env, entry.arity())]
    }
}

/// Raises the reason that `explain` gives for the attempted call.
fn fail_at_entry<'p>(env: Env<'p>, explain: impl FnOnce(String) -> Term<'p>) -> Code {
    let [module, name, arguments] = attempted_call(env);
    let [module_text, text] = [module, name].map(|atom| atom.atom_text().unwrap_or_default());
    let reason = explain(format!("{module_text}:{text}/{}", arguments.iter().count()));
    exception::error_in(env, reason, [module, name, arguments]);
    exception::raise_recorded(env, None)
}

/// Calls the process's custom `error_handler`, or else the module's
/// `'$handle_undefined_function'/2`. Raises `undef` if that handler does not exist.
#[unsafe(export_name = "joist_undefined_function")]
unsafe extern "C" fn undefined_function(env: Env<'_>) -> Code {
    let attempt = attempted_call(env);
    let (module, name, arguments) = match env.actor().options().error_handler {
        atom!("error_handler") => (attempt[0], atom!("$handle_undefined_function"), &attempt[1..]),
        handler => (handler, atom!("undefined_function"), &attempt[..]),
    };
    let export = program::module(module).and_then(|it| it.export(name, arguments.len()));
    match export.and(module.as_atom()) {
        Some(module) => {
            let handler = call::call(env, find_entry(module, name, arguments.len()), arguments);
            // SAFETY: this is the code of an entry.
            unsafe { step::finish(env, Ok(handler), None, &[]) }
        }
        None => fail_at_entry(env, |_| atom!("undef")),
    }
}

/// Also prints the error: libraries catch it as they would a missing callback, which would hide it.
#[unsafe(export_name = "joist_pruned_function")]
unsafe extern "C" fn pruned_function(env: Env<'_>) -> Code {
    fail_at_entry(env, |function| {
        let message = format!(
            "joist: {function} was called, but the build left it out as unreachable; \
             build with --keep {function}\n"
        );
        // If standard error is closed, the exception still names the function.
        let _ = std::io::stderr().write_all(message.as_bytes());
        env.tuple(&[atom!("joist_pruned"), env.string(&function)])
    })
}

#[unsafe(export_name = "joist_unsupported_native")]
unsafe extern "C" fn unsupported_native(env: Env<'_>) -> Code {
    fail_at_entry(env, |function| env.tuple(&[atom!("joist_unsupported"), env.string(&function)]))
}
