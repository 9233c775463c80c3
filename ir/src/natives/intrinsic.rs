//! Intrinsics: the natives whose meaning the compiler knows, so that it can fold or inline them.
//!
//! The table says which native is which intrinsic.

use super::NativeInfo;
use crate::FunctionName;
use crate::ssa::{FloatOperator, Test};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Intrinsic {
    Arithmetic(Arithmetic),
    /// `/`.
    FloatDivide,
    Negate,
    BitNot,
    Absolute,
    Minimum,
    Maximum,
    /// `float/1`.
    Float,
    SquareRoot,
    /// A comparison or a type test, with a boolean result.
    Predicate(Predicate),
    And,
    Or,
    Not,
    Element,
    SetElement,
    Head,
    Tail,
    TupleSize,
    MapSize,
    /// `(key, map)`.
    MapGet,
    /// `(key, map)`.
    IsMapKey,
    ByteSize,
    BitSize,
}

/// The operators on two integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Predicate {
    pub test: Test,
    /// The test takes the operands in the opposite order.
    pub swapped: bool,
    pub negated: bool,
}

impl Predicate {
    pub const fn new(test: Test) -> Self {
        Self { test, swapped: false, negated: false }
    }

    pub const fn swapped(self) -> Self {
        Self { swapped: true, ..self }
    }

    pub const fn negated(self) -> Self {
        Self { negated: true, ..self }
    }

    /// The native's operands as the test takes them.
    pub fn arrange<T: Copy>(self, operands: &[T]) -> Vec<T> {
        let mut operands = operands.to_vec();
        if self.swapped {
            operands.reverse();
        }
        operands
    }
}

impl Intrinsic {
    pub fn of(name: &FunctionName) -> Option<Self> {
        NativeInfo::of(name)?.intrinsic
    }

    /// The equivalent operator on unboxed floats.
    pub fn float_operator(self) -> Option<FloatOperator> {
        match self {
            Self::Arithmetic(Arithmetic::Add) => Some(FloatOperator::Add),
            Self::Arithmetic(Arithmetic::Subtract) => Some(FloatOperator::Subtract),
            Self::Arithmetic(Arithmetic::Multiply) => Some(FloatOperator::Multiply),
            Self::FloatDivide => Some(FloatOperator::Divide),
            Self::Negate => Some(FloatOperator::Negate),
            Self::Absolute => Some(FloatOperator::Absolute),
            Self::SquareRoot => Some(FloatOperator::SquareRoot),
            _ => None,
        }
    }

    /// Whether it works on floats even when given integers.
    pub fn always_returns_float(self) -> bool {
        matches!(self, Self::FloatDivide | Self::SquareRoot)
    }
}
