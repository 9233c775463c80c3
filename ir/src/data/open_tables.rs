//! The tables that only an open program has: its export cells, and the natives and services that
//! loaded code may call.

use std::collections::BTreeSet;

use joist_abi::code::{Entry, ExportCell};
use joist_abi::program::{Native, Program as ProgramRecord};
use joist_abi::service::{Operands, Service};
use joist_abi::symbol::{self, NativeForm};
use joist_abi::{offset, size};

use super::Blob;
use super::tables::Tables;
use crate::FunctionName;
use crate::exports::cells_used;
use crate::frame::{Linkage, Operand, Symbol, SymbolKind};
use crate::ssa::OpenWorld;
use crate::verify::external_funs;

impl Tables<'_> {
    pub fn open_world(&mut self, open: &OpenWorld) {
        let install = self.object.symbol(symbol::INSTALL_LOADER, SymbolKind::Function(0));
        self.blob
            .put(offset!(self.word, ProgramRecord, install_loader), Operand::Address(install, 0));
        self.cells();
        self.natives(open);
        self.services();
    }

    fn in_word_order<'n>(&self, names: BTreeSet<&'n FunctionName>) -> Vec<&'n FunctionName> {
        let word = |atom| self.atoms.word_of(atom);
        let mut names: Vec<_> = names.into_iter().collect();
        names.sort_by_cached_key(|name| (word(&name.module), word(&name.name), name.arity));
        names
    }

    /// A function with no code has a cell for its entry too, since it may be loaded later.
    fn cells(&mut self) {
        let program = self.program;
        let mut names: BTreeSet<_> =
            program.functions.iter().flat_map(|it| cells_used(program, it)).collect();
        for constant in program.modules.iter().map(|it| &it.info).chain([&program.data]) {
            external_funs(constant, &mut |name| _ = names.insert(name));
        }
        names.retain(|name| program.is_replaceable(&name.module));
        let absent = program.externals.iter().filter(|external| external.kind.is_absent());
        names.extend(absent.map(|external| &external.name));

        let mut cells = Vec::new();
        for name in self.in_word_order(names) {
            let cell = self.object.remote_entry(name);
            self.define_cell(name, cell);
            cells.push(Operand::Address(cell, 0));
        }
        let table = self.blob.append_words(&cells);
        self.blob.put(offset!(self.word, ProgramRecord, cells), self.blob.address(table));
        self.blob.put_count(offset!(self.word, ProgramRecord, cell_count), cells.len());
    }

    /// It starts unbound, so that the loader learns which modules are in use.
    fn define_cell(&mut self, name: &FunctionName, cell: Symbol) {
        let word = self.word;
        let code = self.object.symbol(symbol::THROUGH_EXPORT, SymbolKind::Code);
        let mut blob = Blob::new(cell, word).writable();
        blob.append_entry(&self.object, name, Operand::Address(code, 0), 0);
        blob.reserve(size!(word, ExportCell) - size!(word, Entry));
        blob.put(offset!(word, ExportCell, target), Operand::Address(cell, 0));
        self.object.define_data(blob, Linkage::Export);
    }

    fn natives(&mut self, open: &OpenWorld) {
        let word = self.word;
        let names = self.in_word_order(open.natives.keys().collect());
        let table = self.blob.reserve(names.len() * size!(word, Native));
        self.blob.put(offset!(word, ProgramRecord, natives), self.blob.address(table));
        self.blob.put_count(offset!(word, ProgramRecord, native_count), names.len());
        for (index, name) in names.into_iter().enumerate() {
            let at = table + index * size!(word, Native);
            self.blob.put(at + offset!(word, Native, module), self.object.atom(&name.module));
            self.blob.put(at + offset!(word, Native, name), self.object.atom(&name.name));
            self.blob.put_count(at + offset!(word, Native, arity), name.arity.into());
            let forms = &open.natives[name];
            let mut fields = Vec::new();
            if forms.is_empty() {
                fields.push((offset!(word, Native, replacement), self.object.entry(name)));
            }
            fields.extend(forms.iter().map(|&form| match form {
                NativeForm::Leaf => (offset!(word, Native, leaf), self.object.native(form, name)),
                NativeForm::Attempt => {
                    (offset!(word, Native, attempt), self.object.native(form, name))
                }
                NativeForm::Suspending => {
                    (offset!(word, Native, suspending), self.object.entry(name))
                }
            }));
            for (field, symbol) in fields {
                self.blob.put(at + field, Operand::Address(symbol, 0));
            }
        }
    }

    /// Bytecode calls only those that take terms.
    fn services(&mut self) {
        let address = |&service: &Service| match service.operands() {
            Operands::Words(_) => Operand::Word(0),
            _ => Operand::Address(self.object.service(service), 0),
        };
        let addresses: Vec<_> = Service::ALL.iter().map(address).collect();
        let table = self.blob.append_words(&addresses);
        self.blob.put(offset!(self.word, ProgramRecord, services), self.blob.address(table));
    }
}
