//! Frees run-time literals that have been dropped, such as replaced persistent terms and the
//! constants of purged code.
//!
//! A thread retires them in batches, and then runs two rounds of system tasks on every process.
//! After the first round, every copy that began before the retirement has finished. So pointers
//! into the batch spread no further, and any message that has one is queued ahead of the second
//! task. In that task a process copies the parts that it refers to. A process that is paused in a
//! native cannot, and keeps those areas alive until its next collection.

use std::ops::Deref;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use joist_sys::allocator;
use joist_term::Literal;
use joist_term::heap::Collection;
use joist_term::heap::literal::{self, Area, Retired, RetiredRanges};
use parking_lot::{Condvar, Mutex};

use super::signal::Envelope;
use super::{Actor, literal_cache, request, table};
use crate::prelude::*;
use crate::process::Pinned;

/// Between batches the thread sleeps this many times as long as the last took, unless the next is
/// urgent.
const PAUSE_FACTOR: u32 = 20;
const MIN_PAUSE: Duration = Duration::from_millis(20);
const MIN_URGENT_BYTES: usize = 8 << 20;

struct Pending {
    areas: Vec<Area>,
    bytes: usize,
    has_thread: bool,
}

static PENDING: Mutex<Pending> =
    Mutex::new(Pending { areas: Vec::new(), bytes: 0, has_thread: false });
static GROWN: Condvar = Condvar::new();

impl Pending {
    /// A batch may collect every heap, so it runs early only if it frees a fair share of all
    /// memory.
    fn is_urgent(&self) -> bool {
        self.bytes >= MIN_URGENT_BYTES.max(allocator::in_use() / 8)
    }
}

/// A literal whose memory is freed after it is dropped, once no process points to it.
pub struct CollectedLiteral(Literal);

impl CollectedLiteral {
    pub fn new(term: Term<'_>) -> Self {
        Self(Literal::new(term))
    }
}

impl From<Literal> for CollectedLiteral {
    fn from(literal: Literal) -> Self {
        Self(literal)
    }
}

impl Deref for CollectedLiteral {
    type Target = Literal;

    #[inline]
    fn deref(&self) -> &Literal {
        &self.0
    }
}

impl Drop for CollectedLiteral {
    fn drop(&mut self) {
        literal_cache::clear();
        if let Some(area) = self.0.take_area() {
            release(area, self.0.bytes());
        }
    }
}

/// Queues an area, which accounts for `bytes`, to be freed once no process points into it.
fn release(area: Area, bytes: usize) {
    let mut pending = PENDING.lock();
    pending.areas.push(area);
    pending.bytes += bytes;
    if !pending.has_thread {
        pending.has_thread = std::thread::Builder::new().name("literals".into()).spawn(run).is_ok();
    } else if pending.is_urgent() {
        GROWN.notify_one();
    }
    // The collector has fallen behind. It may be waiting for this process, so blocking could
    // deadlock: throttle the caller.
    if pending.bytes >= 4 * MIN_URGENT_BYTES.max(allocator::in_use() / 8) {
        drop(pending);
        joist_term::reductions::charge_words(16 * crate::scheduler::slice_length());
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn run() {
    let mut pause = MIN_PAUSE;
    loop {
        let mut pending = PENDING.lock();
        GROWN.wait_while_for(&mut pending, |pending| !pending.is_urgent(), pause);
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
        run_on_all(|_| {});
        run_on_all(move |process| copy_from(process, &batch));
        pause = MIN_PAUSE.max(PAUSE_FACTOR * start.elapsed());
        allocator::trim_soon();
    }
}

/// Runs `action` on every live process, and waits until each has run it or exited.
fn run_on_all(action: impl Fn(&mut Pinned) + Send + Sync + 'static) {
    let (sender, receiver) = mpsc::channel::<()>();
    let action = Arc::new(action);
    for pid in table::all() {
        let (action, unfinished) = (action.clone(), sender.clone());
        request::send_task(pid, move |process| {
            action(process);
            drop(unfinished);
        });
    }
    drop(sender);
    // Nothing is ever sent, so this returns when the last sender is dropped.
    let _ = receiver.recv();
}

fn copy_from(process: &mut Pinned, batch: &[Arc<Retired>]) {
    let held = &batch[..batch.partition_point(|area| process.heap.may_point_into(area))];
    if !held.is_empty() {
        process.actor.cold().retired_literals.extend_from_slice(held);
        let is_compact = process.actor.is_hibernating.get();
        let kind = if is_compact { Collection::Compact } else { Collection::Major };
        request::collect_between_slices(process, kind);
    }
}

/// The areas that the next collection must copy from, and may then drop.
#[inline]
pub(crate) fn take_retired(actor: &Actor) -> Vec<Arc<Retired>> {
    let Some(cold) = actor.cold.get() else { return Vec::new() };
    std::mem::take(&mut cold.borrow_mut().retired_literals)
}

pub(crate) fn copy_retired_in_mailbox(env: Env<'_>, retired: &RetiredRanges) {
    for message in env.roots().mailbox.borrow_mut().off_heap() {
        if message.points_to(|word| retired.contains(word)) {
            *message = Envelope::new(message.term()).term;
        }
    }
}
