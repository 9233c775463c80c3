//! Learns how a subprocess has ended, through the poller.

use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{Pid, PidfdFlags, WaitOptions};

use crate::io::poller::{Readiness, Registration, Watcher};

/// A shell reports an end by a signal as this plus its number.
const SIGNAL_STATUS: i32 = 128;

/// It is an error if someone else has taken the status, as a library's host may.
pub type Status = Result<i32, Errno>;

pub enum Child {
    Started(Pid),
    /// It could not be run. As on OTP, the error's number is its status.
    Failed(i32),
}

/// The registration comes first, so that it is dropped first.
type Watch = (Registration, OwnedFd);

struct Reaper {
    pid: Pid,
    watch: Mutex<Option<Watch>>,
    on_exit: Box<dyn Fn(Status) + Send + Sync>,
}

impl Child {
    pub fn os_pid(&self) -> Option<u32> {
        let Self::Started(pid) = self else { return None };
        pid.as_raw_pid().try_into().ok()
    }

    /// Has `on_exit` called once, perhaps at once. While the child lives this takes a descriptor.
    pub fn reap(self, on_exit: impl Fn(Status) + Send + Sync + 'static) {
        let pid = match self {
            Self::Started(pid) => pid,
            Self::Failed(status) => return on_exit(Ok(status)),
        };
        if let Some(status) = wait(pid, WaitOptions::NOHANG) {
            return on_exit(status);
        }
        let reaper = Arc::new(Reaper { pid, watch: Mutex::new(None), on_exit: Box::new(on_exit) });
        if reaper.watch().is_err() {
            // There is no descriptor to spare, or the system is older than Linux 5.3.
            crate::scheduler::spawn_blocking(move || {
                wait(pid, WaitOptions::empty()).into_iter().for_each(&reaper.on_exit)
            });
        }
    }
}

fn wait(pid: Pid, options: WaitOptions) -> Option<Status> {
    let ended = retry_on_intr(|| rustix::process::waitpid(Some(pid), options)).transpose()?;
    Some(ended.map(|(_, status)| {
        status.exit_status().unwrap_or(SIGNAL_STATUS + status.terminating_signal().unwrap_or(0))
    }))
}

impl Reaper {
    fn watch(self: &Arc<Self>) -> std::io::Result<()> {
        let descriptor = rustix::process::pidfd_open(self.pid, PidfdFlags::empty())?;
        let mut watch = self.watch.lock();
        *watch = Some((Registration::new(descriptor.as_fd(), self.clone())?, descriptor));
        Ok(())
    }
}

impl Watcher for Reaper {
    fn ready(&self, _: Readiness) {
        let mut watch = self.watch.lock();
        if let Some(status) = watch.as_ref().and_then(|_| wait(self.pid, WaitOptions::NOHANG)) {
            *watch = None;
            drop(watch);
            (self.on_exit)(status);
        }
    }
}
