//! Compares terms: equality, the standard order and the order of map keys. The first few levels of
//! nesting use recursion, which is fastest, and deeper ones use a work list.

mod leaves;

use std::cmp::Ordering::{self, Equal};

use joist_abi::atom::PREFIX_SHIFT;
use joist_abi::term::Kind;
use smallvec::SmallVec;

use self::leaves::{atom_order, fun_order, leaf_order, number_order};
use crate::Term;

/// How many levels of a term are compared on the native stack.
const MAX_DEPTH: u32 = 24;

/// The types, in the order of terms.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TypeRank {
    Number,
    Atom,
    Reference,
    Fun,
    Port,
    Pid,
    Tuple,
    Record,
    Map,
    Nil,
    List,
    Bits,
    Internal,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    /// That of `<` and `==`, where 1 equals 1.0.
    Arithmetic,
    /// That of map keys, where integers come before floats.
    Keys,
}

impl<'p> Term<'p> {
    /// `=:=`.
    #[inline(always)]
    pub fn identical(self, other: Term<'_>) -> bool {
        identical_within(self, other, MAX_DEPTH)
    }

    /// `==`.
    #[inline]
    pub fn equals(self, other: Term<'_>) -> bool {
        self.word() == other.word() || (!self.is_atom() && self.compare(other).is_eq())
    }

    /// The order of `<` and `==`.
    #[inline(always)]
    pub fn compare(self, other: Term<'_>) -> Ordering {
        order_within(self, other, Order::Arithmetic, MAX_DEPTH)
    }

    /// The order of map keys. Only identical terms are equal in it.
    #[inline(always)]
    pub fn compare_keys(self, other: Term<'_>) -> Ordering {
        order_within(self, other, Order::Keys, MAX_DEPTH)
    }

    #[inline]
    fn rank(self) -> TypeRank {
        use Kind::*;
        match self.kind() {
            Some(Tuple) => TypeRank::Tuple,
            Some(Float | PositiveBig | NegativeBig) => TypeRank::Number,
            Some(Fun) => TypeRank::Fun,
            Some(SmallMap | HashMap) => TypeRank::Map,
            Some(HeapBits | BitsView | WritableBits | MatchContext) => TypeRank::Bits,
            Some(Reference | Resource | ExternalReference) => TypeRank::Reference,
            Some(ExternalPid) => TypeRank::Pid,
            Some(ExternalPort) => TypeRank::Port,
            Some(NativeRecord) => TypeRank::Record,
            Some(HashNode | SharedBytes | RawTrace) => TypeRank::Internal,
            None if self.is_cons() => TypeRank::List,
            None if self.is_small() => TypeRank::Number,
            None if self.is_atom() => TypeRank::Atom,
            None if self.is_nil() => TypeRank::Nil,
            None if self.as_pid().is_some() => TypeRank::Pid,
            None => TypeRank::Port,
        }
    }
}

#[inline(always)]
fn quick_order(left: Term<'_>, right: Term<'_>) -> Option<Ordering> {
    if left.is_small() && right.is_small() {
        return Some((left.word() as isize).cmp(&(right.word() as isize)));
    }
    if left.word() == right.word() {
        return Some(Equal);
    }
    let prefixes_differ = (left.word() ^ right.word()) as u64 >> PREFIX_SHIFT != 0;
    (left.is_atom() && right.is_atom() && prefixes_differ).then(|| left.word().cmp(&right.word()))
}

type Slices<'p> = (&'p [Term<'p>], &'p [Term<'p>]);

/// `=:=`, with at most `depth` levels of recursion.
#[inline(always)]
fn identical_within(left: Term<'_>, right: Term<'_>, depth: u32) -> bool {
    left.word() == right.word()
        || (!left.is_immediate() && !right.is_immediate() && identical_boxed(left, right, depth))
}

/// `=:=` for two pointers.
#[inline(never)]
fn identical_boxed<'p>(mut left: Term<'p>, mut right: Term<'p>, depth: u32) -> bool {
    let Some(depth) = depth.checked_sub(1) else { return deep_identical(left, right) };
    while let Some((one, other)) = left.as_cons().zip(right.as_cons()) {
        if !identical_within(one.0, other.0, depth) {
            return false;
        } else if one.1 == other.1 || !one.1.is_cons() {
            return identical_within(one.1, other.1, depth);
        }
        (left, right) = (one.1, other.1);
    }
    match parts_to_match(left, right) {
        Ok((lefts, rights)) => {
            lefts.iter().zip(rights).all(|(one, other)| identical_within(*one, *other, depth))
        }
        Err(answer) => answer,
    }
}

/// `=:=` without recursion. A map's layout depends only on its keys, so maps need no special case.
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
        return Err(left.length == right.length && left.compare(right).is_eq());
    }
    if let Some((left, right)) = left.as_float().zip(right.as_float()) {
        return Err(left.to_bits() == right.to_bits());
    }
    let rank = left.rank();
    Err(rank == right.rank() && leaf_order(left, right, rank, Order::Keys).is_eq())
}

