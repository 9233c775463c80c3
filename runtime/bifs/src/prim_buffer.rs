//! `prim_buffer`: a queue of bytes, behind read-ahead and delayed writes.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Mutex, MutexGuard};

use crate::prelude::*;
use crate::support::{errno, iodata};

/// A buffer is weighed when it is made, and most of them then hold about this much.
const USUAL_BYTES: usize = 16 << 10;

#[derive(Default)]
struct Buffer {
    bytes: Mutex<VecDeque<u8>>,
    /// The lock that `try_lock/1` offers. It guards nothing here.
    is_claimed: AtomicBool,
}

natives! {
    leaf "prim_buffer" "new" 0 => |env| {
        Ok(env.new_resource(Buffer::default(), USUAL_BYTES))
    };
    leaf "prim_buffer" "size" 1 => |env, queue| Ok(env.integer(bytes(queue)?.len()));
    leaf "prim_buffer" "read" 2 => read;
    leaf "prim_buffer" "read_iovec" 2 => |env, queue, size| {
        Ok(env.list([read(env, queue, size)?]))
    };
    leaf "prim_buffer" "write" 2 => |_, queue, data| {
        let mut bytes = bytes(queue)?;
        iodata::for_each(data, |piece| bytes.extend(piece)).or_badarg()?;
        Ok(atom!("ok"))
    };
    leaf "prim_buffer" "skip" 2 => |_, queue, size| {
        let mut bytes = bytes(queue)?;
        let size = size.as_usize().filter(|&size| size <= bytes.len()).or_badarg()?;
        bytes.drain(..size);
        Ok(atom!("ok"))
    };
    leaf "prim_buffer" "find_byte_index" 2 => find_byte_index;
    leaf "prim_buffer" "try_lock" 1 => |_, queue| {
        let was_claimed = buffer(queue)?.is_claimed.swap(true, Ordering::Acquire);
        Ok(if was_claimed { atom!("busy") } else { atom!("acquired") })
    };
    leaf "prim_buffer" "unlock" 1 => |_, queue| {
        let was_claimed = buffer(queue)?.is_claimed.swap(false, Ordering::Release);
        was_claimed.then_some(atom!("ok")).ok_or(Failure::Error(atom!("lock_order_violation")))
    };
}

fn buffer(queue: Term<'_>) -> Result<&Buffer, Failure<'_>> {
    queue.as_resource().or_badarg()
}

fn bytes(queue: Term<'_>) -> Result<MutexGuard<'_, VecDeque<u8>>, Failure<'_>> {
    Ok(buffer(queue)?.bytes.lock())
}

fn read<'p>(env: Env<'p>, queue: Term<'p>, size: Term<'p>) -> NativeResult<'p> {
    let mut bytes = bytes(queue)?;
    let size = size.as_usize().filter(|&size| size <= bytes.len()).or_badarg()?;
    if bytes.as_slices().0.len() < size {
        bytes.make_contiguous();
    }
    let taken = env.binary(&bytes.as_slices().0[..size]);
    bytes.drain(..size);
    Ok(taken)
}

fn find_byte_index<'p>(env: Env<'p>, queue: Term<'p>, byte: Term<'p>) -> NativeResult<'p> {
    let (bytes, byte) = (bytes(queue)?, byte.as_integer().or_badarg()?);
    let (front, back) = bytes.as_slices();
    let index = memchr::memchr(byte, front)
        .or_else(|| memchr::memchr(byte, back).map(|index| front.len() + index));
    Ok(index.map_or(atom!("not_found"), |index| errno::ok(env.heap(), env.integer(index))))
}
