//! Standard output and standard error. Nothing is buffered: when a write returns, the system has
//! the bytes, and they survive any end of the program.

use std::sync::{Arc, OnceLock};

use joist_sys::Errno;
use joist_sys::descriptor::BorrowedDescriptor;
use joist_sys::signal::{self, Signal};
use joist_sys::stdio::{stderr, stdout};
use joist_vm::actor::request;
use parking_lot::{Condvar, Mutex};

use super::signals;
use super::writer::{Outcome, Writer};
use crate::prelude::*;

/// The status of a program whose standard output could not be written.
const FAILED_STATUS: i32 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Output,
    Error,
}

impl Stream {
    pub fn descriptor(self) -> BorrowedDescriptor<'static> {
        match self {
            Self::Output => stdout(),
            Self::Error => stderr(),
        }
    }

    pub fn writer(self) -> &'static Arc<Writer> {
        static WRITERS: [OnceLock<Arc<Writer>>; 2] = [const { OnceLock::new() }; 2];
        WRITERS[self as usize].get_or_init(|| Writer::new(self.descriptor()))
    }

    /// A slow reader suspends only the calling process.
    pub async fn write(self, env: Env<'_>, bytes: &[u8]) -> Outcome {
        let mut pending = None;
        let at_once = self.writer().write(bytes, |_| {
            let (reply, answer) = request::channel(env);
            pending = Some(answer);
            Box::new(|outcome| reply.send(outcome))
        });
        let outcome = match pending {
            Some(answer) => answer.await,
            None => at_once,
        };
        self.check(outcome.expect("every write has an outcome"))
    }

    /// A slow reader blocks the thread.
    pub fn write_now(self, bytes: &[u8]) {
        let done = Arc::new((Mutex::new(None), Condvar::new()));
        let shared = done.clone();
        let on_done = move |outcome| {
            *shared.0.lock() = Some(outcome);
            shared.1.notify_one();
        };
        let outcome = self.writer().write(bytes, |_| Box::new(on_done)).or_else(|| {
            let mut outcome = done.0.lock();
            done.1.wait_while(&mut outcome, |outcome| outcome.is_none());
            *outcome
        });
        // No caller could report a failure.
        let _ = outcome.map(|outcome| self.check(outcome));
    }

    /// If standard output has lost its reader the program ends as SIGPIPE ends one, and if it fails
    /// otherwise the program ends with a message. A library never ends its host program.
    fn check(self, outcome: Outcome) -> Outcome {
        match (self, outcome) {
            // A failure of standard error has nowhere to be reported.
            (Self::Error, _) | (_, Ok(())) => Ok(()),
            _ if signals::belong_to_host() => outcome,
            (_, Err(Errno::EPIPE)) => signal::die_by(Signal::PIPE),
            (_, Err(error)) => {
                Self::Error
                    .write_now(format!("cannot write to standard output: {error}\n").as_bytes());
                crate::halt::halt(FAILED_STATUS)
            }
        }
    }
}
