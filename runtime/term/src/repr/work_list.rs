//! The terms that a walk has yet to visit.
//!
//! Whether a field is a pointer is hard to predict, so a push takes its condition as data and does
//! not branch on it.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::Term;

const INLINE_TERMS: usize = 96;

/// The memory of a [`WorkList`]. It is apart from the list, which then stays in machine registers.
pub(crate) struct WorkMemory {
    inline: [MaybeUninit<usize>; INLINE_TERMS],
    spilled: Vec<usize>,
}

impl WorkMemory {
    #[inline(always)]
    pub fn new() -> Self {
        Self { inline: [const { MaybeUninit::uninit() }; INLINE_TERMS], spilled: Vec::new() }
    }

    #[inline(always)]
    pub fn list<'p>(&mut self) -> WorkList<'_, 'p> {
        let first = self.inline.as_mut_ptr().cast::<usize>();
        let limit = first.wrapping_add(INLINE_TERMS);
        WorkList { first, end: first, limit, spilled: &mut self.spilled, terms: PhantomData }
    }
}

/// The terms lie from `first` to `end`, and there is room up to `limit`.
pub(crate) struct WorkList<'m, 'p> {
    first: *mut usize,
    end: *mut usize,
    limit: *mut usize,
    spilled: &'m mut Vec<usize>,
    terms: PhantomData<Vec<Term<'p>>>,
}

impl<'p> WorkList<'_, 'p> {
    #[inline(always)]
    pub fn push_if(&mut self, is_wanted: bool, term: Term<'p>) {
        // SAFETY: the words up to `end` are written, and after the test there is room at `end`.
        unsafe {
            if self.end == self.limit {
                let length = self.end.offset_from_unsigned(self.first);
                self.first = spill(self.first, length, self.spilled);
                self.end = self.first.add(length);
                self.limit = self.first.add(self.spilled.capacity());
            }
            self.end.write(term.0);
            self.end = self.end.add(is_wanted.into());
        }
    }

    #[inline(always)]
    pub fn pop_newest(&mut self) -> Option<Term<'p>> {
        // SAFETY: the words from `first` to `end` are terms.
        (self.first != self.end).then(|| unsafe {
            self.end = self.end.sub(1);
            Term::from_word(*self.end)
        })
    }

    #[inline(always)]
    pub fn pop_oldest(&mut self) -> Option<Term<'p>> {
        // SAFETY: the words from `first` to `end` are terms.
        (self.first != self.end).then(|| unsafe {
            self.first = self.first.add(1);
            Term::from_word(*self.first.sub(1))
        })
    }
}

/// Moves words to the start of a larger vector, and gives their new address.
///
/// # Safety
/// `length` words at `first` are written.
#[cold]
unsafe fn spill(first: *const usize, length: usize, spilled: &mut Vec<usize>) -> *mut usize {
    let mut larger = Vec::with_capacity(2 * (length + INLINE_TERMS));
    // SAFETY: the caller's promise.
    larger.extend_from_slice(unsafe { std::slice::from_raw_parts(first, length) });
    *spilled = larger;
    spilled.as_mut_ptr()
}

#[test]
fn a_work_list_is_a_double_ended_queue_at_every_size() {
    let (mut memory, mut model) = (WorkMemory::new(), std::collections::VecDeque::new());
    let mut list = memory.list();
    for step in 0..20 * INLINE_TERMS {
        match step % 11 {
            3 => assert_eq!(list.pop_oldest(), model.pop_front()),
            7 => assert_eq!(list.pop_newest(), model.pop_back()),
            _ => {
                list.push_if(step % 5 != 0, Term::count(step));
                model.extend((step % 5 != 0).then_some(Term::count(step)));
            }
        }
    }
    assert!(std::iter::from_fn(|| list.pop_oldest()).eq(model));
}
