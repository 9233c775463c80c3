//! Which modules are loaded, and what they export.
//!
//! In a closed program that is what the build compiled. An open one installs its loader instead.

use std::sync::OnceLock;

use joist_term::code::{Closure, Entry};

use super::{ExportCell, program, stubs};
use crate::prelude::*;

/// What tells a lambda from all others, as a fun's external form has it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LambdaId {
    pub module: Atom,
    pub module_md5: [u8; 16],
    pub index: u32,
    pub checksum: u32,
    pub arity: usize,
    pub captures: usize,
}

impl LambdaId {
    /// `None` for the entry of a named function.
    pub fn of(entry: &'static Entry) -> Option<Self> {
        let &Closure { index, checksum, module_md5, .. } = entry.as_closure()?;
        let (module, arity, captures) = (entry.module(), entry.arity(), entry.captures());
        Some(Self { module, module_md5, index, checksum, arity, captures })
    }
}

pub enum FoundLambda {
    /// The descriptor of its funs, which lives for ever.
    Ready(&'static Entry),
    /// Its code is being purged, which may yet be called off.
    Undecided,
    Absent,
}

pub trait Registry: Sync {
    fn is_loaded(&self, module: Atom) -> bool;

    fn loaded(&self) -> Vec<Atom>;

    fn has_old_code(&self, module: Atom) -> bool;

    fn is_exported(&self, module: Atom, name: Atom, arity: usize) -> bool;

    /// What a remote call goes to, now and after any load. It lives for ever.
    fn entry(&self, module: Atom, name: Atom, arity: usize) -> &'static Entry;

    /// Binds a cell to its function, if that is loaded and exported.
    fn bind(&self, cell: &'static ExportCell) -> bool;

    fn lambda(&self, id: LambdaId) -> FoundLambda;

    /// An item of a loaded module's `module_info`. Its attributes and its compiler's options may
    /// come as binaries in the external format.
    fn info<'h>(&self, heap: Heap<'h>, module: Atom, item: Atom) -> Option<Term<'h>>;

    /// A list that has the definitions of the module's native records, and maybe others.
    fn records(&self, module: Atom) -> Term<'static>;

    /// The numbers of the module's pending, current and old versions. The build's version is 0.
    fn versions(&self, _module: Atom) -> [Option<u32>; 3] {
        [None, Some(0), None]
    }
}

static REGISTRY: OnceLock<&'static dyn Registry> = OnceLock::new();

/// Only the first call takes effect. It must come before any process runs.
pub fn install_registry(registry: &'static dyn Registry) {
    REGISTRY.get_or_init(|| registry);
}

#[inline]
pub fn registry() -> &'static dyn Registry {
    REGISTRY.get().copied().unwrap_or(&Compiled)
}

/// The code that the build compiled.
pub struct Compiled;

impl Registry for Compiled {
    fn is_loaded(&self, module: Atom) -> bool {
        program::module(module).is_some_and(program::Module::is_loaded)
    }

    fn loaded(&self) -> Vec<Atom> {
        let loaded = program::modules().iter().filter(|module| module.is_loaded());
        loaded.map(program::Module::name).collect()
    }

    fn has_old_code(&self, _: Atom) -> bool {
        false
    }

    fn is_exported(&self, module: Atom, name: Atom, arity: usize) -> bool {
        program::module(module).and_then(|module| module.export(name, arity)).is_some()
    }

    fn entry(&self, module: Atom, name: Atom, arity: usize) -> &'static Entry {
        let export = program::module(module).and_then(|module| module.export(name, arity));
        let stub = || stubs::function_entry(module, name, arity, export.is_some());
        export.and_then(program::Export::entry).unwrap_or_else(stub)
    }

    fn bind(&self, _: &'static ExportCell) -> bool {
        false
    }

    fn lambda(&self, id: LambdaId) -> FoundLambda {
        let is_it = |entry: &&&'static Entry| {
            entry.module() == id.module && LambdaId::of(entry) == Some(id)
        };
        let found = program::lambdas().iter().find(is_it);
        found.map_or(FoundLambda::Absent, |entry| FoundLambda::Ready(entry))
    }

    fn info<'h>(&self, heap: Heap<'h>, module: Atom, item: Atom) -> Option<Term<'h>> {
        let module = program::module(module)?;
        if let atom!("exports") | atom!("functions") = item {
            let mut exports = vec![Term::NIL; module.exports().len()];
            for export in module.exports() {
                exports[export.place()] = heap.tuple(&[export.name(), Term::count(export.arity())]);
            }
            return Some(heap.list(exports));
        }
        let mut pairs = module.info_template().iter().filter_map(Term::as_array);
        pairs.find(|&[key, _]| key == item).map(|[_, template]| heap.instantiate(template))
    }

    fn records(&self, _: Atom) -> Term<'static> {
        program::datum(atom!("records")).unwrap_or(Term::NIL)
    }
}
