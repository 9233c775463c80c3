//! Literals that are made at run time, and the copying that takes terms into and out of them.
//!
//! This copying preserves sharing within a term, as OTP's does for persistent terms. Other threads
//! may be reading the originals, so a hash table takes the place of forwarding pointers.

use rustc_hash::{FxHashMap, FxHashSet};

use super::copy::{Literals, copy_into, copy_object, object_words};
use super::layout::{self, Contents, WORD_BYTES};
use super::{Foreign, Term};
use crate::heap::handle::Handles;
use crate::heap::literal::{Area, RetiredRanges, is_in_area, is_in_image};
use crate::heap::{Heap, RawHeap};

/// The cost of copying a word, relative to a copy that does not preserve sharing.
const SHARING_COST: usize = 8;

/// A term that no collection or message copies. Its memory is freed by retiring its [`Area`].
pub struct Literal {
    word: usize,
    /// Absent for an immediate or a constant of the program.
    area: Option<Area>,
    /// The size of the term, with the off-heap memory that it keeps alive.
    bytes: usize,
}

impl Literal {
    pub fn new(term: Term<'_>) -> Self {
        let is_copied = |word| layout::is_pointer(word) && !is_in_image(word);
        if !is_copied(term.0) {
            return Self { word: term.0, area: None, bytes: 0 };
        }
        let mut seen = FxHashSet::default();
        let words = term.measure(|word| is_copied(word) && seen.insert(word));
        let mut area = Area::new(words);
        let mut top = area.range().start as *mut usize;
        let allocate = |words| {
            let object = top;
            top = top.wrapping_add(words);
            object
        };
        let mut copier = Copier::new(is_copied, allocate);
        let mut word = term.0;
        // SAFETY: the word is a live term, the area has the measured size, and it owns the handles.
        let weight = unsafe {
            copier.copy_at(&mut word);
            copier.register_handles(&mut area.handles)
        };
        crate::reductions::charge_words(words * SHARING_COST);
        Self { word, area: Some(area), bytes: words * WORD_BYTES + weight }
    }

    /// A literal of loaded code, which hands its parts to heaps without `share_with`. When it is
    /// retired, every process looks for them. Code's constants share no parts, so the copy is flat.
    pub fn of_code(term: Term<'_>) -> Self {
        let literals = &mut Literals::Copied;
        if !literals.needs_copy(term.0) {
            return Self::new(term);
        }
        let words = literals.measure(term);
        let mut area = Area::new(words);
        area.share_with_all();
        let start = area.range().start as *mut usize;
        // SAFETY: the area has the measured size, and owns the handles.
        let (word, weight) =
            unsafe { copy_into(term, literals, (start, words), &mut area.handles) };
        Self { word, area: Some(area), bytes: words * WORD_BYTES + weight }
    }

