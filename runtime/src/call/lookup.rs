//! Finds functions by name, and stands in for those that have no code.

use std::collections::HashMap;
use std::io::Write;
use std::sync::atomic::{AtomicPtr, Ordering};

use joist_abi::code::{Label, LabelKind};
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

use crate::prelude::*;
use crate::process::label::Code;
use crate::program::{self, Entry};

const CACHE_PLACES: usize = 512;

/// Entries that were found lately. An entry says what it is for, so one word is a whole place.
static CACHE: [AtomicPtr<Entry>; CACHE_PLACES] =
    [const { AtomicPtr::new(std::ptr::null_mut()) }; CACHE_PLACES];

type StandIns = HashMap<(Atom, Atom, usize), &'static Entry, FxBuildHasher>;

static STAND_INS: Mutex<StandIns> = Mutex::new(HashMap::with_hasher(FxBuildHasher));

/// The entry of an exported function, or else one that raises `undef`. The arity is at most 255.
#[inline]
pub fn find_entry(module: Atom, name: Atom, arity: usize) -> &'static Entry {
    let place = &CACHE[((module.word() >> 4) + (name.word() >> 5) + arity) % CACHE_PLACES];
    // SAFETY: the cache holds only entries that live for ever.
    if let Some(entry) = unsafe { place.load(Ordering::Acquire).as_ref() }
        && (entry.module, entry.name) == (module.word(), name.word())
        && usize::from(entry.label.arity_or_handler) == arity
    {
        return entry;
    }
    let entry = search(module, name, arity);
    place.store(std::ptr::from_ref(entry).cast_mut(), Ordering::Release);
    entry
}

fn search(module: Atom, name: Atom, arity: usize) -> &'static Entry {
    let code: extern "C" fn(&Process) -> Code =
        match program::module(module).and_then(|module| module.export(name, arity)) {
            Some(export) => match export.entry() {
                Some(entry) => return entry,
                None => pruned_function,
            },
            None => undefined_function,
        };
    STAND_INS.lock().entry((module, name, arity)).or_insert_with(|| {
        let label = Label {
            code: code as usize,
            resume: 0,
            kind: LabelKind::Function as u16,
            arity_or_handler: arity as u16,
            words: 0,
        };
        Box::leak(Box::new(Entry { label, module: module.word(), name: name.word() }))
    })
}

/// The module, name and arguments of the stand-in at which the process has arrived.
fn attempted_call(process: &Process) -> [Term<'_>; 3] {
    // SAFETY: these code pointers belong to entries, and at an entry the arguments are live.
    let (entry, arguments) = unsafe {
        let entry = &*(process.context.resume_at.get() as *const Entry);
        (entry, process.register_list(entry.label.arity_or_handler.into()))
    };
    [Term::immediate(entry.module), Term::immediate(entry.name), arguments]
}

/// Raises the reason that `explain` gives for the attempted call.
fn fail_at_entry<'p>(process: &'p Process, explain: impl FnOnce(String) -> Term<'p>) -> Code {
    let [module, name, arguments] = attempted_call(process);
    let [module_text, text] = [module, name].map(|atom| atom.atom_text().unwrap_or_default());
    let reason = explain(format!("{module_text}:{text}/{}", arguments.iter().count()));
    process.fail_in(reason, [module, name, arguments]);
    process.raise_recorded(None)
}

/// The process's own error handler takes the call, or else the module's handler, if there is one.
#[unsafe(export_name = "joist_undefined_function")]
extern "C" fn undefined_function(process: &Process) -> Code {
    let call = attempted_call(process);
    let (module, name, arguments) = match process.options().error_handler {
        atom!("error_handler") => (call[0], atom!("$handle_undefined_function"), &call[1..]),
        handler => (handler, atom!("undefined_function"), &call[..]),
    };
    let export = program::module(module).and_then(|it| it.export(name, arguments.len()));
    match export.and(module.as_atom()) {
        Some(module) => {
            let entry = find_entry(module, name, arguments.len());
            process.finish_step(Ok(process.call(entry, arguments)), None, &[])
        }
        None => fail_at_entry(process, |_| atom!("undef")),
    }
}

/// Libraries take `undef` for an absent callback, so the error alone could go unnoticed.
#[unsafe(export_name = "joist_pruned_function")]
extern "C" fn pruned_function(process: &Process) -> Code {
    fail_at_entry(process, |function| {
        let message = format!(
            "joist: {function} was called, but the build left it out as unreachable; \
             build with --keep {function}\n"
        );
        // The exception still tells, if standard error is closed.
        let _ = std::io::stderr().write_all(message.as_bytes());
        process.tuple(&[atom!("joist_pruned"), process.string(&function)])
    })
}

#[unsafe(export_name = "joist_unsupported_native")]
extern "C" fn unsupported_native(process: &Process) -> Code {
    fail_at_entry(process, |function| {
        process.tuple(&[atom!("joist_unsupported"), process.string(&function)])
    })
}
