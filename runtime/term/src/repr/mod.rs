//! How each kind of term is represented: safe accessors on [`Term`], and constructors on [`Heap`].
//!
//! [`Heap`]: crate::Heap

mod bits;
pub(crate) mod buffer;
mod copy;
mod foreign;
pub(crate) mod layout;
mod list;
mod literal;
mod number;
mod object;
mod owned;
mod reference;
pub mod template;
pub(crate) mod work_list;

use std::marker::PhantomData;

use joist_abi::WordSize;
use joist_abi::term::{self as abi, Kind};

pub use self::bits::{BinaryBuilder, Bits, MatchContext, WORD_FIELD_BITS};
pub use self::buffer::total_bytes as total_binary_bytes;
pub use self::foreign::{Foreign, Reader};
pub use self::list::{ListBuilder, ListIter};
pub use self::literal::{Literal, WeakLiteral};
pub use self::number::{Big, MachineInteger};
pub use self::object::Fun;
pub use self::owned::OwnedTerm;
pub(crate) use self::reference::Resource;
pub use self::reference::{
    External, IDS_AT_ONCE, LOW_BITS as REFERENCE_LOW_BITS, PID_NUMBER_BITS, Reference,
};
use crate::{Atom, atom};

/// An Erlang value that may be stored on the [`Heap<'p>`](crate::Heap).
///
/// `==` and `Hash` see only the word, which is exact when either side is an immediate; otherwise
/// use [`Term::identical`] and [`Term::hash_exact`].
///
/// A collection moves terms, so none can be kept beyond the call that was given the heap:
///
/// ```compile_fail,E0521
/// # use joist_term::heap::RawHeap;
/// let (heap, mut kept) = (RawHeap::new(), Vec::new());
/// heap.enter(|heap| kept.push(heap.float(1.0)));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Term<'p>(usize, PhantomData<&'p ()>);

impl<'p> Term<'p> {
    pub const NIL: Self = Self::immediate(abi::NIL as usize);
    pub const MAX_SMALL: isize = WordSize::NATIVE.max_small() as isize;
    pub const MIN_SMALL: isize = WordSize::NATIVE.min_small() as isize;

    /// # Safety
    /// The word is a term that does not move during `'p`. It is an immediate, a literal or a term
    /// of the `Heap<'p>`, or else `'p` does not outlive the brand of any collected heap.
    #[inline(always)]
    pub const unsafe fn from_word(word: usize) -> Self {
        Self(word, PhantomData)
    }

    /// A word that is a term and not a pointer. Any other panics.
    #[inline(always)]
    pub const fn immediate(word: usize) -> Self {
        assert!(layout::is_immediate_term(word));
        Self(word, PhantomData)
    }

    #[inline(always)]
    pub const fn word(self) -> usize {
        self.0
    }

    /// An integer that is known to be small, such as a length. Others go through `Heap::integer`.
    #[inline(always)]
    pub const fn small(value: isize) -> Self {
        debug_assert!(Self::MIN_SMALL <= value && value <= Self::MAX_SMALL);
        Self((value << abi::TAG_BITS) as usize, PhantomData)
    }

    /// A count or an index of things in memory, which is always small.
    #[inline(always)]
    pub const fn count(value: usize) -> Self {
        Self::small(value as isize)
    }

    #[inline(always)]
    pub const fn boolean(value: bool) -> Self {
        if value { atom!("true") } else { atom!("false") }
    }

    #[inline(always)]
    pub const fn pid(number: usize) -> Self {
        Self(number << abi::BYTE_TAG_BITS | abi::TAG_PID as usize, PhantomData)
    }

    #[inline(always)]
    pub const fn port(number: usize) -> Self {
        Self(number << abi::BYTE_TAG_BITS | abi::TAG_PORT as usize, PhantomData)
    }

    #[inline(always)]
    const fn has_tag(self, mask: u64, tag: u64) -> bool {
        self.0 & mask as usize == tag as usize
    }

    #[inline(always)]
    pub const fn is_immediate(self) -> bool {
        !layout::is_pointer(self.0)
    }

