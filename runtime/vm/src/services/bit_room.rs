//! The services that make room for a binary whose bytes generated code then writes itself.

use joist_abi::bits::MAX_HEAP_BYTES;
use joist_term::encoding::Encoding;

use super::services;
use crate::prelude::*;

services! {
    words "new_bytes"(env, count) => new_bytes(env, &[], count);
    words "append_bytes"(env, base, count, private) => {
        // SAFETY: generated code passes a term.
        append_bytes(env, unsafe { Term::from_word(base) }, count, private != 0)
    };
    words "copy_bytes"(_env, target, source, count) => {
        // SAFETY: generated code passes a binary's bytes, and the room that was just made for them.
        unsafe { (target as *mut u8).copy_from_nonoverlapping(source as *const u8, count) }
    };
    words "encode_utf8"(_env, character) => {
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
fn new_bytes<'p>(env: Env<'p>, start: &[u8], count: usize) -> Term<'p> {
    env.charge_bytes(count);
    // SAFETY: generated code writes the bytes next.
    let (binary, room) = unsafe { env.binary_with_room(start, count) };
    give_room(env, room);
    binary
}

#[inline(always)]
fn append_bytes<'p>(env: Env<'p>, base: Term<'p>, count: usize, private: bool) -> Option<Term<'p>> {
    // SAFETY: generated code writes the bytes next, and bytecode marks an append as private only if
    // nothing else uses the base.
    if let Some((binary, room)) = unsafe { env.extend_in_place(base, count, private) } {
        env.charge_bytes(count);
        give_room(env, room);
        return Some(binary);
    }
    append_by_copying(env, base, count, private)
}

#[inline(never)]
fn append_by_copying<'p>(
    env: Env<'p>,
    base: Term<'p>,
    count: usize,
    private: bool,
) -> Option<Term<'p>> {
    let bits = base.as_bits().filter(|bits| bits.is_binary())?;
    if bits.length / 8 + count <= MAX_HEAP_BYTES && !base.is_kind(Kind::WritableBits) {
        return Some(new_bytes(env, &bits.to_bytes(), count));
    }
    env.charge_bytes(count);
    // SAFETY: as in `append_bytes`.
    let (binary, room) = unsafe { env.extend_by_copying(base, count, private) };
    give_room(env, room);
    Some(binary)
}

/// Returns the address of the room to generated code in `x[0]`. No register is live within a
/// function, so the collector never takes it for a term.
#[inline(always)]
fn give_room(env: Env<'_>, room: *mut u8) {
    env.process().register_cell(0).set(room as usize);
}
