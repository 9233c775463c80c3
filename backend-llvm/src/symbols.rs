//! Declares a module's symbols and defines its data.
//!
//! Every symbol is hidden or internal, so LLVM addresses it relative to the program counter.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::comdat::ComdatSelectionKind;
use inkwell::context::Context;
use inkwell::module::{Linkage, Module};
use inkwell::types::{BasicTypeEnum, FunctionType, IntType};
use inkwell::values::{BasicValueEnum, FunctionValue, GlobalValue, IntValue, PointerValue};
use inkwell::{AddressSpace, GlobalVisibility};
use joist_ir::frame::{self, Data, Relocation, Symbol, SymbolKind};
use joist_ir::{CodegenOptions, WordSize};
use target_lexicon::BinaryFormat;

const DATA_ALIGNMENT: u32 = 8;

pub struct Symbols<'c> {
    context: &'c Context,
    pub word: IntType<'c>,
    /// The type of a code pointer.
    pub code_type: FunctionType<'c>,
    declared: Vec<(GlobalValue<'c>, Option<FunctionValue<'c>>)>,
}

/// A field of the packed struct that stands for a data object: plain bytes, or a relocation.
enum Field<'d> {
    Bytes(&'d [u8]),
    Address(Relocation),
}

fn fields(data: &Data, word: WordSize) -> Vec<Field<'_>> {
    let mut fields = Vec::new();
    let mut start = 0;
    for &address in &data.addresses {
        let offset = address.offset as usize;
        fields.extend([Field::Bytes(&data.bytes[start..offset]), Field::Address(address)]);
        start = offset + word.bytes();
    }
    fields.push(Field::Bytes(&data.bytes[start..]));
    fields.retain(|field| !matches!(field, Field::Bytes([])));
    fields
}

fn index(symbol: Symbol) -> usize {
    symbol.as_u32() as usize
}

impl<'c> Symbols<'c> {
    pub fn new(
        context: &'c Context,
        module: &Module<'c>,
        source: &frame::Module,
        options: &CodegenOptions,
    ) -> Self {
        let word = match source.word {
            WordSize::Bits32 => context.i32_type(),
            WordSize::Bits64 => context.i64_type(),
        };
        let pointer = context.ptr_type(AddressSpace::default());
        let code_type = pointer.fn_type(&[pointer.into()], false);
        let mut symbols = Self { context, word, code_type, declared: Vec::new() };
        let mut contents = vec![None; source.symbols.len()];
        source.data.iter().for_each(|data| contents[index(data.symbol)] = Some(data));
        for (declared, contents) in source.symbols.values().zip(contents) {
            let (global, function) = symbols.declare(module, declared, contents, source.word);
            match declared.linkage {
                frame::Linkage::Local => global.set_linkage(Linkage::Internal),
                _ => global.set_visibility(GlobalVisibility::Hidden),
            }
            if declared.linkage != frame::Linkage::Import {
                let format = options.target.binary_format;
                symbols.assign_section(module, global, &declared.name, contents, format);
            }
            symbols.declared.push((global, function));
        }
        source.data.iter().for_each(|data| symbols.define(data, source.word));
        symbols
    }

    pub fn function(&self, symbol: Symbol) -> FunctionValue<'c> {
        self.declared[index(symbol)].1.expect("the verifier lets only code have a body")
    }

    /// The type of a C function that takes `arity` words and returns one.
    pub fn signature(&self, arity: usize) -> FunctionType<'c> {
        self.word.fn_type(&vec![self.word.into(); arity], false)
    }

    pub fn address(&self, symbol: Symbol, offset: i32) -> PointerValue<'c> {
        let start = self.declared[index(symbol)].0.as_pointer_value();
        // SAFETY: a GEP on `i8` takes exactly one index. Without `inbounds`, any offset is valid.
        unsafe { start.const_gep(self.context.i8_type(), &[self.constant(offset.into())]) }
    }

    pub fn constant(&self, word: i64) -> IntValue<'c> {
        let mask = u64::MAX >> (64 - self.word.get_bit_width());
        self.word.const_int(word as u64 & mask, false)
    }

    pub fn attribute(&self, name: &str) -> Attribute {
        self.context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), 0)
    }

    fn declare(
        &self,
        module: &Module<'c>,
        declared: &frame::SymbolData,
        contents: Option<&Data>,
        word: WordSize,
    ) -> (GlobalValue<'c>, Option<FunctionValue<'c>>) {
        let signature = match declared.kind {
            SymbolKind::Code => self.code_type,
            SymbolKind::Function(arity) => self.signature(arity),
            SymbolKind::Data => {
                let fields = contents.map_or(Vec::new(), |data| fields(data, word));
                let types: Vec<_> = fields.iter().map(|field| self.field_type(field)).collect();
                let layout = self.context.struct_type(&types, true);
                let global = module.add_global(layout, None, &declared.name);
                global.set_alignment(DATA_ALIGNMENT);
                return (global, None);
            }
        };
        let function = module.add_function(&declared.name, signature, None);
        function.add_attribute(AttributeLoc::Function, self.attribute("nounwind"));
        (function.as_global_value(), Some(function))
    }

    fn field_type(&self, field: &Field<'_>) -> BasicTypeEnum<'c> {
        match field {
            Field::Bytes(bytes) => self.context.i8_type().array_type(bytes.len() as u32).into(),
            Field::Address(_) => self.context.ptr_type(AddressSpace::default()).into(),
        }
    }

    /// Gives the symbol its own section, so that the linker can drop it if it is unused. A Mach-O
    /// linker does that for each symbol without one.
    fn assign_section(
        &self,
        module: &Module<'c>,
        global: GlobalValue<'c>,
        name: &str,
        contents: Option<&Data>,
        format: BinaryFormat,
    ) {
        if format == BinaryFormat::Coff {
            let comdat = module.get_or_insert_comdat(name);
            comdat.set_selection_kind(ComdatSelectionKind::NoDuplicates);
            global.set_comdat(comdat);
        } else if format == BinaryFormat::Elf {
            let prefix = match contents {
                None => ".text",
                Some(data) if data.writable => ".data",
                Some(data) if data.addresses.is_empty() => ".rodata",
                Some(_) => ".data.rel.ro",
            };
            global.set_section(Some(&format!("{prefix}.{}", self.declared.len())));
        }
    }

    fn define(&self, data: &Data, word: WordSize) {
        let value = |field: Field<'_>| -> BasicValueEnum<'c> {
            match field {
                Field::Bytes(bytes) => self.context.const_string(bytes, false).into(),
                Field::Address(address) => self.address(address.symbol, address.addend).into(),
            }
        };
        let values: Vec<_> = fields(data, word).into_iter().map(value).collect();
        let global = self.declared[index(data.symbol)].0;
        global.set_initializer(&self.context.const_struct(&values, true));
        global.set_constant(!data.writable);
    }
}
