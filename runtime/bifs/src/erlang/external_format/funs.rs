//! Finds the code of a decoded fun.

use std::collections::BTreeMap;

use joist_term::code::{Closure, Entry};
use joist_vm::code::{FoundLambda, LambdaId, absent_lambda_entry, find_entry, registry};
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
    (!safe || registry().is_exported(module, name, arity)).then(|| find_entry(module, name, arity))
}

/// A fun that the program does not have gets a placeholder, so that it can be encoded again, and
/// called if its code is loaded later.
pub(super) fn local(module: Atom, lambda: Lambda, safe: bool) -> Option<&'static Entry> {
    let mut decoded = DECODED.lock();
    if let Some(entry) = decoded.get(&(module.word(), lambda)) {
        return Some(entry);
    }
    let Lambda { arity, captured, index, checksum, module_md5, old_index } = lambda;
    let (arity, captures) = (arity.into(), captured.into());
    let id = LambdaId { module, module_md5, index, checksum, arity, captures };
    let entry = match registry().lambda(id) {
        FoundLambda::Ready(entry) => entry,
        _ if safe => return None,
        _ => {
            let placeholder = absent_lambda_entry(id, ABSENT);
            OLD_INDICES.lock().insert(placeholder.address(), old_index);
            placeholder
        }
    };
    decoded.insert((module.word(), lambda), entry);
    Some(entry)
}
