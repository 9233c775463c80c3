//! A process as other processes see it: its identity, its signals, and all that signals change.
//!
//! Only the thread that owns a process touches it (see `gate`). Other threads send it signals.

pub mod alias;
pub mod dictionary;
pub mod exit;
#[allow(unsafe_code)]
mod gate;
#[allow(unsafe_code)]
pub(crate) mod hibernation;
mod identity;
pub mod info;
pub mod link;
#[allow(unsafe_code)]
pub mod literal_cache;
#[allow(unsafe_code)]
pub mod literal_collector;
pub(crate) mod mailbox;
pub mod monitor;
pub mod options;
pub(crate) mod pid_numbers;
pub mod port;
mod receive;
pub mod registry;
pub mod remote;
pub mod report;
pub mod request;
mod send;
pub(crate) mod signal;
mod small_map;
pub mod spawn;
pub mod suspension;
pub mod system_monitor;
#[allow(unsafe_code)]
pub mod table;

use std::cell::{Cell, OnceCell, RefCell, RefMut};
use std::collections::BTreeMap;
use std::sync::Arc;

use joist_term::code::Entry;
use joist_term::heap::literal::Retired;
use joist_term::{Heap, OwnedTerm, Term};

pub use self::identity::{Peer, Pid};
use self::link::Link;
use self::monitor::Monitor;
use self::options::Options;
pub use self::options::Priority;
pub use self::send::{
    route, send, send_as_process, send_from, send_owned, send_self, send_to_alias,
};
use self::signal::Signal;
use self::small_map::SmallMap;
use self::table::Slot;

/// What a blocked process is waiting for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Wait {
    #[default]
    Nothing,
    /// A new message, or the timeout of its receive.
    Message,
    /// The timeout of a receive without clauses.
    Timeout,
    /// The reply to a native's [`request`].
    Reply,
}

#[derive(Default)]
struct Relations {
    links: SmallMap<Peer, Link>,
    /// Who monitors this process, by the monitors' references.
    monitored_by: SmallMap<u64, Pid>,
    /// This process's own monitors and aliases.
    monitors: SmallMap<u64, Monitor>,
}

/// State that few processes have, allocated on first use so that the others stay small.
#[derive(Default)]
struct ColdState {
    options: Option<Options>,
    /// The reason of a process that is marked as exiting, until the scheduler terminates it.
    exit_reason: OwnedTerm,
    exit_hooks: Vec<exit::ExitHook>,
    /// Signals that are deferred until the slice ends or the process exits.
    postponed: Vec<Signal>,
    /// How many suspensions this process is under and, in `suspending`, how many it holds on
    /// others.
    suspensions: usize,
    suspending: BTreeMap<Pid, usize>,
    /// How many of its suspensions other processes hold, and since when there has been any.
    held: (usize, u64),
    /// Receives the way the process ended, in place of the logger. See [`exit::on_end`].
    on_end: Option<exit::OnEnd>,
    /// Retired literal areas that the process may point into, kept alive until its next collection.
    retired_literals: Vec<Arc<Retired>>,
    /// Dropped after the process has exited. See [`exit::drop_last`].
    dropped_last: Vec<Box<dyn Send>>,
    /// Called with the exit reason. See [`exit::on_exit`].
    on_exit: Vec<exit::OnExit>,
    /// The sessions whose [`system_monitor`] was last told that the queue is long.
    has_long_queue: Vec<Term<'static>>,
    ties: Option<Box<dyn remote::Ties>>,
    /// The parent and the group leader, where the actor has [`Pid::ELSEWHERE`] for them.
    remote_parent: OwnedTerm,
    remote_leader: OwnedTerm,
}

