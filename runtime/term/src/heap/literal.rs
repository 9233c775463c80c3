//! Literals: terms that never move, and that all processes share.
//!
//! A literal is recognised by its address: it lies in the executable's image, or in an [`Area`] of
//! one reserved region. To free an area, it is first *retired*. From then on no pointer into it
//! passes between processes, and each process copies the parts that it still refers to.

use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use joist_sys::allocator::{self, Region};
use joist_sys::exit::out_of_memory;
use parking_lot::Mutex;

use super::RawHeap;
use super::handle::Handles;
use crate::repr::layout::WORD_BYTES;
use crate::testing::stress;

static REGION: Region = Region::new(1 << if usize::BITS == 64 { 36 } else { 28 });

/// Incremented whenever areas are retired. It saturates, which only causes needless collections.
static EPOCH: AtomicU32 = AtomicU32::new(1);
static RETIRED: Mutex<RetiredAreas> = Mutex::new(RetiredAreas { all: BTreeMap::new(), list: None });
static HAS_RETIRED: AtomicBool = AtomicBool::new(false);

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

#[inline(always)]
pub(crate) fn is_in_image(address: usize) -> bool {
    joist_sys::image::contains(address)
}

#[inline(always)]
pub(crate) fn is_in_area(address: usize) -> bool {
    REGION.contains(address)
}

/// A range that has every area which the caller's terms point into, and no heap.
#[inline(always)]
pub(crate) fn all_areas() -> Range {
    let (start, bytes) = REGION.bounds();
    Range { start, bytes }
}

/// Whether a pointer, tagged or not, leads to a literal.
#[inline(always)]
pub(crate) fn is_literal(address: usize) -> bool {
    is_in_image(address) || is_in_area(address)
}

/// The memory of one literal that was made at run time. It is freed only as a [`Retired`].
pub struct Area {
    /// Heaps may point into the area, so only its retirement may drop these.
    pub(crate) handles: ManuallyDrop<Handles>,
    range: Range,
    epoch: u32,
}

// SAFETY: the contents never change once they are shared, and handles hold `Send + Sync` values.
unsafe impl Send for Area {}
// SAFETY: as above.
unsafe impl Sync for Area {}

impl Area {
    /// An area of uninitialised words, padded by one word, since reads of bit strings may overrun.
    pub(crate) fn new(words: usize) -> Self {
        let bytes = (words + 1).saturating_mul(WORD_BYTES);
        let start = REGION.allocate(bytes).unwrap_or_else(|| out_of_memory());
        allocator::count(bytes as isize);
        let (range, epoch) = (Range { start, bytes }, EPOCH.load(Relaxed));
        Self { handles: ManuallyDrop::default(), range, epoch }
    }

    /// Makes it older than any heap's epoch, so that every heap may point into it.
    pub(crate) fn share_with_all(&mut self) {
        self.epoch = 0;
    }

    pub(crate) fn epoch(&self) -> u32 {
        self.epoch
    }

    pub fn range(&self) -> Range {
        self.range
    }
}

/// A retired area, which is freed on drop. Each process that may point into it holds an `Arc`.
pub struct Retired(Area);

struct RetiredAreas {
    all: BTreeMap<usize, Range>,
    /// A sorted snapshot of `all`, built on demand.
    list: Option<RetiredRanges>,
}

/// Retires areas, and returns them oldest first.
///
/// # Safety
/// Each result must be held until no heap and no message points into it.
pub unsafe fn retire(mut areas: Vec<Area>) -> Vec<Arc<Retired>> {
    let mut retired = RETIRED.lock();
    retired.all.extend(areas.iter().map(|area| (area.range.start, area.range)));
    retired.list = None;
    HAS_RETIRED.store(true, Relaxed);
    EPOCH.store(EPOCH.load(Relaxed).saturating_add(1), Relaxed);
    drop(retired);
    areas.sort_unstable_by_key(|area| area.epoch);
    areas.into_iter().map(|area| Arc::new(Retired(area))).collect()
}

impl Drop for Retired {
    fn drop(&mut self) {
        let Range { start, bytes } = self.0.range;
        let mut retired = RETIRED.lock();
        retired.all.remove(&start);
        retired.list = None;
        HAS_RETIRED.store(!retired.all.is_empty(), Relaxed);
        drop(retired);
        drop(std::mem::take(&mut *self.0.handles));
        allocator::count(-(bytes as isize));
        // SAFETY: nothing points into the area any more, as `retire` was promised.
        unsafe {
            stress::poison(start as *mut usize, bytes / WORD_BYTES);
            REGION.free(start, bytes);
        }
    }
}

/// A snapshot of the address ranges of the retired areas.
#[derive(Clone, Default)]
pub struct RetiredRanges(Option<Arc<[Range]>>);

impl RetiredRanges {
    pub fn now() -> Self {
        if !HAS_RETIRED.load(Relaxed) {
            return Self(None);
        }
        let RetiredAreas { all, list } = &mut *RETIRED.lock();
        list.get_or_insert_with(|| Self(Some(all.values().copied().collect()))).clone()
    }

    pub fn contains(&self, address: usize) -> bool {
        let ranges = self.0.as_deref().unwrap_or_default();
        let earlier = &ranges[..ranges.partition_point(|range| range.start <= address)];
        earlier.last().is_some_and(|range| range.contains(address))
    }
}

/// A heap records the epoch of the newest area that it may point into, so most heaps need no scan.
impl RawHeap {
    #[inline(always)]
    pub(crate) fn shares_areas(&self) -> bool {
        self.shares_areas
    }

    #[inline]
    pub(crate) fn note_epoch(&self, area_epoch: u32) {
        self.literal_epoch.update(|epoch| epoch.max(area_epoch));
    }

    /// Notes that the heap, or its process's mailbox, may point into any area that there is.
    #[inline]
    pub fn note_any_area(&self) {
        self.literal_epoch.set(EPOCH.load(Relaxed));
    }

    pub fn may_point_into(&self, retired: &Retired) -> bool {
        retired.0.epoch <= self.literal_epoch.get()
    }
}
