//! The boxed terms that are made of terms: tuples, funs, small maps and the runtime's own nodes.

use joist_abi::term::{Kind, MAX_SMALL_MAP};

use super::Term;
use super::layout::{self, Contents};
use crate::atom::Atom;
use crate::code::{Closure, Entry};
use crate::heap::Heap;

/// A local or an external fun.
#[derive(Clone, Copy)]
pub struct Fun<'p> {
    pub entry: &'static Entry,
    pub captured: &'p [Term<'p>],
}

impl Fun<'_> {
    #[inline]
    pub fn arity(self) -> usize {
        self.entry.arity()
    }

    pub fn module(self) -> Atom {
        self.entry.module()
    }

    pub fn name(self) -> Atom {
        self.entry.name()
    }

    /// The descriptor of a local fun; `None` for an external one.
    #[inline]
    pub fn closure(self) -> Option<&'static Closure> {
        self.entry.as_closure()
    }
}

impl<'p> Term<'p> {
    /// The words after the header, if the term is of this kind, which must hold only terms.
    #[inline(always)]
    pub fn fields(self, kind: Kind) -> Option<&'p [Term<'p>]> {
        assert!(layout::contents(layout::header(kind, 0)) == Contents::Terms);
        let words = self.payload(kind)?;
        // SAFETY: the words are terms of the same heap, and a term is a transparent word.
        Some(unsafe { std::slice::from_raw_parts(words.as_ptr().cast(), words.len()) })
    }

    /// The fields of any object that holds only terms.
    #[inline(always)]
    pub(crate) fn any_fields(self) -> Option<&'p [Term<'p>]> {
        let header = self.header().filter(|header| layout::contents(*header) == Contents::Terms)?;
        // SAFETY: the header counts the terms after it.
        Some(unsafe {
            std::slice::from_raw_parts(layout::address(self.0).add(1).cast(), layout::size(header))
        })
    }

    /// The head and the tail, as a slice.
    #[inline(always)]
    pub fn cell(self) -> Option<&'p [Term<'p>]> {
        // SAFETY: a list pointer leads to two terms of the same heap.
        self.is_cons().then(|| unsafe { &*layout::address(self.0).cast::<[Term<'p>; 2]>() } as &[_])
    }

    #[inline(always)]
    pub fn as_tuple(self) -> Option<&'p [Term<'p>]> {
        self.fields(Kind::Tuple)
    }

    /// The elements of a tuple of exactly `N`.
    #[inline(always)]
    pub fn as_array<const N: usize>(self) -> Option<[Term<'p>; N]> {
        self.as_tuple()?.try_into().ok()
    }

    /// The keys, in map-key order, and their values.
    #[inline(always)]
    pub fn as_small_map(self) -> Option<(&'p [Term<'p>], &'p [Term<'p>])> {
        let (keys, values) = self.fields(Kind::SmallMap)?.split_first()?;
        Some((keys.as_tuple()?, values))
    }

    /// The tuple of keys, which maps that have the same keys often share.
    pub fn small_map_keys(self) -> Option<Term<'p>> {
        self.fields(Kind::SmallMap)?.first().copied()
    }

    /// The number of keys of a map of either layout.
    #[inline]
    pub fn map_size(self) -> Option<usize> {
        match self.fields(Kind::SmallMap) {
            Some(fields) => Some(fields.len() - 1),
            None => self.fields(Kind::HashMap)?[0].as_usize(),
        }
    }

    #[inline]
    pub fn as_fun(self) -> Option<Fun<'p>> {
        let (entry, captured) = self.fields(Kind::Fun)?.split_first()?;
        // SAFETY: a fun starts with the address of a static entry.
        Some(Fun { entry: unsafe { Entry::at(entry.word()) }, captured })
    }
}

