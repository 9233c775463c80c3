//! `=:=`. A map's layout depends only on its keys, so maps need no special case.

use std::mem::MaybeUninit;

use joist_abi::term::Kind;
use smallvec::SmallVec;

use super::leaves::{fun_order, leaf_order};
use super::{Order, Slices};
use crate::Term;
use crate::repr::layout::{self, TAG_CONS, TAG_MASK};

/// How many unfinished objects the quick walk has room for.
const MAX_PENDING: usize = 48;

/// `=:=` for two different words.
#[inline(always)]
pub fn are_identical(left: Term<'_>, right: Term<'_>) -> bool {
    are_alike_pointers(left.word(), right.word()) && identical_pointers(left, right)
}

#[inline(always)]
fn are_alike_pointers(left: usize, right: usize) -> bool {
    layout::is_pointer(left) && (left ^ right) & TAG_MASK == 0
}

/// Most answers are found in the first object, and this finds them without a stack frame.
#[inline(never)]
fn identical_pointers(left: Term<'_>, right: Term<'_>) -> bool {
    if let Some((lefts, rights)) = left.as_tuple().zip(right.as_tuple()) {
        if lefts.len() != rights.len() {
            return false;
        }
        let differing = lefts.iter().zip(rights).find(|(one, other)| one != other);
        return differing.is_none_or(|(one, other)| {
            are_alike_pointers(one.word(), other.word()) && identical_parts(left, right)
        });
    }
    match left.order_by_first_word(right) {
        Some(order) => order.is_eq(),
        None if left.is_bits() => identical_bits(left, right),
        None => identical_parts(left, right),
    }
}

#[inline(never)]
fn identical_bits(left: Term<'_>, right: Term<'_>) -> bool {
    left.as_bits().zip(right.as_bits()).is_some_and(|(left, right)| left.is_same_as(right))
}

/// `=:=` for two pointers with the same tag.
#[inline(never)]
fn identical_parts(left: Term<'_>, right: Term<'_>) -> bool {
    // For each unfinished pair of objects: the next field of each, and the end of the left one.
    let mut pending = [const { MaybeUninit::<[*const usize; 3]>::uninit() }; MAX_PENDING];
    let (mut left, mut right, mut depth) = (left.word(), right.word(), 0);
    // SAFETY: both words are always pointers to live objects of one tag. Fields are read only from
    // two cells, or from objects whose common header counts them. `pending` is written up to
    // `depth`.
    unsafe {
        loop {
            let mut lefts = layout::address(left).cast_const();
            let mut rights = layout::address(right).cast_const();
            let mut end = lefts;
            if depth == MAX_PENDING {
                if !deep_identical(Term::from_word(left), Term::from_word(right)) {
                    return false;
                }
            } else if left & TAG_CONS != 0 {
                end = lefts.add(2);
            } else if *lefts == *rights && is_plain(*lefts) {
                end = lefts.add(1 + layout::size(*lefts));
                (lefts, rights) = (lefts.add(1), rights.add(1));
            } else if *lefts as u8 == Kind::Tuple.header_byte()
                || !identical_others(Term::from_word(left), Term::from_word(right))
            {
                return false;
            }
            loop {
                if lefts == end {
                    let Some(outer) = depth.checked_sub(1) else { return true };
                    ([lefts, rights, end], depth) = (pending[outer].assume_init(), outer);
                }
                (left, right, lefts, rights) = (*lefts, *rights, lefts.add(1), rights.add(1));
                if left != right {
                    break;
                }
            }
            if !are_alike_pointers(left, right) {
                return false;
            }
            pending[depth].write([lefts, rights, end]);
            depth += usize::from(lefts != end);
        }
    }
}

/// Whether two objects with this header are identical exactly if their fields are.
#[inline(always)]
fn is_plain(header: usize) -> bool {
    layout::contents(header) == layout::Contents::Terms && header as u8 != Kind::Fun.header_byte()
}

#[inline(never)]
fn identical_others(left: Term<'_>, right: Term<'_>) -> bool {
    if left.is_bits() {
        return identical_pointers(left, right);
    } else if let Some((one, other)) = left.as_reference().zip(right.as_reference()) {
        return one.id == other.id;
    }
    match left.as_float().zip(right.as_float()) {
        Some((one, other)) => one.to_bits() == other.to_bits(),
        None => deep_identical(left, right),
    }
}

/// `=:=` for terms of any depth.
#[inline(never)]
fn deep_identical<'p>(mut left: Term<'p>, mut right: Term<'p>) -> bool {
    let mut pending = SmallVec::<[Slices<'p>; 16]>::new();
    loop {
        let (mut lefts, mut rights) = match parts_to_match(left, right) {
            Ok(parts) => parts,
            Err(false) => return false,
            Err(true) => (&[][..], &[][..]),
        };
        loop {
            let ([next_left, more_left @ ..], [next_right, more_right @ ..]) = (lefts, rights)
            else {
                let Some(outer) = pending.pop() else { return true };
                (lefts, rights) = outer;
                continue;
            };
            (left, right, lefts, rights) = (*next_left, *next_right, more_left, more_right);
            if left.word() != right.word() {
                break;
            }
        }
        if left.is_immediate() || right.is_immediate() {
            return false;
        }
        if !lefts.is_empty() {
            pending.push((lefts, rights));
        }
    }
}

/// The subterms that must be identical, or else the result if there are none to compare.
#[inline(always)]
fn parts_to_match<'p>(left: Term<'p>, right: Term<'p>) -> Result<Slices<'p>, bool> {
    if let Some(cell) = left.cell() {
        return Ok((cell, right.cell().ok_or(false)?));
    }
    if let (Some(lefts), Some(rights)) = (left.any_fields(), right.any_fields()) {
        if left.header() != right.header() {
            return Err(false);
        }
        return match left.as_fun().zip(right.as_fun()) {
            None => Ok((lefts, rights)),
            Some((left, right)) if fun_order(left, right).is_ne() => Err(false),
            Some((left, right)) => Ok((left.captured, right.captured)),
        };
    }
    if let (Some(left), Some(right)) = (left.as_bits(), right.as_bits()) {
        return Err(left.is_same_as(right));
    }
    if let Some((left, right)) = left.as_float().zip(right.as_float()) {
        return Err(left.to_bits() == right.to_bits());
    }
    let rank = left.rank();
    Err(rank == right.rank() && leaf_order(left, right, rank, Order::Keys).is_eq())
}
