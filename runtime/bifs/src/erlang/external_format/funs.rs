//! Finds the code of a decoded fun.

use std::collections::BTreeMap;

use joist_term::code::{Closure, Entry};
use joist_vm::code::{AbsentLambda, absent_lambda_entry, find_entry, program};
use parking_lot::Mutex;

use super::read::Lambda;
use crate::prelude::*;

/// The lambdas that have been decoded, by their module's word.
static DECODED: Mutex<BTreeMap<(usize, Lambda), &'static Entry>> = Mutex::new(BTreeMap::new());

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
    if let Some(entry) = decoded.get(&(module.word(), lambda)) {
        return Some(entry);
    }
    let is_wanted = |entry: &&'static Entry| {
        let identity = entry.as_closure().map(|it| (it.index, it.checksum, it.module_md5));
        identity == Some((lambda.index, lambda.checksum, lambda.module_md5))
            && (entry.module(), entry.arity(), entry.captures())
                == (module, lambda.arity.into(), lambda.captured.into())
    };
    let found = program::lambdas().iter().copied().find(is_wanted);
    let entry = found.or_else(|| (!safe).then(|| placeholder(module, lambda)))?;
    decoded.insert((module.word(), lambda), entry);
    Some(entry)
}

fn placeholder(module: Atom, lambda: Lambda) -> &'static Entry {
    let Lambda { arity, captured: captures, index, checksum, module_md5, old_index } = lambda;
    let absent =
        AbsentLambda { module, name: ABSENT, arity, captures, index, checksum, module_md5 };
    let entry = absent_lambda_entry(absent);
    OLD_INDICES.lock().insert(entry.address(), old_index);
    entry
}
