//! The lattice of types: sets of terms, with join (union) and meet (intersection).

use std::ops::BitOr;

use joist_abi::WordSize;

use super::Range;
use crate::Constant;
use crate::ssa::{Hint, TypeTest};

/// A set of the disjoint classes that terms fall into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Kinds(u32);

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const INTEGER: Self = Self(1);
    pub const FLOAT: Self = Self(1 << 1);
    pub const FALSE: Self = Self(1 << 2);
    pub const TRUE: Self = Self(1 << 3);
    pub const OTHER_ATOM: Self = Self(1 << 4);
    pub const NIL: Self = Self(1 << 5);
    pub const CONS: Self = Self(1 << 6);
    pub const TUPLE: Self = Self(1 << 7);
    pub const MAP: Self = Self(1 << 8);
    pub const FUN: Self = Self(1 << 9);
    /// A bit string that is not a match context.
    pub const BITS: Self = Self(1 << 10);
    pub const CONTEXT: Self = Self(1 << 11);
    pub const PID: Self = Self(1 << 12);
    pub const PORT: Self = Self(1 << 13);
    pub const REFERENCE: Self = Self(1 << 14);
    pub const NATIVE_RECORD: Self = Self(1 << 15);
    /// Every term. It has one more bit, for what no test recognises: raw traces and receive
    /// markers.
    pub const ALL: Self = Self((1 << 17) - 1);

    pub const NUMBER: Self = Self(Self::INTEGER.0 | Self::FLOAT.0);
    pub const BOOLEAN: Self = Self(Self::FALSE.0 | Self::TRUE.0);
    pub const ATOM: Self = Self(Self::BOOLEAN.0 | Self::OTHER_ATOM.0);
    pub const LIST: Self = Self(Self::NIL.0 | Self::CONS.0);
    pub const BIT_STRING: Self = Self(Self::BITS.0 | Self::CONTEXT.0);

    /// The classes of the terms that can pass a test.
    pub fn passing(test: TypeTest) -> Self {
        match test {
            TypeTest::Atom => Self::ATOM,
            TypeTest::Boolean => Self::BOOLEAN,
            TypeTest::Integer => Self::INTEGER,
            TypeTest::Float => Self::FLOAT,
            TypeTest::Number => Self::NUMBER,
            TypeTest::Nil => Self::NIL,
            TypeTest::Cons => Self::CONS,
            TypeTest::List => Self::LIST,
            TypeTest::Tuple => Self::TUPLE,
            TypeTest::Map => Self::MAP,
            TypeTest::Binary | TypeTest::BitString => Self::BIT_STRING,
            TypeTest::Fun => Self::FUN,
            TypeTest::Pid => Self::PID,
            TypeTest::Port => Self::PORT,
            TypeTest::Reference => Self::REFERENCE,
            TypeTest::NativeRecord => Self::NATIVE_RECORD,
        }
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A set of terms. Each field after `kinds` refines one class, and has its default value when the
/// type excludes that class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Type {
    kinds: Kinds,
    /// Of an integer.
    pub range: Range,
    pub tuple_arity: Option<u32>,
    pub fun_arity: Option<u8>,
    /// The member of the unit that a fun was made from.
    pub lambda: Option<u32>,
}

impl Default for Type {
    fn default() -> Self {
        Self::NONE
    }
}

impl Type {
    /// The bottom type: that of a value which is never computed.
    pub const NONE: Self = Self::of(Kinds::NONE);
    pub const ANY: Self = Self::of(Kinds::ALL);

    pub const fn of(kinds: Kinds) -> Self {
        Self { kinds, range: Range::ALL, tuple_arity: None, fun_arity: None, lambda: None }
    }

    pub fn integers(range: Range) -> Self {
        Self { range, ..Self::of(Kinds::INTEGER) }.normalized()
    }

    pub fn tuple(arity: usize) -> Self {
        Self { tuple_arity: u32::try_from(arity).ok(), ..Self::of(Kinds::TUPLE) }
    }

    pub fn fun(arity: Option<u8>, lambda: Option<u32>) -> Self {
        Self { fun_arity: arity, lambda, ..Self::of(Kinds::FUN) }
    }

    pub fn boolean(value: Option<bool>) -> Self {
        Self::of(
            value.map_or(Kinds::BOOLEAN, |value| if value { Kinds::TRUE } else { Kinds::FALSE }),
        )
    }

    pub fn of_constant(constant: &Constant) -> Self {
        match constant {
            Constant::Integer(value) => Self::integers(Range::new(*value, *value)),
            Constant::BigInteger(value) => {
                let end = if value.sign() == num_bigint::Sign::Minus { i64::MIN } else { i64::MAX };
                Self::integers(Range::new(end, end))
            }
            Constant::Float(_) => Self::of(Kinds::FLOAT),
            Constant::Atom(atom) => Self::of(match atom.as_str() {
                "true" => Kinds::TRUE,
                "false" => Kinds::FALSE,
                _ => Kinds::OTHER_ATOM,
            }),
            Constant::ExternalFun(name) => Self::fun(Some(name.arity), None),
            Constant::Tuple(elements) => Self::tuple(elements.len()),
            Constant::Map(_) => Self::of(Kinds::MAP),
            Constant::Nil => Self::of(Kinds::NIL),
            Constant::List(..) => Self::of(Kinds::CONS),
            Constant::Bits(_) => Self::of(Kinds::BITS),
        }
    }

