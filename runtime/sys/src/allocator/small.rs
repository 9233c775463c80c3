//! Per-thread free lists of small blocks, one for each size class.
//!
//! A full list is set aside whole, first on its thread and then in a depot. That serves a burst of
//! allocations, and a thread that allocates what another frees, without a lock for each block.

use std::alloc::Layout;
use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::{from_system, to_system};
use crate::processor::prefetch;

/// Size classes are 8 more than a multiple of this: the sizes that `malloc` rounds up to anyway.
const STEP: usize = 16;
const CLASSES: usize = 132;
/// A list with this much is full.
const LIST_BYTES: usize = 1 << 14;
/// The most full lists in the depot of one class, and of all together.
const MAX_LISTS: usize = 64;
const MAX_TOTAL_LISTS: usize = 256;
/// The size of a list whose thread is exiting, and which takes no more blocks.
const CLOSED: usize = usize::MAX;

struct List {
    first: Cell<*mut u8>,
    bytes: Cell<usize>,
    /// The first block of a full list, or null.
    spare: Cell<*mut u8>,
}

impl List {
    const fn new() -> Self {
        Self { first: Cell::new(null_mut()), bytes: Cell::new(0), spare: Cell::new(null_mut()) }
    }
}

/// The full lists of one class that any thread may take.
struct Depot {
    /// It changes only under the lock.
    count: AtomicUsize,
    /// The lock is the standard library's, which never allocates.
    lists: Mutex<[usize; MAX_LISTS]>,
}

static DEPOTS: [Depot; CLASSES] =
    [const { Depot { count: AtomicUsize::new(0), lists: Mutex::new([0; MAX_LISTS]) } }; CLASSES];
static TOTAL_LISTS: AtomicUsize = AtomicUsize::new(0);

impl Depot {
    fn put(&self, first: *mut u8) -> Option<()> {
        if self.count.load(Relaxed) == MAX_LISTS || TOTAL_LISTS.load(Relaxed) >= MAX_TOTAL_LISTS {
            return None;
        }
        let mut lists = self.lists.lock().unwrap_or_else(PoisonError::into_inner);
        let count = self.count.load(Relaxed);
        *lists.get_mut(count)? = first as usize;
        self.count.store(count + 1, Relaxed);
        TOTAL_LISTS.fetch_add(1, Relaxed);
        Some(())
    }

    fn take(&self) -> Option<*mut u8> {
        self.count.load(Relaxed).checked_sub(1)?;
        let lists = self.lists.lock().unwrap_or_else(PoisonError::into_inner);
        let last = self.count.load(Relaxed).checked_sub(1)?;
        self.count.store(last, Relaxed);
        TOTAL_LISTS.fetch_sub(1, Relaxed);
        Some(lists[last] as *mut u8)
    }
}

/// Frees the thread's cached blocks when the thread exits. It is separate from `LISTS`, so that
/// using them needs no check of whether a destructor is registered.
struct Drain;

thread_local! {
    static LISTS: [List; CLASSES] = const {
        [const { List::new() }; CLASSES]
    };
    static DRAIN: Drain = const { Drain };
}

impl Drop for Drain {
    fn drop(&mut self) {
        LISTS.with(|lists| {
            for (class, list) in lists.iter().enumerate() {
                list.bytes.set(CLOSED);
                for first in [&list.first, &list.spare] {
                    // SAFETY: the list has been taken from where it was kept.
                    unsafe { free_list(first.replace(null_mut()), class) };
                }
            }
        });
    }
}

pub(super) fn empty_depots() {
    for (class, depot) in DEPOTS.iter().enumerate() {
        // SAFETY: each list has been taken from where it was kept.
        (0..MAX_LISTS).map_while(|_| depot.take()).for_each(|it| unsafe { free_list(it, class) });
    }
}

/// # Safety
/// `block` is null, or starts a list of this class that nothing else refers to.
unsafe fn free_list(mut block: *mut u8, class: usize) {
    while !block.is_null() {
        // SAFETY: a free block starts with the address of the next, and came from the system with
        // its class's layout.
        unsafe {
            let next = block.cast::<*mut u8>().read();
            to_system(std::mem::replace(&mut block, next), layout(class));
        }
    }
}

