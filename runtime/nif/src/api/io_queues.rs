//! I/O vectors and queues. Both hold their binaries as owned terms, which share large ones.

use std::collections::VecDeque;
use std::ptr::{self, NonNull};

use super::binaries::Binary;
use crate::ffi::Held;
use crate::prelude::*;

const NORMAL_QUEUE: c_int = 1;

/// A `SysIOVec`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Span {
    base: *const u8,
    size: usize,
}

/// Binaries that are not empty, and the part of each that counts.
#[derive(Default)]
pub struct Pieces {
    binaries: VecDeque<OwnedTerm>,
    /// Those before `first` have been taken.
    spans: Vec<Span>,
    first: usize,
    size: usize,
}

impl Pieces {
    fn push(&mut self, binary: Term<'_>) {
        scratch_heap!(scratch);
        let Some(bits) = binary.as_bits().filter(|bits| bits.length > 0) else { return };
        let owned =
            if bits.offset == 0 { binary.into() } else { OwnedTerm::new(scratch.bits(bits)) };
        let bytes = owned.term().as_bits().map_or(&[][..], |bits| bits.bytes);
        self.spans.push(Span { base: bytes.as_ptr(), size: bytes.len() });
        self.size += bytes.len();
        self.binaries.push_back(owned);
    }

    /// The bytes of a span as a term, which shares them if they lie in the binary of that index.
    fn term<'h>(&self, heap: Heap<'h>, index: usize, span: Span) -> Term<'h> {
        let shared = self.binaries.get(index).and_then(|binary| {
            let whole = binary.term().as_bits()?.bytes;
            let start = span.base.addr().checked_sub(whole.as_ptr().addr())?;
            whole.get(start..)?.get(..span.size)?;
            Some(heap.sub_bits(binary.copy_to(heap), 8 * start, 8 * span.size))
        });
        shared.unwrap_or_else(|| {
            // SAFETY: the library has made the span of bytes of its own.
            heap.binary(unsafe { std::slice::from_raw_parts(span.base, span.size) })
        })
    }

    fn advance(&mut self, mut count: usize) -> Option<()> {
        self.size = self.size.checked_sub(count)?;
        while count > 0 {
            let span = &mut self.spans[self.first];
            let taken = count.min(span.size);
            *span = Span { base: span.base.wrapping_add(taken), size: span.size - taken };
            count -= taken;
            if span.size == 0 {
                self.binaries.pop_front();
                self.first += 1;
            }
        }
        if 2 * self.first > self.spans.len() {
            self.spans.drain(..std::mem::take(&mut self.first));
        }
        Some(())
    }
}

/// The start of an `ErlNifIOVec`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Vector {
    count: c_int,
    size: usize,
    spans: *const Span,
    storage: Option<NonNull<Storage>>,
}

struct Storage {
    pieces: Pieces,
    /// For a library that has no room for one.
    vector: Option<Vector>,
}

api! {
    /// With no environment, the vector lasts until `enif_free_iovec`.
    fn enif_inspect_iovec(
        env: NifEnv,
        most: usize,
        list: Word,
        tail: Out<Word>,
        result: &mut *mut Vector,
    ) -> Flag {
        let (mut elements, mut pieces) = (list.term().iter(), Pieces::default());
        for element in elements.by_ref().take(most.max(1)) {
            if !element.is_binary() {
                return false.into();
            }
            pieces.push(element);
        }
        if !elements.rest().is_list() {
            return false.into();
        }
        tail.set(elements.rest().into());

        let (count, size, spans) =
            (pieces.spans.len() as c_int, pieces.size, pieces.spans.as_ptr());
        let storage = Box::into_raw(Box::new(Storage { pieces, vector: None }));
        let vector = Vector { count, size, spans, storage: NonNull::new(storage) };
        // SAFETY: the storage is new, and `result` is null or points to the library's room.
        unsafe {
            match result.is_null() {
                true => *result = ptr::from_mut((*storage).vector.insert(vector)),
                false => result.write(vector),
            }
            env.get().inspect(|env| env.keep(Box::from_raw(storage)));
        }
        true.into()
    }

    fn enif_free_iovec(vector: *const Vector) {
        // SAFETY: it was made with no environment, and is not used again.
        unsafe { (*vector).storage.inspect(|storage| drop(Box::from_raw(storage.as_ptr()))) };
    }

    fn enif_ioq_create(options: c_int) -> Option<Held<Pieces>> {
        (options == NORMAL_QUEUE).then(|| Held::new(Pieces::default()))
    }

    fn enif_ioq_destroy(queue: Held<Pieces>) {
        queue.destroy();
    }

    fn enif_ioq_enq_binary(queue: &mut Pieces, binary: &mut Binary, skip: usize) -> Flag {
        let env = Environment::new(Caller::Callback, None);
        let whole = binary.take_term(&env);
        let left = whole.as_bits().and_then(|bits| bits.bytes.len().checked_sub(skip));
        left.map(|left| queue.push(env.heap().sub_bits(whole, 8 * skip, 8 * left))).is_some().into()
    }

    fn enif_ioq_enqv(queue: &mut Pieces, vector: &Vector, skip: usize) -> Flag {
        if skip > vector.size {
            return false.into();
        }
        scratch_heap!(scratch);
        let (none, mut skip) = (Pieces::default(), skip);
        // SAFETY: the vector is still valid.
        let pieces = vector.storage.map_or(&none, |storage| unsafe { &storage.as_ref().pieces });
        for index in 0..vector.count as usize {
            // SAFETY: as above.
            let Span { base, size } = unsafe { *vector.spans.add(index) };
            let skipped = skip.min(size);
            skip -= skipped;
            if skipped < size {
                let rest = Span { base: base.wrapping_add(skipped), size: size - skipped };
                queue.push(pieces.term(scratch, index, rest));
            }
        }
        true.into()
    }

    fn enif_ioq_size(queue: &Pieces) -> usize {
        queue.size
    }

    fn enif_ioq_deq(queue: &mut Pieces, count: usize, left: Out<usize>) -> Flag {
        left.give(queue.advance(count).map(|()| queue.size))
    }

    fn enif_ioq_peek(queue: &Pieces, count: Out<c_int>) -> Option<&Span> {
        count.set(queue.binaries.len() as c_int);
        queue.spans.get(queue.first)
    }

    fn enif_ioq_peek_head(env: NifEnv, queue: &Pieces, size: Out<usize>, head: Out<Word>) -> Flag {
        let span = queue.spans.get(queue.first).inspect(|span| size.set(span.size));
        head.give(span.map(|span| queue.term(env.heap(), 0, *span)))
    }
}
