//! The one object that belongs to a program as a whole: the tables of `joist_abi::program`, and
//! the entries of functions that have no generated code.

use joist_abi::profile::Counters;
use joist_abi::program::{
    Export, FIXED, LOADED, Module as ModuleRecord, Program as ProgramRecord, SYSTEM,
};
use joist_abi::symbol::{self, NativeForm};
use joist_abi::{WordSize, atom, offset, size};
use rustc_hash::FxHashSet;

use super::{AtomWords, Blob, Literals, Object};
use crate::FunctionName;
use crate::frame::{self, Linkage, Operand, SymbolKind};
use crate::ssa::{External, ExternalKind, Function, Module, Program};

pub(crate) fn program_tables(
    program: &Program,
    atoms: &AtomWords,
    word: WordSize,
    instrumented: Option<Vec<&Function>>,
) -> frame::Module {
    let mut object = Object::new(word, program, atoms);
    let (absent, externals): (Vec<_>, Vec<_>) =
        program.externals.iter().partition(|external| external.kind.is_absent());
    let stubs = absent.into_iter().filter(|_| program.open.is_none());
    stubs.chain(externals.clone()).for_each(|external| define_external(&mut object, external));
    let functions = program.functions.iter().map(|function| &function.name);
    let present = functions.chain(externals.iter().map(|external| &external.name)).collect();
    let blob = object.local_blob(symbol::PROGRAM);
    let mut tables =
        Tables { program, present, atoms, word, object, blob, literals: Literals::default() };
    tables.blob.reserve(size!(word, ProgramRecord));
    tables.start_and_data();
    tables.modules();
    tables.closures();
    tables.atoms();
    tables.left_out();
    program.open.iter().for_each(|open| tables.open_world(open));
    instrumented.inspect(|functions| tables.counters(functions));
    tables.object.define_data(tables.blob, Linkage::Export);
    tables.object.finish()
}

fn define_external(object: &mut Object<'_>, external: &External) {
    let code = match external.kind {
        ExternalKind::Suspending => object.native(NativeForm::Suspending, &external.name),
        ExternalKind::Undefined => object.symbol(symbol::UNDEFINED_FUNCTION, SymbolKind::Code),
        ExternalKind::Pruned => object.symbol(symbol::PRUNED_FUNCTION, SymbolKind::Code),
        ExternalKind::Unsupported => object.symbol(symbol::UNSUPPORTED_NATIVE, SymbolKind::Code),
    };
    let mut blob = Blob::new(object.entry(&external.name), object.word());
    blob.append_entry(object, &external.name, Operand::Address(code, 0), 0);
    object.define_data(blob, Linkage::Export);
}

/// The blob starts with the program's record.
pub(super) struct Tables<'a> {
    pub program: &'a Program,
    /// The functions that have code.
    pub present: FxHashSet<&'a FunctionName>,
    pub atoms: &'a AtomWords,
    pub word: WordSize,
    pub object: Object<'a>,
    pub blob: Blob,
    literals: Literals,
}

