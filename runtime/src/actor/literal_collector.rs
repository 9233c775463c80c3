//! Frees the literals that nothing names any more, such as replaced persistent terms.
//!
//! A thread retires them a batch at a time, and then visits every process twice. After the first
//! round no copy that began earlier is under way, so pointers into the batch spread no further, and
//! each message that has one is ahead of the second visit. There a process copies what it holds.
//! One that is paused in a native cannot, and keeps those areas until it has been collected.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::{answer, table};
use crate::heap::Collection;
use crate::heap::literal::{self, Area, Retired, RetiredRanges};
use crate::prelude::*;
use joist_sys::allocator;

/// A batch gathers for this many times as long as the last took, unless it grows large.
const REST_FACTOR: u32 = 20;
const LEAST_REST: Duration = Duration::from_millis(20);
const LEAST_URGENT_BYTES: usize = 8 << 20;

struct Pending {
    areas: Vec<Area>,
    bytes: usize,
    has_thread: bool,
}

static PENDING: Mutex<Pending> =
    Mutex::new(Pending { areas: Vec::new(), bytes: 0, has_thread: false });
static GROWN: Condvar = Condvar::new();

impl Pending {
    /// A pass may copy every heap, so it must free a fair share of the program's memory.
    fn is_urgent(&self) -> bool {
        self.bytes >= LEAST_URGENT_BYTES.max(allocator::in_use() / 8)
    }
}

/// Has an area freed, with the `bytes` that it stands for, once no process needs it.
pub fn release(area: Area, bytes: usize) {
    let mut pending = PENDING.lock();
    pending.areas.push(area);
    pending.bytes += bytes;
    if !pending.has_thread {
        pending.has_thread = std::thread::Builder::new().name("literals".into()).spawn(run).is_ok();
    } else if pending.is_urgent() {
        GROWN.notify_one();
    }
    // The thread has fallen behind. The caller cannot wait for it, since it is waited for itself.
    if pending.bytes >= 4 * LEAST_URGENT_BYTES.max(allocator::in_use() / 8) {
        drop(pending);
        crate::reductions::charge_words(16 * crate::scheduler::slice_length());
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn run() {
    let mut rest = LEAST_REST;
    loop {
        let mut pending = PENDING.lock();
        GROWN.wait_while_for(&mut pending, |pending| !pending.is_urgent(), rest);
        if pending.areas.is_empty() {
            pending.has_thread = false;
            return;
        }
        pending.bytes = 0;
        let areas = std::mem::take(&mut pending.areas);
        drop(pending);

        let start = Instant::now();
        // SAFETY: the batch is held until every process has copied from it or taken its own hold.
        let batch: Arc<[_]> = unsafe { literal::retire(areas) }.into();
        visit_all(|_| {});
        visit_all(move |process| process.give_up_literals(&batch));
        rest = LEAST_REST.max(REST_FACTOR * start.elapsed());
        allocator::trim_soon();
    }
}

/// Returns when each process that is alive now has been visited or has ended.
fn visit_all(action: impl Fn(&mut Process) + Send + Sync + 'static) {
    let (sender, receiver) = mpsc::channel::<()>();
    let action = Arc::new(action);
    for pid in table::all() {
        let (action, unfinished) = (action.clone(), sender.clone());
        answer::visit(pid, move |process| {
            action(process);
            drop(unfinished);
        });
    }
    drop(sender);
    // Nothing is sent, so this fails as the last sender goes.
    let _ = receiver.recv();
}

impl Process {
    fn give_up_literals(&mut self, batch: &[Arc<Retired>]) {
        let held = &batch[..batch.partition_point(|area| self.may_point_into(area))];
        if !held.is_empty() {
            self.actor.rare().retired_literals.extend_from_slice(held);
            let is_compact = self.actor.is_hibernating.get();
            self.collect_on_request(if is_compact {
                Collection::Compact
            } else {
                Collection::Major
            });
        }
    }

    /// The areas that the next collection must copy from, and may then drop.
    #[inline]
    pub(crate) fn take_retired_literals(&self) -> Vec<Arc<Retired>> {
        let Some(rare) = self.actor.rare.get() else { return Vec::new() };
        std::mem::take(&mut rare.borrow_mut().retired_literals)
    }

    pub(crate) fn copy_retired_in_mailbox(&self, retired: &RetiredRanges) {
        for message in self.actor.mailbox.borrow_mut().off_heap() {
            if message.points_to(|word| retired.contains(word)) {
                *message = OwnedTerm::for_mailbox(message.term()).0;
            }
        }
    }
}
