//! Optimizes the functions of a unit together, in SSA form.
//!
//! Every pass preserves what a program can observe: its results, the order of its effects, its
//! exceptions and their stack traces. The one exception is that a call may cost no reduction.
//!
//! [`Pass`] lists the passes, `optimize` is their order at `-O2`, and [`run_passes`] runs any of
//! them alone.

mod dead_code;
mod dead_functions;
mod edit;
mod floats;
mod fold;
mod inline;
mod partial_inline;
mod pass;
mod simplify;
mod simplify_cfg;
mod sink;
mod specialize;
mod standalone;
mod thread;
mod unbox;

use std::collections::BTreeSet;

use joist_abi::WordSize;

pub use pass::{Pass, UnknownPass};
pub use standalone::run_passes;

use self::pass::Optimizer;
use crate::Atom;
use crate::ssa::Origin;
use crate::types::{TypeFacts, infer_unit};
use crate::unit::Members;

/// Each round can devirtualize and inline one more level of funs.
const MAX_INLINING_ROUNDS: usize = 4;

/// Splitting a tuple can reveal floats, which the second round unboxes.
const MAX_UNBOXING_ROUNDS: usize = 2;

/// Returns the members that are still needed, and their types.
pub(crate) fn optimize(
    members: Members,
    replaceable: BTreeSet<Atom>,
    origin: Origin,
    word: WordSize,
) -> (Members, Vec<TypeFacts>) {
    let mut optimizer = Optimizer::new(members, origin, word);
    optimizer.replaceable = replaceable;
    optimizer.run(Pass::SimplifyCfg);
    for _ in 0..MAX_INLINING_ROUNDS {
        optimizer.run(Pass::Specialize);
        optimizer.run(Pass::DeadFunctions);
        optimizer.run(Pass::Inline);
        optimizer.run(Pass::DeadFunctions);
        if !optimizer.run(Pass::Simplify) {
            break;
        }
    }
    if optimizer.run(Pass::PartialInline) {
        optimizer.run(Pass::Simplify);
    }
    for _ in 0..MAX_UNBOXING_ROUNDS {
        if !optimizer.run(Pass::Unbox) {
            break;
        }
        optimizer.run(Pass::Simplify);
    }
    optimizer.run(Pass::DeadLambdas);
    optimizer.run(Pass::Sink);
    let facts = infer_unit(&optimizer.members, word);
    (optimizer.members, facts)
}
