//! Reads the tables that the compiler wrote for the program.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;

use joist_abi::program as layout;
use joist_term::atom::{self, StaticTable};
use joist_term::code::Entry;
use joist_term::{Atom, Term, template};

static PROGRAM: OnceLock<&'static layout::Program<usize>> = OnceLock::new();

/// Makes the program's modules and atoms known. Until then there are none.
///
/// # Safety
/// The compiler wrote the tables, for the code that is linked into this executable.
pub unsafe fn install(program: &'static layout::Program<usize>) {
    PROGRAM.get_or_init(|| program);
    // SAFETY: the compiler writes both arrays with `atom_places` elements, and texts as the
    // offsets say.
    let atoms = unsafe {
        StaticTable::new(
            table(program.atom_words, program.atom_places),
            table(program.atom_offsets, program.atom_places),
            program.atom_texts as *const u8,
        )
    };
    atom::install_program_atoms(atoms, program.atom_count);
}

fn installed() -> &'static layout::Program<usize> {
    PROGRAM.get().expect("the program is installed before it runs")
}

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
    unsafe { Entry::at(installed().start) }
}

/// The literal that the build made for the boot module.
pub fn data() -> Term<'static> {
    static BUILT: AtomicUsize = AtomicUsize::new(0);
    // SAFETY: the compiler stores a static template, and the cell serves only for this.
    unsafe { template::build_once(&BUILT, Term::from_word(installed().data)) }
}

/// The entries of all local funs.
pub fn lambdas() -> &'static [&'static Entry] {
    // SAFETY: the compiler writes that many addresses of static closures.
    PROGRAM.get().map_or(&[], |program| unsafe { table(program.closures, program.closure_count) })
}

pub fn modules() -> &'static [Module] {
    // SAFETY: the compiler writes that many modules.
    PROGRAM.get().map_or(&[], |program| unsafe { table(program.modules, program.module_count) })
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
        (self.0.entry != 0).then(|| unsafe { Entry::at(self.0.entry) })
    }
}
