//! What `system_info/1` tells of allocators. Monitoring tools add these up to learn how much memory
//! is in use, so joist's one allocator stands in for `std_alloc`, with all of it as one block.

use joist_sys::allocator;
use joist_vm::actor::info::properties;

use crate::prelude::*;

const OWN: Atom = atom!("std_alloc");

pub(super) fn item<'h>(heap: Heap<'h>, item: Term<'h>) -> Option<Term<'h>> {
    match item {
        atom!("alloc_util_allocators") => return Some(heap.list([OWN])),
        atom!("allocated_areas") => return Some(Term::NIL),
        atom!("allocator") => {
            let enabled = properties(heap, &[(atom!("e"), true.into())]);
            let settings = properties(heap, &[(OWN, enabled)]);
            return Some(heap.tuple(&[atom!("undefined"), Term::NIL, heap.list([OWN]), settings]));
        }
        _ => {}
    }
    let [atom!("allocator") | atom!("allocator_sizes"), names] = item.as_array()? else {
        return None;
    };
    if names.is_atom() {
        return Some(describe(heap, names));
    }
    let names = names.to_vec().filter(|names| names.iter().all(|name| name.is_atom()))?;
    Some(heap.list(names.into_iter().map(|name| heap.tuple(&[name, describe(heap, name)]))))
}

/// `false` is OTP's answer for an allocator that is switched off.
fn describe<'h>(heap: Heap<'h>, name: Term<'_>) -> Term<'h> {
    if name != OWN {
        return false.into();
    }
    let row = |name, [now, most]: [usize; 2]| {
        heap.tuple_concat(&[&[name], &[now, most, most].map(|number| heap.integer(number))])
    };
    let carriers = |count, bytes| {
        let blocks = heap.list([row(atom!("count"), count), row(atom!("size"), bytes)]);
        let blocks = heap.tuple(&[atom!("blocks"), properties(heap, &[(OWN, blocks)])]);
        heap.list([blocks, row(atom!("carriers"), count), row(atom!("carriers_size"), bytes)])
    };
    let in_use = allocator::in_use();
    let kinds = [
        (atom!("mbcs"), carriers([1, 1], [in_use, allocator::peak().max(in_use)])),
        (atom!("sbcs"), carriers([0, 0], [0, 0])),
    ];
    heap.list([heap.tuple(&[atom!("instance"), Term::small(0), properties(heap, &kinds)])])
}
