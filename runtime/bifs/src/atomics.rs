//! The natives behind `atomics`: shared arrays of 64-bit integers that wrap around.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use crate::prelude::*;

/// The bytes that `info/1` adds for an array's header, as on OTP.
pub const OVERHEAD_BYTES: usize = 40;

struct Atomics {
    cells: Vec<AtomicU64>,
    signed: bool,
}

natives! {
    leaf "erts_internal" "atomics_new" 2 => |env, size, options| {
        let signed = options.as_usize().or_badarg()? & 1 != 0;
        let cells = zeroed(env.heap(), as_size(size)?)?;
        let bytes = size_of_val(&cells[..]);
        Ok(env.new_resource(Atomics { cells, signed }, bytes))
    };
    leaf "atomics" "get" 2 => |env, array, position| {
        let (array, cell) = locate(array, position)?;
        Ok(array.to_term(env.heap(), cell.load(SeqCst)))
    };
    leaf "atomics" "put" 3 => |_, array, position, value| {
        let (array, cell) = locate(array, position)?;
        cell.store(array.to_bits(value)?, SeqCst);
        Ok(atom!("ok"))
    };
    leaf "atomics" "add" 3 => |_, array, position, amount| {
        locate(array, position)?.1.fetch_add(as_increment(amount)?, SeqCst);
        Ok(atom!("ok"))
    };
    leaf "atomics" "add_get" 3 => |env, array, position, amount| {
        let ((array, cell), amount) = (locate(array, position)?, as_increment(amount)?);
        Ok(array.to_term(env.heap(), cell.fetch_add(amount, SeqCst).wrapping_add(amount)))
    };
    leaf "atomics" "exchange" 3 => |env, array, position, value| {
        let (array, cell) = locate(array, position)?;
        Ok(array.to_term(env.heap(), cell.swap(array.to_bits(value)?, SeqCst)))
    };
    leaf "atomics" "compare_exchange" 4 => |env, array, position, expected, value| {
        let (array, cell) = locate(array, position)?;
        let (expected, value) = (array.to_bits(expected)?, array.to_bits(value)?);
        let outcome = cell.compare_exchange(expected, value, SeqCst, SeqCst);
        Ok(outcome.map_or_else(|actual| array.to_term(env.heap(), actual), |_| atom!("ok")))
    };
    leaf "atomics" "info" 1 => |env, array| {
        let array: &Atomics = array.as_resource().or_badarg()?;
        let lowest = if array.signed { i64::MIN as u64 } else { 0 };
        Ok(env.map_of(&[
            (atom!("max"), array.to_term(env.heap(), !lowest)),
            (atom!("memory"), env.integer(OVERHEAD_BYTES + size_of_val(&array.cells[..]))),
            (atom!("min"), array.to_term(env.heap(), lowest)),
            (atom!("size"), env.integer(array.cells.len())),
        ]))
    };
}

impl Atomics {
    #[inline]
    fn to_term<'p>(&self, heap: Heap<'p>, bits: u64) -> Term<'p> {
        if self.signed { heap.integer(bits as i64) } else { heap.integer(bits) }
    }

    #[inline]
    fn to_bits(&self, value: Term<'_>) -> Result<u64, Failure<'static>> {
        match self.signed {
            true => value.as_integer().map(i64::cast_unsigned).or_badarg(),
            false => value.as_integer().or_badarg(),
        }
    }
}

#[inline]
fn locate<'p>(
    array: Term<'p>,
    position: Term<'p>,
) -> Result<(&'p Atomics, &'p AtomicU64), Failure<'p>> {
    let array: &Atomics = array.as_resource().or_badarg()?;
    let index = position.as_usize().or_badarg()?.wrapping_sub(1);
    Ok((array, array.cells.get(index).or_badarg()?))
}

/// Accepts any signed or unsigned 64-bit integer.
#[inline]
pub fn as_increment(amount: Term<'_>) -> Result<u64, Failure<'static>> {
    amount.as_integer().map(i64::cast_unsigned).or_else(|| amount.as_integer()).or_badarg()
}

pub fn as_size(size: Term<'_>) -> Result<usize, Failure<'static>> {
    if size.is_kind(Kind::PositiveBig) {
        return Err(Failure::SystemLimit);
    }
    size.as_usize().filter(|size| *size > 0).or_badarg()
}

pub fn zeroed(heap: Heap<'_>, count: usize) -> Result<Vec<AtomicU64>, Failure<'static>> {
    let mut cells = Vec::new();
    cells.try_reserve_exact(count).map_err(|_| Failure::SystemLimit)?;
    cells.resize_with(count, AtomicU64::default);
    heap.charge_bytes(size_of_val(&cells[..]));
    Ok(cells)
}
