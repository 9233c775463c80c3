//! The copying step of a collection: Cheney's algorithm, with the copies as the queue.
//!
//! A moved boxed object has a forwarding pointer in place of its header. A moved list cell has
//! `MOVED` as its head and the forwarding pointer as its tail. From-space is never walked, since
//! generated code may leave holes in it.

use std::mem::MaybeUninit;
use std::ops::Range as Addresses;

use joist_abi::term::MOVED;
use joist_sys::processor::prefetch;

use super::handle::Handles;
use super::literal::{self, Range, is_in_image};
use super::space::Space;
use crate::repr::layout::{self, Contents, TAG_BOXED, TAG_CONS, TAG_MASK, WORD_BYTES};

/// How many words are searched for pointers before those are followed. Whether a word is one is
/// hard to predict, so the search does not branch on it. It also lets the cache misses overlap.
const BATCH_WORDS: usize = 128;

/// The from-space: which objects a collection moves. The copy loop is specialised for each kind.
pub trait Condemned: Copy {
    /// Whether a word that was a term before the collection points to such an object.
    fn contains(self, word: usize) -> bool;

    /// A quick test without a branch for a word of a copy. It may accept too much, but not the tail
    /// of a cell that was moved with the next. No other word points to a copy before it is scanned.
    #[inline(always)]
    fn may_contain(self, word: usize, place: *mut usize) -> bool {
        layout::is_pointer(word) & (word != place as usize + WORD_BYTES + TAG_CONS)
    }
}

/// The objects inside one block.
#[derive(Clone, Copy)]
pub struct Inside(pub Range);

impl Condemned for Inside {
    #[inline(always)]
    fn contains(self, word: usize) -> bool {
        layout::is_pointer(word) && self.0.contains(word)
    }

    #[inline(always)]
    fn may_contain(self, word: usize, _: *mut usize) -> bool {
        self.0.contains(word)
    }
}

/// The objects inside any of a few blocks.
#[derive(Clone, Copy)]
pub struct Among<'a>(pub &'a [Range]);

impl Condemned for Among<'_> {
    #[inline(always)]
    fn contains(self, word: usize) -> bool {
        layout::is_pointer(word) && self.0.iter().any(|block| block.contains(word))
    }
}

/// All objects but literals.
#[derive(Clone, Copy)]
pub struct Everything {
    areas: Range,
}

impl Everything {
    pub fn new() -> Self {
        Self { areas: literal::all_areas() }
    }
}

impl Condemned for Everything {
    #[inline(always)]
    fn contains(self, word: usize) -> bool {
        layout::is_pointer(word) && !is_in_image(word) && !self.areas.contains(word)
    }
}

/// Where survivors go.
pub struct Target<'a> {
    pub room: Addresses<usize>,
    /// What the room belongs to, if that can grow.
    pub space: Option<&'a mut Space>,
    pub handles: &'a mut Handles,
    /// The off-heap bytes that the moved handles keep alive.
    pub weight: usize,
}

impl<'a> Target<'a> {
    /// The end of a space. [`Evacuator::finish`] tells the space what was added.
    pub fn space(space: &'a mut Space, handles: &'a mut Handles) -> Self {
        Self { room: space.room(), space: Some(space), handles, weight: 0 }
    }

    /// The number of the piece that has the room, from 1.
    #[inline(always)]
    fn piece(&self) -> usize {
        self.space.as_ref().map_or(0, |space| space.piece_count())
    }

    /// Gives the address for an object of `words`, when the others end at `top`.
    #[inline(always)]
    fn fit(&mut self, top: *mut usize, words: usize) -> *mut usize {
        if self.has_room(top, words) { top } else { self.grow(top, words) }
    }

    #[inline(always)]
    fn has_room(&self, top: *mut usize, words: usize) -> bool {
        self.room.end - top as usize >= words * WORD_BYTES
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, top: *mut usize, words: usize) -> *mut usize {
        let space = self.space.as_mut().expect("a fixed room fits all that is condemned");
        space.fill_to(top as usize);
        space.grow(words);
        self.room = space.room();
        self.room.start as *mut usize
    }
}

pub struct Evacuator<'a, C> {
    condemned: C,
    target: Target<'a>,
    /// The piece and the address where the copies start.
    start: (usize, usize),
}

impl<'a, C: Condemned> Evacuator<'a, C> {
    /// # Safety
    /// The target's room is free. If it cannot grow, it fits all condemned objects.
    pub unsafe fn new(condemned: C, target: Target<'a>) -> Self {
        Self { condemned, start: (target.piece(), target.room.start), target }
    }

    /// Moves the object that a place points to, if it is condemned, and updates the place.
    ///
    /// # Safety
    /// The place holds a live term of the heap that is being collected, and has not been visited.
    #[inline(always)]
    pub unsafe fn visit(&mut self, place: *mut usize) {
        // SAFETY: the caller's promise.
        unsafe {
            if self.condemned.contains(*place) {
                self.move_root(place);
            }
        }
    }

