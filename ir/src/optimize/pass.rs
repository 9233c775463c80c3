//! The list of passes, and how each one runs on a unit.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use cranelift_entity::EntitySet;
use joist_abi::WordSize;

use super::dead_code::remove_dead_code;
use super::dead_functions::{Lambdas, remove_dead_functions};
use super::inline::inline;
use super::partial_inline::inline_early_returns;
use super::simplify::simplify_unit;
use super::simplify_cfg::simplify_cfg;
use super::sink::sink_allocations;
use super::specialize::specialize;
use super::unbox::unbox_parameters;
use crate::Atom;
use crate::ssa::{Function, Origin};
use crate::types::infer_unit;
use crate::unit::Members;

macro_rules! passes {
    ($($(#[$doc:meta])* $variant:ident $name:literal,)*) => {
        /// A pass of the optimizer. The header of its module says what it needs and leaves.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Pass {
            $($(#[$doc])* $variant,)*
        }

        impl Pass {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

passes! {
    /// Removes unused instructions and block parameters. The pipeline runs it in `SimplifyCfg`.
    DeadCode "dead_code",
    /// Merges blocks, threads jumps and removes dead code.
    SimplifyCfg "simplify_cfg",
    /// Clones higher-order functions for the calls that pass a known fun.
    Specialize "specialize",
    /// Removes the functions that nothing calls or makes a fun of.
    DeadFunctions "dead_functions",
    Inline "inline",
    /// Tries a callee's early returns in its caller.
    PartialInline "partial_inline",
    /// Infers types, rewrites instructions with them, and ends with `SimplifyCfg`.
    Simplify "simplify",
    /// Passes floats unboxed, tuples as their elements, and constants not at all.
    Unbox "unbox",
    /// As `DeadFunctions`, but also removes the copied lambdas that are never called directly.
    DeadLambdas "dead_lambdas",
    /// Moves allocations to the blocks that use them.
    Sink "sink",
}

#[derive(Debug, thiserror::Error)]
#[error("there is no pass `{0}`; the passes are {all}", all = all_names())]
pub struct UnknownPass(String);

fn all_names() -> String {
    Pass::ALL.iter().map(|pass| pass.name()).collect::<Vec<_>>().join(", ")
}

impl FromStr for Pass {
    type Err = UnknownPass;

    fn from_str(name: &str) -> Result<Self, UnknownPass> {
        let found = Self::ALL.iter().find(|pass| pass.name() == name);
        found.copied().ok_or_else(|| UnknownPass(name.into()))
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

/// A unit while passes run on it.
pub(super) struct Optimizer {
    pub members: Members,
    /// Of the modules that the members name, those that the running program can replace.
    pub replaceable: BTreeSet<Atom>,
    origin: Origin,
    word: WordSize,
}

impl Optimizer {
    pub fn new(mut members: Members, origin: Origin, word: WordSize) -> Self {
        members.mark_named_by_funs();
        Self { members, replaceable: BTreeSet::new(), origin, word }
    }

    /// Returns whether the pass made work for another round: `Simplify` does by devirtualizing a
    /// call, and `PartialInline` and `Unbox` by any change.
    pub fn run(&mut self, pass: Pass) -> bool {
        let members = &mut self.members;
        // Without types, no instruction is known not to fail.
        let infallible = &EntitySet::new();
        match pass {
            Pass::DeadCode => self.each_function(|it| remove_dead_code(it, infallible)),
            Pass::SimplifyCfg => self.each_function(|it| simplify_cfg(it, infallible)),
            Pass::Specialize => specialize(members),
            Pass::DeadFunctions => remove_dead_functions(members, Lambdas::KeepIfMade),
            Pass::Inline => inline(members, self.origin),
            Pass::PartialInline => return inline_early_returns(members, self.origin),
            Pass::Simplify => {
                let facts = infer_unit(members, self.word);
                return simplify_unit(members, &facts, &self.replaceable);
            }
            Pass::Unbox => {
                let facts = infer_unit(members, self.word);
                return unbox_parameters(members, &facts);
            }
            Pass::DeadLambdas => remove_dead_functions(members, Lambdas::KeepIfCalled),
            Pass::Sink => self.each_function(sink_allocations),
        }
        false
    }

    pub fn each_function(&mut self, run: impl FnMut(&mut Function)) {
        self.members.iter_mut().map(|member| &mut member.function).for_each(run);
    }
}
