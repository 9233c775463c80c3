//! Literals: terms that never move or die, and that all processes share.
//!
//! They are known by address. They lie in the executable's image, or in one area that is reserved
//! when the first is made at run time.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use rustix::mm::{self, MapFlags, MprotectFlags, ProtFlags};

use crate::fatal::out_of_memory;
use crate::term::layout::WORD_BYTES;

/// The address space that is asked for. Only the part in use takes memory.
const MAX_AREA_BYTES: usize = 1 << if usize::BITS == 64 { 36 } else { 28 };
const COMMIT_BYTES: usize = 1 << 18;

/// Whoever sees a literal of the area has synchronised with its maker, and so sees these set.
static AREA_START: AtomicUsize = AtomicUsize::new(0);
static AREA_BYTES: AtomicUsize = AtomicUsize::new(0);
/// The bytes of the area that are given out, and those that can be written.
static AREA_USE: Mutex<(usize, usize)> = Mutex::new((0, 0));

// ELF linkers define these at the two ends of the image.
unsafe extern "C" {
    static __ehdr_start: u8;
    static _end: u8;
}

/// The addresses from `start` on, for `bytes`.
#[derive(Clone, Copy, Default)]
pub struct Range {
    pub start: usize,
    pub bytes: usize,
}

impl Range {
    #[inline(always)]
    pub fn contains(self, address: usize) -> bool {
        address.wrapping_sub(self.start) < self.bytes
    }
}

/// Whether a pointer, tagged or not, leads to a literal.
#[inline(always)]
pub fn is_literal(address: usize) -> bool {
    let start = &raw const __ehdr_start as usize;
    let image = Range { start, bytes: &raw const _end as usize - start };
    // Without the area's start, its length must not be used.
    let area = Range { start: AREA_START.load(Relaxed), bytes: AREA_BYTES.load(Relaxed) };
    image.contains(address) || (area.contains(address) && area.start != 0)
}

fn reserve() {
    let mut bytes = MAX_AREA_BYTES;
    while bytes >= COMMIT_BYTES {
        let (access, flags) = (ProtFlags::empty(), MapFlags::PRIVATE);
        // SAFETY: a new mapping, at an address of the system's choice.
        if let Ok(start) = unsafe { mm::mmap_anonymous(std::ptr::null_mut(), bytes, access, flags) }
        {
            AREA_START.store(start as usize, Relaxed);
            AREA_BYTES.store(bytes, Relaxed);
            return;
        }
        bytes /= 16;
    }
    out_of_memory()
}

/// Words that are never given back.
pub fn allocate(words: usize) -> *mut usize {
    let mut guard = AREA_USE.lock();
    let (used, committed) = &mut *guard;
    if AREA_START.load(Relaxed) == 0 {
        reserve();
    }
    let start = AREA_START.load(Relaxed);
    let address = start + *used;
    *used += words * WORD_BYTES;
    let needed = (*used + WORD_BYTES).next_multiple_of(COMMIT_BYTES);
    if needed > *committed {
        let access = MprotectFlags::READ | MprotectFlags::WRITE;
        if needed > AREA_BYTES.load(Relaxed) {
            out_of_memory();
        }
        // SAFETY: the range lies within the area, and is only made more accessible.
        unsafe { mm::mprotect((start + *committed) as _, needed - *committed, access) }
            .unwrap_or_else(|_| out_of_memory());
        *committed = needed;
    }
    address as *mut usize
}
