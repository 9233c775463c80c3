//! The functions that a match specification may call. Most are the leaf natives of those names,
//! called as generated code calls them in a guard.

use crate::external::Identifier;
use crate::prelude::*;
use crate::term::layout::NONE;

/// Takes as many operands as it was found with, and gives `None` if it fails.
pub(super) type Function = for<'p> fn(&'p Process, &[Term<'p>]) -> Option<Term<'p>>;

macro_rules! leaf {
    ($name:literal, $arity:literal, $($operand:ident)*) => {
        |process, operands| {
            unsafe extern "C" {
                #[link_name = concat!("joist.leaf.erlang:", $name, "/", $arity)]
                fn native(process: *const (), $($operand: usize),*) -> usize;
            }
            let [$($operand),*] = operands else { return None };
            // SAFETY: a leaf takes the process and terms, and gives a term unless it fails.
            unsafe {
                match native(std::ptr::from_ref(process).cast(), $($operand.word()),*) {
                    NONE => forget_failure(process),
                    result => Some(Term::from_word(result)),
                }
            }
        }
    };
}

macro_rules! leaves {
    ($wanted:expr; $($arity:literal $operands:tt: $($name:literal)*;)*) => {
        match $wanted {
            $($(($name, $arity) => Some::<Function>(leaves!(@one $name $arity $operands)),)*)*
            _ => None,
        }
    };
    (@one $name:literal $arity:literal ($($operand:ident)*)) => {
        leaf!($name, $arity, $($operand)*)
    };
}

/// What a native has recorded holds its arguments, which may lie in a table and soon be freed.
#[cold]
fn forget_failure<'p>(process: &Process) -> Option<Term<'p>> {
    process.record(Failure::Exit(Term::NIL), None, &[]);
    None
}

pub(super) fn find(name: &str, arity: usize) -> Option<Function> {
    Some(match (name, arity) {
        ("self", 0) => |process, _| Some(process.pid().term()),
        ("node", 0) => |_, _| Some(atom!("nonode@nohost")),
        ("node", 1) => |_, it| Some(Identifier::of(it[0])?.node),
        ("==", 2) => |_, it| Some(it[0].equals(it[1]).into()),
        ("/=", 2) => |_, it| Some((!it[0].equals(it[1])).into()),
        ("=:=", 2) => |_, it| Some(it[0].identical(it[1]).into()),
        ("=/=", 2) => |_, it| Some((!it[0].identical(it[1])).into()),
        ("<", 2) => |_, it| Some(it[0].compare(it[1]).is_lt().into()),
        ("=<", 2) => |_, it| Some(it[0].compare(it[1]).is_le().into()),
        (">", 2) => |_, it| Some(it[0].compare(it[1]).is_gt().into()),
        (">=", 2) => |_, it| Some(it[0].compare(it[1]).is_ge().into()),
        ("min", 2) => |_, it| Some(it[usize::from(it[0].compare(it[1]).is_gt())]),
        ("max", 2) => |_, it| Some(it[usize::from(it[0].compare(it[1]).is_lt())]),
        wanted => leaves! { wanted;
            1 (a): "+" "-" "abs" "bit_size" "bnot" "byte_size" "ceil" "float" "floor" "hd" "is_atom"
                "is_binary" "is_bitstring" "is_boolean" "is_float" "is_function" "is_integer"
                "is_list" "is_map" "is_number" "is_pid" "is_port" "is_reference" "is_tuple" "length"
                "map_size" "not" "round" "size" "tl" "trunc" "tuple_size";
            2 (a b): "+" "-" "*" "/" "band" "binary_part" "bor" "bsl" "bsr" "bxor" "div" "element"
                "is_function" "is_map_key" "map_get" "rem" "xor";
            3 (a b c): "binary_part" "is_integer" "is_record";
        }?,
    })
}

/// The sum of two integers, unless it is too large.
#[inline]
pub fn add<'p>(process: &'p Process, left: Term<'p>, right: Term<'p>) -> Option<Term<'p>> {
    const ADD: Function = leaf!("+", 2, a b);
    match left.as_small().zip(right.as_small()) {
        Some((left, right)) => Some(process.integer(left + right)),
        None => ADD(process, &[left, right]),
    }
}
