//! The linked form of instructions: how each operand is written, and read while the code runs.
//!
//! An instruction is its opcode's byte and then its operands, with no padding. A function's
//! constants lie before its first instruction, in cells of the same size as registers.

use std::marker::PhantomData;

use joist_abi::code::{self, Label, LabelKind};
use joist_term::WORD_BYTES;

use crate::link::Linker;

pub type Continuation = code::Continuation<usize>;

/// Where the next operand or instruction is.
#[derive(Clone, Copy)]
pub struct Cursor(pub *const u8);

impl Cursor {
    /// # Safety
    /// The linker wrote a `T` here.
    #[inline(always)]
    pub unsafe fn take<T: Copy>(&mut self) -> T {
        // SAFETY: the caller's promise.
        unsafe {
            let value = self.0.cast::<T>().read_unaligned();
            self.0 = self.0.add(size_of::<T>());
            value
        }
    }
}

pub trait Operand: Sized {
    /// Reads the stored operand, and writes it as `read` expects it.
    fn link(linker: &mut Linker<'_>);

    /// # Safety
    /// `link` wrote this operand at the cursor.
    unsafe fn read(cursor: &mut Cursor) -> Self;
}

/// An operand of a fixed size, which can be in a list.
pub trait Item: Operand {
    const BYTES: usize;
}

macro_rules! plain_operands {
    ($($(#[$doc:meta])* $name:ident($type:ty) = |$linker:ident| $value:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name(pub $type);

        impl Operand for $name {
            fn link($linker: &mut Linker<'_>) {
                let value: $type = $value;
                $linker.put(&value.to_ne_bytes());
            }

            #[inline(always)]
            unsafe fn read(cursor: &mut Cursor) -> Self {
                // SAFETY: the caller's promise.
                Self(unsafe { cursor.take() })
            }
        }

        impl Item for $name {
            const BYTES: usize = size_of::<$type>();
        }
    )*};
}

plain_operands! {
    Register(u16) = |linker| linker.stored.number() as u16;
    Number(u32) = |linker| linker.stored.number() as u32;
    Slot(u16) = |linker| linker.stored.number() as u16;
    /// The term's word.
    Immediate(usize) = |linker| linker.immediate();
    Import(usize) = |linker| linker.stored.import();
    /// The address of its record.
    Site(usize) = |linker| linker.site();
}

/// A register or a constant.
#[derive(Clone, Copy)]
pub struct Source {
    /// The offset of a register in bytes, or if it is negative that of a constant from `after`.
    pub offset: i32,
    pub after: *const u8,
}

impl Operand for Source {
    fn link(linker: &mut Linker<'_>) {
        let number = linker.stored.number();
        let base = if number.is_multiple_of(2) { 0 } else { linker.length() + Self::BYTES };
        linker.put(&((number / 2 * size_of::<u64>()).wrapping_sub(base) as i32).to_ne_bytes());
    }

    #[inline(always)]
    unsafe fn read(cursor: &mut Cursor) -> Self {
        // SAFETY: the caller's promise.
        Self { offset: unsafe { cursor.take() }, after: cursor.0 }
    }
}

impl Item for Source {
    const BYTES: usize = size_of::<i32>();
}

/// The place of an instruction's distance from it, which is read only if the jump is taken.
#[derive(Clone, Copy)]
pub struct Target(*const i32);

impl Target {
    /// # Safety
    /// The target was read from code that is still there.
    #[inline(always)]
    pub unsafe fn cursor(self) -> Cursor {
        // SAFETY: the caller's promise; the linker wrote a distance within the function.
        unsafe { Cursor(self.0.cast::<u8>().offset(self.0.read_unaligned() as isize)) }
    }
}

impl Operand for Target {
    fn link(linker: &mut Linker<'_>) {
        let index = linker.stored.number();
        linker.put_target(index);
    }

    #[inline(always)]
    unsafe fn read(cursor: &mut Cursor) -> Self {
        let place = cursor.0.cast();
        cursor.0 = cursor.0.wrapping_add(size_of::<i32>());
        Self(place)
    }
}

impl<First: Item, Second: Item> Operand for (First, Second) {
    fn link(linker: &mut Linker<'_>) {
        First::link(linker);
        Second::link(linker);
    }

    #[inline(always)]
    unsafe fn read(cursor: &mut Cursor) -> Self {
        // SAFETY: the caller's promise.
        unsafe { (First::read(cursor), Second::read(cursor)) }
    }
}

impl<First: Item, Second: Item> Item for (First, Second) {
    const BYTES: usize = First::BYTES + Second::BYTES;
}

pub struct List<Each> {
    next: Cursor,
    pub length: usize,
    end: *const u8,
    _each: PhantomData<Each>,
}

impl<Each: Item> Operand for List<Each> {
    fn link(linker: &mut Linker<'_>) {
        let length = linker.stored.number();
        linker.put(&(length as u32).to_ne_bytes());
        (0..length).for_each(|_| Each::link(linker));
    }

    #[inline(always)]
    unsafe fn read(cursor: &mut Cursor) -> Self {
        // SAFETY: the caller's promise.
        let length = unsafe { cursor.take::<u32>() } as usize;
        let next = *cursor;
        cursor.0 = cursor.0.wrapping_add(length * Each::BYTES);
        Self { next, length, end: cursor.0, _each: PhantomData }
    }
}

impl<Each: Item> Iterator for List<Each> {
    type Item = Each;

    #[inline(always)]
    fn next(&mut self) -> Option<Each> {
        // SAFETY: only `read` makes a list, and items lie up to its end.
        (self.next.0 < self.end).then(|| unsafe { Each::read(&mut self.next) })
    }
}

/// The words of a switch in rising order, and then their targets.
pub struct Cases {
    words: *const usize,
    count: usize,
}

impl Cases {
    /// # Safety
    /// The cases were read from code that is still there.
    #[inline(always)]
    pub unsafe fn find(self, word: usize) -> Option<Target> {
        // SAFETY: the caller's promise.
        let words = unsafe { std::slice::from_raw_parts(self.words, self.count) };
        let targets = words.as_ptr_range().end.cast::<i32>();
        Some(Target(targets.wrapping_add(words.binary_search(&word).ok()?)))
    }
}

impl Operand for Cases {
    fn link(linker: &mut Linker<'_>) {
        let count = linker.stored.number();
        let mut cases: Vec<_> =
            (0..count).map(|_| (linker.immediate(), linker.stored.number())).collect();
        cases.sort_unstable();
        linker.put(&(count as u32).to_ne_bytes());
        linker.align();
        cases.iter().for_each(|case| linker.put(&case.0.to_ne_bytes()));
        cases.iter().for_each(|case| linker.put_target(case.1));
    }

    /// A switch always jumps, so this does not pass the cases.
    #[inline(always)]
    unsafe fn read(cursor: &mut Cursor) -> Self {
        // SAFETY: the caller's promise.
        let count = unsafe { cursor.take::<u32>() } as usize;
        Self { words: aligned(*cursor).cast(), count }
    }
}

#[inline(always)]
fn aligned(cursor: Cursor) -> *const u8 {
    cursor.0.map_addr(|address| (address + WORD_BYTES - 1) & !(WORD_BYTES - 1))
}

/// A call's continuation, which lies in the code. If the call has a handler, that has the next
/// record, with its target after it. The instruction to return to follows.
#[derive(Clone, Copy)]
pub struct Frame(pub *const Continuation);

impl Frame {
    /// # Safety
    /// Here and below: the record is that of an interpreted continuation, whose code is there.
    #[inline(always)]
    pub unsafe fn return_point(self) -> Cursor {
        // SAFETY: the caller's promise.
        let has_handler = unsafe { (*self.0).label.arity_or_handler } != 0;
        let skipped = usize::from(has_handler) * (size_of::<Continuation>() + size_of::<i32>());
        Cursor(self.0.wrapping_add(1).cast::<u8>().wrapping_add(skipped))
    }

    /// # Safety
    /// As above.
    #[inline(always)]
    pub unsafe fn handler(self) -> Option<Target> {
        // SAFETY: the caller's promise.
        let has_handler = unsafe { (*self.0).label.arity_or_handler } != 0;
        has_handler.then(|| Target(self.0.wrapping_add(2).cast()))
    }
}

impl Operand for Frame {
    fn link(linker: &mut Linker<'_>) {
        let (resume, site, live) =
            (linker.stored.number() as u16, linker.site(), linker.live_map());
        let handler = linker.stored.number().checked_sub(1);
        let (code, words) = (crate::run::code_pointer(), linker.frame_words as u16);
        let record =
            |resume, kind: LabelKind, arity_or_handler| {
                let label = Label { code, resume, kind: kind as u16, arity_or_handler, words };
                // SAFETY: the record is all integers, with no padding.
                unsafe {
                    std::mem::transmute::<Continuation, [u8; size_of::<Continuation>()]>(
                        Continuation { label, site, live },
                    )
                }
            };
        linker.align();
        linker.put(&record(resume, LabelKind::Continuation, handler.map_or(0, |_| resume + 1)));
        if let Some(handler) = handler {
            linker.put(&record(resume + 1, LabelKind::Handler, 0));
            linker.put_target(handler);
        }
    }

    /// A call never goes straight on, so this does not pass the records.
    #[inline(always)]
    unsafe fn read(cursor: &mut Cursor) -> Self {
        Self(aligned(*cursor).cast())
    }
}

macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* })*) => {
        $(
            pub struct $name { $(pub $field: $type),* }

            impl Operand for $name {
                fn link(_linker: &mut Linker<'_>) {
                    $(<$type>::link(_linker);)*
                }

                #[inline(always)]
                unsafe fn read(_cursor: &mut Cursor) -> Self {
                    // SAFETY: the caller's promise.
                    Self { $($field: unsafe { <$type>::read(_cursor) }),* }
                }
            }
        )*

        /// For each opcode, what links its operands.
        pub const LINKERS: &[fn(&mut Linker<'_>)] = &[$($name::link),*];
    };
}

joist_abi::for_each_instruction!(instructions);