/// What the scheduler and the signal code keep in each process. It holds no term of the heap.
#[derive(Default)]
pub(crate) struct Actor {
    pid: Cell<Pid>,
    parent: Cell<Option<Pid>>,
    group_leader: Cell<Pid>,
    /// Absent only in a process that no scheduler runs.
    slot: Cell<Option<&'static Slot>>,
    /// Absent for `erlang:apply/2`.
    initial_call: Option<&'static Entry>,
    wait: Cell<Wait>,
    traps_exits: Cell<bool>,
    is_exiting: Cell<bool>,
    is_suspended: Cell<bool>,
    has_postponed: Cell<bool>,
    is_hibernating: Cell<bool>,
    /// Whether the receive in progress has looked for messages. One without clauses never does.
    has_scanned: Cell<bool>,
    pub priority: Cell<Priority>,
    /// How many turns a low-priority process has skipped since it last ran.
    pub turns_passed: Cell<u8>,
    /// For `JOIST_STRESS=migrate`: which of two threads runs the next slice.
    pub is_on_second_thread: Cell<bool>,
    /// The reductions of all finished slices.
    pub reductions: Cell<u64>,
    placement: Cell<receive::Placement>,
    timeout: receive::Timeout,
    relations: RefCell<Relations>,
    pub trace: crate::trace::Slot,
    cold: OnceCell<Box<RefCell<ColdState>>>,
}

impl Actor {
    #[inline]
    pub fn pid(&self) -> Pid {
        self.pid.get()
    }

    /// Whether the process needs scheduling, not counting the signals in its inbox.
    #[inline]
    pub fn needs_turn(&self) -> bool {
        self.can_run() || self.is_exiting.get() || self.has_postponed.get()
    }

    #[inline]
    pub fn can_run(&self) -> bool {
        self.wait.get() == Wait::Nothing && !self.is_suspended.get()
    }

    #[inline]
    pub fn is_exiting(&self) -> bool {
        self.is_exiting.get()
    }

    /// Marks the process to be terminated without running handlers. The first reason wins.
    #[cold]
    pub fn mark_exiting(&self, reason: OwnedTerm) {
        if !self.is_exiting.replace(true) {
            self.cold().exit_reason = reason;
        }
    }

    #[inline]
    pub fn has_signals(&self) -> bool {
        self.slot().gate.has_signals()
    }

    #[inline]
    pub fn group_leader<'h>(&self, heap: Heap<'h>) -> Term<'h> {
        match self.group_leader.get() {
            Pid::ELSEWHERE => self.cold().remote_leader.copy_to(heap),
            local => local.term(),
        }
    }

    /// The leader is a pid of any node.
    pub fn set_group_leader(&self, leader: Term<'_>) {
        let local = Pid::from_term(leader);
        self.group_leader.set(local.unwrap_or(Pid::ELSEWHERE));
        if local.is_none() {
            self.cold().remote_leader = leader.into();
        }
    }

    fn parent<'h>(&self, heap: Heap<'h>) -> Option<Term<'h>> {
        Some(match self.parent.get()? {
            Pid::ELSEWHERE => self.cold().remote_parent.copy_to(heap),
            local => local.term(),
        })
    }

    pub fn options(&self) -> Options {
        self.cold.get().and_then(|cold| cold.borrow().options).unwrap_or(options::OTP_DEFAULTS)
    }

    #[inline]
    fn end_wait(&self, wait: Wait) {
        if self.wait.get() == wait {
            self.wait.set(Wait::Nothing);
        }
    }

    #[inline]
    fn slot(&self) -> &'static Slot {
        self.slot.get().expect("a process that runs has been spawned")
    }

    #[inline]
    fn relations(&self) -> RefMut<'_, Relations> {
        self.relations.borrow_mut()
    }

    fn cold(&self) -> RefMut<'_, ColdState> {
        self.cold.get_or_init(Box::default).borrow_mut()
    }
}

/// Whether a process has not exited yet. A signal that will kill it may be pending.
#[inline]
pub fn is_alive(pid: Pid) -> bool {
    table::find(pid).is_some_and(|slot| slot.gate.is_open(pid.0))
}

/// Whether a process is alive and idle, and so has no pending signal that could kill it.
#[inline]
pub fn is_idle(pid: Pid) -> bool {
    table::find(pid).is_some_and(|slot| slot.gate.is_idle(pid.0))
}
