//! The system monitor: one process that is told when others run long, grow large or are held back.
//!
//! While it asks for nothing about slices and collections, each of those costs one test.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::RwLock;

use super::{Pid, info, send};
use crate::prelude::*;
use crate::process::{Pinned, Stop};
use crate::time::clock;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Options {
    /// In milliseconds, as `long_schedule` is.
    pub long_gc: Option<u64>,
    pub long_schedule: Option<u64>,
    /// In words.
    pub large_heap: Option<usize>,
    /// A queue is long from the second length on, until it is down to the first.
    pub long_message_queue: Option<[usize; 2]>,
    pub busy_port: bool,
    pub busy_dist_port: bool,
}

static MONITOR: RwLock<Option<(Pid, Options)>> = RwLock::new(None);
static WATCHES_WORK: AtomicBool = AtomicBool::new(false);

pub fn get() -> Option<(Pid, Options)> {
    *MONITOR.read()
}

/// Gives the monitor that it replaces.
pub fn set(new: Option<(Pid, Options)>) -> Option<(Pid, Options)> {
    replace(&mut MONITOR.write(), new.filter(|(_, options)| *options != Options::default()))
}

fn replace(
    monitor: &mut Option<(Pid, Options)>,
    new: Option<(Pid, Options)>,
) -> Option<(Pid, Options)> {
    let of_work = |(_, all)| Options { busy_port: false, busy_dist_port: false, ..all };
    WATCHES_WORK.store(new.map(of_work).is_some_and(|it| it != Options::default()), Relaxed);
    std::mem::replace(monitor, new)
}

/// Ends the monitoring if this process is the monitor.
pub fn forget(pid: Pid) {
    let mut monitor = MONITOR.write();
    if monitor.is_some_and(|(known, _)| known == pid) {
        replace(&mut monitor, None);
    }
}

/// The monitor hears nothing about itself, or it would never catch up.
fn options_for(env: Env<'_>) -> Options {
    get().filter(|(monitor, _)| *monitor != env.pid()).unwrap_or_default().1
}

fn tell(env: Env<'_>, what: Atom, detail: impl for<'h> FnOnce(Heap<'h>) -> Term<'h>) {
    scratch_heap!(heap);
    let message = heap.tuple(&[atom!("monitor"), env.pid().term(), what, detail(heap)]);
    get().inspect(|(monitor, _)| send(*monitor, message));
}

/// The running process must wait for a busy port.
pub fn note_busy_port(env: Env<'_>, port: Term<'static>) {
    if options_for(env).busy_port {
        tell(env, atom!("busy_port"), |_| port);
    }
}

/// The running process must wait for a busy connection, which has this controller.
pub fn note_busy_connection(env: Env<'_>, controller: Term<'static>) {
    if options_for(env).busy_dist_port {
        tell(env, atom!("busy_dist_port"), |_| controller);
    }
}

/// The time now, if the monitor may want to hear of the slice or the collection that starts.
#[inline(always)]
pub(crate) fn start_of_work() -> Option<u64> {
    WATCHES_WORK.load(Relaxed).then(clock::now)
}

fn milliseconds_since(start: u64) -> u64 {
    (clock::now() - start) / clock::MILLISECOND
}

#[cold]
pub(crate) fn note_collection(env: Env<'_>, start: u64) {
    let (options, time) = (options_for(env), milliseconds_since(start));
    let (process, stack) = (env.process(), env.process().stack_capacity());
    let sizes = [
        (atom!("timeout"), time as usize),
        (atom!("old_heap_block_size"), process.heap.old_words()),
        (atom!("heap_block_size"), process.heap.young_capacity() + stack),
        (atom!("mbuf_size"), 0),
        (atom!("stack_size"), process.stack_words()),
        (atom!("old_heap_size"), process.heap.old_words()),
        (atom!("heap_size"), process.heap.young_words()),
    ]
    .map(|(name, size)| (name, Term::count(size)));
    if options.long_gc.is_some_and(|limit| time >= limit) {
        tell(env, atom!("long_gc"), |heap| info::properties(heap, &sizes));
    }
    if options.large_heap.is_some_and(|limit| process.heap.heap_words() + stack >= limit) {
        tell(env, atom!("large_heap"), |heap| info::properties(heap, &sizes[1..]));
    }
}

fn check_queue(env: Env<'_>, [short, long]: [usize; 2]) {
    let length = env.roots().mailbox.borrow().len();
    let was_long = env.actor().cold.get().is_some_and(|cold| cold.borrow().has_long_queue);
    let is_long = if was_long { length > short } else { length >= long };
    if is_long != was_long {
        env.actor().cold().has_long_queue = is_long;
        tell(env, atom!("long_message_queue"), |_| is_long.into());
    }
}

/// Runs a slice with `run`, and tells the monitor what it wants to know of it.
#[cold]
pub(crate) fn watch_slice(
    process: &mut Pinned,
    start: u64,
    run: &dyn Fn(&mut Pinned) -> Stop,
) -> Stop {
    let options = process.enter(options_for);
    let look = |env: Env<'_>| {
        options.long_message_queue.inspect(|limits| check_queue(env, *limits));
        scratch_heap!(heap);
        let function = options.long_schedule.map(|_| info::current_function(env, heap));
        function.map(OwnedTerm::new)
    };
    let first = process.enter(look);
    let (stop, time) = (run(process), milliseconds_since(start));
    let last = process.enter(look);
    if let Some((first, last)) = first.zip(last).filter(|_| options.long_schedule <= Some(time)) {
        process.enter(|env| {
            tell(env, atom!("long_schedule"), |heap| {
                let ends = [(atom!("in"), first.copy_to(heap)), (atom!("out"), last.copy_to(heap))];
                info::properties(heap, &[(atom!("timeout"), heap.integer(time)), ends[0], ends[1]])
            });
        });
    }
    stop
}
