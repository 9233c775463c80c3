//! Entries for functions that have no code. Each finds some, or raises an error that names
//! the cause.

use std::collections::HashMap;

use joist_abi::code::{self, Label, LabelKind};
use joist_term::code::Entry;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

use super::left_out::{complain, report_left_out};
use super::{call, find_entry, program, registry};
use crate::exception;
use crate::native::step;
use crate::prelude::*;
use crate::process::label::{Code, CodeFunction};

type Stubs = HashMap<(Atom, Atom, usize), &'static Entry, FxBuildHasher>;

static STUBS: Mutex<Stubs> = Mutex::new(HashMap::with_hasher(FxBuildHasher));

pub(super) fn label(code: CodeFunction, kind: LabelKind, arity: u16, words: u16) -> Label<usize> {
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

/// Makes a tail call from the entry at which the process has arrived.
pub(super) fn hand_over<'p>(
    env: Env<'p>,
    module: Atom,
    name: Atom,
    arguments: &[Term<'p>],
) -> Code {
    let step = call::call(env, find_entry(module, name, arguments.len()), arguments);
    // SAFETY: the callers are the code of entries.
    unsafe { step::finish(env, Ok(step), None, &[]) }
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

/// Calls the process's error handler. A closed program has no default one, since it would have
/// nothing to load: it calls the module's `'$handle_undefined_function'/2`, or raises `undef`.
#[unsafe(export_name = "joist_undefined_function")]
pub(super) unsafe extern "C" fn undefined_function(env: Env<'_>) -> Code {
    let attempt = attempted_call(env);
    let callee = attempt[0].as_atom().expect("an entry has a module");
    let (module, name, arguments) = match env.actor().options().error_handler {
        atom!("error_handler") if !program::is_open() => {
            report_left_out(callee);
            (callee, atom!("$handle_undefined_function"), &attempt[1..])
        }
        atom!("error_handler") if program::is_left_out(callee) => {
            (atom!("joist_code"), atom!("undefined_function"), &attempt[..])
        }
        handler => (handler, atom!("undefined_function"), &attempt[..]),
    };
    match registry().is_exported(module, name, arguments.len()) {
        true => hand_over(env, module, name, arguments),
        false => fail_at_entry(env, |_| atom!("undef")),
    }
}

/// Also prints the error: libraries catch it as they would a missing callback, which would hide it.
#[unsafe(export_name = "joist_pruned_function")]
unsafe extern "C" fn pruned_function(env: Env<'_>) -> Code {
    fail_at_entry(env, |function| {
        complain(&format!("{function} was called"), &function);
        env.tuple(&[atom!("joist_pruned"), env.string(&function)])
    })
}

#[unsafe(export_name = "joist_unsupported_native")]
unsafe extern "C" fn unsupported_native(env: Env<'_>) -> Code {
    fail_at_entry(env, |function| env.tuple(&[atom!("joist_unsupported"), env.string(&function)]))
}
