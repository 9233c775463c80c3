//! Terms that are known at compile time, independent of any target.

use std::cmp::Ordering;
use std::sync::Arc;

use num_bigint::BigInt;

use crate::{Atom, FunctionName};

/// A constant term, cheap to clone. Equality is `=:=`, and the order is that of map keys.
///
/// Walks over a constant recurse on its nesting (not on the length of a list), so whoever reads
/// one from a file limits that to [`Constant::MAX_DEPTH`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Integer(i64),
    /// Never one that fits `Integer`: see [`Constant::integer`].
    BigInteger(Arc<BigInt>),
    Float(Float),
    Atom(Atom),
    /// `fun module:name/arity`.
    ExternalFun(FunctionName),
    Tuple(Arc<[Constant]>),
    /// Sorted by key, each key once: see [`Constant::map`].
    Map(Arc<[(Constant, Constant)]>),
    Nil,
    /// At least one element, and a tail that is not itself a `List`: see [`Constant::list`].
    List(Arc<[Constant]>, Arc<Constant>),
    Bits(BitString),
}

/// A finite float that is equal only to the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Float(u64);

impl Float {
    pub fn new(value: f64) -> Self {
        Self(value.to_bits())
    }

    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

/// A bit string whose unused last bits are zero.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BitString {
    bytes: Arc<[u8]>,
    bits: usize,
}

impl BitString {
    /// The first `bits` bits of `bytes`, which must have that many.
    pub fn new(bytes: &[u8], bits: usize) -> Self {
        let mut bytes = bytes[..bits.div_ceil(8)].to_vec();
        if let (Some(last), used @ 1..) = (bytes.last_mut(), bits % 8) {
            *last &= 0xFF << (8 - used);
        }
        Self { bytes: bytes.into(), bits }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn bits(&self) -> usize {
        self.bits
    }
}

impl Constant {
    pub const MAX_DEPTH: usize = 2000;

    pub fn atom(text: &str) -> Self {
        Self::Atom(Atom::new(text))
    }

    pub fn boolean(value: bool) -> Self {
        Self::atom(if value { "true" } else { "false" })
    }

    pub fn integer(value: BigInt) -> Self {
        i64::try_from(&value).map_or_else(|_| Self::BigInteger(value.into()), Self::Integer)
    }

    pub fn float(value: f64) -> Self {
        Self::Float(Float::new(value))
    }

    pub fn binary(bytes: &[u8]) -> Self {
        Self::Bits(BitString::new(bytes, bytes.len() * 8))
    }

    pub fn string(text: &str) -> Self {
        Self::proper_list(text.chars().map(|character| Self::Integer(character as i64)))
    }

    pub fn tuple(elements: impl IntoIterator<Item = Self>) -> Self {
        Self::Tuple(elements.into_iter().collect())
    }

    pub fn proper_list(elements: impl IntoIterator<Item = Self>) -> Self {
        Self::list(elements.into_iter().collect(), Self::Nil)
    }

    pub fn list(mut elements: Vec<Self>, tail: Self) -> Self {
        match tail {
            _ if elements.is_empty() => tail,
            Self::List(more, tail) => {
                elements.extend(more.iter().cloned());
                Self::List(elements.into(), tail)
            }
            _ => Self::List(elements.into(), tail.into()),
        }
    }

    /// Of pairs with one key, the last counts.
    pub fn map(pairs: impl IntoIterator<Item = (Self, Self)>) -> Self {
        let mut sorted = std::collections::BTreeMap::new();
        sorted.extend(pairs);
        Self::Map(sorted.into_iter().collect())
    }

    pub fn as_integer(&self) -> Option<i64> {
        match self {
            Self::Integer(value) => Some(*value),
            _ => None,
        }
    }

    pub fn as_big_integer(&self) -> Option<BigInt> {
        match self {
            Self::Integer(value) => Some((*value).into()),
            Self::BigInteger(value) => Some((**value).clone()),
            _ => None,
        }
    }

    pub fn as_atom(&self) -> Option<&Atom> {
        match self {
            Self::Atom(atom) => Some(atom),
            _ => None,
        }
    }

    /// Visits this constant and every constant inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        match self {
            Self::Tuple(elements) => elements.iter().for_each(|element| element.walk(visit)),
            Self::List(elements, tail) => {
                elements.iter().for_each(|element| element.walk(visit));
                tail.walk(visit);
            }
            Self::Map(pairs) => pairs.iter().for_each(|(key, value)| {
                key.walk(visit);
                value.walk(visit);
            }),
            _ => {}
        }
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Integer(_) | Self::BigInteger(_) => 0,
            Self::Float(_) => 1,
            Self::Atom(_) => 2,
            Self::ExternalFun(_) => 3,
            Self::Tuple(_) => 4,
            Self::Map(_) => 5,
            Self::Nil => 6,
            Self::List(..) => 7,
            Self::Bits(_) => 8,
        }
    }
}

impl Ord for Constant {
    fn cmp(&self, other: &Self) -> Ordering {
        use Constant::*;
        match (self, other) {
            (Integer(left), Integer(right)) => left.cmp(right),
            (Integer(_) | BigInteger(_), Integer(_) | BigInteger(_)) => {
                self.as_big_integer().cmp(&other.as_big_integer())
            }
            (Float(left), Float(right)) => left.get().total_cmp(&right.get()),
            (Atom(left), Atom(right)) => left.cmp(right),
            (ExternalFun(left), ExternalFun(right)) => left.cmp(right),
            (Tuple(left), Tuple(right)) => (left.len(), left).cmp(&(right.len(), right)),
            (Map(left), Map(right)) => (left.len().cmp(&right.len()))
                .then_with(|| left.iter().map(|pair| &pair.0).cmp(right.iter().map(|pair| &pair.0)))
                .then_with(|| {
                    left.iter().map(|pair| &pair.1).cmp(right.iter().map(|pair| &pair.1))
                }),
            (List(left, left_tail), List(right, right_tail)) => {
                let shared = left.len().min(right.len());
                // A tail is never a list, so against a longer list its rank decides.
                left[..shared].cmp(&right[..shared]).then_with(|| {
                    match left.len().cmp(&right.len()) {
                        Ordering::Less => left_tail.rank().cmp(&other.rank()),
                        Ordering::Equal => left_tail.cmp(right_tail),
                        Ordering::Greater => self.rank().cmp(&right_tail.rank()),
                    }
                })
            }
            (Bits(left), Bits(right)) => left.cmp(right),
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

impl PartialOrd for Constant {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
