//! A process as other processes see it: its identity, its signals, and all that signals change.
//!
//! Only its owner touches a process (see [`gate`]). Everything else comes as a [`Signal`].

mod alias;
pub mod answer;
mod control;
mod dictionary;
mod exit;
mod gate;
pub mod info;
mod link;
pub mod literal_collector;
mod mailbox;
pub mod monitor;
pub mod options;
pub mod port;
mod receive;
pub mod registry;
pub mod report;
mod send;
mod signal;
mod small_map;
pub mod spawn;
pub mod table;

use std::cell::{Cell, OnceCell, RefCell, RefMut};
use std::collections::BTreeMap;
use std::sync::Arc;

use self::dictionary::Dictionary;
pub use self::exit::{Ending, ExitHook, on_exit_of};
use self::link::Link;
use self::mailbox::Mailbox;
use self::monitor::Watch;
use self::options::Options;
pub use self::options::Priority;
pub use self::send::{send, send_owned};
pub use self::signal::Signal;
use self::small_map::SmallMap;
use self::table::Slot;
use crate::heap::literal::Retired;
use crate::prelude::*;
use crate::program::Entry;

/// The identity of a local process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pid(u32);

impl Pid {
    /// Stands for every pid that no process can have.
    pub const NOBODY: Self = Self(table::LAST_NUMBER + 1);

    #[inline]
    pub fn from_term(term: Term<'_>) -> Option<Self> {
        Some(u32::try_from(term.as_pid()?).map_or(Self::NOBODY, Self))
    }

    #[inline]
    pub fn term(self) -> Term<'static> {
        Term::pid(self.0 as usize)
    }

    #[inline]
    pub fn number(self) -> u32 {
        self.0
    }
}

/// A local process or port: the far end of a link, or the holder of a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Peer(usize);

impl Peer {
    #[inline]
    pub fn from_term(term: Term<'_>) -> Option<Self> {
        term.as_pid().or(term.as_port()).map(|_| Self(term.word()))
    }

    #[inline]
    pub fn term(self) -> Term<'static> {
        Term::immediate(self.0)
    }

    /// The pid, or else the port.
    #[inline]
    fn split(self) -> Result<Pid, port::Port> {
        let port = || port::Port::from_term(self.term()).expect("a peer is a process or a port");
        Pid::from_term(self.term()).ok_or_else(port)
    }
}

impl From<Pid> for Peer {
    #[inline]
    fn from(pid: Pid) -> Self {
        Self(pid.term().word())
    }
}

impl From<Pid> for u64 {
    fn from(pid: Pid) -> Self {
        pid.0.into()
    }
}

impl From<Peer> for u64 {
    fn from(peer: Peer) -> Self {
        peer.0 as u64
    }
}

/// What a process that cannot go on is waiting for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Wait {
    #[default]
    Nothing,
    /// A new message, or the timeout of its receive.
    Message,
    /// The timeout of a receive without clauses.
    Timeout,
    /// An [`answer`] for a native.
    Answer,
}

#[derive(Default)]
struct Relations {
    links: SmallMap<Peer, Link>,
    /// The monitors that are on this process, by their references.
    watchers: SmallMap<u64, Pid>,
    /// This process's own monitors and aliases.
    watches: SmallMap<u64, Watch>,
}

/// What few processes have, kept apart so that the others stay small.
#[derive(Default)]
struct Rare {
    options: Option<Options>,
    /// Set by a signal that ends the process, until the scheduler has done so.
    exit_reason: OwnedTerm,
    exit_hooks: Vec<ExitHook>,
    /// Signals that wait for the process to be at rest, or to have ended.
    postponed: Vec<Signal>,
    /// How often others have suspended this process, and whom it has suspended how often.
    suspensions: usize,
    suspending: BTreeMap<Pid, usize>,
    /// Hears of the end in place of the logger: a host that waits for a call.
    on_end: Option<exit::OnEnd>,
    /// The areas that the process may point into, until its next collection.
    retired_literals: Vec<Arc<Retired>>,
    /// Dropped when nothing else is left of the process.
    keepsakes: Vec<Box<dyn Send>>,
}

/// What the scheduler and the signal code keep in each process.
#[derive(Default)]
pub struct Actor {
    pid: Pid,
    parent: Option<Pid>,
    group_leader: Cell<Pid>,
    /// Absent only in a process that no scheduler runs.
    slot: Option<&'static Slot>,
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
    /// How many turns a process of low priority has let pass.
    pub turns_passed: Cell<u8>,
    /// Which of two threads runs the next slice, when processes are made to migrate.
    pub runs_on_twin: Cell<bool>,
    /// The reductions of all finished slices.
    pub reductions: Cell<u64>,
    placement: Cell<receive::Placement>,
    timeout: receive::Timeout,
    mailbox: RefCell<Mailbox>,
    relations: RefCell<Relations>,
    dictionary: OnceCell<Box<RefCell<Dictionary>>>,
    rare: OnceCell<Box<RefCell<Rare>>>,
}

impl Actor {
    /// Shows the collector every term of the process's heap that is held here.
    pub fn visit_roots(&mut self, visit: &mut impl FnMut(&Root)) {
        self.mailbox.get_mut().visit_roots(visit);
        if let Some(dictionary) = self.dictionary.get_mut() {
            dictionary.get_mut().visit_roots(visit);
        }
    }

    /// How many messages the next collection will look at.
    #[inline]
    pub fn messages_to_visit(&mut self) -> usize {
        self.mailbox.get_mut().span_on_heap()
    }

    /// Whether a scheduler has anything to do for the process, signals in its inbox apart.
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

    #[inline]
    fn slot(&self) -> &'static Slot {
        self.slot.expect("a process that runs has been spawned")
    }

    fn rare(&self) -> RefMut<'_, Rare> {
        self.rare.get_or_init(Box::default).borrow_mut()
    }
}

impl Process {
    #[inline]
    pub fn pid(&self) -> Pid {
        self.actor.pid
    }

    pub fn group_leader(&self) -> Pid {
        self.actor.group_leader.get()
    }
}

/// Whether a process has not ended yet. A signal that will end it may be on its way.
#[inline]
pub fn is_alive(pid: Pid) -> bool {
    table::find(pid).is_some_and(|slot| slot.gate.is_open(pid.0))
}

/// The elements of a list of options, which must be proper.
pub fn for_each_option<'p>(
    options: Term<'p>,
    mut accept: impl FnMut(Term<'p>) -> Option<()>,
) -> Option<()> {
    let mut elements = options.iter();
    elements.try_for_each(&mut accept)?;
    elements.rest().is_nil().then_some(())
}

/// How OTP reports a wrong option.
pub const BAD_OPTION: Failure<'static> = Failure::BadargBecause(atom!("badopt"));
pub const THIS_NODE: Atom = atom!("nonode@nohost");
