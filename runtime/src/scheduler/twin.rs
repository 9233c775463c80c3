//! For `JOIST_STRESS=migrate`: a second thread for a scheduler, which runs a slice while the first
//! waits. Processes change threads, and still run in the order that they otherwise would.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use super::Scheduler;
use crate::prelude::*;
use crate::process::Stop;

struct Slice {
    scheduler: *const Scheduler,
    process: *mut Process,
    reductions: usize,
}

// SAFETY: the thread that sends a slice touches neither pointer until it has the outcome.
unsafe impl Send for Slice {}

pub struct Twin {
    slices: SyncSender<Slice>,
    outcomes: Receiver<Stop>,
}

impl Twin {
    pub fn start() -> Self {
        let (slices, to_run) = sync_channel::<Slice>(1);
        let (finished, outcomes) = sync_channel(1);
        std::thread::spawn(move || {
            to_run.iter().try_for_each(|slice| {
                // SAFETY: `run` lends both until the outcome is sent.
                let (scheduler, process) = unsafe { (&*slice.scheduler, &mut *slice.process) };
                finished.send(scheduler.enter(|| process.run(slice.reductions)))
            })
        });
        Self { slices, outcomes }
    }

    pub fn run(&self, scheduler: &Scheduler, process: &mut Process, reductions: usize) -> Stop {
        let sent = self.slices.send(Slice { scheduler, process, reductions });
        sent.ok().and_then(|()| self.outcomes.recv().ok()).expect("a twin outlives its scheduler")
    }
}
