//! The services that match the bit syntax, for the fields that generated code does not read itself.

use joist_abi::bits::{LITTLE, SIGNED};
use joist_term::encoding::{Decoded, Encoding};
use joist_term::{MatchContext, field};

use super::services;
use crate::prelude::*;

services! {
    terms "match_start"(env, term) =>
        if term.is_kind(Kind::MatchContext) { Some(term) } else { env.match_context(term) };
    terms "match_position"(env, term) => context(term).map(|it| Term::count(it.position()));
    terms "match_set_position"(env, term, position) =>
        context(term).zip(position.as_usize()).and_then(|(it, position)| it.set_position(position));
    terms "match_at_least"(env, term, bits, unit) => {
        let after = context(term).and_then(|it| it.rest().length.checked_sub(constant(bits)));
        after.filter(|after| after.is_multiple_of(constant(unit).max(1))).map(drop)
    };
    terms "match_exactly"(env, term, bits) =>
        context(term).filter(|it| it.rest().length == constant(bits)).map(drop);
    terms "match_integer"(env, term, size, unit, flags) =>
        take(term, size, unit, |rest, length| integer(env.heap(), rest, length, flags));
    terms "match_float"(env, term, size, unit, flags) =>
        take(term, size, unit, |rest, length| float(env.heap(), rest, length, flags));
    terms "match_bits"(env, term, size, unit, _flags) =>
        take(term, size, unit, |_, length| Some(env.sub_bits(term, 0, length)));
    terms "match_skip"(env, term, size, unit, _flags) =>
        take(term, size, unit, |_, _| Some(()));
    terms "match_literal"(env, term, literal) => skip_literal(term, literal);
    terms "match_utf8"(env, term) => character(term, Encoding::Utf8);
    terms "match_utf16"(env, term, flags) =>
        character(term, Encoding::Utf16 { little: has(flags, LITTLE) });
    terms "match_utf32"(env, term, flags) =>
        character(term, Encoding::Utf32 { little: has(flags, LITTLE) });
    terms "match_tail"(env, term) => context(term).map(|it| env.tail_bits(it));
    terms "match_skip_tail"(env, term) => context(term).map(|it| it.advance(it.rest().length));
}

/// Only damaged bytecode gives a service something else, and the service then fails.
#[inline(always)]
fn context(term: Term<'_>) -> Option<MatchContext<'_>> {
    // SAFETY: a context is copied for any other thread, and no native runs during a service.
    unsafe { term.as_match_context() }
}

/// An operand that the compiler has made a small integer.
#[inline(always)]
fn constant(term: Term<'_>) -> usize {
    term.word() >> joist_abi::term::TAG_BITS
}

#[inline(always)]
fn has(flags: Term<'_>, flag: i64) -> bool {
    constant(flags) & flag as usize != 0
}

/// Consumes a field if enough bits are left and `read` accepts it. `read` gets all the rest.
#[inline(always)]
fn take<'p, T>(
    term: Term<'p>,
    size: Term<'_>,
    unit: Term<'_>,
    read: impl FnOnce(Bits<'p>, usize) -> Option<T>,
) -> Option<T> {
    let (context, length) = (context(term)?, size.as_usize()?.checked_mul(constant(unit))?);
    let rest = context.rest();
    if length > rest.length {
        return None;
    }
    read(rest, length).inspect(|_| context.advance(length))
}

#[inline(always)]
fn read_word(rest: Bits<'_>, length: usize, flags: Term<'_>) -> u64 {
    let bits = field::read(rest, length);
    if has(flags, LITTLE) { field::from_little(bits, length) } else { bits }
}

#[inline(always)]
fn integer<'p>(heap: Heap<'p>, rest: Bits<'_>, length: usize, flags: Term<'_>) -> Option<Term<'p>> {
    let Some(unused) = 64usize.checked_sub(length) else {
        return field::read_long(
            heap,
            rest.slice(0, length),
            has(flags, LITTLE),
            has(flags, SIGNED),
        );
    };
    let value = read_word(rest, length, flags);
    Some(if has(flags, SIGNED) {
        heap.integer((value as i64).wrapping_shl(unused as u32).wrapping_shr(unused as u32))
    } else {
        heap.integer(value)
    })
}

#[inline(always)]
fn float<'p>(heap: Heap<'p>, rest: Bits<'_>, length: usize, flags: Term<'_>) -> Option<Term<'p>> {
    let bits = (length <= 64).then(|| read_word(rest, length, flags))?;
    Some(heap.float(field::decode_float(bits, length)?))
}

#[inline(always)]
fn skip_literal(term: Term<'_>, literal: Term<'_>) -> Option<()> {
    let context = context(term)?;
    let (rest, literal) = (context.rest(), literal.as_bits()?);
    let is_next =
        literal.length <= rest.length && rest.slice(0, literal.length).compare(literal).is_eq();
    is_next.then(|| context.advance(literal.length))
}

#[inline(always)]
fn character(term: Term<'_>, encoding: Encoding) -> Option<Term<'static>> {
    let context = context(term)?;
    let rest = context.rest();
    let available = rest.length / 8;
    let decoded = if rest.offset == 0 {
        encoding.decode(&rest.bytes[..available])
    } else {
        let size = available.min(4);
        encoding.decode(&field::read(rest, 8 * size).to_be_bytes()[8 - size..])
    };
    let Decoded::Character(character, size) = decoded else { return None };
    context.advance(8 * size);
    Some(Term::count(character as usize))
}