impl Tables<'_> {
    fn start_and_data(&mut self) {
        let start = Operand::Address(self.object.entry(&self.program.start), 0);
        self.blob.put(offset!(self.word, ProgramRecord, start), start);
        let data = self.literals.term(&mut self.object, &mut self.blob, &self.program.data);
        self.blob.put(offset!(self.word, ProgramRecord, data), data);
    }

    fn modules(&mut self) {
        let (program, word) = (self.program, self.word);
        let mut modules: Vec<&Module> = program.modules.iter().collect();
        modules.sort_by_key(|module| self.atoms.word_of(&module.name));
        let table = self.blob.reserve(modules.len() * size!(word, ModuleRecord));
        self.blob.put(offset!(word, ProgramRecord, modules), self.blob.address(table));
        self.blob.put_count(offset!(word, ProgramRecord, module_count), modules.len());
        for (index, module) in modules.into_iter().enumerate() {
            let at = table + index * size!(word, ModuleRecord);
            let exports = self.exports(module);
            let info = self.literals.term(&mut self.object, &mut self.blob, &module.info);
            self.blob.put(at + offset!(word, ModuleRecord, name), self.object.atom(&module.name));
            self.blob.put(at + offset!(word, ModuleRecord, exports), exports);
            self.blob
                .put_count(at + offset!(word, ModuleRecord, export_count), module.exports.len());
            self.blob.put(at + offset!(word, ModuleRecord, info), info);
            let flags = [
                (module.is_loaded, LOADED),
                (!program.is_replaceable(&module.name), FIXED),
                (module.is_system, SYSTEM),
            ];
            let flags = flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1).sum();
            self.blob.put_count(at + offset!(word, ModuleRecord, flags), flags);
            self.blob.put_bytes(at + offset!(word, ModuleRecord, digest), &module.digest);
        }
    }

    fn exports(&mut self, module: &Module) -> Operand {
        let word = self.word;
        let mut exports: Vec<_> = module.exported().enumerate().collect();
        exports.sort_by_cached_key(|(_, export)| (self.atoms.word_of(&export.name), export.arity));
        let table = self.blob.reserve(exports.len() * size!(word, Export));
        for (index, (place, export)) in exports.into_iter().enumerate() {
            let at = table + index * size!(word, Export);
            self.blob.put(at + offset!(word, Export, name), self.object.atom(&export.name));
            let arity_and_place = place << u8::BITS | usize::from(export.arity);
            self.blob.put_count(at + offset!(word, Export, arity_and_place), arity_and_place);
            if self.present.contains(&export) {
                let entry = Operand::Address(self.object.entry(&export), 0);
                self.blob.put(at + offset!(word, Export, entry), entry);
            }
        }
        self.blob.address(table)
    }

    /// Their names are not atoms of the program, which costs a word for each and no text.
    fn left_out(&mut self) {
        let words = self.program.left_out.iter().map(|module| self.atoms.word_of(module));
        let mut words: Vec<_> = words.collect();
        words.sort_unstable();
        let words: Vec<_> = words.into_iter().map(|word| Operand::Word(word as i64)).collect();
        let table = self.blob.append_words(&words);
        self.blob.put(offset!(self.word, ProgramRecord, left_out), self.blob.address(table));
        self.blob.put_count(offset!(self.word, ProgramRecord, left_out_count), words.len());
    }

    fn closures(&mut self) {
        let lambdas = self.program.functions.iter().filter(|function| function.lambda.is_some());
        let closures: Vec<Operand> =
            lambdas.map(|lambda| Operand::Address(self.object.closure(&lambda.name), 0)).collect();
        let table = self.blob.append_words(&closures);
        self.blob.put(offset!(self.word, ProgramRecord, closures), self.blob.address(table));
        self.blob.put_count(offset!(self.word, ProgramRecord, closure_count), closures.len());
    }

    fn counters(&mut self, functions: &[&Function]) {
        let word = self.word;
        let table = self.blob.reserve(functions.len() * size!(word, Counters));
        for (index, function) in functions.iter().enumerate() {
            let (at, name) = (table + index * size!(word, Counters), &function.name);
            let mut blocks = Blob::new(self.object.counters(name), word).writable();
            blocks.reserve_words(function.blocks.len());
            self.blob.put(at + offset!(word, Counters, module), self.object.atom(&name.module));
            self.blob.put(at + offset!(word, Counters, name), self.object.atom(&name.name));
            self.blob.put_count(at + offset!(word, Counters, arity), name.arity.into());
            self.blob.put_count(at + offset!(word, Counters, shape), function.shape() as usize);
            self.blob.put(at + offset!(word, Counters, blocks), blocks.address(0));
            self.blob.put_count(at + offset!(word, Counters, block_count), function.blocks.len());
            self.object.define_data(blocks, Linkage::Export);
        }
        let install = self.object.symbol(symbol::INSTALL_PROFILER, SymbolKind::Function(0));
        self.blob.put(offset!(word, ProgramRecord, install_profiler), Operand::Address(install, 0));
        self.blob.put(offset!(word, ProgramRecord, counters), self.blob.address(table));
        self.blob.put_count(offset!(word, ProgramRecord, counter_count), functions.len());
    }

    fn atoms(&mut self) {
        let (word, count) = (self.word, self.atoms.all.len());
        let places = (count + count / 2 + 1).next_power_of_two();
        let mut words = vec![Operand::Word(0); places];
        let mut offsets = vec![[0; 4]; places];
        let mut texts = Vec::new();
        for text in &self.atoms.all {
            let mut place = atom::first_place(self.atoms.word_of(text), places);
            while words[place] != Operand::Word(0) {
                place = (place + 1) % places;
            }
            words[place] = self.object.atom(text);
            offsets[place] = (texts.len() as u32).to_le_bytes();
            texts.extend((text.as_str().len() as u16).to_le_bytes());
            texts.extend(text.as_str().bytes());
        }
        let words = self.blob.append_words(&words);
        let offsets = self.blob.append(offsets.as_flattened());
        let texts = self.blob.append(&texts);
        self.blob.put(offset!(word, ProgramRecord, atom_words), self.blob.address(words));
        self.blob.put(offset!(word, ProgramRecord, atom_offsets), offsets);
        self.blob.put(offset!(word, ProgramRecord, atom_texts), texts);
        self.blob.put_count(offset!(word, ProgramRecord, atom_places), places);
        self.blob.put_count(offset!(word, ProgramRecord, atom_count), count);
    }
}
