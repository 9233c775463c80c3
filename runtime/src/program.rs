//! Reads the tables that the compiler wrote for the program.

use std::sync::atomic::AtomicUsize;

use joist_abi::code;
use joist_abi::program as layout;

use crate::atom::StaticTable;
use crate::prelude::*;
use crate::term::template;

pub type Entry = code::Entry<usize>;
pub type Closure = code::Closure<usize>;

#[cfg(not(test))]
unsafe extern "C" {
    #[link_name = "joist_program_abi_1"]
    safe static PROGRAM: layout::Program<usize>;
}

#[cfg(test)]
// SAFETY: every field is an integer, and zero counts describe a program with nothing in it.
static PROGRAM: layout::Program<usize> = unsafe { std::mem::zeroed() };

/// # Safety
/// Unless `length` is 0, that many static records lie at `address`.
unsafe fn table<T>(address: usize, length: usize) -> &'static [T] {
    if length == 0 {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(address as *const T, length) }
}

/// The function that the first process runs.
pub fn start() -> &'static Entry {
    // SAFETY: the compiler stores the address of a static entry.
    unsafe { &*(PROGRAM.start as *const Entry) }
}

/// The literal that the build made for the boot module.
pub fn data() -> Term<'static> {
    static BUILT: AtomicUsize = AtomicUsize::new(0);
    // SAFETY: the compiler stores a static template.
    template::build_once(&BUILT, unsafe { Term::from_word(PROGRAM.data) })
}

pub fn atom_count() -> usize {
    PROGRAM.atom_count
}

#[inline]
pub fn atoms() -> StaticTable {
    // SAFETY: the compiler writes both arrays with `atom_places` elements, and texts as the
    // offsets say.
    unsafe {
        StaticTable::new(
            table(PROGRAM.atom_words, PROGRAM.atom_places),
            table(PROGRAM.atom_offsets, PROGRAM.atom_places),
            PROGRAM.atom_texts as *const u8,
        )
    }
}

/// The descriptors of all local funs.
pub fn closures() -> &'static [&'static Closure] {
    // SAFETY: the compiler writes that many addresses of static closures.
    unsafe { table(PROGRAM.closures, PROGRAM.closure_count) }
}

pub fn modules() -> &'static [Module] {
    // SAFETY: the compiler writes that many modules.
    unsafe { table(PROGRAM.modules, PROGRAM.module_count) }
}

pub fn module(name: Term<'_>) -> Option<&'static Module> {
    let modules = modules();
    let index = modules.binary_search_by_key(&name.word(), |module| module.0.name).ok()?;
    Some(&modules[index])
}

#[repr(transparent)]
pub struct Module(layout::Module<usize>);

impl Module {
    pub fn name(&self) -> Atom {
        Term::immediate(self.0.name)
    }

    pub fn exports(&self) -> &'static [Export] {
        // SAFETY: the compiler writes that many exports.
        unsafe { table(self.0.exports, self.0.export_count) }
    }

    pub fn export(&self, name: Term<'_>, arity: usize) -> Option<&'static Export> {
        let exports = self.exports();
        let key = |export: &Export| (export.0.name, export.0.arity);
        Some(&exports[exports.binary_search_by_key(&(name.word(), arity), key).ok()?])
    }

    /// The template of the pairs that `module_info` gives besides the name and the exports.
    pub fn info_template(&self) -> Term<'static> {
        // SAFETY: the compiler stores a static literal.
        unsafe { Term::from_word(self.0.info) }
    }
}

#[repr(transparent)]
pub struct Export(layout::Export<usize>);

impl Export {
    pub fn name(&self) -> Atom {
        Term::immediate(self.0.name)
    }

    pub fn arity(&self) -> usize {
        self.0.arity
    }

    /// `None` if the function was pruned.
    pub fn entry(&self) -> Option<&'static Entry> {
        // SAFETY: the compiler stores the address of a static entry, or zero.
        unsafe { (self.0.entry as *const Entry).as_ref() }
    }
}
