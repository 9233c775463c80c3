//! Reading and building lists.

use super::{Term, layout};
use crate::heap::Heap;

/// A wrong guess in [`Term::count_cells`] costs a few steps, so this many plain ones come between.
const STEPS_BETWEEN_GUESSES: usize = 24;

/// Gives the heads of a list. It stops at the first tail that is not a cell: see [`Self::rest`].
#[derive(Clone)]
pub struct ListIter<'p>(Term<'p>);

impl<'p> ListIter<'p> {
    /// What has not been read. At the end of a proper list, the empty list.
    #[inline(always)]
    pub fn rest(&self) -> Term<'p> {
        self.0
    }
}

impl<'p> Iterator for ListIter<'p> {
    type Item = Term<'p>;

    #[inline(always)]
    fn next(&mut self) -> Option<Term<'p>> {
        let (head, tail) = self.0.as_cons()?;
        self.0 = tail;
        Some(head)
    }
}

impl<'p> Term<'p> {
    /// The head and the tail.
    #[inline(always)]
    pub fn as_cons(self) -> Option<(Term<'p>, Term<'p>)> {
        self.is_cons().then(|| {
            // SAFETY: a list pointer leads to two terms of the same heap.
            let [head, tail] = unsafe { *((self.0 - layout::TAG_CONS) as *const [Term<'p>; 2]) };
            (head, tail)
        })
    }

    #[inline(always)]
    pub fn iter(self) -> ListIter<'p> {
        ListIter(self)
    }

    /// The length of a proper list.
    #[inline]
    pub fn list_length(self) -> Option<usize> {
        let (length, rest) = self.count_cells(usize::MAX);
        rest.is_nil().then_some(length)
    }

    /// Counts the cells of a list, up to `most` of them. Gives how many, and the rest of the list.
    ///
    /// Each step along a list waits for the load before it. But the cells of a long list mostly lie
    /// at equal distances, and checking a guess of the next address does not hold up the next load.
    #[inline(never)]
    pub fn count_cells(mut self, most: usize) -> (usize, Self) {
        let mut count = 0;
        loop {
            let (mut stride, plain_end) = (0, most.min(count + STEPS_BETWEEN_GUESSES));
            while count < plain_end {
                let Some((_, tail)) = self.as_cons() else { return (count, self) };
                (stride, self, count) = (tail.0.wrapping_sub(self.0), tail, count + 1);
            }
            if count == most || !self.is_cons() {
                return (count, self);
            }
            while count < most {
                let guess = self.0.wrapping_add(stride);
                // SAFETY: this is a cell. So is a tail that equals the guess, which has its tag.
                if unsafe { *((self.0 - layout::TAG_CONS) as *const usize).add(1) } != guess {
                    break;
                }
                (self.0, count) = (guess, count + 1);
            }
        }
    }

    /// The elements of a proper list.
    pub fn to_vec(self) -> Option<Vec<Term<'p>>> {
        let mut elements = self.iter();
        let collected = elements.by_ref().collect();
        elements.rest().is_nil().then_some(collected)
    }

    /// The text of a proper list of characters.
    pub fn list_text(self) -> Option<String> {
        let mut elements = self.iter();
        let text = elements.by_ref().map(Term::as_char).collect::<Option<_>>()?;
        elements.rest().is_nil().then_some(text)
    }
}

/// Builds a list from its first element to its last.
pub struct ListBuilder<'p> {
    heap: Heap<'p>,
    first: Term<'p>,
    /// The tail of the last cell, or null.
    last_tail: *mut Term<'p>,
}

crate::moves_with_process!(ListBuilder<'_>);

impl<'p> ListBuilder<'p> {
    #[inline(always)]
    pub fn new(heap: Heap<'p>) -> Self {
        Self { heap, first: Term::NIL, last_tail: std::ptr::null_mut() }
    }

    #[inline(always)]
    fn link(&mut self, tail: Term<'p>) {
        // SAFETY: the last cell is ours alone until the list is finished.
        *unsafe { self.last_tail.as_mut() }.unwrap_or(&mut self.first) = tail;
    }

    #[inline(always)]
    pub fn push(&mut self, element: Term<'p>) {
        let cell = self.heap.cons(element, Term::NIL);
        self.link(cell);
        self.last_tail = layout::address(cell.0).wrapping_add(1).cast();
    }

    /// Adds the elements of a list, up to `most` of them. Gives how many, and the rest of the list.
    #[inline(always)]
    pub fn push_from(&mut self, list: Term<'p>, most: usize) -> (usize, Term<'p>) {
        self.heap.copy_cells(list, most, |cell, head| {
            self.link(cell);
            self.last_tail = layout::address(cell.0).wrapping_add(1).cast();
            [head, Term::NIL]
        })
    }

    /// Adds bytes, with one allocation.
    #[inline]
    pub fn push_bytes(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() {
            let cells = self.heap.byte_list(bytes, Term::NIL);
            self.link(cells);
            self.last_tail = layout::address(cells.0).wrapping_add(2 * bytes.len() - 1).cast();
        }
    }

    #[inline(always)]
    pub fn finish(self) -> Term<'p> {
        self.first
    }

    #[inline(always)]
    pub fn finish_with(mut self, tail: Term<'p>) -> Term<'p> {
        self.link(tail);
        self.first
    }
}

impl<'p> Extend<Term<'p>> for ListBuilder<'p> {
    #[inline]
    fn extend<I: IntoIterator<Item = Term<'p>>>(&mut self, elements: I) {
        elements.into_iter().for_each(|element| self.push(element));
    }
}

