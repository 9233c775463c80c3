//! Optimizes the functions of a unit together, in SSA form.

use joist_abi::WordSize;

use crate::ssa::Origin;
use crate::types::{Facts, infer_unit};
use crate::unit::Members;

pub(crate) fn optimize(members: Members, _origin: Origin, word: WordSize) -> (Members, Vec<Facts>) {
    let facts = infer_unit(&members, word);
    (members, facts)
}
