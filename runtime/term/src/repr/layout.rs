//! Words and headers as the copier and the collector see them.

use joist_abi::term::{self as abi, Kind};

pub const WORD_BYTES: usize = size_of::<usize>();
pub const TAG_MASK: usize = abi::TAG_MASK as usize;
pub const TAG_CONS: usize = abi::TAG_CONS as usize;
pub const TAG_BOXED: usize = abi::TAG_BOXED as usize;
pub const NIL: usize = abi::NIL as usize;
/// Not a term: what a native or a service returns when it fails.
pub const NONE: usize = abi::NONE as usize;

/// The words of a view, counted from its header.
pub const VIEW_END: usize = 1;
pub const VIEW_START: usize = 2;
pub const VIEW_DATA: usize = 3;
pub const VIEW_OWNER: usize = 4;
/// Where the bytes of a heap bit string start.
pub const HEAP_BITS_DATA: usize = 2;

#[inline(always)]
pub const fn is_pointer(word: usize) -> bool {
    word.wrapping_add(1) & 2 != 0
}

#[inline(always)]
pub const fn is_header(word: usize) -> bool {
    word & abi::HEADER_MASK as usize == abi::TAG_HEADER as usize
}

/// Whether a word is a term by itself: not a pointer, a header or one of the marks.
#[inline(always)]
pub const fn is_immediate_term(word: usize) -> bool {
    !is_pointer(word) && !is_header(word) && word != NONE && word != abi::MOVED as usize
}

#[inline(always)]
pub const fn address(word: usize) -> *mut usize {
    (word & !TAG_MASK) as *mut usize
}

/// How many words follow a header.
#[inline(always)]
pub const fn size(header: usize) -> usize {
    header >> abi::HEADER_SIZE_SHIFT
}

#[inline(always)]
pub const fn header(kind: Kind, words: usize) -> usize {
    kind.header(words) as usize
}

#[inline(always)]
pub fn kind(header: usize) -> Kind {
    let number = header as u8 >> abi::HEADER_KIND_SHIFT;
    debug_assert!(is_header(header) && number <= Kind::RawTrace as u8, "bad header {header:#x}");
    // SAFETY: every header was made from a kind.
    unsafe { std::mem::transmute::<u8, Kind>(number) }
}

/// What lies after a header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    /// Terms, and addresses of static records, which look like small integers.
    Terms,
    Raw,
    View,
    /// A link in a list of handles, and a counted reference to something outside the heap.
    Handle,
}

#[inline(always)]
pub const fn contents(header: usize) -> Contents {
    use Kind::*;
    const fn set(kinds: &[Kind]) -> u32 {
        match kinds {
            [] => 0,
            [first, rest @ ..] => 1 << *first as u32 | set(rest),
        }
    }
    let bit = 1 << (header as u8 >> abi::HEADER_KIND_SHIFT);
    let terms = const { set(&[Tuple, Fun, SmallMap, HashMap, HashNode, NativeRecord, RawTrace]) };
    if bit & terms != 0 {
        Contents::Terms
    } else if bit & const { set(&[BitsView, WritableBits, MatchContext]) } != 0 {
        Contents::View
    } else if bit & const { set(&[SharedBytes, Resource]) } != 0 {
        Contents::Handle
    } else {
        Contents::Raw
    }
}

/// Whether a word is the header of an object that is not made of terms alone. It takes one test.
#[inline(always)]
pub fn starts_raw_words(word: usize) -> bool {
    static BY_LOW_BYTE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < table.len() {
            table[byte] = is_header(byte) && !matches!(contents(byte), Contents::Terms);
            byte += 1;
        }
        table
    };
    BY_LOW_BYTE[word & 0xFF]
}

/// Calls `relocate` on a view's owner. If that moves a heap bit string, updates the data pointer.
///
/// # Safety
/// `view` is a live view, and `relocate` leaves a live term in the place.
#[inline(always)]
pub unsafe fn move_owner(view: *mut usize, relocate: impl FnOnce(*mut usize)) {
    // SAFETY: a view has these words, and its owner is a term.
    unsafe {
        let place = view.add(VIEW_OWNER);
        let before = *place;
        relocate(place);
        let owner = address(*place);
        if *place != before && *owner as u8 == Kind::HeapBits.header_byte() {
            *view.add(VIEW_DATA) = owner.add(HEAP_BITS_DATA) as usize;
        }
    }
}

/// Copies words between areas that do not overlap. Most objects are too short to be worth `memcpy`.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
#[inline(always)]
pub unsafe fn copy_words(from: *const usize, to: *mut usize, count: usize) {
    #[inline(always)]
    unsafe fn both_ends<const N: usize>(from: *const usize, to: *mut usize, count: usize) {
        // SAFETY: the caller has at least `N` words to copy.
        unsafe {
            std::ptr::copy_nonoverlapping(from, to, N);
            std::ptr::copy_nonoverlapping(from.add(count - N), to.add(count - N), N);
        }
    }
    // SAFETY: the caller's promise; each case stays within `count` words.
    unsafe {
        match count {
            1 => both_ends::<1>(from, to, count),
            2..=4 => both_ends::<2>(from, to, count),
            5..=8 => both_ends::<4>(from, to, count),
            0 => {}
            _ => std::ptr::copy_nonoverlapping(from, to, count),
        }
    }
}
