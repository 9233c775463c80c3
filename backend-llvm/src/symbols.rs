//! Declares a module's symbols and defines its data.
//!
//! Every symbol is hidden or internal, so LLVM addresses it relative to the code.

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
    pub code: FunctionType<'c>,
    declared: Vec<(GlobalValue<'c>, Option<FunctionValue<'c>>)>,
}

/// A run of a datum's contents.
enum Piece<'d> {
    Bytes(&'d [u8]),
    Address(Relocation),
}

fn pieces(data: &Data, word: WordSize) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut start = 0;
    for &address in &data.addresses {
        let offset = address.offset as usize;
        pieces.extend([Piece::Bytes(&data.bytes[start..offset]), Piece::Address(address)]);
        start = offset + word.bytes();
    }
    pieces.push(Piece::Bytes(&data.bytes[start..]));
    pieces.retain(|piece| !matches!(piece, Piece::Bytes([])));
    pieces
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
        let code = pointer.fn_type(&[pointer.into()], false);
        let mut symbols = Self { context, word, code, declared: Vec::new() };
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
                symbols.give_section(module, global, &declared.name, contents, format);
            }
            symbols.declared.push((global, function));
        }
        source.data.iter().for_each(|data| symbols.define(data, source.word));
        symbols
    }

    pub fn function(&self, symbol: Symbol) -> FunctionValue<'c> {
        self.declared[index(symbol)].1.expect("the verifier lets only code have a body")
    }

    /// The type of a C function from this many words to a word.
    pub fn signature(&self, words: usize) -> FunctionType<'c> {
        self.word.fn_type(&vec![self.word.into(); words], false)
    }

    pub fn address(&self, symbol: Symbol, offset: i32) -> PointerValue<'c> {
        let start = self.declared[index(symbol)].0.as_pointer_value();
        // SAFETY: one index into bytes is well formed, and without `inbounds` it may be any.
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
            SymbolKind::Code => self.code,
            SymbolKind::Function(words) => self.signature(words),
            SymbolKind::Data => {
                let pieces = contents.map_or(Vec::new(), |data| pieces(data, word));
                let fields: Vec<_> = pieces.iter().map(|piece| self.piece_type(piece)).collect();
                let layout = self.context.struct_type(&fields, true);
                let global = module.add_global(layout, None, &declared.name);
                global.set_alignment(DATA_ALIGNMENT);
                return (global, None);
            }
        };
        let function = module.add_function(&declared.name, signature, None);
        function.add_attribute(AttributeLoc::Function, self.attribute("nounwind"));
        (function.as_global_value(), Some(function))
    }

    fn piece_type(&self, piece: &Piece<'_>) -> BasicTypeEnum<'c> {
        match piece {
            Piece::Bytes(bytes) => self.context.i8_type().array_type(bytes.len() as u32).into(),
            Piece::Address(_) => self.context.ptr_type(AddressSpace::default()).into(),
        }
    }

    /// Lets the linker drop the symbol by itself. Mach-O needs no section for that.
    fn give_section(
        &self,
        module: &Module<'c>,
        global: GlobalValue<'c>,
        name: &str,
        contents: Option<&Data>,
        format: BinaryFormat,
    ) {
        if format == BinaryFormat::Coff {
            let group = module.get_or_insert_comdat(name);
            group.set_selection_kind(ComdatSelectionKind::NoDuplicates);
            global.set_comdat(group);
        } else if format == BinaryFormat::Elf {
            let family = match contents {
                None => ".text",
                Some(data) if data.writable => ".data",
                Some(data) if data.addresses.is_empty() => ".rodata",
                Some(_) => ".data.rel.ro",
            };
            global.set_section(Some(&format!("{family}.{}", self.declared.len())));
        }
    }

    fn define(&self, data: &Data, word: WordSize) {
        let value = |piece: Piece<'_>| -> BasicValueEnum<'c> {
            match piece {
                Piece::Bytes(bytes) => self.context.const_string(bytes, false).into(),
                Piece::Address(address) => self.address(address.symbol, address.addend).into(),
            }
        };
        let fields: Vec<_> = pieces(data, word).into_iter().map(value).collect();
        let global = self.declared[index(data.symbol)].0;
        global.set_initializer(&self.context.const_struct(&fields, true));
        global.set_constant(!data.writable);
    }
}