impl<'p> Heap<'p> {
    #[inline(always)]
    pub fn cons(self, head: Term<'p>, tail: Term<'p>) -> Term<'p> {
        let cell = self.raw().allocate(2);
        // SAFETY: the two words are ours, and stay while the heap is borrowed.
        unsafe {
            cell.cast::<[Term<'p>; 2]>().write([head, tail]);
            Term::from_word(cell as usize | layout::TAG_CONS)
        }
    }

    #[inline]
    pub fn list(self, elements: impl IntoIterator<Item = Term<'p>>) -> Term<'p> {
        self.list_with_tail(elements, Term::NIL)
    }

    #[inline]
    pub fn list_with_tail(
        self,
        elements: impl IntoIterator<Item = Term<'p>>,
        tail: Term<'p>,
    ) -> Term<'p> {
        let mut builder = ListBuilder::new(self);
        builder.extend(elements);
        builder.finish_with(tail)
    }

    /// Puts the elements of a list in front of `reversed` one by one, up to `most` of them. Gives
    /// how many, and the rest of the list.
    #[inline(always)]
    pub fn reverse_onto(
        self,
        reversed: &mut Term<'p>,
        list: Term<'p>,
        most: usize,
    ) -> (usize, Term<'p>) {
        self.copy_cells(list, most, |cell, head| [head, std::mem::replace(reversed, cell)])
    }

    /// Makes a cell for each of the first elements of a list. `fill` gets the cell, which it must
    /// not read, and the element, and allocates nothing. The heap's top stays in a machine
    /// register.
    #[inline(always)]
    fn copy_cells(
        self,
        mut list: Term<'p>,
        most: usize,
        mut fill: impl FnMut(Term<'p>, Term<'p>) -> [Term<'p>; 2],
    ) -> (usize, Term<'p>) {
        let mut done = 0;
        while list.is_cons() && done < most {
            let first = self.raw().allocate(2);
            let room = (self.raw().room().end as usize - first as usize) / size_of::<[usize; 2]>();
            let (stop, mut next) = (first.wrapping_add(2 * room.min(most - done)), first);
            while let Some((head, tail)) = list.as_cons().filter(|_| next != stop) {
                // SAFETY: the words up to `stop` are free, and are allocated below.
                unsafe {
                    let cell = Term::from_word(next as usize | layout::TAG_CONS);
                    next.cast::<[Term<'p>; 2]>().write(fill(cell, head));
                }
                (list, next) = (tail, next.wrapping_add(2));
            }
            let cells = (next as usize - first as usize) / size_of::<[usize; 2]>();
            self.raw().allocate(2 * (cells - 1));
            done += cells;
        }
        (done, list)
    }

    /// The list of a text's characters.
    pub fn string(self, text: &str) -> Term<'p> {
        if text.is_ascii() {
            return self.byte_list(text.as_bytes(), Term::NIL);
        }
        self.list(text.chars().map(|character| Term::count(character as usize)))
    }

    /// The list of these bytes, in front of `tail`.
    pub fn byte_list(self, bytes: &[u8], tail: Term<'p>) -> Term<'p> {
        self.cells(bytes, |byte| Term::count(byte.into()), tail)
    }

    /// The list of these elements, in front of `tail`.
    pub fn list_of_slice(self, elements: &[Term<'p>], tail: Term<'p>) -> Term<'p> {
        self.cells(elements, |element| element, tail)
    }

    /// A list of a known length takes one allocation.
    #[inline(always)]
    fn cells<T: Copy>(self, items: &[T], head: impl Fn(T) -> Term<'p>, tail: Term<'p>) -> Term<'p> {
        if items.is_empty() {
            return tail;
        }
        let cells = self.raw().allocate(2 * items.len());
        let cell = |index: usize| cells.wrapping_add(2 * index) as usize | layout::TAG_CONS;
        // SAFETY: there are two words for each item, and each is written.
        unsafe {
            for (index, item) in items.iter().enumerate() {
                cells.add(2 * index).cast::<[usize; 2]>().write([head(*item).0, cell(index + 1)]);
            }
            cells.add(2 * items.len() - 1).write(tail.0);
            Term::from_word(cell(0))
        }
    }
}
