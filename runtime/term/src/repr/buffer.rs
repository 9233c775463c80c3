//! The reference-counted bytes of large bit strings.

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering, fence};

use joist_abi::bits::Room;
use joist_sys::allocator::BatchedCounter;
use joist_sys::exit::out_of_memory;

use super::layout::WORD_BYTES;

static TOTAL_BYTES: BatchedCounter = BatchedCounter::new();

/// The capacity of all buffers of large bit strings together.
pub fn total_bytes() -> usize {
    TOTAL_BYTES.get()
}

#[inline]
fn count(change: isize) {
    thread_local!(static UNCOUNTED: Cell<isize> = const { Cell::new(0) });
    UNCOUNTED.with(|pending| TOTAL_BYTES.add(pending, change));
}

/// The bytes follow this, and then one word more for generated code to read.
#[repr(C)]
struct Header {
    references: AtomicUsize,
    room: Room<AtomicUsize>,
}

#[repr(transparent)]
pub struct Buffer(NonNull<Header>);

impl Buffer {
    fn layout(capacity: usize) -> Layout {
        let bytes = capacity.saturating_add(size_of::<Header>() + WORD_BYTES);
        Layout::from_size_align(bytes, WORD_BYTES).unwrap_or_else(|_| out_of_memory())
    }

    /// A buffer whose bytes are not initialised.
    pub fn new(capacity: usize, used_bits: usize) -> Self {
        // SAFETY: the layout is not empty.
        let address = unsafe { alloc::alloc(Self::layout(capacity)) };
        let header = NonNull::new(address.cast()).unwrap_or_else(|| out_of_memory());
        let room = Room { capacity: capacity.into(), used_bits: used_bits.into() };
        let value = Header { references: 1.into(), room };
        // SAFETY: the allocation starts with room for a header.
        unsafe { header.write(value) };
        count(capacity as isize);
        Self(header)
    }

    #[inline]
    fn header(&self) -> &Header {
        // SAFETY: this reference keeps the buffer alive.
        unsafe { self.0.as_ref() }
    }

    #[inline]
    pub fn data(&self) -> *mut u8 {
        self.0.as_ptr().wrapping_add(1).cast()
    }

    #[inline]
    pub fn capacity(&self) -> usize {
        self.header().room.capacity.load(Ordering::Relaxed)
    }

    /// Its address, its size in bytes and its reference count.
    pub fn summary(&self) -> [usize; 3] {
        [self.data() as usize, self.used_bits().div_ceil(8), self.references()]
    }

    pub fn references(&self) -> usize {
        self.header().references.load(Ordering::Relaxed)
    }

    /// Whether this is the only reference. If so, all reads through dropped ones have finished.
    #[inline]
    pub fn is_unshared(&self) -> bool {
        self.header().references.load(Ordering::Acquire) == 1
    }

    #[inline]
    pub fn used_bits(&self) -> usize {
        self.header().room.used_bits.load(Ordering::Relaxed)
    }

    /// Only the process that made the buffer has writable views of it, so this cannot race.
    #[inline]
    pub fn set_used_bits(&self, bits: usize) {
        self.header().room.used_bits.store(bits, Ordering::Relaxed);
    }
}

impl Clone for Buffer {
    #[inline]
    fn clone(&self) -> Self {
        self.header().references.fetch_add(1, Ordering::Relaxed);
        Self(self.0)
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        if self.header().references.fetch_sub(1, Ordering::Release) == 1 {
            fence(Ordering::Acquire);
            count(-(self.capacity() as isize));
            // SAFETY: that was the last reference, and the layout is the one it was made with.
            unsafe { alloc::dealloc(self.0.as_ptr().cast(), Self::layout(self.capacity())) };
        }
    }
}
