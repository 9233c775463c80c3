//! Puts the counts of a profile on a program's functions, where the passes find them.
//!
//! A function gets its *heat*, and each block its frequency. Neither changes what the code does, so
//! counts that are wrong cost only speed.

use joist_abi::profile::{Counts, Name, Profile};
use rustc_hash::FxHashSet;

use crate::FunctionName;
use crate::ssa::{Frequency, Function, Origin, Program};

/// The frequency of a block that other programs never ran. It is unlikely, but not cold.
const UNSEEN: f64 = 0.001;

impl FunctionName {
    pub fn in_profile(&self) -> Name<'_> {
        Name(self.module.as_str(), self.name.as_str(), self.arity)
    }
}

impl Function {
    /// A hash of its branches and of the functions that it names. Moving it in its file or changing
    /// a constant keeps it. Profiles store it, so it is FNV-1a, which no library can change.
    pub fn shape(&self) -> u32 {
        let edges = self.blocks.values().flat_map(|block| {
            block.terminator.successors().map(|next| next.as_u32()).chain([u32::MAX])
        });
        let names = self.calls().filter_map(|callee| callee.name()).chain(self.lambdas());
        let texts = names.flat_map(|it| it.module.as_str().bytes().chain(it.name.as_str().bytes()));
        (edges.chain(texts.map(u32::from)))
            .fold(0x811C_9DC5, |hash, part| (hash ^ part).wrapping_mul(0x0100_0193))
    }

    /// Whether the counts have blocks, and those are of this code.
    pub fn has_shape_of(&self, counts: &Counts) -> bool {
        counts.blocks.len() == self.blocks.len() && counts.shape == self.shape()
    }

    /// `unseen` is the frequency of a block that never ran.
    fn apply_counts(&mut self, counts: &Counts, total_work: f64, unseen: f64) {
        let calls = counts.calls as f64;
        self.heat = Some(rounded(calls / total_work * 1e6));
        if self.has_shape_of(counts) {
            for (block, &runs) in self.blocks.values_mut().zip(&counts.blocks) {
                block.frequency =
                    Some(rounded(if runs == 0 { unseen } else { runs as f64 / calls }));
            }
        }
    }
}

impl Program {
    /// For a profile of this program.
    pub fn apply_profile(&mut self, profile: &Profile) {
        let total = total_work(profile);
        for function in &mut self.functions {
            if let Some(counts) = profile.get(function.name.in_profile()) {
                function.apply_counts(counts, total, 0.0);
                self.has_own_profile = true;
            }
        }
    }

    /// For a profile of other programs, which tells how the libraries are mostly used.
    pub fn apply_library_profile(&mut self, profile: &Profile) {
        let libraries = self.modules.iter().filter(|module| module.origin == Origin::Library);
        let libraries: FxHashSet<_> = libraries.map(|module| &module.name).collect();
        let total = total_work(profile);
        for function in self.functions.iter_mut().filter(|it| libraries.contains(&it.name.module)) {
            let counts = profile.get(function.name.in_profile());
            if let Some(counts) = counts.filter(|counts| function.has_shape_of(counts)) {
                function.apply_counts(counts, total, UNSEEN);
            }
        }
    }
}

fn total_work(profile: &Profile) -> f64 {
    profile.counts().map(|counts| counts.work() as f64).sum()
}

/// Keeps three bits of the number, so that a new profile leaves most units as the cache has them.
fn rounded(number: f64) -> Frequency {
    const DROPPED: u32 = f32::MANTISSA_DIGITS - 3;
    let bits = (number as f32).to_bits() + (1 << (DROPPED - 1));
    Frequency(f32::from_bits(bits >> DROPPED << DROPPED))
}
