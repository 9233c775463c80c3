//! Checks the symbols and the data of a module of the frame form.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashSet;

use super::{Checked, VerifyError, Violation, body, require};
use crate::frame::{Data, Linkage, Module, Symbol, SymbolData, SymbolKind};

/// Checks every rule that a backend relies on.
pub fn module(module: &Module) -> Result<(), VerifyError> {
    check_symbols(module).map_err(|violation| violation.of("the module"))?;
    let name = |symbol: Symbol| &module.symbols[symbol].name;
    for body in &module.bodies {
        body::check(module, body).map_err(|violation| violation.of(name(body.symbol)))?;
    }
    for data in &module.data {
        check_data(module, data).map_err(|violation| violation.of(name(data.symbol)))?;
    }
    Ok(())
}

pub(super) fn look_up(module: &Module, symbol: Symbol) -> Checked<&SymbolData> {
    module.symbols.get(symbol).ok_or_else(|| Violation::new(format!("{symbol} does not exist")))
}

fn check_symbols(module: &Module) -> Checked {
    let mut defined = EntitySet::new();
    let bodies = module.bodies.iter().map(|body| (body.symbol, SymbolKind::Code));
    let data = module.data.iter().map(|data| (data.symbol, SymbolKind::Data));
    for (symbol, defined_as) in bodies.chain(data) {
        let SymbolData { name, kind, linkage } = look_up(module, symbol)?;
        require!(*kind == defined_as, "{name:?} is not defined as what it is declared to be");
        require!(*linkage != Linkage::Import, "{name:?} is both imported and defined");
        require!(defined.insert(symbol), "{name:?} is defined twice");
    }
    let mut names = FxHashSet::default();
    for (symbol, SymbolData { name, linkage, .. }) in &module.symbols {
        require!(!name.is_empty() && !name.contains('\0'), "{name:?} cannot name a symbol");
        require!(names.insert(name), "{name:?} is declared twice");
        let resolved = *linkage == Linkage::Import || defined.contains(symbol);
        require!(resolved, "{name:?} is neither imported nor defined");
    }
    Ok(())
}

fn check_data(module: &Module, data: &Data) -> Checked {
    let size = module.word.bytes();
    let mut end = 0;
    for address in &data.addresses {
        look_up(module, address.symbol)?;
        let offset = address.offset as usize;
        require!(offset >= end, "the address at {offset} is out of order");
        require!(offset.is_multiple_of(size), "the address at {offset} is not aligned");
        end = offset + size;
        let zero = data.bytes.get(offset..end).is_some_and(|word| word.iter().all(|&it| it == 0));
        require!(zero, "there is no word of zeros for the address at {offset}");
    }
    Ok(())
}
