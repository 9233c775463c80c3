//! The copying step of a collection: Cheney's algorithm, with the copies as the queue.
//!
//! A moved boxed object has a forwarding pointer in place of its header. A moved list cell has
//! `MOVED` as its head and the forwarding pointer as its tail. From-space is never walked, since
//! generated code may leave holes in it.

use joist_abi::term::{Kind, MOVED};

use super::handle::Handles;
use super::literal::{Range, is_literal};
use crate::repr::layout::{self, Contents, TAG_BOXED, TAG_CONS, TAG_MASK};

/// The from-space: which objects a collection moves. The copy loops are specialised for each kind.
pub trait Condemned: Copy {
    fn contains(self, pointer: usize) -> bool;
}

/// The objects inside one block.
#[derive(Clone, Copy)]
pub struct Inside(pub Range);

impl Condemned for Inside {
    #[inline(always)]
    fn contains(self, pointer: usize) -> bool {
        self.0.contains(pointer)
    }
}

/// The objects outside one block, except literals.
#[derive(Clone, Copy)]
pub struct Outside(pub Range);

impl Condemned for Outside {
    #[inline(always)]
    fn contains(self, pointer: usize) -> bool {
        !self.0.contains(pointer) && !is_literal(pointer)
    }
}

#[derive(Clone, Copy)]
pub struct Evacuator<C> {
    condemned: C,
    top: *mut usize,
}

impl<C: Condemned> Evacuator<C> {
    /// # Safety
    /// From `top` there is room for all condemned objects, and that room is not condemned.
    pub unsafe fn new(condemned: C, top: usize) -> Self {
        Self { condemned, top: top as *mut usize }
    }

    /// Moves the object that a place points to, if it is condemned, and updates the place.
    ///
    /// # Safety
    /// The place holds a live term of the heap that is being collected.
    #[inline(always)]
    pub unsafe fn visit(&mut self, place: *mut usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let word = *place;
            if layout::is_pointer(word) && self.condemned.contains(word) {
                *place = if word & TAG_CONS != 0 { self.list(word) } else { self.boxed(word) };
            }
        }
    }

    /// Moves a cell and those after it, so that a list is contiguous afterwards.
    #[inline(always)]
    unsafe fn list(&mut self, list: usize) -> usize {
        let mut cell = (list - TAG_CONS) as *mut [usize; 2];
        let first = self.top as usize + TAG_CONS;
        // SAFETY: each cell is live, and there is room for it.
        unsafe {
            let [mut head, mut tail] = *cell;
            if head == MOVED as usize {
                return tail;
            }
            loop {
                let copy = self.top;
                self.top = copy.add(2);
                *cell = [MOVED as usize, copy as usize + TAG_CONS];
                *copy = head;
                if tail & TAG_MASK != TAG_CONS || !self.condemned.contains(tail) {
                    *copy.add(1) = tail;
                    return first;
                }
                cell = (tail - TAG_CONS) as *mut [usize; 2];
                [head, tail] = *cell;
                if head == MOVED as usize {
                    *copy.add(1) = tail;
                    return first;
                }
                *copy.add(1) = self.top as usize + TAG_CONS;
            }
        }
    }

    #[inline(always)]
    unsafe fn boxed(&mut self, term: usize) -> usize {
        let (object, copy) = ((term - TAG_BOXED) as *mut usize, self.top);
        // SAFETY: the object is live, and there is room for it.
        unsafe {
            let header = *object;
            if header & TAG_MASK == TAG_BOXED {
                return header;
            }
            let words = 1 + layout::size(header);
            layout::copy_words(object, copy, words);
            self.top = copy.add(words);
            *object = copy as usize + TAG_BOXED;
        }
        copy as usize + TAG_BOXED
    }

    /// Scans the copies from `start` on, moves all that they reach, and adds their handles to
    /// `handles`. Returns the end of the copies, and the off-heap bytes that the handles keep
    /// alive.
    ///
    /// # Safety
    /// `start` is the `top` that [`Self::new`] was given, and `handles` belongs to the copies'
    /// block.
    #[inline(never)]
    pub unsafe fn finish(self, start: usize, handles: &mut Handles) -> (usize, usize) {
        // A local copy stays in registers.
        let mut this = self;
        let (mut scan, mut weight) = (start as *mut usize, 0);
        // SAFETY: the scan passes over whole objects, all of them live.
        unsafe {
            while scan < this.top {
                let word = *scan;
                if layout::is_pointer(word) {
                    this.visit(scan);
                } else if layout::is_header(word) && word as u8 != Kind::Tuple.header_byte() {
                    match layout::contents(word) {
                        Contents::Terms => {
                            scan = scan.add(1);
                            continue;
                        }
                        Contents::Raw => {}
                        Contents::View => layout::move_owner(scan, |place| this.visit(place)),
                        Contents::Handle => weight += handles.push_and_weigh(scan),
                    }
                    scan = scan.add(layout::size(word));
                }
                scan = scan.add(1);
            }
        }
        (this.top as usize, weight)
    }
}
