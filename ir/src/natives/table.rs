//! The table of natives. To tell the compiler about another one, add its line.
//!
//! A line gives the native's [`Purity`], module, name, operands and result. The optimizer trusts
//! it, so a line that claims too much miscompiles; `opaque` and `ANY` claim nothing.

use joist_abi::term::MAX_TUPLE_ARITY;

use super::Arithmetic::{self, *};
use super::Returns::{self, Between, Never, Of, Size};
use super::{Intrinsic, NativeInfo, Predicate, Purity};
use crate::ssa::{Raise, Test, TypeTest};
use crate::types::Kinds;

#[rustfmt::skip]
pub(super) static NATIVES: &[NativeInfo] = &[
    // Arithmetic. Most of it is partial: a float can overflow, and a bignum can grow too large.
    on_numbers("+", Add),
    on_numbers("-", Subtract),
    on_numbers("*", Multiply),
    on_integers("div", Divide),
    on_integers("rem", Remainder),
    on_integers("band", And),
    on_integers("bor", Or),
    on_integers("bxor", Xor),
    on_integers("bsl", ShiftLeft),
    on_integers("bsr", ShiftRight),
    partial("erlang", "/", &[NUMBER, NUMBER], Of(FLOAT)).is(Intrinsic::FloatDivide),
    partial("erlang", "bnot", &[INTEGER], Of(INTEGER)).is(Intrinsic::BitNot),
    partial("erlang", "float", &[NUMBER], Of(FLOAT)).is(Intrinsic::Float),
    total("erlang", "-", &[NUMBER], Of(NUMBER)).is(Intrinsic::Negate),
    total("erlang", "abs", &[NUMBER], Of(NUMBER)).is(Intrinsic::Absolute),
    opaque("erlang", "ceil", &[ANY], Of(INTEGER)),
    opaque("erlang", "floor", &[ANY], Of(INTEGER)),
    opaque("erlang", "round", &[ANY], Of(INTEGER)),
    opaque("erlang", "trunc", &[ANY], Of(INTEGER)),
    partial("math", "sqrt", &[NUMBER], Of(FLOAT)).is(Intrinsic::SquareRoot),
    opaque("math", "atan2", &[ANY, ANY], Of(FLOAT)),
    opaque("math", "cos", &[ANY], Of(FLOAT)),
    opaque("math", "exp", &[ANY], Of(FLOAT)),
    opaque("math", "log", &[ANY], Of(FLOAT)),
    opaque("math", "pow", &[ANY, ANY], Of(FLOAT)),
    opaque("math", "sin", &[ANY], Of(FLOAT)),
    opaque("math", "tan", &[ANY], Of(FLOAT)),

    // Comparisons.
    comparison("<", LESS),
    comparison(">", LESS.swapped()),
    comparison(">=", LESS.negated()),
    comparison("=<", LESS.swapped().negated()),
    comparison("==", EQUAL).only_compares(),
    comparison("/=", EQUAL.negated()).only_compares(),
    comparison("=:=", IDENTICAL).only_compares(),
    comparison("=/=", IDENTICAL.negated()).only_compares(),
    total("erlang", "max", &[ANY, ANY], Of(ANY)).is(Intrinsic::Maximum),
    total("erlang", "min", &[ANY, ANY], Of(ANY)).is(Intrinsic::Minimum),

    // Type tests and boolean operators.
    type_test("is_atom", TypeTest::Atom),
    type_test("is_binary", TypeTest::Binary),
    type_test("is_bitstring", TypeTest::BitString),
    type_test("is_boolean", TypeTest::Boolean),
    type_test("is_float", TypeTest::Float),
    type_test("is_function", TypeTest::Fun),
    type_test("is_integer", TypeTest::Integer),
    type_test("is_list", TypeTest::List),
    type_test("is_map", TypeTest::Map),
    type_test("is_number", TypeTest::Number),
    type_test("is_pid", TypeTest::Pid),
    type_test("is_port", TypeTest::Port),
    type_test("is_reference", TypeTest::Reference),
    type_test("is_tuple", TypeTest::Tuple),
    total("erlang", "and", &[BOOLEAN, BOOLEAN], Of(BOOLEAN)).is(Intrinsic::And),
    total("erlang", "or", &[BOOLEAN, BOOLEAN], Of(BOOLEAN)).is(Intrinsic::Or),
    total("erlang", "not", &[BOOLEAN], Of(BOOLEAN)).is(Intrinsic::Not),

    // Tuples.
    partial("erlang", "element", &[INTEGER, TUPLE], Of(ANY)).is(Intrinsic::Element),
    partial("erlang", "setelement", &[INTEGER, TUPLE, ANY], Of(TUPLE)).is(Intrinsic::SetElement),
    total("erlang", "tuple_size", &[TUPLE], TUPLE_ARITY).is(Intrinsic::TupleSize),
    opaque("erlang", "list_to_tuple", &[ANY], Of(TUPLE)),
    opaque("erlang", "make_tuple", &[ANY, ANY], Of(TUPLE)),
    opaque("erlang", "make_tuple", &[ANY, ANY, ANY], Of(TUPLE)),
    opaque("erlang", "size", &[ANY], Size),

    // Lists.
    total("erlang", "hd", &[CONS], Of(ANY)).is(Intrinsic::Head),
    total("erlang", "tl", &[CONS], Of(ANY)).is(Intrinsic::Tail),
    opaque("erlang", "length", &[ANY], Size),
    opaque("lists", "keymember", &[ANY, ANY, ANY], Of(BOOLEAN)),
    opaque("lists", "member", &[ANY, ANY], Of(BOOLEAN)),

    // Maps.
    total("erlang", "is_map_key", &[ANY, MAP], Of(BOOLEAN)).is(Intrinsic::IsMapKey).only_compares(),
    partial("erlang", "map_get", &[ANY, MAP], Of(ANY)).is(Intrinsic::MapGet).only_compares(),
    total("erlang", "map_size", &[MAP], Size).is(Intrinsic::MapSize),
    partial("maps", "get", &[ANY, MAP], Of(ANY)).is(Intrinsic::MapGet),
    total("maps", "is_key", &[ANY, MAP], Of(BOOLEAN)).is(Intrinsic::IsMapKey),
    opaque("maps", "from_list", &[ANY], Of(MAP)),
    opaque("maps", "merge", &[ANY, ANY], Of(MAP)),
    opaque("maps", "put", &[ANY, ANY, ANY], Of(MAP)),
    opaque("maps", "remove", &[ANY, ANY], Of(MAP)),
    opaque("maps", "update", &[ANY, ANY, ANY], Of(MAP)),

    // Bit strings.
    total("erlang", "bit_size", &[BIT_STRING], Size).is(Intrinsic::BitSize),
    total("erlang", "byte_size", &[BIT_STRING], Size).is(Intrinsic::ByteSize),
    opaque("erlang", "binary_part", &[ANY, ANY], Of(BITS)),
    opaque("erlang", "binary_part", &[ANY, ANY, ANY], Of(BITS)),
    // A list that holds one part many times can be larger than memory.
    opaque("erlang", "iolist_size", &[ANY], Of(INTEGER)),
    opaque("erlang", "iolist_to_binary", &[ANY], Of(BITS)),
    opaque("erlang", "list_to_binary", &[ANY], Of(BITS)),
    opaque("binary", "at", &[ANY, ANY], Between(0, 255)),
    opaque("binary", "first", &[ANY], Between(0, 255)),
    opaque("binary", "last", &[ANY], Between(0, 255)),

    // Parsing and hashing.
    opaque("erlang", "binary_to_float", &[ANY], Of(FLOAT)),
    opaque("erlang", "binary_to_integer", &[ANY], Of(INTEGER)),
    opaque("erlang", "binary_to_integer", &[ANY, ANY], Of(INTEGER)),
    opaque("erlang", "list_to_float", &[ANY], Of(FLOAT)),
    opaque("erlang", "list_to_integer", &[ANY], Of(INTEGER)),
    opaque("erlang", "list_to_integer", &[ANY, ANY], Of(INTEGER)),
    opaque("erlang", "phash2", &[ANY], Between(0, u32::MAX as i64)),
    opaque("erlang", "phash2", &[ANY, ANY], Between(0, u32::MAX as i64)),

    // Exceptions, calls and processes.
    opaque("erlang", "error", &[ANY], Never).raises(Raise::Error),
    opaque("erlang", "error", &[ANY, ANY], Never),
    opaque("erlang", "error", &[ANY, ANY, ANY], Never),
    opaque("erlang", "exit", &[ANY], Of(ANY)).raises(Raise::Exit),
    opaque("erlang", "throw", &[ANY], Of(ANY)).raises(Raise::Throw),
    opaque("erlang", "nif_error", &[ANY], Never),
    opaque("erlang", "nif_error", &[ANY, ANY], Never),
    opaque("erlang", "apply", &[ANY, ANY], Of(ANY)).replaces_caller(),
    opaque("erlang", "apply", &[ANY, ANY, ANY], Of(ANY)).replaces_caller(),
    opaque("erlang", "hibernate", &[ANY, ANY, ANY], Of(ANY)).replaces_caller(),
    opaque("erlang", "self", &[], Of(Kinds::PID)),
];

