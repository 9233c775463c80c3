//! Binaries, and the external term format.

use std::borrow::Cow;
use std::ptr::{self, NonNull};
use std::sync::Arc;

use joist_abi::bits::MAX_HEAP_BYTES;
use joist_bifs::for_nifs::{decode_at_once, encode_at_once, iodata_bytes};
use joist_sys::allocator;
use joist_sys::c::memory::{SMALLEST_PAGE, free, realloc};
use joist_term::WORD_BYTES;

use crate::prelude::*;
use crate::resource::{Object, Resource};

const DECODE_SAFELY: c_uint = 0x2000_0000;

/// The bytes of a binary that a library is filling. The word after them can be read.
struct Block {
    data: *mut u8,
    capacity: usize,
}

// SAFETY: it owns its bytes, which do not change once they are shared.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

impl Block {
    fn new(capacity: usize) -> Option<Box<Self>> {
        let mut block = Box::new(Self { data: ptr::null_mut(), capacity: 0 });
        block.resize(capacity).map(|()| block)
    }

    fn resize(&mut self, capacity: usize) -> Option<()> {
        // SAFETY: the bytes came from `realloc`, or there are none.
        let data = unsafe { realloc(self.data.cast(), capacity.checked_add(WORD_BYTES)?) };
        self.data = NonNull::new(data)?.as_ptr().cast();
        allocator::count(capacity as isize - self.capacity as isize);
        self.capacity = capacity;
        Some(())
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        allocator::count(-(self.capacity as isize));
        // SAFETY: as above.
        unsafe { free(self.data.cast()) };
    }
}

/// The start of an `ErlNifBinary`. A library may narrow `size` and `data` itself.
#[repr(C)]
pub struct Binary {
    size: usize,
    data: *mut u8,
    /// Absent if the bytes are a term's, which must not be written.
    block: Option<Box<Block>>,
}

impl Binary {
    fn new(size: usize) -> Option<Self> {
        Block::new(size).map(|block| Self { size, data: block.data, block: Some(block) })
    }

    /// A new one of `size` bytes that starts with as many of these as fit.
    fn starting_with(bytes: &[u8], size: usize) -> Option<Self> {
        // SAFETY: the block is new, and has `size` bytes.
        Self::new(size)
            .inspect(|it| unsafe { it.data.copy_from(bytes.as_ptr(), size.min(bytes.len())) })
    }

    /// Bytes that do not lie in a term are kept by the environment.
    fn lent(env: NifEnv, bytes: Cow<'_, [u8]>) -> Self {
        let binary = Self { size: bytes.len(), data: bytes.as_ptr().cast_mut(), block: None };
        match bytes {
            // Libraries pass the address to functions that take none that dangles.
            _ if binary.size == 0 => {
                return Self { data: c"".as_ptr().cast_mut().cast(), ..binary };
            }
            Cow::Owned(bytes) => env.keep(Box::new(bytes)),
            Cow::Borrowed(_) => {}
        }
        binary
    }

    fn bytes(&self) -> &[u8] {
        if self.size == 0 {
            return &[];
        }
        // SAFETY: the library keeps these two right.
        unsafe { std::slice::from_raw_parts(self.data, self.size) }
    }

    /// Its bytes stay readable for as long as the environment's terms.
    pub fn take_term(&mut self, env: &Environment) -> Term<'static> {
        let heap = env.heap();
        match self.block.take() {
            Some(block) if self.size > MAX_HEAP_BYTES => {
                let capacity = block.capacity;
                let owner = heap.resource(0, Arc::new(*block), capacity);
                // SAFETY: the bytes lie in the block, and the library has given them up.
                unsafe { heap.resource_binary(owner, self.bytes()) }
            }
            block => {
                let term = heap.binary(self.bytes());
                block.into_iter().for_each(|block| env.keep(block));
                term
            }
        }
    }
}

/// A resource, with a copy of the bytes that a binary of it has.
struct Copied(Arc<Resource>, Vec<u8>);

