//! The natives that look at how a term lies in memory.

use crate::prelude::*;

natives! {
    leaf "erts_debug" "same" 2 => |_, left, right| Ok((left == right).into());
    leaf "erts_debug" "flat_size" 1 => |_, term| Ok(Term::count(term.flat_words()));
    leaf "erts_debug" "size" 1 => |_, term| Ok(Term::count(term.distinct_words(true)));
    leaf "erts_debug" "size_shared" 1 => |_, term| Ok(Term::count(term.distinct_words(false)));
    leaf "erts_debug" "copy_shared" 2 => |env, term, _| Ok(OwnedTerm::new(term).copy_to(env.heap()));
    leaf "erts_debug" "unaligned_bitstring" 2 => |env, bits, offset| {
        let offset = offset.as_usize().filter(|offset| *offset < 8).or_badarg()?;
        Ok(unaligned(env.heap(), bits.as_bits().or_badarg()?, offset))
    };
    leaf "erts_internal" "term_type" 1 => |_, term| Ok(type_of(term));
    leaf "erts_internal" "map_to_tuple_keys" 1 => |env, term| {
        term.map_size().ok_or_else(|| Failure::tagged(env.heap(), atom!("badmap"), term))?;
        term.small_map_keys().or_badarg()
    };
}

/// The same bits, which start at this offset within a byte.
fn unaligned<'p>(heap: Heap<'p>, bits: joist_term::Bits<'_>, offset: usize) -> Term<'p> {
    let mut bytes = vec![0; bits.length.div_ceil(8) + 1];
    bits.copy_to(&mut bytes[..bits.length.div_ceil(8)]);
    let mut carry = 0;
    for byte in &mut bytes {
        let both = u16::from_be_bytes([std::mem::replace(&mut carry, *byte), *byte]);
        *byte = (both >> offset) as u8;
    }
    heap.sub_bits(heap.binary(&bytes), offset, bits.length)
}

fn type_of(term: Term<'_>) -> Atom {
    let is_external = term.as_external().is_some();
    match term {
        Term::NIL => atom!("nil"),
        _ if term.is_cons() => atom!("list"),
        _ if term.is_atom() => atom!("atom"),
        _ if term.is_small() => atom!("fixnum"),
        _ if term.is_integer() => atom!("bignum"),
        _ if term.is_float() => atom!("hfloat"),
        _ if term.is_tuple() => atom!("tuple"),
        _ if term.as_small_map().is_some() => atom!("flatmap"),
        _ if term.is_map() => atom!("hashmap"),
        _ if term.heap_words().is_some() && term.is_bits() => atom!("heap_binary"),
        _ if term.is_bits() => atom!("refc_binary"),
        _ if term.as_fun().is_some_and(|it| it.closure().is_some()) => atom!("fun"),
        _ if term.is_fun() => atom!("export"),
        _ if term.is_pid() && is_external => atom!("external_pid"),
        _ if term.is_pid() => atom!("pid"),
        _ if term.is_port() && is_external => atom!("external_port"),
        _ if term.is_port() => atom!("port"),
        _ if is_external => atom!("external_reference"),
        _ if term.is_reference() => atom!("reference"),
        _ => atom!("record"),
    }
}