const ANY: Kinds = Kinds::ALL;
const BIT_STRING: Kinds = Kinds::BIT_STRING;
const BITS: Kinds = Kinds::BITS;
const BOOLEAN: Kinds = Kinds::BOOLEAN;
const CONS: Kinds = Kinds::CONS;
const FLOAT: Kinds = Kinds::FLOAT;
const INTEGER: Kinds = Kinds::INTEGER;
const MAP: Kinds = Kinds::MAP;
const NUMBER: Kinds = Kinds::NUMBER;
const TUPLE: Kinds = Kinds::TUPLE;

const TUPLE_ARITY: Returns = Between(0, MAX_TUPLE_ARITY as i64);

const LESS: Predicate = Predicate::new(Test::Less);
const EQUAL: Predicate = Predicate::new(Test::Equal);
const IDENTICAL: Predicate = Predicate::new(Test::Identical);

type Name = &'static str;
type Operands = &'static [Kinds];

const fn opaque(module: Name, name: Name, operands: Operands, returns: Returns) -> NativeInfo {
    NativeInfo {
        module,
        name,
        operands,
        returns,
        purity: Purity::Opaque,
        intrinsic: None,
        raise: None,
        replaces_caller: false,
        only_compares: false,
    }
}

const fn partial(module: Name, name: Name, operands: Operands, returns: Returns) -> NativeInfo {
    NativeInfo { purity: Purity::Partial, ..opaque(module, name, operands, returns) }
}

