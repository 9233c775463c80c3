//! What the compiler knows about natives: their types, their effects, and which are intrinsics.
//!
//! All of it is in [`table`], one line for each native. Which natives exist is another matter: the
//! runtime library's symbols decide that.

mod intrinsic;
mod table;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub(crate) use intrinsic::{Arithmetic, Intrinsic, Predicate};

use crate::FunctionName;
use crate::ssa::Raise;
use crate::types::Kinds;

/// One line of the table of natives.
#[derive(Debug)]
pub struct NativeInfo {
    module: &'static str,
    name: &'static str,
    /// The native fails unless each operand is of these kinds. Their number is its arity.
    pub(crate) operands: &'static [Kinds],
    pub(crate) returns: Returns,
    pub(crate) purity: Purity,
    pub(crate) intrinsic: Option<Intrinsic>,
    /// The `raise` that a call of it is equivalent to.
    pub raise: Option<Raise>,
    /// A tail call of it drops the caller's frame. BEAM keeps that frame during a tail call of any
    /// other native, and stack traces show it.
    pub replaces_caller: bool,
    /// It only compares an atom that it is given, so the atom cannot go on to name a callee.
    pub only_compares: bool,
}

/// The type of a native's result, whatever its operands are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Returns {
    Of(Kinds),
    /// An integer within these bounds, inclusive.
    Between(i64, i64),
    /// A count of things in memory, whose bound depends on the target.
    Size,
    /// It always raises.
    Never,
}

/// What the optimizer may assume about a call. A pure native has no side effect, and allocates
/// nothing but its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purity {
    /// Pure, and it succeeds on all operands of the right kinds.
    Total,
    /// Pure, but it can fail on operands of the right kinds, as `div` does on zero.
    Partial,
    /// Nothing: it may have an effect, and may fail.
    Opaque,
}

impl NativeInfo {
    /// A native that has no line in the table is opaque, and takes and returns any term.
    pub fn of(name: &FunctionName) -> Option<&'static Self> {
        static BY_NAME: LazyLock<FxHashMap<(&str, &str, u8), &NativeInfo>> =
            LazyLock::new(|| table::NATIVES.iter().map(|native| (native.key(), native)).collect());
        BY_NAME.get(&name.parts()).copied()
    }

    pub fn never_returns(&self) -> bool {
        self.returns == Returns::Never
    }

    pub(crate) fn is_pure(&self) -> bool {
        self.purity != Purity::Opaque
    }

    fn key(&self) -> (&'static str, &'static str, u8) {
        (self.module, self.name, self.operands.len() as u8)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_native_has_two_lines() {
        let mut seen = std::collections::BTreeSet::new();
        for native in super::table::NATIVES {
            assert!(seen.insert(native.key()), "{:?} is listed twice", native.key());
        }
    }
}
