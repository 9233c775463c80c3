//! Runs chosen passes outside the pipeline, for the file tests and the `opt` example.

use joist_abi::WordSize;

use super::pass::{Optimizer, Pass};
use super::simplify_cfg::sort_blocks;
use crate::partition::entry_points;
use crate::ssa::{Function, Origin, Program};
use crate::unit::Member;
use crate::verify::{self, VerifyError};

/// Runs the passes in order on a whole program as one unit, and verifies the functions after each.
///
/// The functions of a `library` module count as copies, which the unit does not export. Before the
/// first pass, unreachable blocks are dropped and the others sorted, as the passes expect.
pub fn run_passes(
    program: &Program,
    passes: &[Pass],
    word: WordSize,
) -> Result<Vec<Function>, VerifyError> {
    let libraries = || program.modules.iter().filter(|module| module.origin == Origin::Library);
    let members =
        program.functions.iter().zip(entry_points(program)).map(|(function, is_entry)| {
            let is_owned = libraries().all(|module| module.name != function.name.module);
            Member {
                exports_entry: is_owned && is_entry,
                exports_closure: is_owned && function.lambda.is_some(),
                ..Member::private(function.clone())
            }
        });
    let mut optimizer = Optimizer::new(members.collect(), Origin::Input, word);
    optimizer.each_function(sort_blocks);
    for &pass in passes {
        optimizer.run(pass);
        for member in optimizer.members.iter() {
            verify::function(&member.function).map_err(|error| VerifyError {
                subject: format!("{} after {pass}", error.subject),
                ..error
            })?;
        }
    }
    Ok(optimizer.members.into_iter().map(|member| member.function).collect())
}
