//! Gives loaded bytecode the words that it imports.

use std::collections::BTreeSet;
use std::sync::Arc;

use joist_frontend::Beam;
use joist_interpreter::Stored;
use joist_ir::FunctionName;
use joist_ir::bytecode::Import;
use joist_term::atom::{MAX_ATOMS, count};
use joist_term::{Atom, Term};
use joist_vm::code::{find_entry, program};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use crate::code::Code;
use crate::translate::{Bytecode, Variant};

pub fn atom(atom: &joist_ir::Atom) -> Atom {
    Term::intern(atom.as_str()).expect("the front end refuses an atom that is too long")
}

/// As on OTP, a module's atoms exist before any of its code runs. A full table would end the
/// program, so they may take only half of the room that is left.
pub fn intern_atoms(beam: &Beam) -> Result<(), String> {
    let is_new = |text: &joist_ir::Atom| Term::existing_atom(text.as_str()).is_none();
    let new: FxHashSet<_> = beam.atoms_with_fun_names().into_iter().filter(is_new).collect();
    if new.len() > MAX_ATOMS.saturating_sub(count()) / 2 {
        return Err("is beyond a limit: the atom table has no room for its atoms".into());
    }
    new.iter().for_each(|text| _ = atom(text));
    Ok(())
}

/// Calls `link` with the bytecode, as a part of `code`.
pub fn with_imports<Result>(
    bytecode: &Bytecode,
    code: &Arc<Code>,
    variant: Variant,
    link: impl FnOnce(Stored<'_>) -> Result,
) -> Result {
    let words: Vec<_> = bytecode.imports.iter().map(|import| word(import, code, variant)).collect();
    // SAFETY: the emitter wrote the bytes for this machine. Each word lives for ever, or else is an
    // entry of `code`, which outlives its functions.
    link(unsafe { Stored::new(bytecode.bytes.as_ptr(), words.as_ptr()) })
}

fn word(import: &Import, code: &Arc<Code>, variant: Variant) -> usize {
    let parts = |name: &FunctionName| (atom(&name.module), atom(&name.name), name.arity.into());
    match import {
        Import::Atom(text) => atom(text).word(),
        Import::File(name) => file_name(name).as_ptr() as usize,
        Import::Local(name) if variant == Variant::Traced => {
            code.local_probe(atom(&name.name), name.arity.into()).address()
        }
        Import::Local(name) => code.function(atom(&name.name), name.arity.into()).address(),
        Import::Remote(name) => {
            let (module, name, arity) = parts(name);
            find_entry(module, name, arity).address()
        }
        Import::Closure(name) => code.closure(name).address(),
        Import::Native(form, name) => {
            let (module, name, arity) = parts(name);
            let address = program::native(module, name, arity).map(|native| native.form(*form));
            address.filter(|&address| address != 0).expect("the translator names only natives")
        }
        Import::Service(service) => program::service(*service),
    }
}

/// The name with a zero byte after it. Stack traces may point to it for ever.
fn file_name(name: &str) -> &'static [u8] {
    static NAMES: Mutex<BTreeSet<&'static [u8]>> = Mutex::new(BTreeSet::new());
    let (name, mut names) = ([name.as_bytes(), &[0]].concat(), NAMES.lock());
    names.get(&name[..]).copied().unwrap_or_else(|| {
        let kept = &*name.leak();
        names.insert(kept);
        kept
    })
}
