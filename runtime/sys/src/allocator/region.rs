//! A reserved range of address space, from which blocks are allocated.
//!
//! Its blocks can be recognised by address, and it stays one mapping however fragmented it gets.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::large::{PAGE_BYTES, discard};
use crate::os::memory;

const COMMIT_BYTES: usize = 1 << 18;

pub struct Region {
    /// `start` and `bytes` are set before the first block is allocated. A thread that has a block
    /// has synchronised with the allocating thread, so relaxed loads suffice.
    start: AtomicUsize,
    bytes: AtomicUsize,
    most_bytes: usize,
    /// The trees allocate under this lock, but only small blocks, which never come from a region.
    space: Mutex<Space>,
}

struct Space {
    /// The end of the committed, writable part.
    committed: usize,
    /// The free runs, coalesced and indexed twice: by start and by length.
    by_start: BTreeMap<usize, usize>,
    by_length: BTreeSet<(usize, usize)>,
}

impl Space {
    fn add(&mut self, start: usize, length: usize) {
        if length > 0 {
            self.by_start.insert(start, length);
            self.by_length.insert((length, start));
        }
    }

    /// Removes the free run at `start`, and returns its length, or 0 if there is none.
    fn remove(&mut self, start: usize) -> usize {
        let length = self.by_start.remove(&start).unwrap_or(0);
        self.by_length.remove(&(length, start));
        length
    }
}

impl Region {
    /// The first allocation reserves `most_bytes` of address space, or less if the system refuses.
    pub const fn new(most_bytes: usize) -> Self {
        assert!(most_bytes.is_power_of_two());
        let space = Space { committed: 0, by_start: BTreeMap::new(), by_length: BTreeSet::new() };
        let (start, bytes) = (AtomicUsize::new(0), AtomicUsize::new(0));
        Self { start, bytes, most_bytes, space: Mutex::new(space) }
    }

    #[inline(always)]
    pub fn contains(&self, address: usize) -> bool {
        // Another thread may be reserving the region, so `bytes` may be set while `start` reads 0.
        let start = self.start.load(Relaxed);
        address.wrapping_sub(start) < self.bytes.load(Relaxed) && start != 0
    }

    /// Its start and its length. A caller that knows a block of the region finds that in there.
    #[inline(always)]
    pub fn bounds(&self) -> (usize, usize) {
        let start = self.start.load(Relaxed);
        (start, if start == 0 { 0 } else { self.bytes.load(Relaxed) })
    }

    fn reserve(&self, space: &mut Space) -> Option<()> {
        let sizes = std::iter::successors(Some(self.most_bytes), |bytes| Some(bytes / 16));
        let (start, bytes) = (sizes.take_while(|bytes| *bytes >= COMMIT_BYTES))
            .find_map(|bytes| Some((memory::reserve(bytes)?, bytes)))?;
        self.start.store(start, Relaxed);
        self.bytes.store(bytes, Relaxed);
        space.committed = start;
        space.add(start, bytes);
        Some(())
    }

    /// Allocates from the shortest free run that fits, and returns the address. If all sizes are
    /// multiples of a power of two up to a page, all blocks are aligned to that.
    pub fn allocate(&self, bytes: usize) -> Option<usize> {
        let mut space = self.space.lock().unwrap_or_else(PoisonError::into_inner);
        if space.committed == 0 {
            self.reserve(&mut space)?;
        }
        let &(length, start) = space.by_length.range((bytes, 0)..).next()?;
        if start + bytes > space.committed {
            let more = (start + bytes - space.committed).next_multiple_of(COMMIT_BYTES);
            // SAFETY: the region's size is a multiple of `COMMIT_BYTES`, so the range is within it.
            unsafe { memory::commit(space.committed, more) }?;
            space.committed += more;
        }
        space.remove(start);
        space.add(start + bytes, length - bytes);
        Some(start)
    }

    /// Frees a block, and returns to the system the pages that no other block shares.
    ///
    /// # Safety
    /// The block came from [`Self::allocate`] with this size, and is not used again.
    pub unsafe fn free(&self, address: usize, bytes: usize) {
        let mut space = self.space.lock().unwrap_or_else(PoisonError::into_inner);
        let before = space.by_start.range(..address).next_back();
        let before = before.filter(|(start, length)| *start + *length == address);
        let start = before.map_or(address, |(start, _)| *start);
        space.remove(start);
        let end = address + bytes + space.remove(address + bytes);
        space.add(start, end - start);
        let first_page = address / PAGE_BYTES * PAGE_BYTES;
        let past_pages = (address + bytes).next_multiple_of(PAGE_BYTES);
        // SAFETY: the range is free, and the lock keeps it so.
        unsafe { discard(start.max(first_page), end.min(past_pages)) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn freed_neighbours_join_and_live_blocks_keep_their_contents() {
        const BYTES: usize = 1 << 20;
        let region = Region::new(BYTES);
        let blocks: Vec<_> = std::iter::from_fn(|| region.allocate(BYTES / 64)).collect();
        assert!(blocks.len() == 64 && blocks.iter().all(|block| region.contains(*block)));
        // SAFETY: each block is written and read only before it is freed, once.
        unsafe {
            blocks.iter().for_each(|block| (*block as *mut usize).write(*block));
            blocks.iter().step_by(2).for_each(|block| region.free(*block, BYTES / 64));
            assert_eq!(region.allocate(BYTES / 32), None);
            for block in blocks.iter().skip(1).step_by(2) {
                assert_eq!((*block as *const usize).read(), *block);
                region.free(*block, BYTES / 64);
            }
        }
        assert_eq!(region.allocate(BYTES), Some(blocks[0]));
    }
}
