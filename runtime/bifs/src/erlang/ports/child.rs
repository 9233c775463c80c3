//! Reaps subprocesses and reports their exit statuses, on one thread for them all.
//!
//! It reaps only the children that the runtime started, since a library's host may have its own.

use std::sync::Arc;
use std::time::Duration;

use joist_sys::Errno;
use joist_sys::process::{ChildId, wait_for_any_child};
use parking_lot::{Condvar, Mutex};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::support::signals;

/// When a blocking wait could return another child, the thread polls, with exponential backoff.
const MIN_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// It is an error if someone else has reaped the child, as a library's host may.
pub type Status = Result<i32, Errno>;

pub struct Child {
    pid: Option<ChildId>,
    state: Arc<Mutex<State>>,
}

enum State {
    Running(Box<dyn FnOnce(Status) + Send>),
    Exited(Status),
}

struct Children {
    running: FxHashMap<ChildId, Arc<Mutex<State>>>,
    pause: Duration,
    has_thread: bool,
}

static CHILDREN: Mutex<Children> = Mutex::new(Children {
    running: FxHashMap::with_hasher(FxBuildHasher),
    pause: MIN_PAUSE,
    has_thread: false,
});
static CHILD_STARTED: Condvar = Condvar::new();

impl Child {
    pub fn start(launch: impl FnOnce() -> std::io::Result<ChildId>) -> std::io::Result<Self> {
        // While this is held, a child that ends at once is not mistaken for the host's.
        let mut children = CHILDREN.lock();
        if !children.has_thread {
            std::thread::Builder::new().name("reaper".into()).spawn(reap_all)?;
            children.has_thread = true;
        }
        let (pid, state) = (launch()?, Arc::new(Mutex::new(State::Running(Box::new(|_| {})))));
        children.running.insert(pid, state.clone());
        children.pause = MIN_PAUSE;
        CHILD_STARTED.notify_one();
        Ok(Self { pid: Some(pid), state })
    }

    /// A child that could not be started. As on OTP, the error's number is its status.
    pub fn failed(number: i32) -> Self {
        Self { pid: None, state: Arc::new(Mutex::new(State::Exited(Ok(number)))) }
    }

    pub fn os_pid(&self) -> Option<u32> {
        self.pid.map(ChildId::os_pid)
    }

    /// Calls `on_exit` when the child exits, or now if it has exited.
    pub fn on_exit(self, on_exit: impl FnOnce(Status) + Send + 'static) {
        let mut state = self.state.lock();
        let State::Exited(status) = *state else {
            return *state = State::Running(Box::new(on_exit));
        };
        drop(state);
        on_exit(status);
    }
}

fn reap_all() {
    loop {
        CHILD_STARTED.wait_while(&mut CHILDREN.lock(), |children| children.running.is_empty());
        // A host may take or discard a status before this thread has seen it.
        let first = if signals::belong_to_host() { None } else { wait_for_any_child() };
        let mut children = CHILDREN.lock();
        let candidates = match first.filter(|pid| children.running.contains_key(pid)) {
            Some(pid) => vec![pid],
            None => {
                let pause = children.pause;
                children.pause = LONGEST_PAUSE.min(2 * pause);
                CHILD_STARTED.wait_for(&mut children, pause);
                children.running.keys().copied().collect()
            }
        };
        let take = |pid: ChildId| Some((pid.try_wait()?, children.running.remove(&pid)?));
        let ended: Vec<_> = candidates.into_iter().filter_map(take).collect();
        drop(children);
        for (status, state) in ended {
            let earlier = std::mem::replace(&mut *state.lock(), State::Exited(status));
            if let State::Running(on_exit) = earlier {
                on_exit(status);
            }
        }
    }
}
