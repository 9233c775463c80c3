//! Chunks: blocks of one size, of which the old generations of large heaps are made.
//!
//! The system must clear each page that it hands out, which costs more than filling it. A chunk
//! that one heap gives up serves the next, so a page is cleared only when the program grows.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::count;
use crate::exit::out_of_memory;
use crate::os::memory;

/// The size of a huge page, and so of the slabs that chunks are cut from.
const SLAB_BYTES: usize = 2 << 20;
/// A program that needs no more slabs than this would waste much of a huge page.
const SLABS_OF_SMALL_PAGES: usize = 1;

struct Pool {
    /// Free chunks that have their pages, the most recently used one last.
    resident: Vec<usize>,
    /// Free chunks without pages.
    empty: Vec<usize>,
    slabs: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { resident: Vec::new(), empty: Vec::new(), slabs: 0 });
static RESIDENT_BYTES: AtomicUsize = AtomicUsize::new(0);

fn pool() -> MutexGuard<'static, Pool> {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    fn add_slab(&mut self) {
        let start = memory::map(SLAB_BYTES).unwrap_or_else(|| out_of_memory());
        self.slabs += 1;
        if self.slabs > SLABS_OF_SMALL_PAGES {
            memory::prefer_huge_pages(start, SLAB_BYTES);
        }
        // `release` runs inside the allocator, so it must find the room that it needs.
        self.empty.reserve(self.slabs * (SLAB_BYTES / Chunk::BYTES));
        self.empty.extend((start..start + SLAB_BYTES).step_by(Chunk::BYTES).rev());
    }

    fn note_resident(&self) {
        RESIDENT_BYTES.store(self.resident.len() * Chunk::BYTES, Relaxed);
    }
}

/// [`Chunk::BYTES`] of memory with any contents.
pub struct Chunk(usize);

impl Chunk {
    pub const BYTES: usize = 1 << 18;

    pub fn allocate() -> Self {
        let mut pool = pool();
        if pool.resident.is_empty() && pool.empty.is_empty() {
            pool.add_slab();
        }
        let start = pool.resident.pop().or_else(|| pool.empty.pop());
        pool.note_resident();
        drop(pool);
        count(Self::BYTES as isize);
        Self(start.expect("a slab has chunks"))
    }

    pub fn start(&self) -> usize {
        self.0
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        count(-(Self::BYTES as isize));
        let mut pool = pool();
        pool.resident.push(self.0);
        pool.note_resident();
    }
}

/// Gives the pages of free chunks back to the system, but for at most `bytes`.
#[inline]
pub(super) fn keep_at_most(bytes: usize) {
    if RESIDENT_BYTES.load(Relaxed) > bytes {
        release(bytes / Chunk::BYTES);
    }
}

#[cold]
fn release(kept: usize) {
    // The pool's own vectors may be what is being allocated.
    let Ok(mut pool) = POOL.try_lock() else { return };
    let Pool { resident, empty, .. } = &mut *pool;
    for start in resident.drain(..resident.len().saturating_sub(kept)) {
        // SAFETY: the chunk is free, and the lock keeps it so.
        unsafe { memory::discard(start, Chunk::BYTES) };
        empty.push(start);
    }
    pool.note_resident();
}

#[test]
fn chunks_in_use_keep_their_contents_while_free_ones_are_released_and_reused() {
    let mark = |chunk: &Chunk| (chunk.start() + Chunk::BYTES - size_of::<usize>()) as *mut usize;
    let mut chunks = Vec::new();
    for round in 0..4 {
        chunks.extend((0..12).map(|_| Chunk::allocate()));
        // SAFETY: that is the last word of a chunk that is in use.
        chunks[6 * round..].iter().for_each(|it| unsafe { mark(it).write(it.start()) });
        chunks.drain(3..9);
        keep_at_most(round * Chunk::BYTES);
        assert!(RESIDENT_BYTES.load(Relaxed) <= round * Chunk::BYTES);
        // SAFETY: as above, and it has been written.
        assert!(chunks.iter().all(|it| unsafe { mark(it).read() } == it.start()));
    }
    assert!(pool().slabs <= 4);
}
