//! Waits for subprocesses. Each has a thread, since one call waits for at most 64.

use std::collections::BTreeMap;
use std::io;
use std::process::{Child, Command};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, PoisonError, mpsc};

use crate::Errno;
use crate::os::lock;

const STACK_BYTES: usize = 128 << 10;

/// The statuses that have not been collected.
static EXITED: Mutex<BTreeMap<ChildId, Result<i32, Errno>>> = Mutex::new(BTreeMap::new());
static CHILD_EXITED: Condvar = Condvar::new();

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChildId {
    /// The system may give a pid again before the status of its last process is collected.
    serial: u64,
    pid: u32,
}

impl ChildId {
    pub fn os_pid(self) -> u32 {
        self.pid
    }

    /// Collects the child's status if it has exited.
    pub fn try_wait(self) -> Option<Result<i32, Errno>> {
        lock(&EXITED).remove(&self)
    }
}

/// The thread comes first, so that no child runs that nothing waits for.
pub fn start(mut command: Command) -> io::Result<ChildId> {
    static STARTED: AtomicU64 = AtomicU64::new(0);
    let (sender, receiver) = mpsc::channel();
    let waiter = std::thread::Builder::new().name("child".into()).stack_size(STACK_BYTES);
    waiter.spawn(move || receiver.recv().map(|(id, child)| wait(id, child)))?;
    let child = command.spawn()?;
    let id = ChildId { serial: STARTED.fetch_add(1, Relaxed), pid: child.id() };
    sender.send((id, child)).expect("the thread waits for it");
    Ok(id)
}

fn wait(id: ChildId, mut child: Child) {
    let status = child.wait().map_err(Errno::from_io);
    lock(&EXITED).insert(id, status.and_then(|status| status.code().ok_or(Errno::ECHILD)));
    CHILD_EXITED.notify_all();
}

/// Blocks until any child of the program has exited, without collecting its status.
pub fn wait_for_any_child() -> Option<ChildId> {
    let exited = CHILD_EXITED.wait_while(lock(&EXITED), |exited| exited.is_empty());
    exited.unwrap_or_else(PoisonError::into_inner).keys().next().copied()
}