#[inline(always)]
pub fn class(layout: Layout) -> Option<usize> {
    let class = (layout.size() + 7) / STEP;
    (class < CLASSES && layout.align() <= 8).then_some(class)
}

#[inline(always)]
fn layout(class: usize) -> Layout {
    // SAFETY: the alignment is a power of two, and the size is small.
    unsafe { Layout::from_size_align_unchecked(class * STEP + 8, 8) }
}

#[inline(always)]
fn pop(class: usize) -> Option<*mut u8> {
    LISTS.with(|lists| {
        let (list, block) = (&lists[class], lists[class].first.get());
        // SAFETY: a free block starts with the address of the next.
        list.first.set(*unsafe { block.cast::<*mut u8>().as_ref() }?);
        // Another thread may have freed the next block.
        prefetch(list.first.get() as usize);
        list.bytes.set(list.bytes.get() - layout(class).size());
        Some(block)
    })
}

#[inline(always)]
pub fn allocate(class: usize) -> *mut u8 {
    pop(class).unwrap_or_else(|| refill(class))
}

#[inline(never)]
fn refill(class: usize) -> *mut u8 {
    // Registers the destructor. It fails only during thread exit, after the lists were drained.
    let is_open = DRAIN.try_with(|_| {}).is_ok();
    LISTS.with(|lists| {
        let spare = Some(lists[class].spare.replace(null_mut())).filter(|it| !it.is_null());
        if let Some(full) = spare.or_else(|| is_open.then(|| DEPOTS[class].take()).flatten()) {
            lists[class].first.set(full);
            lists[class].bytes.set(LIST_BYTES.next_multiple_of(layout(class).size()));
        }
    });
    pop(class).unwrap_or_else(|| from_system(layout(class)))
}

/// # Safety
/// The block came from [`allocate`] with this class, on any thread, and is not used again.
#[inline(always)]
pub unsafe fn free(block: *mut u8, class: usize) {
    // SAFETY: the caller's promise.
    LISTS.with(|lists| unsafe {
        match &lists[class] {
            list if list.bytes.get() < LIST_BYTES => push(list, block, class),
            full => free_beside(full, block, class),
        }
    });
}

/// # Safety
/// As for [`free`], and the list is that of the class.
#[inline(always)]
unsafe fn push(list: &List, block: *mut u8, class: usize) {
    // SAFETY: the caller's promise; every block has room for an address.
    unsafe { block.cast::<*mut u8>().write(list.first.replace(block)) };
    list.bytes.set(list.bytes.get() + layout(class).size());
}

/// Sets a full list aside and starts a new one, unless there is no place for its blocks.
///
/// # Safety
/// As for [`push`].
#[inline(never)]
unsafe fn free_beside(full: &List, block: *mut u8, class: usize) {
    let has_place = || full.spare.get().is_null() || DEPOTS[class].put(full.spare.get()).is_some();
    // SAFETY: the caller's promise.
    unsafe {
        if full.bytes.get() == CLOSED || !has_place() {
            return to_system(block, layout(class));
        }
        full.spare.set(full.first.replace(null_mut()));
        full.bytes.set(0);
        push(full, block, class);
    }
}

#[test]
fn blocks_that_one_thread_frees_serve_another_and_none_is_given_out_twice() {
    const CLASS: usize = 60;
    const COUNT: usize = 200;
    let take = || (0..COUNT).map(|_| allocate(CLASS) as usize).collect::<Vec<_>>();
    // SAFETY: each block came from `allocate`, and is freed once.
    let give = |blocks: &[usize]| blocks.iter().for_each(|it| unsafe { free(*it as _, CLASS) });
    let first = take();
    give(&first);
    let waiting = DEPOTS[CLASS].count.load(Relaxed);
    let second = std::thread::spawn(take).join().unwrap();
    assert!(waiting > 0 && DEPOTS[CLASS].count.load(Relaxed) == 0);
    assert!(second.iter().filter(|block| first.contains(block)).count() > COUNT / 2);
    let all: std::collections::BTreeSet<_> = second.into_iter().chain(take()).collect();
    assert_eq!(all.len(), 2 * COUNT);
    give(&Vec::from_iter(all));
    empty_depots();
    assert_eq!(TOTAL_LISTS.load(Relaxed), 0);
}