    /// The same term as a `Term<'static>`, if it is an immediate.
    #[inline(always)]
    pub fn as_immediate(self) -> Option<Term<'static>> {
        self.is_immediate().then_some(Term(self.0, PhantomData))
    }

    #[inline(always)]
    pub const fn is_small(self) -> bool {
        self.has_tag(abi::TAG_MASK, abi::TAG_SMALL)
    }

    #[inline(always)]
    pub fn as_small(self) -> Option<isize> {
        self.is_small().then_some(self.0 as isize >> abi::TAG_BITS)
    }

    /// The value of a small integer that is not negative.
    #[inline(always)]
    pub fn as_usize(self) -> Option<usize> {
        usize::try_from(self.as_small()?).ok()
    }

    /// The character whose code this is.
    #[inline]
    pub fn as_char(self) -> Option<char> {
        char::from_u32(u32::try_from(self.as_small()?).ok()?)
    }

    #[inline(always)]
    pub const fn is_atom(self) -> bool {
        self.has_tag(abi::ATOM_MASK, abi::TAG_ATOM)
    }

    #[inline(always)]
    pub fn as_atom(self) -> Option<Atom> {
        self.is_atom().then_some(Term(self.0, PhantomData))
    }

    #[inline]
    pub fn as_boolean(self) -> Option<bool> {
        match self {
            atom!("true") => Some(true),
            atom!("false") => Some(false),
            _ => None,
        }
    }

    /// The number of a local pid.
    #[inline(always)]
    pub fn as_pid(self) -> Option<usize> {
        self.has_tag(abi::BYTE_TAG_MASK, abi::TAG_PID).then_some(self.0 >> abi::BYTE_TAG_BITS)
    }

    /// The number of a local port.
    #[inline(always)]
    pub fn as_port(self) -> Option<usize> {
        self.has_tag(abi::BYTE_TAG_MASK, abi::TAG_PORT).then_some(self.0 >> abi::BYTE_TAG_BITS)
    }

    #[inline(always)]
    pub const fn is_nil(self) -> bool {
        self.0 == abi::NIL as usize
    }

    #[inline(always)]
    pub const fn is_cons(self) -> bool {
        self.has_tag(abi::TAG_MASK, abi::TAG_CONS)
    }

    #[inline(always)]
    pub const fn is_list(self) -> bool {
        self.is_cons() || self.is_nil()
    }

    #[inline(always)]
    pub const fn is_boxed(self) -> bool {
        self.has_tag(abi::TAG_MASK, abi::TAG_BOXED)
    }

    #[inline(always)]
    pub(crate) fn header(self) -> Option<usize> {
        // SAFETY: a boxed term points to its header.
        self.is_boxed().then(|| unsafe { *layout::address(self.0) })
    }

    /// What a boxed term is.
    #[inline(always)]
    pub fn kind(self) -> Option<Kind> {
        self.header().map(layout::kind)
    }

    #[inline(always)]
    pub fn is_kind(self, kind: Kind) -> bool {
        self.header().is_some_and(|header| header as u8 == kind.header_byte())
    }

    #[inline(always)]
    fn is_between(self, first: Kind, last: Kind) -> bool {
        let range = first.header_byte()..=last.header_byte();
        self.header().is_some_and(|header| range.contains(&(header as u8)))
    }

    /// The words after the header, if the term is of this kind.
    #[inline(always)]
    fn payload(self, kind: Kind) -> Option<&'p [usize]> {
        let header = self.header().filter(|header| *header as u8 == kind.header_byte())?;
        // SAFETY: a header counts the initialised words after it.
        Some(unsafe {
            std::slice::from_raw_parts(layout::address(self.0).add(1), layout::size(header))
        })
    }

    #[inline]
    pub fn is_tuple(self) -> bool {
        self.is_kind(Kind::Tuple)
    }

    #[inline]
    pub fn is_float(self) -> bool {
        self.is_kind(Kind::Float)
    }

    #[inline]
    pub fn is_integer(self) -> bool {
        self.is_small() || self.is_between(Kind::PositiveBig, Kind::NegativeBig)
    }

    #[inline]
    pub fn is_number(self) -> bool {
        self.is_small() || self.is_between(Kind::Float, Kind::NegativeBig)
    }

    #[inline]
    pub fn is_fun(self) -> bool {
        self.is_kind(Kind::Fun)
    }

    #[inline]
    pub fn is_map(self) -> bool {
        self.is_between(Kind::SmallMap, Kind::HashMap)
    }

    #[inline]
    pub fn is_bits(self) -> bool {
        self.is_between(Kind::HeapBits, Kind::MatchContext)
    }

    #[inline]
    pub fn is_binary(self) -> bool {
        self.as_bits().is_some_and(Bits::is_binary)
    }

    /// Whether this is a local or an external reference. `is_pid` and `is_port` accept both too.
    #[inline]
    pub fn is_reference(self) -> bool {
        self.is_between(Kind::Reference, Kind::ExternalReference)
    }

    #[inline]
    pub fn is_pid(self) -> bool {
        self.as_pid().is_some() || self.is_kind(Kind::ExternalPid)
    }

    #[inline]
    pub fn is_port(self) -> bool {
        self.as_port().is_some() || self.is_kind(Kind::ExternalPort)
    }
}

impl From<bool> for Term<'_> {
    #[inline]
    fn from(value: bool) -> Self {
        Self::boolean(value)
    }
}
