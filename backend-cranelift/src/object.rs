//! The object file: its symbols, its data, and a section for each body and datum.

use cranelift_codegen::Context;
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::entity::PrimaryMap;
use cranelift_codegen::ir::{AbiParam, Signature, UserExternalName};
use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_module::{
    DataDescription, DataId, FuncId, FuncOrDataId, Linkage, Module, ModuleReloc, ModuleRelocTarget,
    default_libcall_names,
};
use cranelift_object::{ObjectBuilder, ObjectModule};
use joist_ir::BackendError;
use joist_ir::frame::{self, Symbol, SymbolKind};

use crate::body::WORD;
use crate::lines::LineTable;
use crate::{bug, stub};

const DATA_ALIGNMENT: u64 = 8;

pub struct ObjectFile<'m> {
    source: &'m frame::Module,
    module: ObjectModule,
    symbols: PrimaryMap<Symbol, FuncOrDataId>,
    /// How many functions the module declares. The ids of the stubs follow theirs.
    functions: usize,
    /// Each stub's function, its number of words, and whether it keeps floats.
    stubs: Vec<(Symbol, usize, bool)>,
}

/// A C function from this many words to a word.
pub fn signature(isa: &dyn TargetIsa, words: usize) -> Signature {
    Signature {
        params: vec![AbiParam::new(WORD); words],
        returns: vec![AbiParam::new(WORD)],
        call_conv: isa.default_call_conv(),
    }
}

impl<'m> ObjectFile<'m> {
    /// Declares every symbol of the module.
    pub fn new(isa: OwnedTargetIsa, source: &'m frame::Module) -> Result<Self, BackendError> {
        let mut builder = ObjectBuilder::new(isa, "joist", default_libcall_names()).map_err(bug)?;
        builder.per_function_section(true).per_data_object_section(true);
        let mut module = ObjectModule::new(builder);
        let writable: Vec<_> =
            source.data.iter().filter(|data| data.writable).map(|data| data.symbol).collect();
        let mut symbols = PrimaryMap::with_capacity(source.symbols.len());
        for (symbol, data) in &source.symbols {
            let linkage = match data.linkage {
                frame::Linkage::Import => Linkage::Import,
                frame::Linkage::Local => Linkage::Local,
                frame::Linkage::Export => Linkage::Hidden,
            };
            let mut function = |words| {
                let signature = signature(module.isa(), words);
                module.declare_function(&data.name, linkage, &signature).map_err(bug)
            };
            symbols.push(match data.kind {
                SymbolKind::Code => FuncOrDataId::Func(function(1)?),
                SymbolKind::Function(words) => FuncOrDataId::Func(function(words)?),
                SymbolKind::Data => {
                    let writable = writable.contains(&symbol);
                    let id = module.declare_data(&data.name, linkage, writable, false);
                    FuncOrDataId::Data(id.map_err(bug)?)
                }
            });
        }
        let functions = module.declarations().get_functions().count();
        Ok(Self { functions, source, module, symbols, stubs: Vec::new() })
    }

    /// What code calls the symbol. The namespaces are those of `cranelift_module`.
    pub fn name(&self, symbol: Symbol) -> UserExternalName {
        match self.symbols[symbol] {
            FuncOrDataId::Func(id) => UserExternalName::new(0, id.as_u32()),
            FuncOrDataId::Data(id) => UserExternalName::new(1, id.as_u32()),
        }
    }

    /// The name of a stub, which will be defined when the object is finished.
    pub fn stub(&mut self, function: Symbol, words: usize, keeps_floats: bool) -> UserExternalName {
        let wanted = (function, words, keeps_floats);
        let place = self.stubs.iter().position(|&stub| stub == wanted).unwrap_or_else(|| {
            self.stubs.push(wanted);
            self.stubs.len() - 1
        });
        UserExternalName::new(0, (self.functions + place) as u32)
    }

    fn define_stubs(&mut self) -> Result<Vec<FuncId>, BackendError> {
        let mut defined = Vec::new();
        for &(function, words, keeps_floats) in &self.stubs {
            let kept = if keeps_floats { "floats" } else { "words" };
            let name = format!("keep_{kept}.{}", self.source.symbols[function].name);
            let signature = stub::signature(words);
            let id =
                self.module.declare_function(&name, Linkage::Hidden, &signature).map_err(bug)?;
            let (code, offset) = stub::assemble(words, keeps_floats);
            let name = self.symbols[function].into();
            let call = ModuleReloc { offset, kind: Reloc::X86CallPCRel4, name, addend: -4 };
            self.module.define_function_bytes(id, 1, &code, &[call]).map_err(bug)?;
            defined.push(id);
        }
        Ok(defined)
    }

    /// Compiles the function that the context holds.
    pub fn define_body(
        &mut self,
        symbol: Symbol,
        context: &mut Context,
    ) -> Result<FuncId, BackendError> {
        let id = FuncId::from_u32(self.name(symbol).index);
        self.module.define_function(id, context).map_err(bug)?;
        Ok(id)
    }

    pub fn finish(mut self, lines: &LineTable) -> Result<Vec<u8>, BackendError> {
        for data in &self.source.data {
            self.define_data(data)?;
        }
        let stubs = self.define_stubs()?;
        let mut product = self.module.finish();
        // Many objects have the same stubs, and the linker is to keep one of each.
        for stub in stubs {
            product.object.symbol_mut(product.function_symbol(stub)).weak = true;
        }
        lines.write(&mut product)?;
        product.emit().map_err(bug)
    }

    fn define_data(&mut self, data: &frame::Data) -> Result<(), BackendError> {
        let mut description = DataDescription::new();
        description.define(data.bytes.as_slice().into());
        description.set_align(DATA_ALIGNMENT);
        for address in &data.addresses {
            // Only a data reference can have an addend, and it serves for functions as well.
            let target = ModuleRelocTarget::from(self.symbols[address.symbol]);
            let target = description.import_global_value(target);
            description.write_data_addr(address.offset, target, address.addend.into());
        }
        let id = DataId::from_u32(self.name(data.symbol).index);
        self.module.define_data(id, &description).map_err(bug)
    }
}
