//! The functions that a match specification may call.

use joist_term::Node;
use joist_vm::actor::Pid;

use crate::erlang::operators::{arithmetic, boolean};
use crate::erlang::{binaries, lists, maps, tuples, type_tests};
use crate::prelude::*;
use crate::support::identifier::Identifier;

#[derive(Clone, Copy)]
pub(super) enum Function {
    /// It gets the pid of the caller.
    Constant(fn(Pid) -> Term<'static>),
    Test(fn(Term<'_>) -> bool),
    Relation(for<'p> fn(Term<'p>, Term<'p>) -> bool),
    Unary(for<'p> fn(Heap<'p>, Term<'p>) -> NativeResult<'p>),
    Binary(for<'p> fn(Heap<'p>, Term<'p>, Term<'p>) -> NativeResult<'p>),
    Ternary(for<'p> fn(Heap<'p>, Term<'p>, Term<'p>, Term<'p>) -> NativeResult<'p>),
}

impl Function {
    /// Takes as many operands as it was found with, and gives `None` if it fails.
    #[inline(always)]
    pub(super) fn call<'p>(
        self,
        heap: Heap<'p>,
        caller: Pid,
        operands: &[Term<'p>],
    ) -> Option<Term<'p>> {
        match self {
            Self::Constant(value) => Some(value(caller)),
            Self::Test(test) => Some(test(operands[0]).into()),
            Self::Relation(holds) => Some(holds(operands[0], operands[1]).into()),
            Self::Unary(native) => native(heap, operands[0]).ok(),
            Self::Binary(native) => native(heap, operands[0], operands[1]).ok(),
            Self::Ternary(native) => native(heap, operands[0], operands[1], operands[2]).ok(),
        }
    }

    pub(super) fn find(name: &str, arity: usize) -> Option<Self> {
        use Function::*;
        Some(match (name, arity) {
            ("self", 0) => Constant(Pid::term),
            ("node", 0) => Constant(|_| Node::this().name),
            ("node", 1) => Unary(|_, term| Ok(Identifier::of(term).or_badarg()?.node)),

            ("is_atom", 1) => Test(|term| term.is_atom()),
            ("is_binary", 1) => Test(|term| term.is_binary()),
            ("is_bitstring", 1) => Test(|term| term.is_bits()),
            ("is_boolean", 1) => Test(|term| term.as_boolean().is_some()),
            ("is_float", 1) => Test(|term| term.is_float()),
            ("is_function", 1) => Test(|term| term.is_fun()),
            ("is_integer", 1) => Test(|term| term.is_integer()),
            ("is_list", 1) => Test(|term| term.is_list()),
            ("is_map", 1) => Test(|term| term.is_map()),
            ("is_number", 1) => Test(|term| term.is_number()),
            ("is_pid", 1) => Test(|term| term.is_pid()),
            ("is_port", 1) => Test(|term| term.is_port()),
            ("is_reference", 1) => Test(|term| term.is_reference()),
            ("is_tuple", 1) => Test(|term| term.is_tuple()),
            ("is_function", 2) => Binary(type_tests::is_function_of_arity),
            ("is_integer", 3) => Ternary(type_tests::is_integer_between),
            ("is_record", 3) => Ternary(type_tests::is_record),
            ("not", 1) => Unary(boolean::not),
            ("xor", 2) => Binary(boolean::xor),

            ("==", 2) => Relation(|left, right| left.equals(right)),
            ("/=", 2) => Relation(|left, right| !left.equals(right)),
            ("=:=", 2) => Relation(|left, right| left.identical(right)),
            ("=/=", 2) => Relation(|left, right| !left.identical(right)),
            ("<", 2) => Relation(|left, right| left.compare(right).is_lt()),
            ("=<", 2) => Relation(|left, right| left.compare(right).is_le()),
            (">", 2) => Relation(|left, right| left.compare(right).is_gt()),
            (">=", 2) => Relation(|left, right| left.compare(right).is_ge()),
            ("min", 2) => Binary(|_, a, b| Ok(if a.compare(b).is_le() { a } else { b })),
            ("max", 2) => Binary(|_, a, b| Ok(if a.compare(b).is_ge() { a } else { b })),

            ("+", 1) => Unary(arithmetic::plus),
            ("-", 1) => Unary(arithmetic::minus),
            ("abs", 1) => Unary(arithmetic::absolute),
            ("bnot", 1) => Unary(arithmetic::not),
            ("ceil", 1) => Unary(arithmetic::ceiling),
            ("float", 1) => Unary(arithmetic::float),
            ("floor", 1) => Unary(arithmetic::floor),
            ("round", 1) => Unary(arithmetic::round),
            ("trunc", 1) => Unary(arithmetic::truncate),
            ("+", 2) => Binary(arithmetic::add),
            ("-", 2) => Binary(arithmetic::subtract),
            ("*", 2) => Binary(arithmetic::multiply),
            ("/", 2) => Binary(arithmetic::divide),
            ("band", 2) => Binary(arithmetic::and),
            ("bor", 2) => Binary(arithmetic::or),
            ("bsl", 2) => Binary(arithmetic::shift_left),
            ("bsr", 2) => Binary(arithmetic::shift_right),
            ("bxor", 2) => Binary(arithmetic::xor),
            ("div", 2) => Binary(arithmetic::quotient),
            ("rem", 2) => Binary(arithmetic::remainder),

            ("hd", 1) => Unary(lists::head),
            ("tl", 1) => Unary(lists::tail),
            ("length", 1) => Unary(lists::length_in_guard),
            ("element", 2) => Binary(tuples::element),
            ("tuple_size", 1) => Unary(tuples::size),
            ("map_size", 1) => Unary(maps::size),
            ("map_get", 2) => Binary(maps::get),
            ("is_map_key", 2) => Binary(maps::is_key),
            ("size", 1) => Unary(binaries::size),
            ("bit_size", 1) => Unary(binaries::bit_size),
            ("byte_size", 1) => Unary(binaries::byte_size),
            ("binary_part", 2) => Binary(binaries::part_by_pair),
            ("binary_part", 3) => Ternary(binaries::binary_part),
            _ => return None,
        })
    }
}