    pub fn of_hint(hint: &Hint) -> Self {
        let kinds = hint.types.iter().fold(Kinds::NONE, |all, &test| all | Kinds::passing(test));
        let range = Range::new(hint.minimum.unwrap_or(i64::MIN), hint.maximum.unwrap_or(i64::MAX));
        Self { range, ..Self::of(kinds) }.normalized()
    }

    pub fn is_none(self) -> bool {
        self.kinds == Kinds::NONE
    }

    pub fn may_be(self, kinds: Kinds) -> bool {
        self.kinds.0 & kinds.0 != 0
    }

    /// Whether every term of the type is of one of these classes.
    pub fn is(self, kinds: Kinds) -> bool {
        self.kinds.0 & !kinds.0 == 0
    }

    pub fn is_within(self, range: Range) -> bool {
        self.is(Kinds::INTEGER) && self.range.is_within(range)
    }

    pub fn is_small(self, word: WordSize) -> bool {
        self.is_within(Range::smalls(word))
    }

    pub fn may_be_small(self, word: WordSize) -> bool {
        self.may_be(Kinds::INTEGER) && !self.range.meet(Range::smalls(word)).is_empty()
    }

    pub fn may_be_big(self, word: WordSize) -> bool {
        self.may_be(Kinds::INTEGER) && !self.range.is_within(Range::smalls(word))
    }

    /// Whether it may be an integer of any size, so that arithmetic on it can hit a limit.
    pub fn may_be_unbounded(self) -> bool {
        self.may_be(Kinds::INTEGER) && !self.range.is_within(Range::new(-i64::MAX, i64::MAX - 1))
    }

    /// Whether each term of the type fits a word, and so is `=:=` only to that word.
    pub fn is_immediate(self, word: WordSize) -> bool {
        self.is(Kinds::INTEGER | Kinds::ATOM | Kinds::NIL) && !self.may_be_big(word)
    }

    /// The one integer of the type, if that is all that it holds.
    pub fn integer(self) -> Option<i64> {
        self.range.single().filter(|_| self.kinds == Kinds::INTEGER)
    }

    /// The one term of the type, if it has only one.
    pub fn constant(self) -> Option<Constant> {
        match self.kinds {
            Kinds::NIL => Some(Constant::Nil),
            Kinds::TRUE => Some(Constant::boolean(true)),
            Kinds::FALSE => Some(Constant::boolean(false)),
            _ => self.integer().map(Constant::Integer),
        }
    }

    pub fn only(self, kinds: Kinds) -> Self {
        Self { kinds: Kinds(self.kinds.0 & kinds.0), ..self }.normalized()
    }

    pub fn without(self, kinds: Kinds) -> Self {
        self.only(Kinds(!kinds.0))
    }

    /// The type with its integers limited to a range.
    pub fn bounded(self, range: Range) -> Self {
        Self { range: self.range.meet(range), ..self }.normalized()
    }

    pub fn join(self, other: Self) -> Self {
        fn shared<T: PartialEq>(left: Option<T>, right: Option<T>) -> Option<T> {
            if left == right { left } else { None }
        }
        // A type that excludes a class must not widen that class's range or arity.
        let sides = |kinds| match (self.may_be(kinds), other.may_be(kinds)) {
            (true, false) => (self, self),
            (false, true) => (other, other),
            _ => (self, other),
        };
        let (integers, tuples, funs) =
            (sides(Kinds::INTEGER), sides(Kinds::TUPLE), sides(Kinds::FUN));
        Self {
            kinds: self.kinds | other.kinds,
            range: integers.0.range.join(integers.1.range),
            tuple_arity: shared(tuples.0.tuple_arity, tuples.1.tuple_arity),
            fun_arity: shared(funs.0.fun_arity, funs.1.fun_arity),
            lambda: shared(funs.0.lambda, funs.1.lambda),
        }
    }

    pub fn meet(self, other: Self) -> Self {
        fn conflict<T: PartialEq>(left: Option<T>, right: Option<T>) -> bool {
            left.zip(right).is_some_and(|(left, right)| left != right)
        }
        let mut met = Self {
            kinds: Kinds(self.kinds.0 & other.kinds.0),
            range: self.range.meet(other.range),
            tuple_arity: self.tuple_arity.or(other.tuple_arity),
            fun_arity: self.fun_arity.or(other.fun_arity),
            lambda: self.lambda.or(other.lambda),
        };
        if conflict(self.tuple_arity, other.tuple_arity) {
            met.kinds.0 &= !Kinds::TUPLE.0;
        }
        if conflict(self.fun_arity, other.fun_arity) {
            met.kinds.0 &= !Kinds::FUN.0;
        }
        met.normalized()
    }

    fn normalized(mut self) -> Self {
        if self.range.is_empty() || !self.may_be(Kinds::INTEGER) {
            self.kinds.0 &= !Kinds::INTEGER.0;
            self.range = Range::ALL;
        }
        if !self.may_be(Kinds::TUPLE) {
            self.tuple_arity = None;
        }
        if !self.may_be(Kinds::FUN) {
            (self.fun_arity, self.lambda) = (None, None);
        }
        self
    }
}