    /// # Safety
    /// As for [`move_object`].
    #[inline(never)]
    unsafe fn move_root(&mut self, place: *mut usize) {
        let top = self.target.room.start as *mut usize;
        // SAFETY: the caller's promise.
        self.target.room.start =
            unsafe { move_object(self.condemned, &mut self.target, top, place) } as usize;
    }

    /// Scans the copies, and moves all that they reach. Gives the target back, with the room that
    /// is left.
    #[inline(never)]
    pub fn finish(mut self) -> Target<'a> {
        let (condemned, (mut piece, start)) = (self.condemned, self.start);
        let (mut scan, mut top) = (start as *mut usize, self.target.room.start as *mut usize);
        let mut places = [const { MaybeUninit::<*mut usize>::uninit() }; BATCH_WORDS];
        loop {
            let mut end = top;
            if let Some(space) = self.target.space.as_ref().filter(|it| it.piece_count() != piece) {
                end = space.used_in(piece).end as *mut usize;
                if scan == end {
                    piece += 1;
                    scan = space.used_in(piece).start as *mut usize;
                    continue;
                }
            } else if scan == top {
                break;
            }
            let (stop, mut count) = (end.min(scan.wrapping_add(BATCH_WORDS)), 0);
            // SAFETY: the scan passes over whole copies, whose fields hold live terms. Each word
            // adds at most one place, and those up to `count` are written.
            unsafe {
                while scan < stop {
                    let word = *scan;
                    if layout::starts_raw_words(word) {
                        if layout::contents(word) != Contents::Raw {
                            top = self.scan_view_or_handle(scan, top);
                        }
                        scan = scan.add(1 + layout::size(word));
                        continue;
                    }
                    places.get_unchecked_mut(count).write(scan);
                    count += usize::from(condemned.may_contain(word, scan));
                    scan = scan.add(1);
                }
                let places = places.get_unchecked(..count).iter().map(|place| place.assume_init());
                if count > 2 {
                    places.clone().for_each(|place| prefetch(*place));
                }
                for place in places.filter(|place| condemned.contains(**place)) {
                    top = move_object(condemned, &mut self.target, top, place);
                }
            }
        }
        self.target.room.start = top as usize;
        if let Some(space) = &mut self.target.space {
            space.fill_to(top as usize);
        }
        self.target
    }

    /// Gives the new top.
    ///
    /// # Safety
    /// The object is a copy that has not been scanned, and the copies end at `top`.
    #[inline(never)]
    unsafe fn scan_view_or_handle(&mut self, object: *mut usize, top: *mut usize) -> *mut usize {
        self.target.room.start = top as usize;
        // SAFETY: the caller's promise, and the header says what the object is.
        unsafe {
            match layout::contents(*object) {
                Contents::View => layout::move_owner(object, |place| self.visit(place)),
                _ => self.target.weight += self.target.handles.push_and_weigh(object),
            }
        }
        self.target.room.start as *mut usize
    }
}

/// Moves the object that a place points to, to `top`, unless it has moved. Gives the new top.
///
/// # Safety
/// The place points to a condemned object.
#[inline(always)]
unsafe fn move_object(
    condemned: impl Condemned,
    target: &mut Target<'_>,
    top: *mut usize,
    place: *mut usize,
) -> *mut usize {
    // SAFETY: the object is live, and each copy is made where there is room for it.
    unsafe {
        let word = *place;
        if word & TAG_CONS == 0 {
            let object = (word - TAG_BOXED) as *mut usize;
            let header = *object;
            if header & TAG_MASK == TAG_BOXED {
                *place = header;
                return top;
            }
            let words = 1 + layout::size(header);
            let copy = target.fit(top, words);
            layout::copy_words(object, copy, words);
            (*object, *place) = (copy as usize + TAG_BOXED, copy as usize + TAG_BOXED);
            return copy.add(words);
        }
        let mut cell = (word - TAG_CONS) as *mut [usize; 2];
        let [mut head, mut tail] = *cell;
        if head == MOVED as usize {
            *place = tail;
            return top;
        }
        // The cells after it move too, so that a list is contiguous afterwards.
        let (mut copy, mut place) = (target.fit(top, 2), place);
        loop {
            copy.cast::<[usize; 2]>().write([head, tail]);
            (*cell, *place) =
                ([MOVED as usize, copy as usize + TAG_CONS], copy as usize + TAG_CONS);
            (place, copy) = (copy.add(1), copy.add(2));
            if tail & TAG_MASK != TAG_CONS || !condemned.contains(tail) || !target.has_room(copy, 2)
            {
                return copy;
            }
            cell = (tail - TAG_CONS) as *mut [usize; 2];
            [head, tail] = *cell;
            if head == MOVED as usize {
                return copy;
            }
        }
    }
}
