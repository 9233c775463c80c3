//! A frame module under construction, with the names of its symbols.

use joist_abi::WordSize;
use joist_abi::service::Operands;
use joist_abi::symbol::NativeForm;
use rustc_hash::FxHashMap;

use super::{AtomWords, Blob};
use crate::frame::{Body, Linkage, Module, Operand, Symbol, SymbolData, SymbolKind};
use crate::ssa::{Program, Service};
use crate::{Atom, FunctionName};

pub(crate) struct Object<'a> {
    module: Module,
    symbols: FxHashMap<String, Symbol>,
    program: &'a Program,
    atoms: &'a AtomWords,
}

impl<'a> Object<'a> {
    pub fn new(word: WordSize, program: &'a Program, atoms: &'a AtomWords) -> Self {
        Self { module: Module::new(word), symbols: FxHashMap::default(), program, atoms }
    }

    pub fn word(&self) -> WordSize {
        self.module.word
    }

    pub fn atom(&self, atom: &Atom) -> Operand {
        Operand::Word(self.atoms.word_of(atom) as i64)
    }

    /// The symbol of that name, which is an import until it is defined.
    pub fn symbol(&mut self, name: &str, kind: SymbolKind) -> Symbol {
        if let Some(&symbol) = self.symbols.get(name) {
            return symbol;
        }
        let data = SymbolData { name: name.to_owned(), kind, linkage: Linkage::Import };
        let symbol = self.module.symbols.push(data);
        self.symbols.insert(name.to_owned(), symbol);
        symbol
    }

    /// The symbol of a function's entry.
    pub fn entry(&mut self, name: &FunctionName) -> Symbol {
        self.symbol(&symbol_name("entry.", name), SymbolKind::Data)
    }

    pub fn is_replaceable(&self, module: &Atom) -> bool {
        self.program.is_replaceable(module)
    }

    /// The symbol of what a remote call goes to: the function's export cell, if it has one.
    pub fn remote_entry(&mut self, name: &FunctionName) -> Symbol {
        match self.is_replaceable(&name.module) {
            true => self.symbol(&symbol_name("export.", name), SymbolKind::Data),
            false => self.entry(name),
        }
    }

    /// The symbol of the descriptor that a lambda's funs point to.
    pub fn closure(&mut self, name: &FunctionName) -> Symbol {
        self.symbol(&symbol_name("closure.", name), SymbolKind::Data)
    }

    /// The symbol of an instrumented function's counters.
    pub fn counters(&mut self, name: &FunctionName) -> Symbol {
        self.symbol(&symbol_name("counters.", name), SymbolKind::Data)
    }

    pub fn native(&mut self, form: NativeForm, name: &FunctionName) -> Symbol {
        let (module, function, arity) = name.parts();
        let kind = match form {
            NativeForm::Suspending => SymbolKind::Code,
            NativeForm::Leaf | NativeForm::Attempt => SymbolKind::Function(arity as usize + 1),
        };
        self.symbol(&format!("{}{module}:{function}/{arity}", form.prefix()), kind)
    }

    pub fn service(&mut self, service: Service) -> Symbol {
        let operands = match service.operands() {
            Operands::Terms(count) | Operands::Words(count) => count,
            Operands::Variadic => 3,
        };
        self.symbol(service.symbol(), SymbolKind::Function(operands + 1))
    }

    /// An empty blob for this object alone.
    pub fn local_blob(&mut self, name: &str) -> Blob {
        let symbol = self.symbol(name, SymbolKind::Data);
        Blob::new(symbol, self.word())
    }

    pub fn define_data(&mut self, mut blob: Blob, linkage: Linkage) {
        if blob.is_empty() {
            // Its symbol may be in use, and not every object format has data of no size.
            blob.reserve_words(1);
        }
        let data = blob.finish();
        self.module.symbols[data.symbol].linkage = linkage;
        self.module.data.push(data);
    }

    pub fn define_body(&mut self, body: Body) {
        self.module.symbols[body.symbol].linkage = Linkage::Local;
        self.module.bodies.push(body);
    }

    pub fn finish(self) -> Module {
        self.module
    }
}

pub(crate) fn symbol_name(prefix: &str, name: &FunctionName) -> String {
    format!("{prefix}{}", name.in_profile())
}
