//! For `JOIST_STRESS=migrate`: a second thread for a scheduler, which runs a slice while the first
//! waits. Processes change threads, and still run in the order that they otherwise would.

use std::sync::Arc;

use parking_lot::{Condvar, Mutex};

use crate::process::{Pinned, Stop};
use crate::scheduler::Scheduler;

struct Slice {
    scheduler: *const Scheduler,
    process: *mut Pinned,
    reductions: usize,
}

// SAFETY: the thread that sends a slice touches neither pointer until it has the outcome.
unsafe impl Send for Slice {}

enum Message {
    Run(Slice),
    Stopped(Stop),
    Exit,
}

/// A one-message mailbox for both directions, since the two threads take turns. A channel would add
/// much code to every executable.
#[derive(Default)]
struct Handoff {
    message: Mutex<Option<Message>>,
    changed: Condvar,
}

impl Handoff {
    fn put(&self, message: Message) {
        *self.message.lock() = Some(message);
        self.changed.notify_all();
    }

    fn take(&self, is_wanted: fn(&Message) -> bool) -> Option<Message> {
        let mut message = self.message.lock();
        self.changed.wait_while(&mut message, |message| !message.as_ref().is_some_and(is_wanted));
        message.take()
    }
}

pub struct SecondThread(Arc<Handoff>);

impl SecondThread {
    pub fn start() -> Self {
        let handoff = Arc::new(Handoff::default());
        let thread = Self(handoff.clone());
        std::thread::spawn(move || {
            while let Some(Message::Run(slice)) =
                handoff.take(|message| !matches!(message, Message::Stopped(_)))
            {
                // SAFETY: `run` lends both until it has the outcome.
                let (scheduler, process) = unsafe { (&*slice.scheduler, &mut *slice.process) };
                handoff.put(Message::Stopped(scheduler.enter(|| process.run(slice.reductions))));
            }
        });
        thread
    }

    pub fn run(&self, scheduler: &Scheduler, process: &mut Pinned, reductions: usize) -> Stop {
        self.0.put(Message::Run(Slice { scheduler, process, reductions }));
        match self.0.take(|message| matches!(message, Message::Stopped(_))) {
            Some(Message::Stopped(stop)) => stop,
            _ => unreachable!("only an outcome is taken"),
        }
    }
}

impl Drop for SecondThread {
    fn drop(&mut self) {
        self.0.put(Message::Exit);
    }
}