/// The constructors that take a [`Kind`] are private to the crate, since the collector and
/// generated code trust the shape of each kind:
///
/// ```compile_fail,E0624
/// # use joist_term::prelude::*;
/// fn forge<'p>(heap: Heap<'p>) -> Term<'p> {
///     heap.object(Kind::Fun, &[&[Term::small(4096)]])
/// }
/// ```
///
/// Nor can safe code make a descriptor for a fun, or get bytes that are not written yet:
///
/// ```compile_fail,E0133
/// # use joist_term::{code::Entry, prelude::*};
/// fn forge<'p>(heap: Heap<'p>) -> Term<'p> {
///     heap.fun(Entry::at(4096), &[])
/// }
/// ```
///
/// ```compile_fail,E0133
/// # use joist_term::prelude::*;
/// fn unwritten<'p>(heap: Heap<'p>) -> Term<'p> {
///     heap.binary_with_room(&[], 100).0
/// }
/// ```
impl<'p> Heap<'p> {
    /// A boxed term, and the address of the words after its header.
    ///
    /// # Safety
    /// The caller fills the words as the kind demands, before anything else sees the term.
    #[inline(always)]
    pub(super) unsafe fn boxed(self, kind: Kind, words: usize) -> (Term<'p>, *mut usize) {
        let address = self.raw().allocate(words.saturating_add(1));
        // SAFETY: the allocation has room for the header, and stays while the heap is borrowed.
        unsafe {
            address.write(layout::header(kind, words));
            (Term::from_word(address as usize | layout::TAG_BOXED), address.add(1))
        }
    }

