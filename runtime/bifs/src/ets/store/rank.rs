//! Computes a key's *rank*: the first 64 bits of an order-preserving encoding. A lower rank means a
//! lesser key and equal keys have the same rank, so most comparisons need only the ranks.

use joist_abi::atom::PREFIX_SHIFT;

use crate::prelude::*;

const CLASS_BITS: u32 = 3;
const ARITY_BITS: u32 = 3;
const LONG_TUPLE: usize = (1 << ARITY_BITS) - 1;
const LENGTH_BITS: u32 = 7;
/// Numbers of at least this magnitude are ranked by their sign alone.
const HUGE: i64 = 1 << 62;

#[derive(Clone, Copy)]
enum Class {
    Number,
    Atom,
    /// References, funs, ports and pids.
    Identifier,
    Tuple,
    RecordOrMap,
    Nil,
    List,
    Bits,
}

struct Writer {
    rank: u64,
    free: u32,
}

#[inline]
pub(super) fn rank(key: Term<'_>) -> u64 {
    let mut writer = Writer { rank: 0, free: u64::BITS };
    writer.term(key);
    writer.rank
}

impl Writer {
    /// Whether the term was written in full, so that the next may follow.
    #[inline(always)]
    fn term(&mut self, term: Term<'_>) -> bool {
        let Some(value) = term.as_small() else { return self.compound(term) };
        self.integer(value as i64);
        self.free > 0
    }

    /// As [`Self::term`]. Each level takes some of the free bits, which bounds the recursion.
    fn compound(&mut self, term: Term<'_>) -> bool {
        let parts = if self.free == 0 {
            return false;
        } else if let Some(elements) = term.as_tuple() {
            self.class(Class::Tuple);
            self.push(elements.len().min(LONG_TUPLE) as u64, ARITY_BITS);
            elements
        } else if let Some(cell) = term.cell() {
            self.class(Class::List);
            cell
        } else {
            return self.other(term);
        };
        parts.len() < LONG_TUPLE && parts.iter().all(|part| self.term(*part))
    }

    /// Writes the low `count` bits of `value`, as far as they fit.
    #[inline(always)]
    fn push(&mut self, value: u64, count: u32) {
        let aligned = value.unbounded_shl(u64::BITS - count);
        self.rank |= aligned.unbounded_shr(u64::BITS - self.free);
        self.free = self.free.saturating_sub(count);
    }

    #[inline(always)]
    fn class(&mut self, class: Class) {
        self.push(class as u64, CLASS_BITS);
    }

    /// The length comes first, so that small numbers leave room for what follows.
    #[inline(always)]
    fn integer(&mut self, value: i64) {
        let length = u64::BITS - (value ^ value >> 63).leading_zeros();
        self.class(Class::Number);
        self.push(u64::from(if value < 0 { 63 - length } else { 64 + length }), LENGTH_BITS);
        self.push(value as u64, length);
    }

    #[inline(never)]
    fn other(&mut self, term: Term<'_>) -> bool {
        if term.is_number() {
            return self.number(term);
        } else if term.is_atom() {
            self.class(Class::Atom);
            self.push(term.word() as u64 >> PREFIX_SHIFT, u64::BITS - PREFIX_SHIFT);
        } else if term.is_nil() {
            self.class(Class::Nil);
        } else if let Some(bits) = term.as_bits() {
            self.class(Class::Bits);
            (0..bits.length.div_ceil(8).min(8)).for_each(|at| self.push(bits.byte(at).into(), 8));
        } else if term.is_map() || term.is_kind(Kind::NativeRecord) {
            self.class(Class::RecordOrMap);
        } else {
            self.class(Class::Identifier);
        }
        term.is_nil()
    }

    fn number(&mut self, term: Term<'_>) -> bool {
        let (floor, is_whole) = match term.as_float() {
            Some(float) => (float.floor() as i64, float.floor() == float),
            None if term.is_kind(Kind::NegativeBig) => {
                (term.as_integer().unwrap_or(i64::MIN), true)
            }
            None => (term.as_integer().unwrap_or(i64::MAX), true),
        };
        if !(-HUGE..HUGE).contains(&floor) {
            self.integer(if floor < 0 { i64::MIN } else { i64::MAX });
            return false;
        }
        self.integer(floor);
        if !is_whole {
            self.push(u64::MAX, u64::BITS);
        }
        is_whole
    }
}
