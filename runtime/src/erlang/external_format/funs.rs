//! Finds the code of a decoded fun.

use std::collections::BTreeMap;

use joist_abi::code::{Label, LabelKind};
use parking_lot::Mutex;

use super::read::Lambda;
use crate::call::find_entry;
use crate::prelude::*;
use crate::process::label::Code;
use crate::program::{self, Closure, Entry};

/// The lambdas that have been decoded, by their module's word.
static DECODED: Mutex<BTreeMap<(usize, Lambda), &'static Closure>> = Mutex::new(BTreeMap::new());

/// The `old_index` of each placeholder, by its address.
static OLD_INDICES: Mutex<BTreeMap<usize, u32>> = Mutex::new(BTreeMap::new());

const ABSENT: Atom = atom!("-absent-");

pub(super) fn old_index(closure: &Closure) -> u32 {
    let of_placeholder = || OLD_INDICES.lock().get(&std::ptr::from_ref(closure).addr()).copied();
    (closure.entry.name == ABSENT.word()).then(of_placeholder).flatten().unwrap_or(closure.index)
}

pub(super) fn external(
    module: Atom,
    name: Atom,
    arity: usize,
    safe: bool,
) -> Option<&'static Entry> {
    let exists = || program::module(module).and_then(|module| module.export(name, arity)).is_some();
    (!safe || exists()).then(|| find_entry(module, name, arity))
}

/// A fun that the program does not have gets a placeholder, so that it can be encoded again.
pub(super) fn local(module: Atom, lambda: Lambda, safe: bool) -> Option<&'static Entry> {
    let mut decoded = DECODED.lock();
    if let Some(closure) = decoded.get(&(module.word(), lambda)) {
        return Some(&closure.entry);
    }
    let is_wanted = |closure: &&Closure| {
        let Entry { label, module: own_module, .. } = &closure.entry;
        (*own_module, closure.index, closure.checksum, closure.module_md5)
            == (module.word(), lambda.index, lambda.checksum, lambda.module_md5)
            && (label.arity_or_handler, label.words)
                == (lambda.arity.into(), lambda.captured.into())
    };
    let found = program::closures().iter().copied().find(is_wanted);
    let closure = found.or_else(|| (!safe).then(|| placeholder(module, lambda)))?;
    decoded.insert((module.word(), lambda), closure);
    Some(&closure.entry)
}

fn placeholder(module: Atom, lambda: Lambda) -> &'static Closure {
    let label = Label {
        code: absent_lambda as *const () as usize,
        resume: 0,
        kind: LabelKind::Closure as u16,
        arity_or_handler: lambda.arity.into(),
        words: lambda.captured.into(),
    };
    let entry = Entry { label, module: module.word(), name: ABSENT.word() };
    let Lambda { index, checksum, module_md5, .. } = lambda;
    let closure = Box::leak(Box::new(Closure { entry, index, checksum, module_md5 }));
    OLD_INDICES.lock().insert(std::ptr::from_ref(closure).addr(), lambda.old_index);
    closure
}

/// As on OTP: `undef` if there is no such module, and `badfun` if the fun is of another version.
extern "C" fn absent_lambda(process: &Process) -> Code {
    // SAFETY: at a closure's entry, the fun is in the register after its arguments.
    let fun = unsafe { process.register(process.resume_at().arity_or_handler.into()) };
    let has_module = fun.as_fun().and_then(|fun| program::module(fun.module())).is_some();
    process.fail_in_caller(match has_module {
        true => process.tuple(&[atom!("badfun"), fun]),
        false => atom!("undef"),
    });
    process.raise_recorded(None)
}
