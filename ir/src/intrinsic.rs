//! The natives whose meaning the compiler knows, so that it can type, fold or inline them.

use crate::FunctionName;
use crate::ssa::{FloatOperator, Test, TypeTest};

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

impl Arithmetic {
    pub fn takes_floats(self) -> bool {
        matches!(self, Self::Add | Self::Subtract | Self::Multiply)
    }
}

impl Predicate {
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
        match name.parts() {
            ("erlang", name, 1) => Self::unary(name),
            ("erlang", name, 2) => Self::binary(name),
            ("erlang", "setelement", 3) => Some(Self::SetElement),
            ("maps", "get", 2) => Some(Self::MapGet),
            ("maps", "is_key", 2) => Some(Self::IsMapKey),
            ("math", "sqrt", 1) => Some(Self::SquareRoot),
            _ => None,
        }
    }

    /// What it does when it works on floats.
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

    fn unary(name: &str) -> Option<Self> {
        let is = |test| Self::predicate(Test::Is(test), false, false);
        Some(match name {
            "-" => Self::Negate,
            "bnot" => Self::BitNot,
            "abs" => Self::Absolute,
            "float" => Self::Float,
            "not" => Self::Not,
            "hd" => Self::Head,
            "tl" => Self::Tail,
            "tuple_size" => Self::TupleSize,
            "map_size" => Self::MapSize,
            "byte_size" => Self::ByteSize,
            "bit_size" => Self::BitSize,
            "is_atom" => is(TypeTest::Atom),
            "is_boolean" => is(TypeTest::Boolean),
            "is_integer" => is(TypeTest::Integer),
            "is_float" => is(TypeTest::Float),
            "is_number" => is(TypeTest::Number),
            "is_list" => is(TypeTest::List),
            "is_tuple" => is(TypeTest::Tuple),
            "is_map" => is(TypeTest::Map),
            "is_binary" => is(TypeTest::Binary),
            "is_bitstring" => is(TypeTest::BitString),
            "is_function" => is(TypeTest::Fun),
            "is_pid" => is(TypeTest::Pid),
            "is_port" => is(TypeTest::Port),
            "is_reference" => is(TypeTest::Reference),
            _ => return None,
        })
    }

    fn binary(name: &str) -> Option<Self> {
        Some(match name {
            "+" => Self::Arithmetic(Arithmetic::Add),
            "-" => Self::Arithmetic(Arithmetic::Subtract),
            "*" => Self::Arithmetic(Arithmetic::Multiply),
            "div" => Self::Arithmetic(Arithmetic::Divide),
            "rem" => Self::Arithmetic(Arithmetic::Remainder),
            "band" => Self::Arithmetic(Arithmetic::And),
            "bor" => Self::Arithmetic(Arithmetic::Or),
            "bxor" => Self::Arithmetic(Arithmetic::Xor),
            "bsl" => Self::Arithmetic(Arithmetic::ShiftLeft),
            "bsr" => Self::Arithmetic(Arithmetic::ShiftRight),
            "/" => Self::FloatDivide,
            "min" => Self::Minimum,
            "max" => Self::Maximum,
            "<" => Self::predicate(Test::Less, false, false),
            ">" => Self::predicate(Test::Less, true, false),
            ">=" => Self::predicate(Test::Less, false, true),
            "=<" => Self::predicate(Test::Less, true, true),
            "==" => Self::predicate(Test::Equal, false, false),
            "/=" => Self::predicate(Test::Equal, false, true),
            "=:=" => Self::predicate(Test::Identical, false, false),
            "=/=" => Self::predicate(Test::Identical, false, true),
            "and" => Self::And,
            "or" => Self::Or,
            "element" => Self::Element,
            "map_get" => Self::MapGet,
            "is_map_key" => Self::IsMapKey,
            _ => return None,
        })
    }

    fn predicate(test: Test, swapped: bool, negated: bool) -> Self {
        Self::Predicate(Predicate { test, swapped, negated })
    }
}
