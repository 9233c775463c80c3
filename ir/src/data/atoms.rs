//! The word of each atom in a program.

use std::collections::BTreeMap;

use joist_abi::{WordSize, atom};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ssa::Program;
use crate::{Atom, FunctionName};

/// Lowering uses these atoms, whether or not the program mentions them.
const IMPLIED: [&str; 2] = ["false", "true"];

pub(crate) struct AtomWords {
    word: WordSize,
    /// Every atom of the program, in the order of their texts.
    pub all: Vec<Atom>,
    /// The atoms whose word collided with another's. On a 64-bit target there is hardly ever one.
    pub displaced: BTreeMap<Atom, u64>,
}

impl AtomWords {
    pub fn new(program: &Program, word: WordSize) -> Self {
        let mut all: Vec<Atom> = atoms_of(program).into_iter().cloned().collect();
        all.extend(IMPLIED.map(Atom::new));
        all.sort_unstable();
        all.dedup();

        let mut owners = FxHashMap::default();
        for text in &all {
            owners.entry(atom::word(text.as_str(), word)).or_insert(text);
        }
        let mut displaced = BTreeMap::new();
        for text in &all {
            let mut candidate = atom::word(text.as_str(), word);
            while *owners.entry(candidate).or_insert(text) != text {
                candidate = atom::next(candidate, word);
                displaced.insert(text.clone(), candidate);
            }
        }
        Self { word, all, displaced }
    }

    pub fn word_of(&self, text: &Atom) -> u64 {
        self.displaced.get(text).copied().unwrap_or_else(|| atom::word(text.as_str(), self.word))
    }
}

fn atoms_of(program: &Program) -> FxHashSet<&Atom> {
    let mut atoms = FxHashSet::default();
    let mut names: Vec<&FunctionName> = program.externals.iter().map(|each| &each.name).collect();
    let mut constants = vec![&program.data];
    if let Some(open) = &program.open {
        atoms.extend(&open.atoms);
        names.extend(open.natives.keys());
    }
    for module in &program.modules {
        atoms.insert(&module.name);
        atoms.extend(module.exports.iter().map(|export| &export.0));
        constants.push(&module.info);
    }
    for function in &program.functions {
        names.push(&function.name);
        names.extend(function.sites.values().map(|site| &site.function));
        constants.extend(function.constants());
    }
    names.dedup();
    atoms.extend(names.into_iter().flat_map(|name| [&name.module, &name.name]));
    for constant in constants {
        constant.walk(&mut |part| atoms.extend(part.as_atom()));
    }
    atoms
}
