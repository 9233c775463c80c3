//! The services behind the constructions that generated code does itself.

use joist_abi::bits::MAX_HEAP_BYTES;

use crate::bits::Encoding;
use crate::prelude::*;

services! {
    words "new_bytes"(process, count) => new_bytes(process, &[], count);
    words "append_bytes"(process, base, count, private) => {
        // SAFETY: generated code passes a term.
        append_bytes(process, unsafe { Term::from_word(base) }, count, private != 0)
    };
    words "copy_bytes"(_process, target, source, count) => {
        // SAFETY: generated code passes a binary's bytes, and the room that was just made for them.
        unsafe { (target as *mut u8).copy_from_nonoverlapping(source as *const u8, count) }
    };
    words "encode_utf8"(_process, character) => {
        // SAFETY: generated code passes a term.
        let character = unsafe { Term::from_word(character) }.as_char();
        character.map(|character| {
            let (bytes, count) = Encoding::Utf8.encode(character);
            (bytes << (8 * (4 - count))).swap_bytes() as usize
        })
    };
}

/// A binary of `start` and then room for `count` bytes.
#[inline(always)]
fn new_bytes<'p>(process: &'p Process, start: &[u8], count: usize) -> Term<'p> {
    process.charge_bytes(count);
    let (binary, room) = process.binary_with_room(start, count);
    give_room(process, room);
    binary
}

#[inline(always)]
fn append_bytes<'p>(
    process: &'p Process,
    base: Term<'p>,
    count: usize,
    private: bool,
) -> Option<Term<'p>> {
    if let Some((binary, room)) = process.extend_in_place(base, count, private) {
        process.charge_bytes(count);
        give_room(process, room);
        return Some(binary);
    }
    append_by_copying(process, base, count, private)
}

#[inline(never)]
fn append_by_copying<'p>(
    process: &'p Process,
    base: Term<'p>,
    count: usize,
    private: bool,
) -> Option<Term<'p>> {
    let bits = base.as_bits().filter(|bits| bits.is_binary())?;
    if bits.length / 8 + count <= MAX_HEAP_BYTES && !base.is_kind(Kind::WritableBits) {
        return Some(new_bytes(process, &bits.to_bytes(), count));
    }
    process.charge_bytes(count);
    let (binary, room) = process.extend_by_copying(base, count, private);
    give_room(process, room);
    Some(binary)
}

/// No register is live within a function, so the address is never taken for a term.
#[inline(always)]
fn give_room(process: &Process, room: *mut u8) {
    process.context.x[0].set(room as usize);
}
