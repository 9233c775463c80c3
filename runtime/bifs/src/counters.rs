//! The natives behind `counters` with `write_concurrency`. Each thread adds to its own row of
//! cells, so that writers do not contend, and a reader sums the rows.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use joist_vm::striped::{Padded, STRIPES, own_stripe};

use crate::atomics::{OVERHEAD_BYTES, as_increment, as_size, zeroed};
use crate::prelude::*;

const CELLS_PER_LINE: usize = align_of::<Padded<()>>() / size_of::<AtomicU64>();

struct Counters {
    size: usize,
    /// A row for each stripe, then one that only `put` writes. A cache line lies between rows.
    cells: Vec<AtomicU64>,
}

natives! {
    leaf "erts_internal" "counters_new" 1 => |env, size| {
        let size = as_size(size)?;
        let count = (size + CELLS_PER_LINE).saturating_mul(STRIPES + 1);
        let cells = zeroed(env.heap(), count)?;
        Ok(env.new_resource(Counters { size, cells }, count * size_of::<AtomicU64>()))
    };
    leaf "erts_internal" "counters_get" 2 => |env, counters, position| {
        let (counters, index) = locate(counters, position)?;
        Ok(env.integer(counters.sum(index, STRIPES + 1) as i64))
    };
    leaf "erts_internal" "counters_add" 3 => |_, counters, position, amount| {
        let (counters, index) = locate(counters, position)?;
        counters.cell(own_stripe(STRIPES), index).fetch_add(as_increment(amount)?, Relaxed);
        Ok(atom!("ok"))
    };
    leaf "erts_internal" "counters_put" 3 => |_, counters, position, value| {
        let (counters, index) = locate(counters, position)?;
        let value = value.as_integer::<i64>().or_badarg()? as u64;
        let base = value.wrapping_sub(counters.sum(index, STRIPES));
        counters.cell(STRIPES, index).store(base, Relaxed);
        Ok(atom!("ok"))
    };
    leaf "erts_internal" "counters_info" 1 => |env, counters| {
        let counters: &Counters = counters.as_resource().or_badarg()?;
        Ok(env.map_of(&[
            (atom!("memory"), env.integer(OVERHEAD_BYTES + size_of_val(&counters.cells[..]))),
            (atom!("size"), Term::count(counters.size)),
        ]))
    };
}

impl Counters {
    #[inline]
    fn cell(&self, row: usize, index: usize) -> &AtomicU64 {
        &self.cells[row * (self.size + CELLS_PER_LINE) + index]
    }

    fn sum(&self, index: usize, rows: usize) -> u64 {
        (0..rows).map(|row| self.cell(row, index).load(Relaxed)).fold(0, u64::wrapping_add)
    }
}

#[inline]
fn locate<'p>(
    counters: Term<'p>,
    position: Term<'p>,
) -> Result<(&'p Counters, usize), Failure<'p>> {
    let counters: &Counters = counters.as_resource().or_badarg()?;
    let index = position.as_usize().or_badarg()?.wrapping_sub(1);
    (index < counters.size).then_some((counters, index)).or_badarg()
}
