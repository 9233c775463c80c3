//! The boxed terms that are made of terms: tuples, funs, small maps and the runtime's own nodes.

use joist_abi::code::LabelKind;
use joist_abi::term::Kind;

use super::Term;
use super::layout::{self, Contents};
use crate::atom::Atom;
use crate::heap::Heap;
use crate::program::{Closure, Entry};

/// A local or an external fun.
#[derive(Clone, Copy)]
pub struct Fun<'p> {
    pub entry: &'static Entry,
    pub captured: &'p [Term<'p>],
}

impl Fun<'_> {
    #[inline]
    pub fn arity(self) -> usize {
        self.entry.label.arity_or_handler.into()
    }

    pub fn module(self) -> Atom {
        Term::immediate(self.entry.module)
    }

    pub fn name(self) -> Atom {
        Term::immediate(self.entry.name)
    }

    /// The descriptor of a local fun; `None` for an external one.
    #[inline]
    pub fn closure(self) -> Option<&'static Closure> {
        let is_local = self.entry.label.kind == LabelKind::Closure as u16;
        // SAFETY: a label's kind says which record it begins.
        is_local.then(|| unsafe { &*(std::ptr::from_ref(self.entry).addr() as *const Closure) })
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
        Some(Fun { entry: unsafe { &*(entry.word() as *const Entry) }, captured })
    }
}

impl Heap {
    /// A boxed term whose words the caller fills before anything else sees it.
    #[inline(always)]
    pub(super) fn boxed(&self, kind: Kind, words: usize) -> (Term<'_>, *mut usize) {
        let address = self.allocate(words + 1);
        // SAFETY: the allocation has room for the header, and stays while the heap is borrowed.
        unsafe {
            address.write(layout::header(kind, words));
            (Term::from_word(address as usize | layout::TAG_BOXED), address.add(1))
        }
    }

    /// An object of a kind that holds only terms. `fill` finds `length` empty lists.
    #[inline(always)]
    pub fn object_with<'p>(
        &'p self,
        kind: Kind,
        length: usize,
        fill: impl FnOnce(&mut [Term<'p>]),
    ) -> Term<'p> {
        assert!(layout::contents(layout::header(kind, 0)) == Contents::Terms);
        let (term, words) = self.boxed(kind, length);
        // SAFETY: the words are ours alone, and initialised before the slice is made.
        fill(unsafe {
            (0..length).for_each(|index| words.add(index).write(layout::NIL));
            std::slice::from_raw_parts_mut(words.cast(), length)
        });
        term
    }

    /// An object of a kind that holds only terms, made of `parts` one after another.
    #[inline(always)]
    pub fn object<'p>(&'p self, kind: Kind, parts: &[&[Term<'p>]]) -> Term<'p> {
        self.object_edited(kind, parts, |_| {})
    }

    /// As [`Heap::object`], but `edit` may change the copy first.
    #[inline(always)]
    pub fn object_edited<'p>(
        &'p self,
        kind: Kind,
        parts: &[&[Term<'p>]],
        edit: impl FnOnce(&mut [Term<'p>]),
    ) -> Term<'p> {
        assert!(layout::contents(layout::header(kind, 0)) == Contents::Terms);
        let length = parts.iter().map(|part| part.len()).sum();
        let (term, words) = self.boxed(kind, length);
        // SAFETY: the words are ours alone, and the parts fill them exactly.
        edit(unsafe {
            let mut next = words;
            for part in parts {
                layout::copy_words(part.as_ptr().cast(), next, part.len());
                next = next.add(part.len());
            }
            std::slice::from_raw_parts_mut(words.cast(), length)
        });
        term
    }

    #[inline(always)]
    pub fn tuple<'p>(&'p self, elements: &[Term<'p>]) -> Term<'p> {
        self.object(Kind::Tuple, &[elements])
    }

    #[inline]
    pub fn tuple_from<'p>(&'p self, elements: impl ExactSizeIterator<Item = Term<'p>>) -> Term<'p> {
        self.object_with(Kind::Tuple, elements.len(), |fields| {
            fields.iter_mut().zip(elements).for_each(|(field, element)| *field = element);
        })
    }

    /// A map of pairs in any order. Of two with one key, the later counts.
    pub fn map_of<'p>(&'p self, pairs: &[(Term<'p>, Term<'p>)]) -> Term<'p> {
        crate::map::from_pairs(self, pairs)
    }

    /// An external fun, with nothing captured, or a local one with as much as its entry says.
    pub fn fun<'p>(&'p self, entry: &'static Entry, captured: &[Term<'p>]) -> Term<'p> {
        let address = Term::immediate(std::ptr::from_ref(entry) as usize);
        self.object(Kind::Fun, &[&[address], captured])
    }
}
