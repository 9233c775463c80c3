//! The order of terms that have no subterms: numbers, atoms, bit strings, identifiers and funs'
//! code.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::{Order, TypeRank};
use crate::Node;
use crate::repr::{Big, External, Fun, Reference, Term};

/// The order of two funs, apart from what they have captured.
pub fn fun_order(left: Fun<'_>, right: Fun<'_>) -> Ordering {
    if std::ptr::eq(left.entry, right.entry) {
        return Equal;
    }
    let by_module = || left.module().compare(right.module());
    match (left.closure(), right.closure()) {
        (Some(left), Some(right)) => {
            by_module().then((left.index, left.checksum).cmp(&(right.index, right.checksum)))
        }
        (Some(_), None) => Less,
        (None, Some(_)) => Greater,
        (None, None) => by_module()
            .then(left.name().compare(right.name()))
            .then(left.arity().cmp(&right.arity())),
    }
}

/// The order of two terms of one rank that have no parts.
pub fn leaf_order(left: Term<'_>, right: Term<'_>, rank: TypeRank, order: Order) -> Ordering {
    match rank {
        TypeRank::Number => number_order(left, right, order),
        TypeRank::Atom => left.compare(right),
        TypeRank::Bits => left.as_bits().zip(right.as_bits()).map_or(Equal, |(a, b)| a.compare(b)),
        TypeRank::Reference | TypeRank::Pid | TypeRank::Port => identifier_order(left, right),
        _ => left.word().cmp(&right.word()),
    }
}

/// As on OTP, pids are ordered by their numbers first and the others by their nodes, so that all
/// nodes agree.
fn identifier_order(left: Term<'_>, right: Term<'_>) -> Ordering {
    // Other nodes see these numbers, which put an alias after all plain references.
    let local = |term: Term<'_>| {
        term.as_reference().map_or([0, 0, term.word() as u64], Reference::to_printed)
    };
    match (left.as_external(), right.as_external()) {
        (None, None) => local(left).cmp(&local(right)),
        (None, Some(right)) => local_order(left, right),
        (Some(left), None) => local_order(right, left).reverse(),
        (Some(one), Some(other)) => external_order(one, other, left.is_pid()),
    }
}

fn local_order(local: Term<'_>, other: External<'_>) -> Ordering {
    let (Node { name: node, creation }, parts) = (Node::this(), local.as_pid_parts());
    // A port or a reference that is external although it names this node comes after all its own.
    let numbers = parts.as_ref().map_or(&[][..], |parts| parts);
    external_order(External { node, creation, numbers }, other, parts.is_some()).then(Less)
}

fn external_order(left: External<'_>, right: External<'_>, are_pids: bool) -> Ordering {
    let by_node = left.node.compare(right.node).then(left.creation.cmp(&right.creation));
    let [lefts, rights] = [left.numbers, right.numbers].map(|numbers| {
        &numbers[..numbers.iter().rposition(|number| *number != 0).map_or(0, |at| at + 1)]
    });
    let by_number = magnitude_order(lefts, rights);
    if are_pids { by_number.then(by_node) } else { by_node.then(by_number) }
}

fn magnitude_order<T: Ord>(left: &[T], right: &[T]) -> Ordering {
    left.len().cmp(&right.len()).then_with(|| left.iter().rev().cmp(right.iter().rev()))
}

pub fn number_order(left: Term<'_>, right: Term<'_>, order: Order) -> Ordering {
    match (left.as_float(), right.as_float(), order) {
        (Some(left), Some(right), Order::Keys) => left.total_cmp(&right),
        (Some(left), Some(right), _) => left.partial_cmp(&right).unwrap_or(Equal),
        (None, Some(_), Order::Keys) => Less,
        (Some(_), None, Order::Keys) => Greater,
        (None, Some(float), _) => integer_float_order(left, float),
        (Some(float), None, _) => integer_float_order(right, float).reverse(),
        (None, None, _) => match (left.as_big(), right.as_big()) {
            (None, None) => left.as_small().cmp(&right.as_small()),
            (Some(left), Some(right)) => big_order(left, right),
            (Some(big), None) => {
                if big.negative {
                    Less
                } else {
                    Greater
                }
            }
            (None, Some(big)) => {
                if big.negative {
                    Greater
                } else {
                    Less
                }
            }
        },
    }
}

fn big_order(left: Big<'_>, right: Big<'_>) -> Ordering {
    match (left.negative, right.negative) {
        (false, false) => magnitude_order(left.limbs, right.limbs),
        (true, true) => magnitude_order(right.limbs, left.limbs),
        (left, right) => right.cmp(&left),
    }
}

/// Exact: neither side is rounded.
fn integer_float_order(integer: Term<'_>, float: f64) -> Ordering {
    const MANTISSA_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    if float.abs() < (1u128 << 100) as f64 {
        // Either the float is whole, or it is small enough for its fraction to decide only a tie.
        let whole = float.trunc();
        return match integer.as_integer::<i128>() {
            Some(value) => value.cmp(&(whole as i128)).then(whole.total_cmp(&float)),
            None => number_order(integer, Term::small(0), Order::Arithmetic),
        };
    }
    let Some(big) = integer.as_big() else { return 0f64.total_cmp(&float) };
    let bits = float.abs().to_bits();
    let shift = (bits >> MANTISSA_BITS) as u32 - 1023 - MANTISSA_BITS;
    let mantissa = bits & ((1 << MANTISSA_BITS) - 1) | 1 << MANTISSA_BITS;
    let mut limbs = vec![0; (shift / usize::BITS) as usize];
    let mut rest = u128::from(mantissa) << (shift % usize::BITS);
    while rest != 0 {
        limbs.push(rest as usize);
        rest >>= usize::BITS;
    }
    big_order(big, Big { negative: float < 0.0, limbs: &limbs })
}
