//! Chooses the size of a nursery.
//!
//! Every process may have a nursery in proportion to the data that a collection scans. A larger one
//! makes a busy process faster, but thousands of them would waste memory, so the excess is borrowed
//! from one budget for the whole program.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// The nursery size that any process gets without borrowing from the budget.
const BASE_WORDS: usize = 255;
/// The largest nursery that fits comfortably in a core's private cache.
const CACHE_WORDS: usize = (1 << 15) - 1;
/// The largest nursery. Growing past `CACHE_WORDS` pays only while many objects survive.
const MAX_WORDS: usize = (1 << 20) - 1;
/// The largest for a process that waits now and then. What survives in a server is mostly the
/// requests in hand, which a larger nursery would not outlast either.
const MAX_WAITING_WORDS: usize = (1 << 17) - 1;
const BUDGET_WORDS: usize = 1 << 23;
/// The budget for processes that wait often and keep little. Collecting them is nearly free, so
/// they run fastest when all their nurseries fit the cache together.
const WAITING_BUDGET_WORDS: usize = 1 << 16;

static BORROWED_WORDS: AtomicUsize = AtomicUsize::new(0);

/// Whether processes that wait should give back what they have borrowed.
#[inline]
pub fn is_budget_low() -> bool {
    BORROWED_WORDS.load(Relaxed) > BUDGET_WORDS / 2
}

/// The words that one heap has borrowed from the budget.
#[derive(Default)]
pub struct BudgetShare(u32);

impl BudgetShare {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0 == 0
    }

    #[inline]
    fn set(&mut self, words: usize) {
        let before = std::mem::replace(&mut self.0, words as u32) as usize;
        if words != before {
            BORROWED_WORDS.fetch_add(words.wrapping_sub(before), Relaxed);
        }
    }

    #[inline]
    pub fn release(&mut self) {
        self.set(0);
    }

    /// The size of the next nursery. It has at least `needed` words.
    pub fn next_size(&mut self, last: &Cycle, needed: usize) -> usize {
        let wanted = match last.size {
            size @ ..63 => 2 * size + 1,
            size @ ..CACHE_WORDS => (4 * size + 3).min(CACHE_WORDS),
            size if last.survivors > size / 16 => 2 * size + 1,
            size if last.survivors < size / 256 => (size / 2).max(CACHE_WORDS),
            size => size,
        };
        let own = needed.max(BASE_WORDS).max(last.lasting_words.min(CACHE_WORDS));
        let budget = match last.has_waited {
            true if last.survivors <= BASE_WORDS / 4 => WAITING_BUDGET_WORDS,
            true => BUDGET_WORDS / 2,
            false => BUDGET_WORDS,
        };
        let available = self.0 as usize + budget.saturating_sub(BORROWED_WORDS.load(Relaxed));
        let largest = if last.has_waited { MAX_WAITING_WORDS } else { MAX_WORDS };
        let mut size = wanted.min(largest).min(last.ceiling);
        while size > own + available {
            size /= 2;
        }
        self.set(size.saturating_sub(own));
        size.max(needed)
    }
}

impl Drop for BudgetShare {
    #[inline]
    fn drop(&mut self) {
        self.release();
    }
}

/// What happened between the last two collections.
pub struct Cycle {
    pub size: usize,
    pub survivors: usize,
    /// The words of the old generation and the stack.
    pub lasting_words: usize,
    pub has_waited: bool,
    /// The largest nursery that the process's `max_heap_size` allows.
    pub ceiling: usize,
}
