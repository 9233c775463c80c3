//! The message queue of a process, and the position of its current receive.
//!
//! A message stays off the heap until a receive first looks at it, so collections do not pay for a
//! long queue. A receive *marker* records how many messages had arrived when a reference was made:
//! a receive that matches on that reference scans only the messages that arrived later.

use std::collections::VecDeque;
use std::ops::Range;

use crate::prelude::*;
use crate::trace::sequential::Token;

const OLDER_MARKERS: usize = 8;
/// An emptied queue with more room than this gives it back.
const KEPT_CAPACITY: usize = 1024;
/// Arrivals are counted modulo 2^28, which fits a small integer on every target. Markers are
/// cleared before the count can wrap around to them.
const ARRIVALS_MASK: u32 = (1 << 28) - 1;

pub enum Message<'p> {
    OnHeap(Term<'p>),
    OffHeap(OwnedTerm),
    WithToken(Box<(OwnedTerm, Token)>),
}

impl Message<'_> {
    #[inline]
    pub fn term(&self) -> Foreign<'_> {
        match self {
            Self::OnHeap(term) => (*term).into(),
            Self::OffHeap(owned) => owned.term(),
            Self::WithToken(pair) => pair.0.term(),
        }
    }
}

/// A `reference` of 0 means no marker, since no reference has that id.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
struct Marker {
    reference: u64,
    arrivals: u32,
}

#[derive(Default)]
pub struct Mailbox<'p> {
    messages: VecDeque<Message<'p>>,
    cursor: u32,
    /// This many messages at the front are priority messages.
    priority_count: u32,
    /// After the priority messages, the current receive skips to this position.
    skip_to: u32,
    /// No message outside these positions is on the heap.
    on_heap: Range<u32>,
    arrivals: u32,
    marker: Marker,
    older_markers: Option<Box<[Marker; OLDER_MARKERS]>>,
}

impl<'p> Mailbox<'p> {
    #[inline]
    pub fn len(&self) -> usize {
        self.messages.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Message<'p>> {
        self.messages.iter()
    }

    pub fn off_heap(&mut self) -> impl Iterator<Item = &mut OwnedTerm> {
        self.messages.iter_mut().filter_map(|message| match message {
            Message::OnHeap(_) => None,
            Message::OffHeap(owned) => Some(owned),
            Message::WithToken(pair) => Some(&mut pair.0),
        })
    }

    /// The memory that the queue and its messages off the heap take.
    pub fn bytes(&self) -> usize {
        let words = self.iter().map(|message| match message {
            Message::OnHeap(_) => 0,
            Message::OffHeap(owned) => owned.words(),
            Message::WithToken(pair) => pair.0.words(),
        });
        self.messages.capacity() * size_of::<Message<'_>>()
            + words.sum::<usize>() * size_of::<usize>()
    }

    #[inline]
    pub fn push(&mut self, message: Message<'p>) {
        if matches!(message, Message::OnHeap(_)) {
            self.note_on_heap(self.len() as u32);
        }
        if self.messages.capacity() == 0 {
            // Most processes never hold more than one.
            self.messages.reserve_exact(1);
        }
        self.messages.push_back(message);
        self.arrivals = (self.arrivals + 1) & ARRIVALS_MASK;
        if self.arrivals & (ARRIVALS_MASK >> 1) == 0 {
            (self.marker, self.older_markers) = Default::default();
        }
    }

    /// Inserts a message after the other priority messages, and moves the cursor back to see it.
    #[cold]
    pub fn push_priority(&mut self, message: Message<'p>) {
        let position = self.priority_count;
        self.on_heap.start += u32::from(position <= self.on_heap.start);
        self.on_heap.end += u32::from(position <= self.on_heap.end);
        if matches!(message, Message::OnHeap(_)) {
            self.note_on_heap(position);
        }
        self.messages.insert(position as usize, message);
        self.priority_count += 1;
        self.skip_to = self.skip_to.max(self.cursor).max(position) + 1;
        self.cursor = self.cursor.min(position);
    }

    #[inline]
    fn note_on_heap(&mut self, position: u32) {
        let Range { start, end } = self.on_heap;
        self.on_heap = match start < end {
            true => start.min(position)..end.max(position + 1),
            false => position..position + 1,
        };
    }

