//! Builds the records of a function's sites.
//!
//! A raw stack trace points to sites, and may outlive their code. So none is ever freed, and code
//! that can be loaded again shares those that are equal.

use std::collections::BTreeMap;

use joist_abi::code::{Scope, Site};
use parking_lot::Mutex;

use crate::{Lifetime, Stored};

/// The address of each record, by its fields.
static SHARED: Mutex<BTreeMap<[usize; 5], usize>> = Mutex::new(BTreeMap::new());

/// Adds the sites' addresses.
pub(crate) fn build(stored: &mut Stored<'_>, lifetime: Lifetime, sites: &mut Vec<usize>) {
    let (count, mut scope) = (stored.number(), 0);
    let own_count = if lifetime == Lifetime::ForEver { count } else { 0 };
    let mut own = Box::leak(Box::new_uninit_slice(own_count)).iter_mut();
    for _ in 0..count {
        if stored.number() == 1 {
            let [module, name, file] = [(); 3].map(|()| stored.import());
            let arity = stored.number();
            let caller = stored.number().checked_sub(1).map_or(0, |index| sites[index]);
            let record = Scope { module, name, arity, file, caller };
            scope = match lifetime {
                Lifetime::ForEver => leak(record),
                Lifetime::UntilPurged => share(record, [module, name, arity, file, caller]),
            };
        }
        let (line, raise) = (stored.number(), stored.number());
        let record = Site { scope, line: line as u32, raise: raise as u32 };
        sites.push(match own.next() {
            Some(place) => std::ptr::from_mut(place.write(record)) as usize,
            // A scope always has a file, so no key of a site is that of a scope.
            None => share(record, [scope, line, raise, 0, 0]),
        });
    }
}

fn leak<Record>(record: Record) -> usize {
    Box::into_raw(Box::new(record)) as usize
}

fn share<Record>(record: Record, key: [usize; 5]) -> usize {
    *SHARED.lock().entry(key).or_insert_with(|| leak(record))
}
