//! The data that stands for interpreted functions in an object: their entries, their stored
//! bytecode, and the imports that they share.

use joist_abi::bytecode::InterpretedEntry;
use joist_abi::code::Entry;
use joist_abi::{offset, size, symbol};

use super::{Blob, Object, symbol_name};
use crate::bytecode::{Emitter, Import, Imports, Settings};
use crate::frame::{Linkage, Operand, SymbolKind};
use crate::ssa::Function;
use crate::{FunctionName, LimitError};

pub(crate) fn define_interpreted(
    object: &mut Object<'_>,
    unit: &FunctionName,
    functions: &[&Function],
    emit: Emitter,
    settings: Settings,
) -> Result<(), LimitError> {
    let word = settings.word;
    let interpreter = Operand::Address(object.symbol(symbol::INTERPRET, SymbolKind::Code), 0);
    let mut stored = object.local_blob(&symbol_name("bytecode.", unit));
    let mut table = object.local_blob(&symbol_name("imports.", unit));
    let mut imports = Imports::default();
    for function in functions {
        let name = &function.name;
        let code = stored.append(&emit(function, settings, &mut imports)?);
        let mut entry = Blob::new(object.entry(name), word).writable();
        let address = entry.append_entry(object, name, interpreter, 0);
        entry.reserve(size!(word, InterpretedEntry) - size!(word, Entry));
        entry.put(offset!(word, InterpretedEntry, stored), code);
        entry.put(offset!(word, InterpretedEntry, imports), table.address(0));
        object.define_data(entry, Linkage::Export);

        if let Some(lambda) = &function.lambda {
            let mut closure = Blob::new(object.closure(name), word);
            closure.append_closure(object, (name, lambda), interpreter, 0);
            object.define_data(closure.bound_to(address), Linkage::Export);
        }
    }
    for import in imports.into_list() {
        let address = |symbol| Operand::Address(symbol, 0);
        let word = match &import {
            Import::Atom(atom) => object.atom(atom),
            Import::File(name) => stored.append(&[name.as_bytes(), &[0]].concat()),
            Import::Local(name) => address(object.entry(name)),
            Import::Remote(name) => address(object.remote_entry(name)),
            Import::Closure(name) => address(object.closure(name)),
            Import::Native(form, name) => address(object.native(*form, name)),
            Import::Service(service) => address(object.service(*service)),
        };
        table.append_words(&[word]);
    }
    object.define_data(stored, Linkage::Local);
    object.define_data(table, Linkage::Local);
    Ok(())
}
