//! The tables that describe a whole program to the runtime. All of them are read-only.

/// The record at [`symbol::PROGRAM`](crate::symbol::PROGRAM).
#[repr(C)]
pub struct Program<Word> {
    /// The [`Entry`](crate::code::Entry) of the first process, which is given the command line's
    /// arguments as a list of strings.
    pub start: Word,
    /// A literal that the build made for the boot module, such as applications and configuration.
    /// It is a template, as for [`BuildLiteral`](crate::service::Service::BuildLiteral).
    pub data: Word,
    /// [`Module`]s in the order of their names' words.
    pub modules: Word,
    pub module_count: Word,
    /// An open-addressed table of atom words: see [`first_place`](crate::atom::first_place).
    pub atom_words: Word,
    /// For each place of that table, a `u32`: the offset of the atom's text in `atom_texts`.
    pub atom_offsets: Word,
    /// Each text is its length in bytes, as a little-endian `u16`, and then its UTF-8.
    pub atom_texts: Word,
    /// The length of the atom table, a power of two.
    pub atom_places: Word,
    pub atom_count: Word,
    /// The addresses of all [`Closure`](crate::code::Closure)s, for decoding funs.
    pub closures: Word,
    pub closure_count: Word,
    /// The words, in rising order, of the modules that the build could have had and left out.
    pub left_out: Word,
    pub left_out_count: Word,
    /// This and the following are 0 in a closed program. In an open one this is
    /// [`INSTALL_LOADER`](crate::symbol::INSTALL_LOADER).
    pub install_loader: Word,
    /// The addresses of all [`ExportCell`](crate::code::ExportCell)s, in the order of their
    /// modules' words, their names' words and their arities.
    pub cells: Word,
    pub cell_count: Word,
    /// [`Native`]s, in the same order.
    pub natives: Word,
    pub native_count: Word,
    /// The address of each [`Service`](crate::service::Service), in the order of their numbers.
    pub services: Word,
    /// This and the following are 0 unless the program is instrumented. Then this is
    /// [`INSTALL_PROFILER`](crate::symbol::INSTALL_PROFILER).
    pub install_profiler: Word,
    /// The [`Counters`](crate::profile::Counters) of each native function.
    pub counters: Word,
    pub counter_count: Word,
}

#[repr(C)]
pub struct Module<Word> {
    pub name: Word,
    /// [`Export`]s in the order of their names' words, then of their arities.
    pub exports: Word,
    pub export_count: Word,
    /// A template for a list of pairs: what `module_info` gives besides the name and the exports.
    pub info: Word,
    /// The bits below.
    pub flags: Word,
    /// In an open program, what tells the `.beam` file that it carries from any other.
    pub digest: [u8; 16],
}

/// The module is loaded when the program starts.
pub const LOADED: usize = 1;
/// Calls to it do not go through export cells, so nothing can replace it.
pub const FIXED: usize = 2;
/// It is OTP's or joist's own.
pub const SYSTEM: usize = 4;

#[repr(C)]
pub struct Export<Word> {
    pub name: Word,
    /// The low byte is the arity. Above it is the export's place in what `module_info` lists.
    pub arity_and_place: Word,
    /// The address of an [`Entry`](crate::code::Entry), or 0 if the function was not compiled.
    pub entry: Word,
}

/// A function that the runtime supplies in place of a module's own code.
#[repr(C)]
pub struct Native<Word> {
    pub module: Word,
    pub name: Word,
    pub arity: Word,
    /// The C functions of these [forms](crate::symbol::NativeForm), or 0.
    pub leaf: Word,
    pub attempt: Word,
    /// The entry of its suspending form, or 0.
    pub suspending: Word,
    /// If it has no form: the entry of the Erlang function that overrides it.
    pub replacement: Word,
}