    /// An object of `parts`, one after another, which `edit` may then change.
    ///
    /// # Safety
    /// The kind holds only terms. Each field that must be the address of a static record is one.
    #[inline(always)]
    pub(super) unsafe fn object_unchecked(
        self,
        kind: Kind,
        parts: &[&[Term<'p>]],
        edit: impl FnOnce(&mut [Term<'p>]),
    ) -> Term<'p> {
        let length = parts.iter().map(|part| part.len()).sum();
        // SAFETY: the words are ours alone, and the parts fill them exactly.
        unsafe {
            let (term, words) = self.boxed(kind, length);
            let mut next = words;
            for part in parts {
                layout::copy_words(part.as_ptr().cast(), next, part.len());
                next = next.add(part.len());
            }
            edit(std::slice::from_raw_parts_mut(words.cast(), length));
            term
        }
    }

    /// A tuple, a record or a part of a map. `fill` gets `length` fields, all set to `[]`.
    #[inline(always)]
    pub(crate) fn object_with(
        self,
        kind: Kind,
        length: usize,
        fill: impl FnOnce(&mut [Term<'p>]),
    ) -> Term<'p> {
        assert!(holds_plain_terms(kind));
        // SAFETY: the words are ours alone, and initialised before the slice is made.
        unsafe {
            let (term, words) = self.boxed(kind, length);
            (0..length).for_each(|index| words.add(index).write(layout::NIL));
            fill(std::slice::from_raw_parts_mut(words.cast(), length));
            term
        }
    }

    /// A tuple, a record or a part of a map, made of `parts` one after another.
    #[inline(always)]
    pub(crate) fn object(self, kind: Kind, parts: &[&[Term<'p>]]) -> Term<'p> {
        self.object_edited(kind, parts, |_| {})
    }

    /// As [`Heap::object`], but `edit` may change the copy first.
    #[inline(always)]
    pub(crate) fn object_edited(
        self,
        kind: Kind,
        parts: &[&[Term<'p>]],
        edit: impl FnOnce(&mut [Term<'p>]),
    ) -> Term<'p> {
        assert!(holds_plain_terms(kind));
        // SAFETY: the kind has just been checked.
        unsafe { self.object_unchecked(kind, parts, edit) }
    }

    #[inline(always)]
    pub fn tuple(self, elements: &[Term<'p>]) -> Term<'p> {
        self.object(Kind::Tuple, &[elements])
    }

    /// A tuple of `parts`, one after another.
    #[inline(always)]
    pub fn tuple_concat(self, parts: &[&[Term<'p>]]) -> Term<'p> {
        self.object(Kind::Tuple, parts)
    }

    /// As [`Heap::tuple_concat`], but `edit` may change the copy first.
    #[inline(always)]
    pub fn tuple_edited(
        self,
        parts: &[&[Term<'p>]],
        edit: impl FnOnce(&mut [Term<'p>]),
    ) -> Term<'p> {
        self.object_edited(Kind::Tuple, parts, edit)
    }

    /// A tuple whose elements `fill` sets. It gets `length` elements, all set to `[]`.
    #[inline(always)]
    pub fn tuple_with(self, length: usize, fill: impl FnOnce(&mut [Term<'p>])) -> Term<'p> {
        self.object_with(Kind::Tuple, length, fill)
    }

    #[inline]
    pub fn tuple_from(self, elements: impl ExactSizeIterator<Item = Term<'p>>) -> Term<'p> {
        self.tuple_with(elements.len(), |fields| {
            fields.iter_mut().zip(elements).for_each(|(field, element)| *field = element);
        })
    }

    /// A native record: its shape, and then its values, which `edit` may change first.
    #[inline]
    pub fn record(
        self,
        shape: Term<'p>,
        values: &[Term<'p>],
        edit: impl FnOnce(&mut [Term<'p>]),
    ) -> Term<'p> {
        self.object_edited(Kind::NativeRecord, &[&[shape], values], |words| edit(&mut words[1..]))
    }

    /// A small map and its tuple of keys, in one pass. `pair` gives them in map-key order.
    #[inline(always)]
    pub(crate) fn small_map(
        self,
        length: usize,
        mut pair: impl FnMut(usize) -> (Term<'p>, Term<'p>),
    ) -> Term<'p> {
        assert!(length <= MAX_SMALL_MAP);
        let keys = self.raw().allocate(2 * length + 3);
        // SAFETY: the allocation holds both objects, and each of their words is written.
        unsafe {
            let map = keys.add(1 + length);
            keys.write(layout::header(Kind::Tuple, length));
            map.write(layout::header(Kind::SmallMap, 1 + length));
            map.add(1).write(keys as usize | layout::TAG_BOXED);
            for index in 0..length {
                let (key, value) = pair(index);
                keys.add(1 + index).write(key.0);
                map.add(2 + index).write(value.0);
            }
            Term::from_word(map as usize | layout::TAG_BOXED)
        }
    }

    /// A map of pairs in any order. If a key repeats, its last value wins.
    pub fn map_of(self, pairs: &[(Term<'p>, Term<'p>)]) -> Term<'p> {
        crate::map::from_pairs(self, pairs)
    }

    /// An external fun, with nothing captured, or a local one with as much as its entry says.
    ///
    /// Compiled code may rely on the types of what a fun captured. So a local fun that is decoded
    /// from forged bytes can crash the program when it is called, as it can crash OTP.
    pub fn fun(self, entry: &'static Entry, captured: &[Term<'p>]) -> Term<'p> {
        assert_eq!(captured.len(), entry.captures());
        let address = Term::immediate(entry.address());
        // SAFETY: a fun is the address of its entry, and then the terms that its code reads.
        unsafe { self.object_unchecked(Kind::Fun, &[&[address], captured], |_| {}) }
    }

    /// A raw stack trace of `parts`, one after another.
    ///
    /// # Safety
    /// Each word that the reader of traces takes for the address of a static record is one.
    #[inline(always)]
    pub unsafe fn raw_trace(self, parts: &[&[Term<'p>]]) -> Term<'p> {
        // SAFETY: the caller's promise.
        unsafe { self.object_unchecked(Kind::RawTrace, parts, |_| {}) }
    }
}

/// Whether any term may stand in any word of this kind: none is the address of a static record.
#[inline(always)]
const fn holds_plain_terms(kind: Kind) -> bool {
    use Kind::*;
    matches!(kind, Tuple | SmallMap | HashMap | HashNode | NativeRecord)
}
