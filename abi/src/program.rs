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
}

#[repr(C)]
pub struct Module<Word> {
    pub name: Word,
    /// [`Export`]s in the order of their names' words, then of their arities.
    pub exports: Word,
    pub export_count: Word,
    /// A template for a list of pairs: what `module_info` gives besides the name and the exports.
    pub info: Word,
}

#[repr(C)]
pub struct Export<Word> {
    pub name: Word,
    pub arity: Word,
    /// The address of an [`Entry`](crate::code::Entry), or 0 if the function was pruned.
    pub entry: Word,
}
