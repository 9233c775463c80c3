//! Large blocks, each in its own mapping. A few freed ones are cached, to avoid page faults.
//!
//! Linux allows a program 65,530 mappings. Well before that, further blocks share one region.

use std::alloc::Layout;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use super::Region;
use super::trim::QUIET_TIME;
use crate::os::memory;

const MIN_BYTES: usize = 1 << 17;
/// A multiple of every page size in use.
pub(super) const PAGE_BYTES: usize = 1 << 16;
/// From this size on, huge pages waste little and save most of the faults.
const HUGE_BYTES: usize = 1 << 21;
const KEPT_BYTES: usize = 32 << 20;
const MAX_MAPPINGS: usize = 1 << 14;

/// How many blocks in use have a mapping of their own.
static MAPPINGS: AtomicUsize = AtomicUsize::new(0);
static OVERFLOW: Region = Region::new(1 << if usize::BITS == 64 { 42 } else { 28 });

/// Cached free mappings as address, length and time of freeing, newest first. Unused entries have
/// length 0. The lock is the standard library's, which never allocates.
static KEPT: Mutex<[(usize, usize, Option<Instant>); 32]> = Mutex::new([(0, 0, None); 32]);

#[inline]
pub fn is_large(layout: Layout) -> bool {
    layout.size() >= MIN_BYTES && layout.align() <= 4096
}

/// Rounds up to one of four size classes per power of two, so that cached mappings often fit.
fn length(bytes: usize) -> usize {
    bytes.next_multiple_of((1 << (bytes.ilog2() - 2)).max(PAGE_BYTES))
}

/// # Safety
/// The mapping is not used again.
unsafe fn unmap((address, length): (usize, usize)) {
    if length != 0 {
        // SAFETY: the caller's promise.
        unsafe { memory::unmap(address, length) };
    }
}

/// Takes the longest kept mapping of at most `length`, unless it is too short to be worth growing.
/// Failing that, it cuts the start off a longer one, so that pages are not faulted in beside idle
/// ones.
fn take_kept(length: usize) -> Option<(usize, usize)> {
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    let useful = (length / 4).min(HUGE_BYTES)..=length;
    // `max_by_key` picks the last of equals. Reversed, that is the newest, which may still be in
    // the CPU's cache.
    let fitting = (0..kept.len()).rev().filter(|index| useful.contains(&kept[*index].1));
    let Some(index) = fitting.max_by_key(|index| kept[*index].1) else {
        let longer = kept.iter_mut().filter(|it| memory::CAN_SPLIT && it.1 > length);
        let longer = longer.min_by_key(|it| it.1)?;
        (longer.0, longer.1) = (longer.0 + length, longer.1 - length);
        return Some((longer.0 - length, length));
    };
    let (address, length, _) = std::mem::take(&mut kept[index]);
    kept[index..].rotate_left(1);
    Some((address, length))
}

/// Null if the system refuses.
pub fn allocate(bytes: usize) -> *mut u8 {
    let length = length(bytes);
    if MAPPINGS.load(Relaxed) >= MAX_MAPPINGS
        && let Some(address) = OVERFLOW.allocate(length)
    {
        return address as *mut u8;
    }
    MAPPINGS.fetch_add(1, Relaxed);
    if let Some(mapping) = take_kept(length) {
        // SAFETY: a kept mapping is free.
        unsafe {
            match remap(mapping, length) {
                Some(address) => return address,
                None => unmap(mapping),
            }
        }
    }
    memory::map(length).map_or(std::ptr::null_mut(), |address| prefer_huge_pages(address, length))
}

fn prefer_huge_pages(address: usize, length: usize) -> *mut u8 {
    if length >= HUGE_BYTES {
        memory::prefer_huge_pages(address, length);
    }
    address as *mut u8
}

/// Gives a mapping another length and keeps its pages, where the system can.
///
/// # Safety
/// The mapping is the caller's, and is not used at its old address if this succeeds.
unsafe fn remap((address, old): (usize, usize), new: usize) -> Option<*mut u8> {
    if old == new {
        return Some(address as *mut u8);
    }
    // SAFETY: the caller's promise.
    Some(prefer_huge_pages(unsafe { memory::remap(address, old, new) }?, new))
}

/// # Safety
/// The block came from [`allocate`] with this size, and is not used again.
pub unsafe fn free(address: *mut u8, bytes: usize) {
    if OVERFLOW.contains(address as usize) {
        // SAFETY: the caller's promise.
        return unsafe { OVERFLOW.free(address as usize, length(bytes)) };
    }
    MAPPINGS.fetch_sub(1, Relaxed);
    // A heap fills its block from the start, so keep the start, whose pages are resident.
    let kept_length = match length(bytes) {
        whole if whole <= KEPT_BYTES / 2 => whole,
        _ if memory::CAN_SPLIT => KEPT_BYTES / 2,
        _ => 0,
    };
    let now = Instant::now();
    let mut mapping = (address as usize, kept_length, Some(now));
    // SAFETY: the caller's promise.
    unsafe { unmap((mapping.0 + mapping.1, length(bytes) - mapping.1)) };
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    let mut total = 0;
    for place in kept.iter_mut() {
        std::mem::swap(place, &mut mapping);
        total += place.1;
        // One that a busy program has not asked for again is of a size that it has outgrown.
        if total > KEPT_BYTES || place.2.is_some_and(|freed| now - freed > QUIET_TIME) {
            let (address, length, _) = std::mem::take(place);
            // SAFETY: kept mappings are free.
            unsafe { unmap((address, length)) };
        }
    }
    // SAFETY: this is the oldest free mapping, which has been evicted from the cache.
    unsafe { unmap((mapping.0, mapping.1)) };
}

pub(super) fn release_kept() {
    let kept = std::mem::take(&mut *KEPT.lock().unwrap_or_else(PoisonError::into_inner));
    // SAFETY: kept mappings are free.
    kept.into_iter().for_each(|(address, length, _)| unsafe { unmap((address, length)) });
}

/// Changes a block's size without copying it, where the system can.
///
/// # Safety
/// The block came from [`allocate`] with the size `old`.
pub unsafe fn resize(address: *mut u8, old: usize, new: usize) -> Option<*mut u8> {
    if OVERFLOW.contains(address as usize) {
        return None;
    }
    // SAFETY: the caller's promise.
    unsafe { remap((address as usize, length(old)), length(new)) }
}

/// Lets the system take back the whole pages between two addresses.
///
/// # Safety
/// The range lies in a block of the caller's, whose contents there no longer matter.
pub unsafe fn discard(start: usize, end: usize) {
    let (start, end) = (start.next_multiple_of(PAGE_BYTES), end / PAGE_BYTES * PAGE_BYTES);
    if start < end {
        // SAFETY: the caller's promise.
        unsafe { memory::discard(start, end - start) };
    }
}
