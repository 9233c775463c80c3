//! Reads the tables that the compiler wrote for the program.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use joist_abi::profile::{Counters, Name};
use joist_abi::program as layout;
use joist_abi::service::Service;
use joist_abi::symbol::NativeForm;
use joist_term::atom::{self, StaticTable};
use joist_term::code::Entry;
use joist_term::{Atom, Term, template};

use super::ExportCell;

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
    for address in [program.install_profiler, program.install_loader] {
        // SAFETY: the compiler stores the address of such a function, or zero.
        let install = unsafe { std::mem::transmute::<usize, Option<extern "C" fn()>>(address) };
        install.inspect(|install| install());
    }
}

/// Whether the program can load code.
pub fn is_open() -> bool {
    PROGRAM.get().is_some_and(|program| program.install_loader != 0)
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

/// The value of a key of [`data`].
pub fn datum(key: Atom) -> Option<Term<'static>> {
    data().as_map()?.get(key)
}

/// Whether the build could have had this module, and left it out.
pub fn is_left_out(module: Atom) -> bool {
    // SAFETY: the compiler writes that many words.
    let words =
        PROGRAM.get().map_or(&[][..], |it| unsafe { table(it.left_out, it.left_out_count) });
    words.binary_search(&module.word()).is_ok()
}

/// The export cells of a module that compiled code goes through, in order.
pub fn cells(module: Atom) -> &'static [&'static ExportCell] {
    // SAFETY: the compiler writes that many addresses of static cells.
    let all: &[&ExportCell] = unsafe { table(installed().cells, installed().cell_count) };
    let end_of = |word| all.partition_point(|cell| cell.entry().module().word() < word);
    &all[end_of(module.word())..end_of(module.word() + 1)]
}

/// The name, shape and counters of each instrumented function.
pub(super) fn counters() -> impl Iterator<Item = (Name<'static>, u32, &'static [AtomicUsize])> {
    // SAFETY: the compiler writes that many records.
    let all: &[Counters<usize>] = unsafe { table(installed().counters, installed().counter_count) };
    all.iter().map(|record| {
        let text = |word| Term::immediate(word).atom_text().unwrap_or("");
        // SAFETY: the compiler reserves that many writable words.
        let blocks = unsafe { table(record.blocks, record.block_count) };
        (
            Name(text(record.module), text(record.name), record.arity as u8),
            record.shape as u32,
            blocks,
        )
    })
}

/// Empty in a closed program.
pub fn natives() -> &'static [Native] {
    // SAFETY: the compiler writes that many natives.
    unsafe { table(installed().natives, installed().native_count) }
}

pub fn native(module: Atom, name: Atom, arity: usize) -> Option<&'static Native> {
    let key = |native: &Native| (native.0.module, native.0.name, native.0.arity);
    let index = natives().binary_search_by_key(&(module.word(), name.word(), arity), key).ok()?;
    Some(&natives()[index])
}

/// The address of the C function of a service that takes terms. The program must be open.
pub fn service(service: Service) -> usize {
    assert!(is_open());
    // SAFETY: the compiler writes an address for each service.
    (unsafe { table(installed().services, Service::ALL.len()) })[service as usize]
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
    Some(&modules()[module_index(name)?])
}

/// Its place among the [`modules`].
pub fn module_index(name: Term<'_>) -> Option<usize> {
    const PLACES: usize = 256;
    /// The last answer for the atoms that start at each place. A search mispredicts at every step.
    static RECENT: [AtomicU32; PLACES] = [const { AtomicU32::new(0) }; PLACES];
    let recent = &RECENT[joist_abi::atom::first_place(name.word() as u64, PLACES)];
    let guess = recent.load(Relaxed) as usize;
    if modules().get(guess).is_some_and(|module| module.0.name == name.word()) {
        return Some(guess);
    }
    let found = modules().binary_search_by_key(&name.word(), |module| module.0.name).ok();
    found.inspect(|&index| recent.store(index as u32, Relaxed))
}

#[repr(transparent)]
pub struct Module(layout::Module<usize>);

impl Module {
    pub fn name(&self) -> Atom {
        Term::immediate(self.0.name)
    }

    /// Whether it is loaded when the program starts.
    pub fn is_loaded(&self) -> bool {
        self.0.flags & layout::LOADED != 0
    }

    /// Whether nothing can replace it.
    pub fn is_fixed(&self) -> bool {
        self.0.flags & layout::FIXED != 0
    }

    /// Whether it is OTP's or joist's own.
    pub fn is_system(&self) -> bool {
        self.0.flags & layout::SYSTEM != 0
    }

    /// What tells the file that an open program carries from any other.
    pub fn digest(&self) -> [u8; 16] {
        self.0.digest
    }

    pub fn exports(&self) -> &'static [Export] {
        // SAFETY: the compiler writes that many exports.
        unsafe { table(self.0.exports, self.0.export_count) }
    }

    pub fn export(&self, name: Term<'_>, arity: usize) -> Option<&'static Export> {
        let exports = self.exports();
        let key = |export: &Export| (export.0.name, export.arity());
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
        usize::from(self.0.arity_and_place as u8)
    }

    /// Its place in what `module_info` lists.
    pub fn place(&self) -> usize {
        self.0.arity_and_place >> u8::BITS
    }

    /// `None` if the function was not compiled.
    pub fn entry(&self) -> Option<&'static Entry> {
        // SAFETY: the compiler stores the address of a static entry, or zero.
        unsafe { optional_entry(self.0.entry) }
    }
}

/// A function that the runtime supplies in place of a module's own code.
#[repr(transparent)]
pub struct Native(layout::Native<usize>);

impl Native {
    /// Its module, name and arity.
    pub fn name(&self) -> (Atom, Atom, usize) {
        (Term::immediate(self.0.module), Term::immediate(self.0.name), self.0.arity)
    }

    /// The address of a form's C function or entry, or 0.
    pub fn form(&self, form: NativeForm) -> usize {
        match form {
            NativeForm::Leaf => self.0.leaf,
            NativeForm::Attempt => self.0.attempt,
            NativeForm::Suspending => self.0.suspending,
        }
    }

    /// `None` if it has only a leaf form.
    pub fn entry(&self) -> Option<&'static Entry> {
        // SAFETY: the compiler stores the addresses of static entries, or zeros.
        unsafe { optional_entry(self.0.suspending).or(optional_entry(self.0.replacement)) }
    }
}

/// # Safety
/// The address is zero, or that of a static entry.
unsafe fn optional_entry(address: usize) -> Option<&'static Entry> {
    // SAFETY: the caller's promise.
    (address != 0).then(|| unsafe { Entry::at(address) })
}
