//! The stack of a process: one block that grows downwards, and moves when it is full.
//!
//! A collection leaves *barriers* in a deep stack: frames whose header is swapped for one of the
//! runtime's. Until the process returns to a barrier, that frame and all older ones are unchanged,
//! so a minor collection stops there.

use std::cell::{Cell, UnsafeCell};

use joist_sys::allocator;
use joist_term::WORD_BYTES;
use joist_term::heap::{Block, Collection, copy_words};

use super::label::{Code, Label, RuntimeLabel};
use super::{Process, Stop};
use crate::flags;
use crate::prelude::*;
use crate::testing::stress;

const FIRST_WORDS: usize = 12;
const PIECE_WORDS: usize = 1 << 20;

pub(super) static BARRIER: RuntimeLabel = RuntimeLabel::continuation(return_to_barrier, 0);

#[derive(Default)]
pub struct Stack {
    block: Cell<Block>,
    /// The headers that barriers have replaced, oldest first. Most processes never have a barrier.
    barriers: UnsafeCell<Option<Box<Barriers>>>,
}

#[derive(Default)]
struct Barriers(Vec<usize>);

unsafe extern "C" fn return_to_barrier(env: Env<'_>) -> Code {
    let process = env.process();
    process.remove_barrier();
    process.go_to(process.top_label())
}

#[inline]
fn max_stack_bytes() -> usize {
    flags::get().max_stack.unwrap_or(usize::MAX)
}

impl Process {
    #[inline]
    fn with_stack_block<R>(&self, read: impl FnOnce(&Block) -> R) -> R {
        // SAFETY: no reader replaces the block.
        read(unsafe { &*self.stack.block.as_ptr() })
    }

    #[inline]
    pub(super) fn stack_end(&self) -> usize {
        self.with_stack_block(Block::end)
    }

    /// The words that frames take.
    #[inline]
    pub fn stack_words(&self) -> usize {
        (self.stack_end() - self.context().stack_top.get()) / WORD_BYTES
    }

    pub fn stack_capacity(&self) -> usize {
        self.with_stack_block(Block::words)
    }

    /// The header of the newest frame, which may be a barrier.
    #[inline(always)]
    pub fn top_label(&self) -> &'static Label {
        // SAFETY: the bottom frame is never popped, and a header points to a static label.
        unsafe { *(self.context().stack_top.get() as *const &'static Label) }
    }

    /// Drops all frames, and leaves one with this header and no slots.
    #[inline]
    pub(super) fn reset_stack(&self, bottom: &'static RuntimeLabel) {
        self.with_barriers(Vec::clear);
        let block = Block::new(FIRST_WORDS);
        let top = block.end() - WORD_BYTES;
        // SAFETY: that is the block's last word.
        unsafe { (top as *mut usize).write(bottom.address()) };
        self.install_stack(block, top, 0);
    }

    /// `needed` words below `top` are usable, whatever the limits say.
    #[inline]
    fn install_stack(&self, block: Block, top: usize, needed: usize) {
        let allowed = if stress::moves_stack(block.words()) { 0 } else { max_stack_bytes() };
        let limit = block.end().saturating_sub(allowed).max(block.start());
        self.context().stack_limit.set(limit.min(top - needed * WORD_BYTES));
        self.context().stack_top.set(top);
        self.stack.block.set(block);
    }

    fn move_stack(&self, capacity: usize, needed: usize) {
        let (used, block) = (self.stack_words(), Block::rounded(capacity));
        let top = block.end() - used * WORD_BYTES;
        let old_top = self.context().stack_top.get() as *const usize;
        // Copy a huge stack in pieces and discard each, so that it is never resident twice.
        for first in (0..used).step_by(PIECE_WORDS) {
            let words = PIECE_WORDS.min(used - first);
            // SAFETY: the new block has room for the frames, which hold no address of the stack.
            unsafe {
                let from = old_top.add(first);
                copy_words(from, (top as *mut usize).add(first), words);
                if used > PIECE_WORDS {
                    allocator::discard(old_top as usize, from.add(words) as usize);
                }
            }
        }
        self.install_stack(block, top, needed);
    }

    /// Shrinks the stack to fit its frames. At a safe point no function relies on spare room.
    pub(super) fn shrink_stack(&self) {
        self.move_stack(self.stack_words().max(FIRST_WORDS), 0);
    }

    /// Makes room for `words` more, and gives the new top.
    #[cold]
    pub fn grow_stack(&self, words: usize) -> usize {
        let needed = self.stack_words() + words;
        if needed * WORD_BYTES > max_stack_bytes() {
            self.stop.set(Some(Stop::StackLimit));
            self.heap.interrupt();
        }
        if needed > self.max_heap_words.get() / 2 {
            self.heap.request(Collection::Minor);
        }
        // Untouched pages of a large block are not resident, so it can grow faster.
        let is_large = (1 << 12..1 << 26).contains(&needed);
        let factor = if is_large { 4 } else { 2 };
        let grown = if needed > self.stack_capacity() { factor * self.stack_capacity() } else { 0 };
        self.move_stack(needed.max(grown), words);
        self.context().stack_top.get()
    }

    /// Calls `action` on the headers that barriers have replaced. `None` if there never was one.
    #[inline]
    pub(super) fn with_barriers<R>(&self, action: impl FnOnce(&mut Vec<usize>) -> R) -> Option<R> {
        // SAFETY: no action reaches the barriers by another way.
        unsafe { &mut *self.stack.barriers.get() }.as_mut().map(|barriers| action(&mut barriers.0))
    }

    /// Notes the headers of new barriers, oldest first.
    pub(super) fn add_barriers(&self, headers: impl Iterator<Item = usize>) {
        // SAFETY: no other reference to the barriers is live.
        unsafe { &mut *self.stack.barriers.get() }.get_or_insert_default().0.extend(headers);
    }

    /// Gives the newest frame its own header back, if it is a barrier.
    #[inline]
    pub fn remove_barrier(&self) {
        if std::ptr::eq(self.top_label(), BARRIER.label())
            && let Some(Some(header)) = self.with_barriers(Vec::pop)
        {
            // SAFETY: the top of the stack is that frame's header.
            unsafe { (self.context().stack_top.get() as *mut usize).write(header) };
        }
    }
}

/// Pushes a frame of the runtime's, whose slots all hold terms.
#[inline]
pub fn push_frame<'p>(env: Env<'p>, header: &'static RuntimeLabel, slots: &[Term<'p>]) {
    assert_eq!(usize::from(header.label().words), slots.len() + 1);
    let (context, bytes) = (env.process().context(), (slots.len() + 1) * WORD_BYTES);
    if context.stack_top.get() - context.stack_limit.get() < bytes {
        env.process().grow_stack(slots.len() + 1);
    }
    let top = context.stack_top.get() - bytes;
    // SAFETY: there is room for the header and the slots.
    unsafe {
        (top as *mut usize).write(header.address());
        copy_words(slots.as_ptr().cast(), (top as *mut usize).add(1), slots.len());
    }
    context.stack_top.set(top);
}

/// # Safety
/// The newest frame was pushed by [`push_frame`] with `N` slots.
#[inline]
pub unsafe fn pop_frame<const N: usize>(env: Env<'_>) -> [Term<'_>; N] {
    env.process().remove_barrier();
    let stack_top = &env.process().context().stack_top;
    let top = stack_top.replace(stack_top.get() + (N + 1) * WORD_BYTES);
    // SAFETY: the caller's promise.
    unsafe { ((top + WORD_BYTES) as *const [Term<'_>; N]).read() }
}
