//! Reads a function as the emitter stored it.

use joist_term::code::Entry;
use joist_term::{Atom, Term};

/// The rest of a stored function, and its imports.
pub struct Stored<'a> {
    next: *const u8,
    imports: *const usize,
    _bytes: std::marker::PhantomData<&'a [u8]>,
}

impl<'a> Stored<'a> {
    /// # Safety
    /// The emitter wrote the bytes, for this word size, and each import is the word that it asked
    /// for. Both stay valid during `'a`, and what the imports point to for as long as the code
    /// may run.
    pub unsafe fn new(bytes: *const u8, imports: *const usize) -> Self {
        Self { next: bytes, imports, _bytes: std::marker::PhantomData }
    }

    pub(crate) fn bytes(&mut self, count: usize) -> &'a [u8] {
        // SAFETY: the reader follows the format, so it asks only for bytes that the emitter wrote.
        unsafe {
            let bytes = std::slice::from_raw_parts(self.next, count);
            self.next = self.next.add(count);
            bytes
        }
    }

    pub(crate) fn wide(&mut self) -> u64 {
        let (mut number, mut shift) = (0, 0);
        loop {
            let byte = self.bytes(1)[0];
            number |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return number;
            }
            shift += 7;
        }
    }

    pub(crate) fn number(&mut self) -> usize {
        self.wide() as usize
    }

    pub(crate) fn import(&mut self) -> usize {
        let index = self.number();
        // SAFETY: the emitter writes only the indices of its imports.
        unsafe { *self.imports.add(index) }
    }

    pub(crate) fn atom(&mut self) -> Atom {
        Term::immediate(self.import())
    }

    pub(crate) fn entry(&mut self) -> &'static Entry {
        // SAFETY: the format has the import of a remote entry here, and those live for ever.
        unsafe { Entry::at(self.import()) }
    }
}
