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

/// The sites' addresses.
pub(crate) fn build(stored: &mut Stored<'_>, lifetime: Lifetime) -> Vec<usize> {
    let (mut sites, mut scope) = (Vec::new(), 0);
    for _ in 0..stored.number() {
        if stored.number() == 1 {
            let [module, name, file] = [(); 3].map(|()| stored.import());
            let arity = stored.number();
            let caller = stored.number().checked_sub(1).map_or(0, |index| sites[index]);
            let record = Scope { module, name, arity, file, caller };
            scope = keep(record, [module, name, arity, file, caller], lifetime);
        }
        let (line, raise) = (stored.number(), stored.number());
        // A scope always has a file, so no key of a site is that of a scope.
        let record = Site { scope, line: line as u32, raise: raise as u32 };
        sites.push(keep(record, [scope, line, raise, 0, 0], lifetime));
    }
    sites
}

fn keep<Record>(record: Record, key: [usize; 5], lifetime: Lifetime) -> usize {
    let leak = || Box::into_raw(Box::new(record)) as usize;
    match lifetime {
        Lifetime::ForEver => leak(),
        Lifetime::UntilPurged => *SHARED.lock().entry(key).or_insert_with(leak),
    }
}
