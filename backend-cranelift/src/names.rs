//! Symbols for the parts of a body, so that a profiler names the function that is running.

use std::sync::Arc;

use cranelift_codegen::CompiledCode;
use cranelift_module::FuncId;
use cranelift_object::ObjectProduct;
use cranelift_object::object::BinaryFormat;
use cranelift_object::object::write::Symbol;
use joist_ir::frame::Body;

use crate::body::block_offsets;

/// A shorter stretch of code counts as part of the one before it. Its symbol would be as large.
const MIN_BYTES: u64 = 48;

pub struct Parts {
    body: FuncId,
    length: u64,
    /// Where each part starts, and its function unless the body is named after that.
    starts: Vec<(u64, Option<Arc<str>>)>,
}

impl Parts {
    /// Cold code comes last, and counts as the body's own.
    pub fn of(id: FuncId, body: &Body, code: &CompiledCode) -> Self {
        let length = code.buffer.total_size().into();
        let mut all = vec![(0, None)];
        all.extend(
            block_offsets(body, code)
                .map(|(at, it)| (at, it.function.as_ref().filter(|_| !it.cold))),
        );
        all.dedup_by_key(|part| part.1);
        let ends = all.iter().skip(1).map(|part| part.0).chain([length]);
        let long =
            all.iter().zip(ends).filter(|(part, end)| part.0 == 0 || end - part.0 >= MIN_BYTES);
        let mut starts: Vec<_> = long.map(|(part, _)| (part.0, part.1.cloned())).collect();
        starts.dedup_by(|later, earlier| later.1 == earlier.1);
        Self { body: id, length, starts }
    }

    pub fn add_symbols(&self, product: &mut ObjectProduct) {
        // A Mach-O linker takes each symbol for the start of a piece that it may move or drop.
        if product.object.format() != BinaryFormat::Elf {
            return;
        }
        let id = product.function_symbol(self.body);
        let ends = self.starts.iter().skip(1).map(|part| part.0).chain([self.length]);
        for ((start, function), end) in self.starts.iter().zip(ends) {
            let whole = product.object.symbol_mut(id);
            if *start == 0 {
                whole.size = end;
                continue;
            }
            let name = function.as_ref().map_or(whole.name.clone(), |it| it.as_bytes().into());
            let part = Symbol { name, value: whole.value + start, size: end - start, ..*whole };
            product.object.add_symbol(part);
        }
    }
}
