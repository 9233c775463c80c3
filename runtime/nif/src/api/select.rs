//! `enif_select`: one message when a library's descriptor is ready.

use std::sync::Arc;

use joist_bifs::for_nifs::{COUNT_SELECTIONS, Registration, Watcher};
use joist_sys::Errno;
use joist_sys::descriptor::{BorrowedDescriptor, Direction};
use joist_sys::poll::Readiness;
use joist_vm::actor::{self, Pid};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::prelude::*;
use crate::resource::{Object, Resource};

const STOP: c_int = 1 << 2;
const CANCEL: c_int = 1 << 3;
const CUSTOM_MESSAGE: c_int = 1 << 4;

const STOP_CALLED: c_int = 1;
const INVALID_EVENT: c_int = c_int::MIN | 1 << 2;
const FAILED: c_int = c_int::MIN | 1 << 3;

struct Event {
    /// The bit that asks for it, and the one that reports its cancellation.
    mode: c_int,
    cancelled: c_int,
    tag: &'static str,
    has_come: fn(BorrowedDescriptor<'_>) -> bool,
}

const EVENTS: [Event; 3] = [
    Event {
        mode: 1,
        cancelled: 1 << 4,
        tag: "ready_input",
        has_come: |it| it.is_ready(Direction::Read),
    },
    Event {
        mode: 2,
        cancelled: 1 << 5,
        tag: "ready_output",
        has_come: |it| it.is_ready(Direction::Write),
    },
    Event { mode: 1 << 5, cancelled: 1 << 6, tag: "ready_error", has_come: |it| it.has_error() },
];

/// A descriptor, from its first selection until the library stops it.
struct Selection {
    /// For each of the [`EVENTS`], who waits for it and what they get.
    waiting: [Option<(Pid, OwnedTerm)>; 3],
    /// Only while somebody waits, since the library may close the descriptor at any other time.
    registration: Option<Registration>,
    _resource: Option<Arc<Resource>>,
}

static SELECTIONS: Mutex<FxHashMap<c_int, Selection>> =
    Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

struct Watched(BorrowedDescriptor<'static>);

impl Watcher for Watched {
    fn ready(&self, _: Readiness) {
        if let Some(selection) = SELECTIONS.lock().get_mut(&self.0.number()) {
            selection.notify(self.0);
        }
    }
}

impl Selection {
    /// The poller's events may be stale, and a library may block on a false one. So it asks again.
    fn notify(&mut self, descriptor: BorrowedDescriptor<'_>) {
        for (waiting, event) in self.waiting.iter_mut().zip(EVENTS) {
            if let Some((pid, message)) = waiting.take_if(|_| (event.has_come)(descriptor)) {
                actor::send_owned(pid, message);
            }
        }
        self.rest_if_idle();
    }

    fn rest_if_idle(&mut self) {
        self.registration.take_if(|_| self.waiting.iter().all(Option::is_none));
    }

    /// Gives the bits that report what was cancelled.
    fn cancel(&mut self, mode: c_int) -> c_int {
        let cancel = |(waiting, event): (&mut Option<_>, Event)| {
            waiting.take_if(|_| mode & event.mode != 0).map(|_| event.cancelled)
        };
        let cancelled = self.waiting.iter_mut().zip(EVENTS).filter_map(cancel).sum();
        self.rest_if_idle();
        cancelled
    }

    /// A new registration reports what is ready already.
    fn watch(&mut self, descriptor: BorrowedDescriptor<'static>) -> bool {
        COUNT_SELECTIONS.get_or_init(|| || SELECTIONS.lock().len());
        self.registration = None;
        match Registration::new(descriptor, Arc::new(Watched(descriptor))) {
            Ok(registration) => self.registration = Some(registration),
            // The poller takes no regular file, which is always ready.
            Err(error) if Errno::of(&error) == Some(Errno::EPERM) => self.notify(descriptor),
            Err(_) => return false,
        }
        true
    }
}

fn stop(number: c_int, object: Object) -> c_int {
    let mut selection = SELECTIONS.lock().remove(&number);
    // As on OTP, this does not report a wait for errors.
    let cancelled = selection.as_mut().map_or(0, |it| it.cancel(!0) & !EVENTS[2].cancelled);
    let owner = object.header().kind.owner();
    owner.callbacks.stop.inspect(|stop| stop(&owner.environment(), object, number, true.into()));
    STOP_CALLED | cancelled
}

fn message(event: &Event, mode: c_int, object: Object, given: Term<'_>) -> OwnedTerm {
    if mode & CUSTOM_MESSAGE != 0 {
        return given.into();
    }
    scratch_heap!(heap);
    let [select, tag] = ["select", event.tag].map(|it| Term::intern(it).expect("it is short"));
    heap.tuple(&[select, object.term(heap), given, tag]).into()
}

api! {
    fn enif_select(
        env: NifEnv,
        number: c_int,
        mode: c_int,
        object: Object,
        pid: Option<&Word>,
        reference: Word,
    ) -> c_int {
        // SAFETY: the library keeps the descriptor open until its `stop` callback.
        let Some(descriptor) = (unsafe { BorrowedDescriptor::of_number(number) }) else {
            return INVALID_EVENT;
        };
        if mode & STOP != 0 {
            return stop(number, object);
        }
        let mut selections = SELECTIONS.lock();
        if mode & CANCEL != 0 {
            return selections.get_mut(&number).map_or(0, |selection| selection.cancel(mode));
        }

        let pid = pid.map_or_else(|| env.pid(), |pid| Pid::from_term(pid.term()));
        let new = || Selection { waiting: Default::default(), registration: None, _resource: None };
        let selection = selections.entry(number).or_insert_with(new);
        selection._resource = object.resource();
        for (waiting, event) in selection.waiting.iter_mut().zip(EVENTS) {
            if mode & event.mode != 0 {
                *waiting = pid.map(|pid| (pid, message(&event, mode, object, reference.term())));
            }
        }
        if selection.watch(descriptor) {
            return 0;
        }
        selections.remove(&number);
        FAILED
    }

    fn enif_select_x(
        env: NifEnv,
        number: c_int,
        mode: c_int,
        object: Object,
        pid: Option<&Word>,
        message: Word,
        message_env: NifEnv,
    ) -> c_int {
        let status = enif_select(env, number, mode, object, pid, message);
        let has_taken_message = status == 0 && mode & CANCEL == 0;
        message_env.get().filter(|_| has_taken_message).inspect(|env| env.clear());
        status
    }
}
