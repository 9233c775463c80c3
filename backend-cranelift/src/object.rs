//! The object file: its symbols, its data, and a section for each body and data object.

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
use crate::bug;
use crate::lines::LineTable;
use crate::names::Parts;
use crate::stub::{self, Stub};

const DATA_ALIGNMENT: u64 = 8;

pub struct ObjectFile<'m> {
    source: &'m frame::Module,
    module: ObjectModule,
    symbols: PrimaryMap<Symbol, FuncOrDataId>,
    /// How many functions the module declares. The ids of the stubs follow theirs.
    function_count: usize,
    stubs: Vec<Stub>,
}

/// The signature of a C function that takes `arity` words and returns one.
pub fn signature(isa: &dyn TargetIsa, arity: usize) -> Signature {
    Signature {
        params: vec![AbiParam::new(WORD); arity],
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
            let mut function = |arity| {
                let signature = signature(module.isa(), arity);
                module.declare_function(&data.name, linkage, &signature).map_err(bug)
            };
            symbols.push(match data.kind {
                SymbolKind::Code => FuncOrDataId::Func(function(1)?),
                SymbolKind::Function(arity) => FuncOrDataId::Func(function(arity)?),
                SymbolKind::Data => {
                    let writable = writable.contains(&symbol);
                    let id = module.declare_data(&data.name, linkage, writable, false);
                    FuncOrDataId::Data(id.map_err(bug)?)
                }
            });
        }
        let function_count = module.declarations().get_functions().count();
        Ok(Self { function_count, source, module, symbols, stubs: Vec::new() })
    }

    /// The name by which Cranelift's IR refers to the symbol. As in `cranelift_module`, namespace 0
    /// is for functions and 1 for data.
    pub fn external_name(&self, symbol: Symbol) -> UserExternalName {
        match self.symbols[symbol] {
            FuncOrDataId::Func(id) => UserExternalName::new(0, id.as_u32()),
            FuncOrDataId::Data(id) => UserExternalName::new(1, id.as_u32()),
        }
    }

    /// The name of a stub, which will be defined when the object is finished.
    pub fn stub_name(&mut self, stub: Stub) -> UserExternalName {
        let index = self.stubs.iter().position(|&known| known == stub).unwrap_or_else(|| {
            self.stubs.push(stub);
            self.stubs.len() - 1
        });
        UserExternalName::new(0, (self.function_count + index) as u32)
    }

    fn define_stubs(&mut self) -> Result<Vec<FuncId>, BackendError> {
        let mut defined = Vec::new();
        for &Stub { function, arity, saves_floats } in &self.stubs {
            let saved = if saves_floats { "floats" } else { "words" };
            let name = format!("keep_{saved}.{}", self.source.symbols[function].name);
            let signature = stub::signature(arity);
            let id =
                self.module.declare_function(&name, Linkage::Hidden, &signature).map_err(bug)?;
            let (code, offset) = stub::assemble(arity, saves_floats);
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
        let id = FuncId::from_u32(self.external_name(symbol).index);
        self.module.define_function(id, context).map_err(bug)?;
        Ok(id)
    }

    pub fn finish(mut self, lines: &LineTable, parts: &[Parts]) -> Result<Vec<u8>, BackendError> {
        for data in &self.source.data {
            self.define_data(data)?;
        }
        let stubs = self.define_stubs()?;
        let mut product = self.module.finish();
        // Many objects define the same stub. A weak symbol lets the linker keep just one.
        for stub in stubs {
            product.object.symbol_mut(product.function_symbol(stub)).weak = true;
        }
        parts.iter().for_each(|parts| parts.add_symbols(&mut product));
        lines.write(&mut product)?;
        product.emit().map_err(bug)
    }

    fn define_data(&mut self, data: &frame::Data) -> Result<(), BackendError> {
        let mut description = DataDescription::new();
        description.define(data.bytes.as_slice().into());
        description.set_align(DATA_ALIGNMENT);
        for address in &data.addresses {
            // `write_function_addr` takes no addend, so functions are referenced as data too.
            let target = ModuleRelocTarget::from(self.symbols[address.symbol]);
            let target = description.import_global_value(target);
            description.write_data_addr(address.offset, target, address.addend.into());
        }
        let id = DataId::from_u32(self.external_name(data.symbol).index);
        self.module.define_data(id, &description).map_err(bug)
    }
}