/// The work list of one comparison.
struct Walk<'p> {
    pending: SmallVec<[(Slices<'p>, Order); 12]>,
    /// Sorted keys and values of hashed maps, which the pending slices point into.
    sorted: Vec<Vec<Term<'p>>>,
}

/// The order, with at most `depth` levels of recursion.
#[inline(always)]
fn order_within(left: Term<'_>, right: Term<'_>, order: Order, depth: u32) -> Ordering {
    quick_order(left, right).unwrap_or_else(|| slow_order(left, right, order, depth))
}

#[inline(never)]
fn slow_order<'p>(mut left: Term<'p>, mut right: Term<'p>, order: Order, depth: u32) -> Ordering {
    if left.is_atom() && right.is_atom() {
        return atom_order(left, right);
    }
    let Some(depth) = depth.checked_sub(1) else { return deep_order(left, right, order) };
    while let Some((one, other)) = left.as_cons().zip(right.as_cons()) {
        match order_within(one.0, other.0, order, depth) {
            Equal if one.1 == other.1 => return Equal,
            Equal => (left, right) = (one.1, other.1),
            decided => return decided,
        }
    }
    if let Some((lefts, rights)) = left.as_tuple().zip(right.as_tuple()) {
        return lefts.len().cmp(&rights.len()).then_with(|| {
            let order_of = |(one, other): (&_, &_)| order_within(*one, *other, order, depth);
            lefts.iter().zip(rights).map(order_of).find(|it| it.is_ne()).unwrap_or(Equal)
        });
    }
    if let Some((left, right)) = left.as_bits().zip(right.as_bits()) {
        return left.compare(right);
    }
    match (left.rank(), right.rank()) {
        (TypeRank::Number, TypeRank::Number) => number_order(left, right, order),
        (one, other) => one.cmp(&other).then_with(|| deep_order(left, right, order)),
    }
}

#[inline(never)]
fn deep_order<'p>(mut left: Term<'p>, mut right: Term<'p>, mut order: Order) -> Ordering {
    let mut walk = Walk { pending: SmallVec::new(), sorted: Vec::new() };
    loop {
        let (mut lefts, mut rights) = match walk.parts(left, right, &mut order) {
            Ok(parts) => parts,
            Err(Equal) => (&[][..], &[][..]),
            Err(decided) => return decided,
        };
        loop {
            let ([next_left, more_left @ ..], [next_right, more_right @ ..]) = (lefts, rights)
            else {
                let Some(outer) = walk.pending.pop() else { return Equal };
                ((lefts, rights), order) = outer;
                continue;
            };
            (left, right, lefts, rights) = (*next_left, *next_right, more_left, more_right);
            match quick_order(left, right) {
                Some(Equal) => {}
                Some(decided) => return decided,
                None => break,
            }
        }
        if !lefts.is_empty() {
            walk.pending.push(((lefts, rights), order));
        }
    }
}

impl<'p> Walk<'p> {
    /// The subterms to compare next, equally many on each side, or else the result.
    #[inline(always)]
    fn parts(
        &mut self,
        left: Term<'p>,
        right: Term<'p>,
        order: &mut Order,
    ) -> Result<Slices<'p>, Ordering> {
        let by_length = |(lefts, rights): Slices<'p>| match lefts.len().cmp(&rights.len()) {
            Equal => Ok((lefts, rights)),
            decided => Err(decided),
        };
        if let Some(tuples) = left.as_tuple().zip(right.as_tuple()) {
            return by_length(tuples);
        }
        if let Some(cells) = left.cell().zip(right.cell()) {
            return Ok(cells);
        }
        let rank = left.rank();
        if rank != right.rank() {
            return Err(rank.cmp(&right.rank()));
        }
        if rank == TypeRank::Map {
            if left.map_size() != right.map_size() {
                return Err(left.map_size().cmp(&right.map_size()));
            }
            let (left, right) = match left.as_small_map().zip(right.as_small_map()) {
                Some(maps) => maps,
                None if left.identical(right) => return Err(Equal),
                None => (self.unshared_pairs(left, right), self.unshared_pairs(right, left)),
            };
            self.pending.push(((left.1, right.1), *order));
            *order = Order::Keys;
            return Ok((left.0, right.0));
        }
        if let Some((left, right)) = left.as_fun().zip(right.as_fun()) {
            return match fun_order(left, right) {
                Equal => by_length((left.captured, right.captured)),
                decided => Err(decided),
            };
        }
        match left.any_fields().zip(right.any_fields()) {
            // Records of different sizes differ in their definitions, which come first.
            Some((lefts, rights)) if lefts.len() != rights.len() => Ok((&lefts[..1], &rights[..1])),
            Some(fields) => Ok(fields),
            None => Err(leaf_order(left, right, rank, *order)),
        }
    }

    /// The sorted keys, and their values, of the pairs that only `map` has. Those that both have
    /// cannot decide the order, and leaving them out spares most of the sorting.
    #[allow(unsafe_code)]
    fn unshared_pairs(&mut self, map: Term<'p>, other: Term<'p>) -> Slices<'p> {
        let is_shared = |key, value: Term<'p>| {
            other.as_map().and_then(|other| other.get(key)).is_some_and(|it| it.identical(value))
        };
        let mut pairs = crate::map::pairs(map);
        pairs.retain(|(key, value)| !is_shared(*key, *value));
        crate::map::sort_pairs(&mut pairs);
        let keys = pairs.iter().map(|pair| pair.0);
        let terms: Vec<_> = keys.chain(pairs.iter().map(|pair| pair.1)).collect();
        // SAFETY: the walk keeps the vector, unchanged, for as long as it uses the slices.
        let slice = unsafe { std::slice::from_raw_parts(terms.as_ptr(), terms.len()) };
        self.sorted.push(terms);
        slice.split_at(pairs.len())
    }
}
