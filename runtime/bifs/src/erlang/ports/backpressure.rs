//! Suspends senders while a port has too much output queued.

use std::ops::Range;

use joist_vm::actor;
use joist_vm::actor::{Pid, remote};

use crate::prelude::*;
use crate::support::ports::{CommandResult, WhenBusy};

pub struct Backpressure {
    /// The port becomes busy when its queue reaches the end of this range, and stays busy until
    /// the queue falls below the start.
    limits: Range<usize>,
    is_busy: bool,
    /// The senders that wait, each with its reference unless the VM has suspended it.
    suspended: Vec<(Pid, Option<OwnedTerm>)>,
}

impl Backpressure {
    pub fn new(limits: Range<usize>) -> Self {
        Self { limits, is_busy: false, suspended: Vec::new() }
    }

    /// Decides the result of a command. Unless that is `Refused`, the caller queues the data.
    pub fn admit(&mut self, when_busy: WhenBusy<'_>) -> CommandResult {
        match when_busy {
            WhenBusy::Refuse if self.is_busy => CommandResult::Refused,
            WhenBusy::Suspend(sender) if self.is_busy => {
                let reference = OwnedTerm::new(sender.new_reference());
                self.suspended.push((sender.pid(), Some(reference.clone())));
                CommandResult::Suspended(reference)
            }
            WhenBusy::Hold(sender) if self.is_busy => {
                self.suspended.push((sender.pid(), None));
                remote::suspend(sender);
                CommandResult::Taken
            }
            _ => CommandResult::Taken,
        }
    }

    /// Call it when the queue's size changes. It resumes the senders once the port is not busy.
    pub fn update(&mut self, queued: usize) {
        self.is_busy = queued >= if self.is_busy { self.limits.start } else { self.limits.end };
        if !self.is_busy {
            for (sender, reference) in self.suspended.drain(..) {
                scratch_heap!(heap);
                match reference {
                    Some(it) => actor::send(sender, heap.tuple(&[it.copy_to(heap), atom!("true")])),
                    None => remote::resume(sender),
                }
            }
        }
    }

    /// Resumes all senders for good, since the port has closed.
    pub fn end(&mut self) {
        self.limits = usize::MAX..usize::MAX;
        self.update(0);
    }
}