/// The resource that a binary was made of.
pub fn resource_of(binary: Term<'_>) -> Option<&Resource> {
    let owner = binary.binary_resource()?;
    owner.as_resource().or_else(|| Some(&*owner.as_resource::<Copied>()?.0))
}

api! {
    fn enif_inspect_binary(env: NifEnv, term: Word, binary: Out<Binary>) -> Flag {
        binary.give(term.term().as_binary().map(|bytes| Binary::lent(env, bytes)))
    }

    fn enif_inspect_iolist_as_binary(env: NifEnv, term: Word, binary: Out<Binary>) -> Flag {
        binary.give(iodata_bytes(term.term()).map(|bytes| Binary::lent(env, bytes)))
    }

    fn enif_alloc_binary(size: usize, binary: Out<Binary>) -> Flag {
        binary.give(Binary::new(size))
    }

    fn enif_realloc_binary(binary: &mut Binary, size: usize) -> Flag {
        let outcome = match &mut binary.block {
            Some(block) => {
                block.resize(size).map(|()| (binary.data, binary.size) = (block.data, size))
            }
            None => Binary::starting_with(binary.bytes(), size).map(|copy| *binary = copy),
        };
        outcome.is_some().into()
    }

    fn enif_release_binary(binary: &mut Binary) {
        (binary.data, binary.block) = (ptr::null_mut(), None);
    }

    fn enif_make_binary(env: NifEnv, binary: &mut Binary) -> Word {
        binary.take_term(&env).into()
    }

    fn enif_make_new_binary(env: NifEnv, size: usize, term: Out<Word>) -> *mut u8 {
        // SAFETY: the library fills the bytes before its NIF returns.
        let (binary, data) = unsafe { env.heap().binary_with_room(&[], size) };
        term.set(binary.into());
        data
    }

    fn enif_make_sub_binary(env: NifEnv, whole: Word, start: usize, size: usize) -> Word {
        let bytes = whole.term().as_bits().map(|bits| bits.length / 8);
        let is_within = bytes.is_some_and(|bytes| start <= bytes && size <= bytes - start);
        env.or_badarg(is_within.then(|| env.heap().sub_bits(whole.term(), 8 * start, 8 * size)))
    }

    /// Compiled code reads up to a word past a binary. Where that could leave the mapping, as at
    /// the end of a mapped file, the bytes are copied.
    fn enif_make_resource_binary(
        env: NifEnv,
        object: Object,
        data: Array<u8>,
        size: usize,
    ) -> Word {
        let (heap, bytes) = (env.heap(), data.take(size));
        let Some(resource) = object.resource() else { return heap.binary(bytes).into() };
        let left_in_page = bytes.as_ptr_range().end.addr().wrapping_neg() % SMALLEST_PAGE;
        let weight = size.max(object.header().size);
        let (owner, bytes) = if size > 0 && left_in_page >= WORD_BYTES {
            (heap.resource(0, resource, weight), ptr::from_ref(bytes))
        } else {
            let copy = Copied(resource, [bytes, &[0; WORD_BYTES]].concat());
            let bytes = ptr::from_ref(&copy.1[..size]);
            (heap.resource(0, Arc::new(copy), weight), bytes)
        };
        // SAFETY: the library leaves the bytes alone until the resource's destructor.
        unsafe { heap.resource_binary(owner, bytes) }.into()
    }

    fn enif_term_to_binary(_: NifEnv, term: Word, binary: Out<Binary>) -> Flag {
        let bytes = encode_at_once(term.term());
        binary.give(bytes.and_then(|bytes| Binary::starting_with(&bytes, bytes.len())))
    }

    fn enif_binary_to_term(
        env: NifEnv,
        data: Array<u8>,
        size: usize,
        result: Out<Word>,
        options: c_uint,
    ) -> usize {
        if options & !DECODE_SAFELY != 0 {
            return 0;
        }
        let decoded = decode_at_once(env.heap(), data.take(size), options == DECODE_SAFELY);
        decoded.inspect(|(term, _)| result.set((*term).into())).map_or(0, |(_, used)| used)
    }
}
