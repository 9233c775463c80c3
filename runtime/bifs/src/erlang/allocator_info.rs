//! What `system_info/1` tells of allocators. Monitoring tools add these up to learn how much memory
//! is in use, so joist's one allocator stands in for `std_alloc`, with all of it as one block.

use joist_sys::allocator;
use joist_vm::actor::info::properties;

use crate::prelude::*;

const OWN: Atom = atom!("std_alloc");
/// Tools look each of these up by name. The others are empty.
const ALL: [Atom; 9] = [
    atom!("temp_alloc"),
    atom!("sl_alloc"),
    OWN,
    atom!("ll_alloc"),
    atom!("eheap_alloc"),
    atom!("ets_alloc"),
    atom!("fix_alloc"),
    atom!("binary_alloc"),
    atom!("driver_alloc"),
];

pub(super) fn item<'h>(heap: Heap<'h>, item: Term<'h>) -> Option<Term<'h>> {
    match item {
        atom!("alloc_util_allocators") => return Some(heap.list(ALL)),
        atom!("allocated_areas") => return Some(Term::NIL),
        atom!("allocator") => {
            let enabled = properties(heap, &[(atom!("e"), true.into())]);
            let settings = properties(heap, &ALL.map(|name| (name, enabled)));
            return Some(heap.tuple(&[atom!("undefined"), Term::NIL, heap.list(ALL), settings]));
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
    let Some(name) = ALL.into_iter().find(|known| *known == name) else {
        return if name == atom!("erts_mmap") { Term::NIL } else { false.into() };
    };
    let row = |name, [now, most]: [usize; 2]| {
        heap.tuple_concat(&[&[name], &[now, most, most].map(|number| heap.integer(number))])
    };
    let carriers = |used: [usize; 2]| {
        let count = used.map(|bytes| bytes.min(1));
        let blocks = heap.list([row(atom!("count"), count), row(atom!("size"), used)]);
        let blocks = heap.tuple(&[atom!("blocks"), properties(heap, &[(name, blocks)])]);
        heap.list([blocks, row(atom!("carriers"), count), row(atom!("carriers_size"), used)])
    };
    let in_use = allocator::in_use();
    let used = [in_use, allocator::peak().max(in_use)];
    let none = carriers([0, 0]);
    let kinds =
        [(atom!("mbcs"), if name == OWN { carriers(used) } else { none }), (atom!("sbcs"), none)];
    heap.list([heap.tuple(&[atom!("instance"), Term::small(0), properties(heap, &kinds)])])
}