const fn total(module: Name, name: Name, operands: Operands, returns: Returns) -> NativeInfo {
    NativeInfo { purity: Purity::Total, ..opaque(module, name, operands, returns) }
}

const fn on_numbers(name: Name, operator: Arithmetic) -> NativeInfo {
    partial("erlang", name, &[NUMBER, NUMBER], Of(NUMBER)).is(Intrinsic::Arithmetic(operator))
}

const fn on_integers(name: Name, operator: Arithmetic) -> NativeInfo {
    partial("erlang", name, &[INTEGER, INTEGER], Of(INTEGER)).is(Intrinsic::Arithmetic(operator))
}

const fn comparison(name: Name, predicate: Predicate) -> NativeInfo {
    total("erlang", name, &[ANY, ANY], Of(BOOLEAN)).is(Intrinsic::Predicate(predicate))
}

const fn type_test(name: Name, test: TypeTest) -> NativeInfo {
    let predicate = Predicate::new(Test::Is(test));
    total("erlang", name, &[ANY], Of(BOOLEAN)).is(Intrinsic::Predicate(predicate))
}

impl NativeInfo {
    const fn is(self, intrinsic: Intrinsic) -> Self {
        Self { intrinsic: Some(intrinsic), ..self }
    }

    const fn raises(self, raise: Raise) -> Self {
        Self { raise: Some(raise), ..self }
    }

    const fn replaces_caller(self) -> Self {
        Self { replaces_caller: true, ..self }
    }

    const fn only_compares(self) -> Self {
        Self { only_compares: true, ..self }
    }
}
