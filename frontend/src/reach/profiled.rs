//! What a profile changes: which functions are native, and which an open program compiles at all.
//!
//! It is applied once the search is done, so it never decides whether a function exists.

use joist_abi::profile::{Counts, Profile};
use joist_ir::ssa::Function;
use joist_ir::{Atom, FunctionName};
use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::{Facts, Reference, Use};
use super::{Reason, Search};
use crate::{Error, Provenance};

/// The functions that ran least stay bytecode, up to this share of all that ran.
const COLD_SHARE: f64 = 0.001;

/// So does any with fewer calls, which matters in a short run.
const MIN_HOT_CALLS: u64 = 8;

/// Tells the counts of a function that is worth native code.
fn heat_test(profile: &Profile) -> impl Fn(&Counts) -> bool {
    let mut works: Vec<u64> = profile.counts().map(Counts::work).collect();
    works.sort_unstable();
    let mut allowed = works.iter().map(|&work| work as f64).sum::<f64>() * COLD_SHARE;
    let least = works.into_iter().find(|&work| {
        allowed -= work as f64;
        allowed < 0.0
    });
    move |counts| counts.calls >= MIN_HOT_CALLS && Some(counts.work()) >= least
}

fn counts<'p>(profile: &'p Profile, name: &FunctionName) -> Option<&'p Counts> {
    profile.get(name.in_profile())
}

impl Search<'_> {
    /// Adds the exports that an open program loaded as it ran, in the modules that were hot.
    pub(super) fn add_profiled(&mut self, profile: &Profile) -> Result<(), Error> {
        let (mut names, mut hot) = (Vec::new(), FxHashSet::<Atom>::default());
        let is_hot = heat_test(profile);
        for ((module, name, arity), counts) in profile.functions() {
            let name = FunctionName::new(module.as_str(), name.as_str(), arity);
            hot.extend((is_hot(counts)).then(|| name.module.clone()));
            names.push(name);
        }
        names.retain(|name| hot.contains(&name.module));
        self.library.load(names.iter().map(|name| &name.module))?;
        for name in names {
            if self.library.get(&name.module).is_some_and(|it| it.beam.is_exported(&name)) {
                self.add(&name, Reason::Profile, None);
            }
        }
        Ok(())
    }

    /// Replaces the guess of what is cold. The guess still holds for code that is newer than the
    /// profile, and for what `--keep` names.
    pub(super) fn cool_by_profile(&mut self, profile: &Profile) {
        let has_heat = heat_test(profile);
        let is_hot = |name: &FunctionName| counts(profile, name).is_some_and(&has_heat);
        let is_trusted_guess = |function: &Function| {
            let FunctionName { module, name, arity } = &function.name;
            let mut kept = self.request.keep.iter().filter(|keep| keep.module == *module);
            kept.any(|keep| keep.function.as_ref().is_none_or(|it| *it == (name.clone(), *arity)))
                || counts(profile, &function.name)
                    .is_some_and(|it| !it.blocks.is_empty() && !function.has_shape_of(it))
        };
        let guessed = self.reached_from(is_trusted_guess, |_, to| !self.cold.contains(&to.name));
        // The maker of a hot fun can have it inlined into the loop that calls it.
        let makes_hot_fun = |facts: &Facts| {
            facts.references.iter().any(|it| it.how == Use::Lambda && is_hot(&it.name))
        };
        let is_cold = |(Function { name, .. }, facts): &&(Function, Facts)| {
            !(is_hot(name) || makes_hot_fun(facts) || guessed.contains(name))
        };
        self.cold = self.functions.iter().filter(is_cold).map(|it| it.0.name.clone()).collect();
    }

    /// The functions that never ran, and that an open program can leave to its loader.
    pub(super) fn unused(&self, profile: &Profile) -> Vec<FunctionName> {
        let is_loadable = |name: &FunctionName| {
            let module = self.library.get(&name.module);
            module.is_some_and(|it| it.location.provenance != Provenance::Runtime)
                && !self.library.natives().contains(name)
                && !self.library.overridden().any(|overridden| overridden == name)
                && !self.on_load.contains(name)
                && !self.request.roots.contains(name)
                && !super::heat::runs_at_start(name)
        };
        let is_needed = |Function { name, .. }: &Function| {
            counts(profile, name).is_some() || !self.cold.contains(name) || !is_loadable(name)
        };
        // Only a remote call can find a function that the loader has.
        let is_bound = |from: &FunctionName, to: &Reference| {
            let module = self.library.get(&to.name.module);
            to.how == Use::Lambda
                || from.module == to.name.module
                || !module.is_some_and(|module| module.beam.is_exported(&to.name))
        };
        let needed = self.reached_from(is_needed, is_bound);
        let names = self.functions.iter().map(|function| &function.0.name);
        names.filter(|name| !needed.contains(name)).cloned().collect()
    }

    /// The functions that `is_root` picks, and those that they lead to by followed references.
    fn reached_from(
        &self,
        is_root: impl Fn(&Function) -> bool,
        follows: impl Fn(&FunctionName, &Reference) -> bool,
    ) -> FxHashSet<FunctionName> {
        let facts: FxHashMap<_, _> = self.functions.iter().map(|it| (&it.0.name, &it.1)).collect();
        let roots = self.functions.iter().filter(|it| is_root(&it.0));
        let mut pending: Vec<&FunctionName> = roots.map(|it| &it.0.name).collect();
        let mut reached = FxHashSet::default();
        while let Some(name) = pending.pop() {
            if let Some(facts) = facts.get(name).filter(|_| reached.insert(name.clone())) {
                let followed = facts.references.iter().filter(|to| follows(name, to));
                pending.extend(followed.map(|to| &to.name));
            }
        }
        reached
    }
}
