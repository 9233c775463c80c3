//! Compares terms: equality, the standard order and the order of map keys. The first few levels of
//! nesting use recursion, which is fastest, and deeper ones use a work list.

#[allow(unsafe_code)]
mod identity;
mod leaves;

use std::cmp::Ordering::{self, Equal};

use joist_abi::atom::PREFIX_SHIFT;
use joist_abi::term::Kind;
use smallvec::SmallVec;

use self::leaves::{fun_order, leaf_order, number_order};
use crate::Term;
use crate::atom::order_of_alike;

/// How many levels of a term are compared on the native stack.
const MAX_DEPTH: u32 = 48;
/// How many levels are searched for a quick answer.
const MAX_QUICK_STEPS: usize = 4;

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
        self.word() == other.word() || identity::are_identical(self, other)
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
        quick_order(self, other)
            .unwrap_or_else(|| order_of_different(self, other, Order::Keys, MAX_DEPTH))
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
    (left.is_atom() && right.is_atom()).then(|| atom_order(left, right))
}

#[inline(always)]
fn atom_order(left: Term<'_>, right: Term<'_>) -> Ordering {
    match (left.word() ^ right.word()) as u64 >> PREFIX_SHIFT {
        0 => order_of_alike(left.word(), right.word()),
        _ => left.word().cmp(&right.word()),
    }
}

type Slices<'p> = (&'p [Term<'p>], &'p [Term<'p>]);

/// The work list of one comparison.
struct Walk<'p> {
    pending: SmallVec<[(Slices<'p>, Order); 12]>,
    /// Sorted keys and values of hashed maps, which the pending slices point into.
    sorted: Vec<Vec<Term<'p>>>,
}

/// The order, with at most `depth` levels of recursion.
#[inline(always)]
fn order_within(left: Term<'_>, right: Term<'_>, order: Order, depth: u32) -> Ordering {
    if left.is_small() && right.is_small() {
        return (left.word() as isize).cmp(&(right.word() as isize));
    }
    if left.word() == right.word() { Equal } else { order_of_different(left, right, order, depth) }
}

/// The first two immediates that differ mostly decide. This follows the path to them without a
/// stack frame, for as long as nothing has to be remembered about the way back.
#[inline(never)]
fn order_of_different<'p>(left: Term<'p>, right: Term<'p>, order: Order, depth: u32) -> Ordering {
    let (mut one, mut other) = (left, right);
    for _ in 0..MAX_QUICK_STEPS {
        if let Some((ones, others)) = one.as_tuple().zip(other.as_tuple()) {
            if ones.len() != others.len() {
                return ones.len().cmp(&others.len());
            }
            let Some(next) = ones.iter().zip(others).find(|(it, its)| it != its) else { break };
            (one, other) = (*next.0, *next.1);
        } else if one.is_small() && other.is_small() {
            return (one.word() as isize).cmp(&(other.word() as isize));
        } else if one.is_atom() && other.is_atom() {
            return atom_order(one, other);
        } else if one == left && one.is_bits() && other.is_bits() {
            return bits_order(one, other);
        } else {
            break;
        }
    }
    order_of_parts(left, right, order, depth)
}

#[inline(always)]
fn bits_order(left: Term<'_>, right: Term<'_>) -> Ordering {
    left.order_by_first_word(right).unwrap_or_else(|| any_bits_order(left, right))
}

#[inline(never)]
fn any_bits_order(left: Term<'_>, right: Term<'_>) -> Ordering {
    left.as_bits().zip(right.as_bits()).map_or(Equal, |(left, right)| left.compare(right))
}

#[inline(never)]
fn order_of_parts<'p>(
    mut left: Term<'p>,
    mut right: Term<'p>,
    order: Order,
    depth: u32,
) -> Ordering {
    let Some(depth) = depth.checked_sub(1) else { return deep_order(left, right, order) };
    let order_of = |one, other, order| {
        quick_order(one, other).unwrap_or_else(|| order_of_parts(one, other, order, depth))
    };
    loop {
        let (lefts, rights) = if let Some((one, other)) = left.as_cons().zip(right.as_cons()) {
            match order_of(one.0, other.0, order) {
                Equal if one.1 == other.1 => return Equal,
                Equal => (left, right) = (one.1, other.1),
                decided => return decided,
            }
            continue;
        } else if let Some(tuples) = left.as_tuple().zip(right.as_tuple()) {
            tuples
        } else if left.is_bits() && right.is_bits() {
            return bits_order(left, right);
        } else if let Some((one, other)) =
            left.fields(Kind::SmallMap).zip(right.fields(Kind::SmallMap))
        {
            match order_of(one[0], other[0], Order::Keys) {
                Equal => (&one[1..], &other[1..]),
                decided => return decided,
            }
        } else {
            return order_of_others(left, right, order);
        };
        if lefts.len() != rights.len() {
            return lefts.len().cmp(&rights.len());
        }
        for (one, other) in lefts.iter().zip(rights).filter(|(one, other)| one != other) {
            match order_of(*one, *other, order) {
                Equal => {}
                decided => return decided,
            }
        }
        return Equal;
    }
}

#[inline(never)]
fn order_of_others(left: Term<'_>, right: Term<'_>, order: Order) -> Ordering {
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
