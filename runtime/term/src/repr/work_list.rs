//! What a walk over a term has yet to visit.
//!
//! Whether a field is a pointer is hard to predict, so a push takes its condition as data and does
//! not branch on it.

use std::mem::MaybeUninit;

const INLINE_ITEMS: usize = 96;

/// The memory of a [`WorkList`]. It is apart from the list, which then stays in machine registers.
pub(crate) struct WorkMemory<T> {
    inline: [MaybeUninit<T>; INLINE_ITEMS],
    /// Only its capacity is used.
    spilled: Vec<T>,
}

impl<T: Copy> WorkMemory<T> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { inline: [const { MaybeUninit::uninit() }; INLINE_ITEMS], spilled: Vec::new() }
    }

    /// An empty list.
    #[inline(always)]
    pub fn list(&mut self) -> WorkList<'_, T> {
        let (first, room) = match self.spilled.capacity() {
            0 => (self.inline.as_mut_ptr().cast::<T>(), INLINE_ITEMS),
            room => (self.spilled.as_mut_ptr(), room),
        };
        WorkList { first, end: first, limit: first.wrapping_add(room), spilled: &mut self.spilled }
    }
}

/// The items lie from `first` to `end`, and there is room up to `limit`.
pub(crate) struct WorkList<'m, T> {
    first: *mut T,
    end: *mut T,
    limit: *mut T,
    spilled: &'m mut Vec<T>,
}

impl<T: Copy> WorkList<'_, T> {
    #[inline(always)]
    fn len(&self) -> usize {
        // SAFETY: both lie in one allocation, in this order.
        unsafe { self.end.offset_from_unsigned(self.first) }
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        self.push_if(true, item);
    }

    #[inline(always)]
    pub fn push_if(&mut self, is_wanted: bool, item: T) {
        // SAFETY: the items up to `end` are written, and after the test there is room at `end`.
        unsafe {
            if self.end == self.limit {
                let length = self.len();
                self.first = spill(self.first, length, self.spilled);
                self.end = self.first.add(length);
                self.limit = self.first.add(self.spilled.capacity());
            }
            self.end.write(item);
            self.end = self.end.add(is_wanted.into());
        }
    }

    #[inline(always)]
    pub fn pop_newest(&mut self) -> Option<T> {
        // SAFETY: the items from `first` to `end` are written.
        (self.first != self.end).then(|| unsafe {
            self.end = self.end.sub(1);
            *self.end
        })
    }

    #[inline(always)]
    pub fn pop_oldest(&mut self) -> Option<T> {
        // SAFETY: the items from `first` to `end` are written.
        (self.first != self.end).then(|| unsafe {
            self.first = self.first.add(1);
            *self.first.sub(1)
        })
    }
}

/// Moves items to the start of a larger vector, and gives their new address.
///
/// # Safety
/// `length` items at `first` are written.
#[cold]
#[inline(never)]
unsafe fn spill<T: Copy>(first: *const T, length: usize, spilled: &mut Vec<T>) -> *mut T {
    let mut larger = Vec::<T>::with_capacity(2 * (length + INLINE_ITEMS));
    // SAFETY: the caller's promise, and the vector has room for them.
    unsafe { larger.as_mut_ptr().copy_from_nonoverlapping(first, length) };
    *spilled = larger;
    spilled.as_mut_ptr()
}

#[test]
fn a_work_list_is_a_double_ended_queue_at_every_size() {
    let mut memory = WorkMemory::new();
    for steps in [20 * INLINE_ITEMS, 30 * INLINE_ITEMS] {
        let (mut list, mut model) = (memory.list(), std::collections::VecDeque::new());
        for step in 0..steps {
            match step % 11 {
                3 => assert_eq!(list.pop_oldest(), model.pop_front()),
                7 => assert_eq!(list.pop_newest(), model.pop_back()),
                _ => {
                    list.push_if(step % 5 != 0, step);
                    model.extend((step % 5 != 0).then_some(step));
                }
            }
        }
        assert!(std::iter::from_fn(|| list.pop_oldest()).eq(model));
    }
}
