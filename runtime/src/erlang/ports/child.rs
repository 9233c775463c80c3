//! Learns how subprocesses have ended, on one thread for them all.
//!
//! It takes only the statuses of joist's own children, since a library's host has others.

use std::sync::Arc;
use std::time::Duration;

use joist_sys::Errno;
use joist_sys::process::{ChildId, wait_for_any_child};
use parking_lot::{Condvar, Mutex};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::support::signals;

/// Where the thread cannot wait for its own children alone, it asks at intervals that grow.
const LEAST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// It is an error if someone else has taken the status, as a library's host may.
pub type Status = Result<i32, Errno>;

pub struct Child {
    pid: Option<ChildId>,
    fate: Arc<Mutex<Fate>>,
}

enum Fate {
    Living(Box<dyn FnOnce(Status) + Send>),
    Ended(Status),
}

struct Children {
    living: FxHashMap<ChildId, Arc<Mutex<Fate>>>,
    pause: Duration,
    has_thread: bool,
}

static CHILDREN: Mutex<Children> = Mutex::new(Children {
    living: FxHashMap::with_hasher(FxBuildHasher),
    pause: LEAST_PAUSE,
    has_thread: false,
});
static BORN: Condvar = Condvar::new();

impl Child {
    pub fn start(launch: impl FnOnce() -> std::io::Result<ChildId>) -> std::io::Result<Self> {
        // While this is held, a child that ends at once is not taken for someone else's.
        let mut children = CHILDREN.lock();
        if !children.has_thread {
            std::thread::Builder::new().name("reaper".into()).spawn(reap_all)?;
            children.has_thread = true;
        }
        let (pid, fate) = (launch()?, Arc::new(Mutex::new(Fate::Living(Box::new(|_| {})))));
        children.living.insert(pid, fate.clone());
        children.pause = LEAST_PAUSE;
        BORN.notify_one();
        Ok(Self { pid: Some(pid), fate })
    }

    /// One that could not be run. As on OTP, the error's number is its status.
    pub fn failed(number: i32) -> Self {
        Self { pid: None, fate: Arc::new(Mutex::new(Fate::Ended(Ok(number)))) }
    }

    pub fn os_pid(&self) -> Option<u32> {
        self.pid.map(ChildId::os_pid)
    }

    /// Has `on_exit` called once, perhaps at once.
    pub fn when_ended(self, on_exit: impl FnOnce(Status) + Send + 'static) {
        let mut fate = self.fate.lock();
        let Fate::Ended(status) = *fate else { return *fate = Fate::Living(Box::new(on_exit)) };
        drop(fate);
        on_exit(status);
    }
}

fn reap_all() {
    loop {
        BORN.wait_while(&mut CHILDREN.lock(), |children| children.living.is_empty());
        // A host may take or discard a status before this thread has seen it.
        let first = if signals::belong_to_host() { None } else { wait_for_any_child() };
        let mut children = CHILDREN.lock();
        let candidates = match first.filter(|pid| children.living.contains_key(pid)) {
            Some(pid) => vec![pid],
            None => {
                let pause = children.pause;
                children.pause = LONGEST_PAUSE.min(2 * pause);
                BORN.wait_for(&mut children, pause);
                children.living.keys().copied().collect()
            }
        };
        let take = |pid: ChildId| Some((pid.try_wait()?, children.living.remove(&pid)?));
        let ended: Vec<_> = candidates.into_iter().filter_map(take).collect();
        drop(children);
        for (status, fate) in ended {
            let earlier = std::mem::replace(&mut *fate.lock(), Fate::Ended(status));
            if let Fate::Living(on_exit) = earlier {
                on_exit(status);
            }
        }
    }
}
