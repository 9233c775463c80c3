//! Reads frames, for the collector, the unwinder and stack traces alike.

use joist_abi::code;
use joist_term::WORD_BYTES;

use super::Process;
use super::label::Label;
use super::stack::BARRIER;

pub type Continuation = code::Continuation<usize>;

#[derive(Clone, Copy)]
pub struct Frame {
    /// Where the header lies. It is stale once the stack has moved.
    pub address: usize,
    /// The frame's real continuation, even if a barrier has replaced its header.
    pub continuation: &'static Continuation,
    pub is_barrier: bool,
}

impl Frame {
    #[inline(always)]
    pub fn words(self) -> usize {
        self.continuation.label.words.into()
    }

    #[inline]
    pub fn handler(self) -> Option<&'static Label> {
        let label = &self.continuation.label;
        let distance = label.arity_or_handler as isize - label.resume as isize;
        let first = std::ptr::from_ref(self.continuation) as usize as *const Continuation;
        // SAFETY: a handler lies that far from its continuation, in the same static array.
        (label.arity_or_handler != 0).then(|| unsafe { &*first.offset(distance).cast() })
    }

    /// Gives the address of each slot that holds a live term.
    #[inline(always)]
    pub fn for_each_live_slot(self, mut visit: impl FnMut(*mut usize)) {
        let slots = self.words() - 1;
        let live = &self.continuation.live;
        let maps = if slots <= usize::BITS as usize {
            std::slice::from_ref(live)
        } else {
            // SAFETY: a larger frame has the address of a static map with a bit for each slot.
            unsafe { std::slice::from_raw_parts(*live as _, slots.div_ceil(usize::BITS as usize)) }
        };
        let mut first = (self.address as *mut usize).wrapping_add(1);
        for &(mut map) in maps {
            while map != 0 {
                visit(first.wrapping_add(map.trailing_zeros() as usize));
                map &= map - 1;
            }
            first = first.wrapping_add(usize::BITS as usize);
        }
    }
}

/// The frames from the newest to the bottom one. Nothing may be pushed or popped meanwhile.
pub struct Frames<'p> {
    process: &'p Process,
    next: usize,
    end: usize,
    barriers_passed: usize,
}

impl Frames<'_> {
    /// Skips the following frames that have the same header as `last`, the frame just returned.
    #[inline]
    pub fn skip_repeats(&mut self, last: Frame) {
        let (header, bytes) = (std::ptr::from_ref(last.continuation), last.words() * WORD_BYTES);
        // SAFETY: frames follow each other up to the end of the stack.
        while self.next != self.end && unsafe { *(self.next as *const usize) } == header as usize {
            self.next += bytes;
        }
    }
}

impl Iterator for Frames<'_> {
    type Item = Frame;

    #[inline(always)]
    fn next(&mut self) -> Option<Frame> {
        if self.next == self.end {
            return None;
        }
        // SAFETY: frames follow each other up to the end of the stack.
        let mut header = unsafe { *(self.next as *const usize) };
        let is_barrier = header == BARRIER.address();
        if is_barrier {
            self.barriers_passed += 1;
            header = self.process.with_barriers(|all| all[all.len() - self.barriers_passed])?;
        }
        // SAFETY: a header is the address of a static continuation.
        let continuation = unsafe { &*(header as *const Continuation) };
        let frame = Frame { address: self.next, continuation, is_barrier };
        self.next += frame.words() * WORD_BYTES;
        Some(frame)
    }
}

impl Process {
    #[inline(always)]
    pub fn frames(&self) -> Frames<'_> {
        let next = self.context().stack_top.get();
        Frames { process: self, next, end: self.stack_end(), barriers_passed: 0 }
    }

    /// Pops the frames that have no handler, and gives the handler of the one left on top.
    #[inline]
    pub fn unwind(&self) -> &'static Label {
        let mut frames = self.frames();
        let (frame, handler) = (frames.find_map(|frame| Some((frame, frame.handler()?))))
            .expect("the bottom frame has a handler");
        let popped = frames.barriers_passed - usize::from(frame.is_barrier);
        self.with_barriers(|all| all.truncate(all.len() - popped));
        self.context().stack_top.set(frame.address);
        self.remove_barrier();
        handler
    }
}
