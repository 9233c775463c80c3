//! Blocks that have a mapping of their own. A few free ones are kept, since new pages cost faults.

use std::alloc::Layout;
use std::sync::{Mutex, PoisonError};

use rustix::mm::{self, Advice, MapFlags, ProtFlags};

const MIN_BYTES: usize = 1 << 17;
/// A multiple of every page size in use.
const PAGE_BYTES: usize = 1 << 16;
/// From this size on, huge pages waste little and save most of the faults.
const HUGE_BYTES: usize = 1 << 22;
const KEPT_BYTES: usize = 24 << 20;

/// Free mappings as address and length, the newest first. Unused places have length 0.
/// The lock is the standard library's, which never allocates.
static KEPT: Mutex<[(usize, usize); 32]> = Mutex::new([(0, 0); 32]);

#[inline]
pub fn takes(layout: Layout) -> bool {
    layout.size() >= MIN_BYTES && layout.align() <= 4096
}

/// Four lengths for each power of two, so that free mappings often fit.
fn length(bytes: usize) -> usize {
    bytes.next_multiple_of((1 << (bytes.ilog2() - 2)).max(PAGE_BYTES))
}

/// # Safety
/// The mapping is not used again.
unsafe fn unmap((address, length): (usize, usize)) {
    if length != 0 {
        // SAFETY: the caller's promise. If it fails, the mapping is merely lost.
        let _ = unsafe { mm::munmap(address as _, length) };
    }
}

/// Null if the system refuses.
pub fn allocate(bytes: usize) -> *mut u8 {
    let length = length(bytes);
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(index) = kept.iter().position(|mapping| mapping.1 == length) {
        let (address, _) = std::mem::take(&mut kept[index]);
        kept[index..].rotate_left(1);
        return address as *mut u8;
    }
    if length > KEPT_BYTES {
        // The program may be on its way to its peak, which idle memory should not add to.
        // SAFETY: kept mappings are free.
        kept.iter_mut().for_each(|mapping| unsafe { unmap(std::mem::take(mapping)) });
    }
    drop(kept);
    let (access, flags) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE);
    // SAFETY: a new mapping, at an address of the system's choice.
    let mapped = unsafe { mm::mmap_anonymous(std::ptr::null_mut(), length, access, flags) };
    let Ok(address) = mapped else { return std::ptr::null_mut() };
    #[cfg(target_os = "linux")]
    if length >= HUGE_BYTES {
        // SAFETY: the advice changes no contents, and may be ignored.
        let _ = unsafe { mm::madvise(address, length, Advice::LinuxHugepage) };
    }
    address.cast()
}

/// # Safety
/// The block came from [`allocate`] with this size, and is not used again.
pub unsafe fn free(address: *mut u8, bytes: usize) {
    let mut mapping = (address as usize, length(bytes));
    if mapping.1 > KEPT_BYTES {
        // SAFETY: the caller's promise.
        return unsafe { unmap(mapping) };
    }
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    let mut total = 0;
    for place in kept.iter_mut() {
        std::mem::swap(place, &mut mapping);
        total += place.1;
        if total > KEPT_BYTES {
            // SAFETY: kept mappings are free.
            unsafe { unmap(std::mem::take(place)) };
        }
    }
    // SAFETY: this is the oldest, which no longer has a place.
    unsafe { unmap(mapping) };
}

/// Changes a block's size without copying it, where the system can.
///
/// # Safety
/// The block came from [`allocate`] with the size `old`.
pub unsafe fn resize(address: *mut u8, old: usize, new: usize) -> Option<*mut u8> {
    let (old, new) = (length(old), length(new));
    #[cfg(target_os = "linux")]
    if old != new && old >= HUGE_BYTES {
        // SAFETY: the caller's promise.
        let moved = unsafe { mm::mremap(address.cast(), old, new, mm::MremapFlags::MAYMOVE) };
        return moved.ok().map(<*mut _>::cast);
    }
    (old == new).then_some(address)
}

/// Lets the system take back the whole pages between two addresses.
///
/// # Safety
/// The range lies in a block of the caller's, whose contents there no longer matter.
pub unsafe fn discard(start: usize, end: usize) {
    let (start, end) = (start.next_multiple_of(PAGE_BYTES), end / PAGE_BYTES * PAGE_BYTES);
    #[cfg(target_os = "linux")]
    if start < end {
        // SAFETY: the caller's promise.
        let _ = unsafe { mm::madvise(start as _, end - start, Advice::LinuxDontNeed) };
    }
}