    #[inline]
    pub fn term(&self) -> Foreign<'_> {
        // SAFETY: the area cannot be retired while `self` owns it, and a `Foreign` cannot be
        // stored.
        Foreign(unsafe { Term::from_word(self.word) })
    }

    /// The term for use on `heap`: shared if that heap may point into areas, and otherwise copied.
    #[inline]
    pub fn share_with<'p>(&self, heap: Heap<'p>) -> Term<'p> {
        // SAFETY: the area cannot be retired while `self` owns it.
        unsafe { self.weak().share_with(heap) }.unwrap_or_else(|| heap.copy(self.term()))
    }

    #[inline]
    pub fn weak(&self) -> WeakLiteral {
        WeakLiteral { word: self.word, epoch: self.area.as_ref().map_or(0, Area::epoch) }
    }

    pub fn leak(self) -> Term<'static> {
        // SAFETY: the area is never retired.
        unsafe { Term::from_word(self.word) }
    }

    /// Replaces the term with `[]`, and returns its area, if it has one, to be retired.
    pub fn take_area(&mut self) -> Option<Area> {
        self.word = layout::NIL;
        self.area.take()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

/// Refers to a [`Literal`] without keeping it.
#[derive(Clone, Copy)]
pub struct WeakLiteral {
    word: usize,
    epoch: u32,
}

impl WeakLiteral {
    /// The term, if the heap may point into areas.
    ///
    /// # Safety
    /// Its area has not been freed. If that is retired, it is held until this heap has copied from
    /// it after the call.
    #[inline(always)]
    pub unsafe fn share_with(self, heap: Heap<'_>) -> Option<Term<'_>> {
        heap.raw().shares_areas().then(|| {
            heap.raw().note_epoch(self.epoch);
            // SAFETY: the caller's promise.
            unsafe { Term::from_word(self.word) }
        })
    }
}

impl Term<'_> {
    /// Whether this word means the same term for as long as the program runs.
    #[inline(always)]
    pub fn is_constant(self) -> bool {
        self.is_immediate() || is_in_image(self.0)
    }
}

/// Copies the objects that `wanted` accepts, each once, to where `allocate` says.
struct Copier<W, A> {
    wanted: W,
    allocate: A,
    copies: FxHashMap<usize, usize>,
    /// The copies whose fields still lead to originals.
    pending: Vec<usize>,
    handles: Vec<*mut usize>,
}

impl<W: Fn(usize) -> bool, A: FnMut(usize) -> *mut usize> Copier<W, A> {
    fn new(wanted: W, allocate: A) -> Self {
        let (copies, pending, handles) = Default::default();
        Self { wanted, allocate, copies, pending, handles }
    }

    /// Makes a place lead to a copy of its term, if that is wanted.
    ///
    /// # Safety
    /// The place holds a live term, and the memory from `allocate` stays valid.
    unsafe fn copy_at(&mut self, place: *mut usize) {
        // SAFETY: the caller's promise; the fields of a copy hold the original's terms.
        unsafe {
            self.forward(place);
            while let Some(copy) = self.pending.pop() {
                let object = layout::address(copy);
                if copy & layout::TAG_CONS != 0 {
                    // The head is pushed last and popped first, so a long list does not grow
                    // `pending`.
                    self.forward(object.add(1));
                    self.forward(object);
                    continue;
                }
                match layout::contents(*object) {
                    Contents::Terms => {
                        (1..=layout::size(*object)).for_each(|at| self.forward(object.add(at)))
                    }
                    Contents::View => self.forward(object.add(layout::VIEW_OWNER)),
                    Contents::Handle => self.handles.push(object),
                    Contents::Raw => {}
                }
            }
        }
    }

    unsafe fn forward(&mut self, place: *mut usize) {
        // SAFETY: as for `copy_at`.
        unsafe {
            let word = *place;
            if (self.wanted)(word) {
                *place = *self.copies.entry(word).or_insert_with(|| {
                    let room = (self.allocate)(object_words(Term::from_word(word)));
                    let copy = copy_object(word, room);
                    self.pending.push(copy);
                    copy
                });
            }
        }
    }

    /// Retains the copied handles and adds them to `list`. Returns the off-heap bytes that they
    /// hold.
    ///
    /// # Safety
    /// The list belongs to the memory that `allocate` gave.
    unsafe fn register_handles(self, list: &mut Handles) -> usize {
        // SAFETY: each is a bitwise copy of a live handle, and in no list yet.
        self.handles.into_iter().map(|handle| unsafe { list.push_copy(handle) }).sum()
    }
}

impl RawHeap {
    /// Copies onto the heap every part of a retired area that its objects or roots point to. If it
    /// returns `true`, old objects may point to young ones, and a major collection must follow.
    ///
    /// # Safety
    /// The heap has just had a major collection, and the places are all its roots.
    pub unsafe fn copy_retired(
        &self,
        retired: &RetiredRanges,
        for_each_root: impl FnOnce(&mut dyn FnMut(*mut usize)),
    ) -> bool {
        let wanted = |word| layout::is_pointer(word) && is_in_area(word) && retired.contains(word);
        let mut copier = Copier::new(wanted, |words| self.allocate(words));
        // SAFETY: roots hold live terms, and the scan passes over whole objects, all of them live.
        unsafe {
            for_each_root(&mut |place| copier.copy_at(place));
            for survivors in self.survivors() {
                let mut scan = survivors.start as *mut usize;
                while (scan as usize) < survivors.end {
                    let word = *scan;
                    if !layout::is_header(word) {
                        copier.copy_at(scan);
                    } else if layout::contents(word) != Contents::Terms {
                        if layout::contents(word) == Contents::View {
                            layout::move_owner(scan, |place| copier.copy_at(place));
                        }
                        scan = scan.add(layout::size(word));
                    }
                    scan = scan.add(1);
                }
            }
            let has_copied = !copier.copies.is_empty();
            self.with_handles(|list| copier.register_handles(list));
            has_copied
        }
    }
}
