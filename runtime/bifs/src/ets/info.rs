//! `ets:info/1,2`, which describe a table.

use std::sync::atomic::Ordering::Relaxed;
use std::time::UNIX_EPOCH;

use super::options::{Concurrency, TableType};
use super::table::{Access, Fixation, Found, NO_SUCH_TABLE, Table, find};
use crate::prelude::*;

/// What `info/1` lists, in its order.
const ITEMS: [Atom; 15] = [
    atom!("id"),
    atom!("decentralized_counters"),
    atom!("read_concurrency"),
    atom!("write_concurrency"),
    atom!("compressed"),
    atom!("memory"),
    atom!("owner"),
    atom!("heir"),
    atom!("name"),
    atom!("size"),
    atom!("node"),
    atom!("named_table"),
    atom!("type"),
    atom!("keypos"),
    atom!("protection"),
];

natives! {
    leaf "ets" "info" 1 => |env, table| with_table(env, table, |table| {
        let pair = |name| Ok(env.tuple(&[name, item(env.heap(), table, name)?]));
        Ok(env.list(ITEMS.into_iter().map(pair).collect::<Result<Vec<_>, Failure<'_>>>()?))
    });
    leaf "ets" "info" 2 => |env, table, name| {
        with_table(env, table, |table| item(env.heap(), table, name))
    };
}

fn with_table<'p>(
    env: Env<'p>,
    table: Term<'p>,
    describe: impl FnOnce(&Found<'p>) -> NativeResult<'p>,
) -> NativeResult<'p> {
    let found = find(env, table, Access::Info);
    match found.and_then(|table| table.unless_deleted(describe(&table))) {
        Err(NO_SUCH_TABLE) => Ok(atom!("undefined")),
        description => description?,
    }
}

fn item<'p>(heap: Heap<'p>, table: &Found<'_>, name: Term<'_>) -> NativeResult<'p> {
    let options = &table.options;
    Ok(match name {
        atom!("id") => table.share().reference(heap),
        atom!("decentralized_counters") => options.decentralized_counters.into(),
        atom!("read_concurrency") => options.read_concurrency.into(),
        atom!("write_concurrency") => match options.write_concurrency {
            Concurrency::Auto => atom!("auto"),
            setting => (setting == Concurrency::On).into(),
        },
        atom!("compressed") => options.compressed.into(),
        atom!("memory") => {
            heap.integer(size_of::<Table>() / size_of::<usize>() + table.store.totals().words)
        }
        atom!("owner") => table.owner.get(),
        atom!("heir") => table.heir.lock().as_ref().map_or(atom!("none"), |it| it.pid.term()),
        atom!("name") => table.name.get(),
        atom!("size") => heap.integer(table.store.totals().objects),
        atom!("node") => joist_term::Node::this().name,
        atom!("named_table") => options.named.into(),
        atom!("type") => options.table_type.atom(),
        atom!("keypos") => Term::count(options.key_index + 1),
        atom!("protection") => table.protection.get(),
        atom!("fixed") => table.with_fixation(|fixation| fixation.is_some()).into(),
        atom!("safe_fixed") => fixation_info(heap, table, |fixation| {
            let time = fixation.system_time.duration_since(UNIX_EPOCH).unwrap_or_default();
            let seconds = time.as_secs();
            let parts = [seconds / 1_000_000, seconds % 1_000_000, time.subsec_micros().into()];
            heap.tuple(&parts.map(|part| heap.integer(part)))
        }),
        atom!("safe_fixed_monotonic_time") => {
            fixation_info(heap, table, |fixation| heap.integer(fixation.monotonic_time))
        }
        atom!("binary") => binaries(heap, table),
        atom!("stats") => statistics(heap, table),
        _ => return Err(Failure::Badarg),
    })
}

fn binaries<'p>(heap: Heap<'p>, table: &Table) -> Term<'p> {
    let mut buffers = Vec::new();
    table.store.for_each_slot(|all| buffers.extend(all.iter().flat_map(|it| it.shared_buffers())));
    heap.list(buffers.into_iter().map(|it| heap.tuple(&it.map(|number| heap.integer(number)))))
}

/// In OTP's forms: the tree of an ordered table's parts, or how full a hashed one's slots are.
fn statistics<'p>(heap: Heap<'p>, table: &Table) -> Term<'p> {
    let parts = table.store.part_count();
    if table.options.table_type == TableType::OrderedSet {
        let depth = parts.next_power_of_two().ilog2() as usize;
        return match table.options.write_concurrency {
            Concurrency::Off => false.into(),
            _ => heap.tuple(&[parts - 1, parts, depth].map(Term::count)),
        };
    }
    let mut lengths = Vec::new();
    table.store.for_each_slot(|objects| lengths.push(objects.len()));
    let slots = lengths.len().max(1) as f64;
    let mean = lengths.iter().sum::<usize>() as f64 / slots;
    let variance = lengths.iter().map(|it| (*it as f64 - mean).powi(2)).sum::<f64>() / slots;
    let spread = [mean, variance.sqrt(), (mean * (1.0 - 1.0 / slots)).sqrt()];
    let [least, most] = [lengths.iter().min(), lengths.iter().max()].map(|it| *it.unwrap_or(&0));
    // No deleted object is ever kept for a fixation.
    let counts = [least, most, 0, parts].map(Term::count);
    heap.tuple_concat(&[&[Term::count(lengths.len())], &spread.map(|it| heap.float(it)), &counts])
}

/// Makes each write to an ordered table split a part, as contention would.
pub fn force_splits<'p>(env: Env<'p>, table: Term<'p>, is_on: bool) -> Result<(), Failure<'p>> {
    find(env, table, Access::Info)?.store.splits_eagerly.store(is_on, Relaxed);
    Ok(())
}

fn fixation_info<'p>(
    heap: Heap<'p>,
    table: &Table,
    since: impl Fn(&Fixation) -> Term<'p>,
) -> Term<'p> {
    table.with_fixation(|fixation| {
        let Some(fixation) = fixation else { return false.into() };
        let holders = fixation.holders.iter();
        let holders = holders.map(|(pid, count)| heap.tuple(&[pid.term(), Term::count(*count)]));
        heap.tuple(&[since(fixation), heap.list(holders)])
    })
}
