//! The versions of each module: its current code, its old code, and what is on its way in or out.
//!
//! Cells and lambdas are bound under the read lock, and unbound under the write lock. So no cell
//! leads to old code, and no lambda to code that is being purged.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, LazyLock};

use joist_abi::symbol::NativeForm;
use joist_frontend::Beam;
use joist_term::code::Entry;
use joist_term::prelude::*;
use joist_vm::code::{Compiled, ExportCell, FoundLambda, LambdaId, PRELOADED, Registry, program};
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use crate::code::Code;

#[derive(Default)]
pub struct Versions {
    pub current: Option<Arc<Code>>,
    pub old: Option<Arc<Code>>,
    /// It becomes current if its `on_load` function succeeds.
    pub pending: Option<Arc<Code>>,
    /// The old or the pending version, while processes are checked for it.
    pub purging: Option<Arc<Code>>,
    pub has_had_code: bool,
    /// Kept for ever, since it may be loaded again.
    built_in: Option<Arc<Code>>,
    /// The cells that the build did not make.
    cells: FxHashMap<(Atom, usize), &'static ExportCell>,
}

/// A module has no entry here until something needs more than the program's tables.
static TABLE: LazyLock<RwLock<FxHashMap<Atom, Versions>>> = LazyLock::new(RwLock::default);

/// Whether any module that was loaded at the start has been replaced or deleted.
static HAS_REPLACED: AtomicBool = AtomicBool::new(false);

/// For each of the program's modules, whether anything has called it or asked if it is loaded.
static IS_USED: LazyLock<Vec<AtomicBool>> =
    LazyLock::new(|| program::modules().iter().map(|_| AtomicBool::new(false)).collect());

/// Whether the module is loaded only because the build compiled it.
pub fn is_unused(module: Atom) -> bool {
    program::module_index(module).is_some_and(|index| {
        let compiled = &program::modules()[index];
        compiled.is_loaded() && !compiled.is_fixed() && !IS_USED[index].load(Relaxed)
    })
}

pub fn note_use(module: Atom) {
    let flag = program::module_index(module).map(|index| &IS_USED[index]);
    // Most calls only read, which keeps the line in every core's cache.
    flag.filter(|flag| !flag.load(Relaxed)).inspect(|flag| flag.store(true, Relaxed));
}

impl Versions {
    fn at_start(module: Atom) -> Self {
        let loaded = program::module(module).filter(|module| module.is_loaded());
        let built_in = loaded.map(|module| Arc::new(Code::built_in(module, None)));
        Self { current: built_in.clone(), built_in, ..Self::default() }
    }

    /// A version from the file that the program carries. It has the compiled code, unless that is
    /// in use as another version.
    pub fn carried(&mut self, module: &'static program::Module, beam: Option<Beam>) -> Arc<Code> {
        if self.all().any(|code| code.built_in.is_some()) {
            return Arc::new(Code::carried(module, beam));
        }
        self.built_in.get_or_insert_with(|| Arc::new(Code::built_in(module, beam))).clone()
    }

    /// OTP would not have loaded a module that nothing has used. So when other code may take its
    /// place, it is as if it had never been loaded.
    pub fn forget_if_unused(&mut self, module: Atom) {
        if is_unused(module) {
            self.current = None;
            HAS_REPLACED.store(true, Release);
        }
        note_use(module);
    }

    /// The newest first.
    pub fn all(&self) -> impl Iterator<Item = &Arc<Code>> {
        [&self.pending, &self.current, &self.old].into_iter().flatten()
    }

    /// Makes the current code old, if there is any. There must be no old code.
    pub fn replace(&mut self, module: Atom, new: Option<Arc<Code>>) {
        note_use(module);
        if let Some(replaced) = std::mem::replace(&mut self.current, new) {
            assert!(self.old.is_none());
            self.has_had_code = true;
            HAS_REPLACED.fetch_or(is_loaded_at_start(module), Release);
            self.old = Some(replaced);
        }
        // The new code may be the same, and then its funs must not run the old.
        self.old.iter().for_each(|old| old.unbind_lambdas());
        self.old.iter().for_each(|old| old.probes.set_watched(false));
        self.unbind_cells(module);
    }

    pub fn unbind_cells(&self, module: Atom) {
        program::cells(module).iter().chain(self.cells.values()).for_each(|cell| cell.unbind());
    }
}

fn is_loaded_at_start(module: Atom) -> bool {
    program::module(module).is_some_and(program::Module::is_loaded)
}

/// Whether the program's tables tell all there is about the module's current code.
fn is_as_built(module: Atom) -> bool {
    let is_unchanged = |module: &program::Module| module.is_fixed() || !HAS_REPLACED.load(Acquire);
    program::module(module).is_some_and(|module| module.is_loaded() && is_unchanged(module))
}

/// OTP's preloaded modules are always listed as loaded, though one that the program only carries
/// waits for its first use. This ends the wait, so that a pattern finds their functions.
pub fn load_preloaded() {
    change(|table| {
        for (name, module) in
            PRELOADED.into_iter().filter_map(|it| Some((it, program::module(it)?)))
        {
            let versions = table.of(name);
            if versions.all().next().is_none() && !versions.has_had_code {
                let code = versions.carried(module, None);
                versions.replace(name, Some(code));
            }
        }
    });
}

