//! For `JOIST_STRESS=migrate`: a second thread for a scheduler, which runs a slice while the first
//! waits. Processes change threads, and still run in the order that they otherwise would.

use std::sync::Arc;

use parking_lot::{Condvar, Mutex};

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

enum Note {
    Run(Slice),
    Stopped(Stop),
    Dismissed,
}

/// The two threads take turns, so one place serves both. A channel would add much code to every
/// executable.
#[derive(Default)]
struct Desk {
    note: Mutex<Option<Note>>,
    bell: Condvar,
}

impl Desk {
    fn leave(&self, note: Note) {
        *self.note.lock() = Some(note);
        self.bell.notify_all();
    }

    fn take(&self, is_wanted: fn(&Note) -> bool) -> Option<Note> {
        let mut note = self.note.lock();
        self.bell.wait_while(&mut note, |note| !note.as_ref().is_some_and(is_wanted));
        note.take()
    }
}

pub struct Twin(Arc<Desk>);

impl Twin {
    pub fn start() -> Self {
        let desk = Arc::new(Desk::default());
        let twin = Self(desk.clone());
        std::thread::spawn(move || {
            while let Some(Note::Run(slice)) = desk.take(|note| !matches!(note, Note::Stopped(_))) {
                // SAFETY: `run` lends both until it has the outcome.
                let (scheduler, process) = unsafe { (&*slice.scheduler, &mut *slice.process) };
                desk.leave(Note::Stopped(scheduler.enter(|| process.run(slice.reductions))));
            }
        });
        twin
    }

    pub fn run(&self, scheduler: &Scheduler, process: &mut Process, reductions: usize) -> Stop {
        self.0.leave(Note::Run(Slice { scheduler, process, reductions }));
        match self.0.take(|note| matches!(note, Note::Stopped(_))) {
            Some(Note::Stopped(stop)) => stop,
            _ => unreachable!("only an outcome is taken"),
        }
    }
}

impl Drop for Twin {
    fn drop(&mut self) {
        self.0.leave(Note::Dismissed);
    }
}
