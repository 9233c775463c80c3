//! Handles: heap objects that hold a counted reference to a buffer or a resource.
//!
//! A handle is a header, a link and a Rust value. Each area of terms lists its handles, so that
//! it can drop the values of those that die without looking at anything else.

use joist_abi::term::Kind;

use super::Heap;
use crate::repr::buffer::Buffer;
use crate::repr::layout::{self, WORD_BYTES};
use crate::repr::{Resource, Term};

const LINK: usize = 1;
const VALUE: usize = 2;
/// The overhead that each off-heap allocation is assumed to have.
const OVERHEAD_BYTES: usize = 64;
const RECENT_HANDLES: usize = 4;

/// # Safety
/// `handle` is a handle that holds a `T` for all of `'a`.
#[inline(always)]
pub unsafe fn value<'a, T>(handle: *mut usize) -> &'a T {
    // SAFETY: the caller's promise.
    unsafe { &*handle.add(VALUE).cast() }
}

/// # Safety
/// `handle` is a live handle with its header in place.
#[inline]
unsafe fn holds_buffer(handle: *mut usize) -> bool {
    // SAFETY: the caller's promise.
    unsafe { *handle as u8 == Kind::SharedBytes.header_byte() }
}

/// Counts one more reference, for a bitwise copy of a handle.
///
/// # Safety
/// `handle` has the header and the value of a live handle.
#[inline]
unsafe fn retain(handle: *mut usize) {
    // SAFETY: the header says what the value is.
    unsafe {
        if holds_buffer(handle) {
            std::mem::forget(value::<Buffer>(handle).clone());
        } else {
            std::mem::forget(value::<Resource>(handle).clone());
        }
    }
}

/// The off-heap bytes that a handle keeps alive.
///
/// # Safety
/// As for [`retain`].
#[inline]
unsafe fn weight(handle: *mut usize) -> usize {
    // SAFETY: the header says what the value is.
    let held = unsafe {
        match holds_buffer(handle) {
            true => value::<Buffer>(handle).used_bits() / 8,
            false => value::<Resource>(handle).bytes,
        }
    };
    held + OVERHEAD_BYTES
}

/// A linked list of the handles in one area. It drops their values, so drop it before the area.
#[repr(transparent)]
pub struct Handles(*mut usize);

impl Default for Handles {
    #[inline]
    fn default() -> Self {
        Self(std::ptr::null_mut())
    }
}

impl Handles {
    /// The handles, newest first.
    pub fn iter(&self) -> impl Iterator<Item = *mut usize> {
        let present = |handle: *mut usize| (!handle.is_null()).then_some(handle);
        // SAFETY: the list leads through handles, which have a link even when they have moved.
        std::iter::successors(present(self.0), move |at| present(unsafe { *at.add(LINK) } as _))
    }

    /// The buffers that the list holds. No collection may be under way.
    pub fn buffers(&self) -> impl Iterator<Item = &Buffer> {
        // SAFETY: the list leads through live handles.
        self.iter().filter_map(|handle| unsafe { holds_buffer(handle).then(|| value(handle)) })
    }

    /// As [`push`](Self::push), and gives the handle's [`weight`]. Parts of one large binary tend
    /// to come together, each with a handle, so a buffer of the last few is not counted again.
    ///
    /// # Safety
    /// As for `push`, and the handle is live.
    #[inline]
    pub unsafe fn push_and_weigh(&mut self, handle: *mut usize) -> usize {
        // SAFETY: the header says what the value is, and a handle that has moved has none.
        let data = |it: *mut usize| unsafe { holds_buffer(it).then(|| value::<Buffer>(it).data()) };
        let is_same = |own| self.iter().take(RECENT_HANDLES).any(|other| data(other) == Some(own));
        let is_counted = data(handle).is_some_and(is_same);
        // SAFETY: the caller's promise.
        unsafe {
            self.push(handle);
            if is_counted { OVERHEAD_BYTES } else { weight(handle) }
        }
    }

    /// As [`push_and_weigh`](Self::push_and_weigh), for a bitwise copy of a handle.
    ///
    /// # Safety
    /// As for [`retain`] and `push`.
    #[inline(never)]
    pub unsafe fn push_copy(&mut self, handle: *mut usize) -> usize {
        // SAFETY: the caller's promise.
        unsafe {
            retain(handle);
            self.push_and_weigh(handle)
        }
    }

    /// # Safety
    /// `handle` owns its value, is in no other list, and stays in place while it is in this one.
    #[inline]
    pub unsafe fn push(&mut self, handle: *mut usize) {
        // SAFETY: a handle has a link.
        unsafe { handle.add(LINK).write(self.0 as usize) };
        self.0 = handle;
    }
}

impl Drop for Handles {
    /// Skips handles that the collector has forwarded, since their copies own the values.
    #[inline]
    fn drop(&mut self) {
        let mut handle = self.0;
        while !handle.is_null() {
            // SAFETY: the list leads through handles, each of which owns its value or has moved.
            unsafe {
                if layout::is_header(*handle) {
                    if holds_buffer(handle) {
                        handle.add(VALUE).cast::<Buffer>().drop_in_place();
                    } else {
                        handle.add(VALUE).cast::<Resource>().drop_in_place();
                    }
                }
                handle = *handle.add(LINK) as *mut usize;
            }
        }
    }
}

/// A linked list of bitwise copies of handles, which own nothing yet and may be abandoned.
#[derive(Default)]
pub struct Uncounted(usize);

impl Uncounted {
    /// # Safety
    /// `handle` is a bitwise copy of a live handle, and in no other list.
    #[inline(always)]
    pub unsafe fn push(&mut self, handle: *mut usize) {
        // SAFETY: a handle has a link.
        unsafe { handle.add(LINK).write(std::mem::replace(&mut self.0, handle as usize)) };
    }

    /// Makes them own their values and moves them to `list`. Gives their weight.
    ///
    /// # Safety
    /// Their originals are still alive, and they stay in place while they are in `list`.
    #[inline(always)]
    pub unsafe fn count_into(self, list: &mut Handles) -> usize {
        let (mut next, mut weight) = (self.0 as *mut usize, 0);
        while !next.is_null() {
            // SAFETY: the caller's promise, and the link is read before the other list takes it.
            unsafe {
                let handle = next;
                next = *handle.add(LINK) as *mut usize;
                weight += list.push_copy(handle);
            }
        }
        weight
    }
}

/// The two values that a handle can hold.
pub(crate) enum Held {
    Buffer(Buffer),
    Resource(Resource),
}

impl<'p> Heap<'p> {
    #[inline(always)]
    pub(crate) fn handle(self, value: Held) -> Term<'p> {
        // SAFETY: each kind goes with its type.
        unsafe {
            match value {
                Held::Buffer(buffer) => self.handle_of(Kind::SharedBytes, buffer),
                Held::Resource(resource) => self.handle_of(Kind::Resource, resource),
            }
        }
    }

    /// # Safety
    /// `T` is what a handle of this kind holds.
    #[inline]
    unsafe fn handle_of<T>(self, kind: Kind, value: T) -> Term<'p> {
        let words = VALUE + size_of::<T>() / WORD_BYTES;
        let handle = self.raw().allocate(words);
        // SAFETY: the allocation has room for header, link and value, and belongs to this heap.
        unsafe {
            handle.write(layout::header(kind, words - 1));
            handle.add(VALUE).cast::<T>().write(value);
            self.raw().with_handles(|handles| handles.push(handle));
            Term::from_word(handle as usize | layout::TAG_BOXED)
        }
    }
}
