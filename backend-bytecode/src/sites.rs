//! The sites that a function's bytecode refers to.

use joist_ir::bytecode::{Import, Imports};
use joist_ir::ssa::{Function, Raise, Site};
use rustc_hash::FxHashMap;

use crate::instruction::Store;

#[derive(Default)]
pub struct Sites {
    list: Vec<(Site, Raise)>,
    indices: FxHashMap<(Site, Raise), u32>,
}

impl Sites {
    /// A site comes after those of the calls that it was inlined at.
    pub fn index(&mut self, function: &Function, site: Site, raise: Raise) -> u32 {
        let callers = std::iter::successors(function.sites[site].caller, |&inner| {
            function.sites[inner].caller
        });
        for caller in callers.collect::<Vec<_>>().into_iter().rev() {
            self.add((caller, Raise::Recorded));
        }
        self.add((site, raise))
    }

    fn add(&mut self, site: (Site, Raise)) -> u32 {
        *self.indices.entry(site).or_insert_with(|| {
            self.list.push(site);
            self.list.len() as u32 - 1
        })
    }

    pub fn store(&self, bytes: &mut Vec<u8>, function: &Function, imports: &mut Imports) {
        (self.list.len() as u32).store(bytes);
        let mut last = None;
        for &(site, raise) in &self.list {
            let data = &function.sites[site];
            let scope = Some((&data.function, &data.file, data.caller));
            let is_new = std::mem::replace(&mut last, scope) != scope;
            u32::from(is_new).store(bytes);
            if is_new {
                imports.index(Import::Atom(data.function.module.clone())).store(bytes);
                imports.index(Import::Atom(data.function.name.clone())).store(bytes);
                imports.index(Import::File(data.file.clone())).store(bytes);
                let caller = data.caller.map(|caller| self.indices[&(caller, Raise::Recorded)]);
                (u32::from(data.function.arity), caller.map_or(0, |index| index + 1)).store(bytes);
            }
            (data.line, raise as u32).store(bytes);
        }
    }
}
