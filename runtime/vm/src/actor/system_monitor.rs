//! System monitors: processes that are told when others run long, grow large or are held back. Each
//! trace session may have one.
//!
//! While none asks for anything about slices and collections, each of those costs one test.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::RwLock;
use smallvec::SmallVec;

use super::table::Owned;
use super::{Pid, exit, info, send};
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

#[derive(Clone, Copy)]
struct Monitor {
    session: Term<'static>,
    pid: Pid,
    options: Options,
}

static MONITORS: RwLock<Vec<Monitor>> = RwLock::new(Vec::new());
static WATCHES_WORK: AtomicBool = AtomicBool::new(false);

pub fn get(session: Term<'_>) -> Option<(Pid, Options)> {
    MONITORS.read().iter().find(|it| it.session == session).map(|it| (it.pid, it.options))
}

/// Gives the monitor that it replaces.
pub fn set(session: Term<'static>, new: Option<(Pid, Options)>) -> Option<(Pid, Options)> {
    let new = new.filter(|(_, options)| *options != Options::default());
    let old = change(|all| {
        let old = all.extract_if(.., |it| it.session == session).next();
        all.extend(new.map(|(pid, options)| Monitor { session, pid, options }));
        old
    });
    if let Some((pid, _)) = new.filter(|new| !exit::add_hook_to(new.0, forget)) {
        forget(pid);
    }
    old.map(|it| (it.pid, it.options))
}

fn change<R>(action: impl FnOnce(&mut Vec<Monitor>) -> R) -> R {
    let mut all = MONITORS.write();
    let result = action(&mut all);
    let of_work = |it: &Monitor| Options { busy_port: false, busy_dist_port: false, ..it.options };
    WATCHES_WORK.store(all.iter().any(|it| of_work(it) != Options::default()), Relaxed);
    result
}

fn forget(pid: Pid) {
    change(|all| all.retain(|it| it.pid != pid));
}

/// A monitor hears nothing about itself, or it would never catch up.
fn monitors_of(env: Env<'_>) -> SmallVec<[Monitor; 1]> {
    MONITORS.read().iter().filter(|it| it.pid != env.pid()).copied().collect()
}

impl Monitor {
    fn tell(&self, env: Env<'_>, what: Atom, detail: impl for<'h> FnOnce(Heap<'h>) -> Term<'h>) {
        scratch_heap!(heap);
        send(self.pid, heap.tuple(&[atom!("monitor"), env.pid().term(), what, detail(heap)]));
    }
}

/// The running process must wait for a busy port.
pub fn note_busy_port(env: Env<'_>, port: Term<'static>) {
    for monitor in monitors_of(env).iter().filter(|it| it.options.busy_port) {
        monitor.tell(env, atom!("busy_port"), |_| port);
    }
}

/// The running process must wait for a busy connection, which has this controller.
pub fn note_busy_connection(env: Env<'_>, controller: Term<'static>) {
    for monitor in monitors_of(env).iter().filter(|it| it.options.busy_dist_port) {
        monitor.tell(env, atom!("busy_dist_port"), |_| controller);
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
    let time = milliseconds_since(start);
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
    for monitor in monitors_of(env) {
        if monitor.options.long_gc.is_some_and(|limit| time >= limit) {
            monitor.tell(env, atom!("long_gc"), |heap| info::properties(heap, &sizes));
        }
        let words = process.heap.heap_words() + stack;
        if monitor.options.large_heap.is_some_and(|limit| words >= limit) {
            monitor.tell(env, atom!("large_heap"), |heap| info::properties(heap, &sizes[1..]));
        }
    }
}

/// Tells the monitors if the process's queue has become long, or short again.
#[cold]
pub(crate) fn check_queue(env: Env<'_>) {
    let length = env.roots().mailbox.borrow().len();
    for monitor in monitors_of(env) {
        let Some([short, long]) = monitor.options.long_message_queue else { continue };
        let cold = env.actor().cold.get();
        let was_long = cold.is_some_and(|it| it.borrow().has_long_queue.contains(&monitor.session));
        let is_long = if was_long { length > short } else { length >= long };
        if is_long != was_long {
            let mut cold = env.actor().cold();
            cold.has_long_queue.retain(|session| *session != monitor.session);
            cold.has_long_queue.extend(is_long.then_some(monitor.session));
            drop(cold);
            monitor.tell(env, atom!("long_message_queue"), |_| is_long.into());
        }
    }
}

/// For a process that has been given a signal, and may not run for it.
#[inline]
pub(crate) fn note_signal(process: &Owned) {
    if WATCHES_WORK.load(Relaxed) {
        process.enter(check_queue);
    }
}

/// Runs a slice with `run`, and tells the monitors what they want to know of it.
#[cold]
pub(crate) fn watch_slice(
    process: &mut Pinned,
    start: u64,
    run: &dyn Fn(&mut Pinned) -> Stop,
) -> Stop {
    let mut monitors = process.enter(monitors_of);
    monitors.retain(|it| it.options.long_schedule.is_some());
    let look = |env: Env<'_>| {
        check_queue(env);
        scratch_heap!(heap);
        monitors.first().map(|_| OwnedTerm::new(info::current_function(env, heap)))
    };
    let first = process.enter(look);
    let (stop, time) = (run(process), milliseconds_since(start));
    let Some((first, last)) = first.zip(process.enter(look)) else { return stop };
    for monitor in monitors.iter().filter(|it| it.options.long_schedule <= Some(time)) {
        process.enter(|env| {
            monitor.tell(env, atom!("long_schedule"), |heap| {
                let ends = [(atom!("in"), first.copy_to(heap)), (atom!("out"), last.copy_to(heap))];
                info::properties(heap, &[(atom!("timeout"), heap.integer(time)), ends[0], ends[1]])
            });
        });
    }
    stop
}