/// Changes the versions of several modules at once. `action` is given a way to each.
pub fn change<Result>(action: impl FnOnce(&mut Table) -> Result) -> Result {
    action(&mut Table(&mut TABLE.write()))
}

pub struct Table<'a>(&'a mut FxHashMap<Atom, Versions>);

impl Table<'_> {
    pub fn of(&mut self, module: Atom) -> &mut Versions {
        self.0.entry(module).or_insert_with(|| Versions::at_start(module))
    }
}

/// `None` if the module has never had any code.
pub fn read<Result>(
    module: Atom,
    action: impl FnOnce(&Versions) -> Option<Result>,
) -> Option<Result> {
    let mut table = TABLE.read();
    if !table.contains_key(&module) && is_loaded_at_start(module) {
        drop(table);
        change(|table| _ = table.of(module));
        table = TABLE.read();
    }
    action(table.get(&module)?)
}

/// The caller may keep it only while its own process runs, since a purge waits for no more.
pub fn current(module: Atom) -> Option<Arc<Code>> {
    read(module, |versions| versions.current.clone())
}

pub struct Modules;

impl Registry for Modules {
    fn is_loaded(&self, module: Atom) -> bool {
        note_use(module);
        is_as_built(module) || current(module).is_some()
    }

    fn loaded(&self) -> Vec<Atom> {
        let (mut loaded, table) = (Compiled.loaded(), TABLE.read());
        loaded.retain(|module| !table.contains_key(module));
        loaded.extend(table.iter().filter(|it| it.1.current.is_some()).map(|it| *it.0));
        loaded
    }

    fn has_old_code(&self, module: Atom) -> bool {
        TABLE.read().get(&module).is_some_and(|versions| versions.old.is_some())
    }

    fn is_exported(&self, module: Atom, name: Atom, arity: usize) -> bool {
        match is_as_built(module) {
            true => Compiled.is_exported(module, name, arity),
            false => current(module).is_some_and(|code| code.is_exported(name, arity)),
        }
    }

    fn entry(&self, module: Atom, name: Atom, arity: usize) -> &'static Entry {
        let native = program::native(module, name, arity);
        let suspending = native.filter(|native| native.form(NativeForm::Suspending) != 0);
        let fixed = program::module(module).filter(|module| module.is_fixed());
        let compiled = || fixed?.export(name, arity)?.entry();
        suspending.and_then(program::Native::entry).or_else(compiled).unwrap_or_else(|| {
            let (cells, key) = (program::cells(module), (name.word(), arity));
            let key_of =
                |cell: &&'static ExportCell| (cell.entry().name().word(), cell.entry().arity());
            let cell = cells.binary_search_by_key(&key, key_of).ok().map(|index| cells[index]);
            let known = || TABLE.read().get(&module)?.cells.get(&(name, arity)).copied();
            let new = |table: &mut Table| {
                let cell = table.of(module).cells.entry((name, arity));
                *cell.or_insert_with(|| ExportCell::leak(module, name, arity as u8))
            };
            cell.or_else(known).unwrap_or_else(|| change(new)).entry()
        })
    }

    fn bind(&self, cell: &'static ExportCell) -> bool {
        let (name, arity) = (cell.entry().name(), cell.entry().arity());
        // A fun of a private native is an external one, as `zlib`'s of `inflate_nif/4` is.
        let native = program::native(cell.entry().module(), name, arity);
        let is_native = native.is_some_and(|native| native.form(NativeForm::Leaf) != 0);
        let bind = |versions: &Versions| {
            let code = versions.current.as_ref();
            let code = code.filter(|code| is_native || code.is_exported(name, arity))?;
            note_use(code.name);
            cell.bind(match code.probes.is_watched() {
                true => code.remote_probe(name, arity),
                false => code.function(name, arity),
            });
            Some(())
        };
        read(cell.entry().module(), bind).is_some()
    }

    fn lambda(&self, id: LambdaId) -> FoundLambda {
        let find = |versions: &Versions| {
            let code = versions.all().find(|code| code.has_lambda(id))?;
            note_use(id.module);
            match versions.purging.as_ref().is_some_and(|purging| Arc::ptr_eq(purging, code)) {
                true => Some(FoundLambda::Undecided),
                false => code.bind_lambda(id).map(FoundLambda::Ready),
            }
        };
        read(id.module, find).unwrap_or(FoundLambda::Absent)
    }

    fn info<'h>(&self, heap: Heap<'h>, module: Atom, item: Atom) -> Option<Term<'h>> {
        current(module)?.info(heap, item)
    }

    fn versions(&self, module: Atom) -> [Option<u32>; 3] {
        let numbers = |it: &Versions| {
            Some([&it.pending, &it.current, &it.old].map(|code| Some(code.as_ref()?.version)))
        };
        read(module, numbers).unwrap_or_default()
    }

    fn records(&self, module: Atom) -> Term<'static> {
        match is_as_built(module) {
            true => Compiled.records(module),
            false => current(module).map_or(Term::NIL, |code| code.records()),
        }
    }
}