    pub fn at_cursor(&self) -> Option<&Message<'p>> {
        self.messages.get(self.cursor as usize)
    }

    #[inline]
    pub fn has_unseen(&self) -> bool {
        (self.cursor as usize) < self.len()
    }

    /// The message at the cursor, as a heap term. An off-heap message is copied to the heap, and
    /// with `moves` the copy replaces it in the queue.
    #[inline(always)]
    pub fn peek(&mut self, heap: Heap<'p>, moves: bool) -> Option<Term<'p>> {
        match self.messages.get(self.cursor as usize)? {
            Message::OnHeap(term) => Some(*term),
            _ => Some(self.attach(heap, moves)),
        }
    }

    #[inline(never)]
    fn attach(&mut self, heap: Heap<'p>, moves: bool) -> Term<'p> {
        let message = &mut self.messages[self.cursor as usize];
        let term = match message {
            Message::OnHeap(term) => *term,
            Message::OffHeap(owned) => owned.copy_to(heap),
            Message::WithToken(pair) => return pair.0.copy_to(heap),
        };
        if moves {
            *message = Message::OnHeap(term);
            self.note_on_heap(self.cursor);
        }
        term
    }

    #[inline]
    pub fn skip(&mut self) {
        // Only damaged code skips a message that is not there.
        self.cursor += u32::from(self.has_unseen());
        if self.cursor == self.priority_count {
            self.cursor = self.cursor.max(self.skip_to);
        }
    }

    #[inline]
    pub fn rewind(&mut self) {
        (self.cursor, self.skip_to) = (0, 0);
    }

    /// Removes the message at the cursor, and rewinds.
    #[inline]
    pub fn accept(&mut self) {
        let position = self.cursor;
        self.rewind();
        self.remove(position);
    }

    #[inline]
    fn remove(&mut self, position: u32) {
        if position == 0 {
            self.messages.pop_front();
        } else {
            self.messages.remove(position as usize);
        }
        self.priority_count -= u32::from(position < self.priority_count);
        self.on_heap.start -= u32::from(position < self.on_heap.start);
        self.on_heap.end -= u32::from(position < self.on_heap.end);
        if self.messages.capacity() > KEPT_CAPACITY && self.messages.is_empty() {
            self.shrink();
        }
    }

    pub fn shrink(&mut self) {
        self.messages.shrink_to_fit();
    }

    /// Removes the first message that `wanted` accepts. Those before the reference's marker are
    /// skipped.
    pub fn remove_first(&mut self, reference: u64, wanted: impl Fn(&Message<'p>) -> bool) -> bool {
        let later = self.first_position_for(reference)..self.len() as u32;
        let found =
            (0..self.priority_count).chain(later).find(|at| wanted(&self.messages[*at as usize]));
        self.rewind();
        found.inspect(|position| self.remove(*position)).is_some()
    }

    #[inline]
    pub fn arrivals(&self) -> u32 {
        self.arrivals
    }

    #[inline]
    pub fn bind_marker(&mut self, reference: u64, arrivals: u32) {
        let displaced = std::mem::replace(&mut self.marker, Marker { reference, arrivals });
        if displaced.reference != 0 {
            let older = self.older_markers.get_or_insert_default();
            if let Some(oldest) = older.iter_mut().min_by_key(|marker| marker.reference) {
                *oldest = displaced;
            }
        }
    }

    #[inline]
    fn find_marker(&mut self, reference: u64) -> Option<&mut Marker> {
        if self.marker.reference == reference {
            return Some(&mut self.marker);
        }
        self.older_markers.as_mut()?.iter_mut().find(|marker| marker.reference == reference)
    }

    /// The position of the first non-priority message that can contain the reference.
    #[inline]
    fn first_position_for(&mut self, reference: u64) -> u32 {
        let position = match self.find_marker(reference).copied() {
            Some(marker) if reference != 0 => {
                let since = self.arrivals.wrapping_sub(marker.arrivals) & ARRIVALS_MASK;
                (self.len() as u32).saturating_sub(since)
            }
            _ => 0,
        };
        position.max(self.priority_count)
    }

    #[inline]
    pub fn use_marker(&mut self, reference: u64) {
        self.skip_to = self.first_position_for(reference);
        self.cursor = if self.priority_count == 0 { self.skip_to } else { 0 };
    }

    #[inline]
    pub fn clear_marker(&mut self, reference: u64) {
        if let Some(marker) = self.find_marker(reference) {
            *marker = Marker::default();
        }
    }

    pub fn visit_roots(&mut self, visit: &mut impl FnMut(&mut Term<'p>)) {
        let Range { start, end } = std::mem::take(&mut self.on_heap);
        for position in start..end {
            if let Some(Message::OnHeap(term)) = self.messages.get_mut(position as usize) {
                visit(term);
                self.note_on_heap(position);
            }
        }
    }

    /// How many messages the next visit of the roots will look at, on the heap or not.
    #[inline]
    pub fn span_on_heap(&self) -> usize {
        self.on_heap.len()
    }
}
