//! Holds senders up while a port has too much queued.

use std::ops::Range;

use crate::actor::{self, Pid};
use crate::prelude::*;
use crate::support::ports::{Command, WhenBusy};

pub struct Backpressure {
    /// The port becomes busy when this range's end is queued, and is until under its start.
    limits: Range<usize>,
    is_busy: bool,
    /// The senders that wait, each with its reference.
    held_up: Vec<(Pid, OwnedTerm)>,
}

impl Backpressure {
    pub fn new(limits: Range<usize>) -> Self {
        Self { limits, is_busy: false, held_up: Vec::new() }
    }

    /// The answer to a command. Unless it is a refusal, the caller takes the data.
    pub fn admit(&mut self, when_busy: WhenBusy<'_>) -> Command {
        match when_busy {
            WhenBusy::Refuse if self.is_busy => Command::Refused,
            WhenBusy::HoldUp(sender) if self.is_busy => {
                let reference = OwnedTerm::new(sender.new_reference());
                self.held_up.push((sender.pid(), reference.clone()));
                Command::HeldUp(reference)
            }
            _ => Command::Taken,
        }
    }

    /// Follows a change in how much is queued.
    pub fn update(&mut self, queued: usize) {
        self.is_busy = queued >= if self.is_busy { self.limits.start } else { self.limits.end };
        if !self.is_busy {
            for (sender, reference) in self.held_up.drain(..) {
                let heap = Heap::new();
                actor::send(sender, heap.tuple(&[reference.copy_to(&heap), atom!("true")]));
            }
        }
    }

    /// The port has closed, and holds nobody up any more.
    pub fn end(&mut self) {
        self.limits = usize::MAX..usize::MAX;
        self.update(0);
    }
}
