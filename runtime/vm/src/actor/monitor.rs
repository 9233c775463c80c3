//! Monitors. The monitoring process keeps all that the `'DOWN'` message needs, and the target only
//! whom to notify. So a demonitor takes effect at once: a `Down` signal for an unknown monitor is
//! dropped.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use joist_term::Reference;
use parking_lot::Mutex;

use super::alias::Alias;
use super::request::run_on;
use super::signal::{self, Signal};
use super::{Actor, Peer, Pid, port, receive, remote};
use crate::prelude::*;

/// Who monitors the time offset, by reference.
static CLOCK_MONITORS: Mutex<BTreeMap<u64, Pid>> = Mutex::new(BTreeMap::new());

/// Lists the resources of NIFs that monitor a process, once any has.
pub static RESOURCES_WATCHING: OnceLock<fn(Heap<'_>, Pid) -> Term<'_>> = OnceLock::new();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Process,
    Port,
    TimeOffset,
}

impl Subject {
    pub fn atom(self) -> Atom {
        match self {
            Self::Process => atom!("process"),
            Self::Port => atom!("port"),
            Self::TimeOffset => atom!("time_offset"),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct MonitorOptions<'p> {
    pub alias: Option<Alias>,
    pub tag: Option<Term<'p>>,
    pub priority: bool,
}

/// What a process keeps for a reference that is one of its monitors, one of its aliases, or both.
pub(super) struct Monitor {
    /// Absent once only the alias is left.
    pub subject: Option<Subject>,
    /// The pid or the port that is monitored, the name of its node if that is another, or else the
    /// empty list.
    pub target: Term<'static>,
    pub alias: Option<Alias>,
    pub priority: bool,
    /// Whether the reference was made as an alias, even if it no longer is one.
    pub has_owner: bool,
    /// The message's tag and item, unless they are the defaults: `'DOWN'` and `target`.
    pub custom: Option<Box<[OwnedTerm; 2]>>,
}

impl Monitor {
    /// How the monitor's message names the target.
    pub fn item<'h>(&self, heap: Heap<'h>) -> Term<'h> {
        self.custom.as_ref().map_or(self.target, |custom| custom[1].copy_to(heap))
    }

    /// The monitor's message, and whether it has priority.
    fn message<'p>(&self, env: Env<'p>, id: u64, info: Term<'p>) -> (Term<'p>, bool) {
        let tag =
            self.custom.as_ref().map_or(atom!("DOWN"), |custom| custom[0].copy_to(env.heap()));
        let reference = env.reference(reference_of(env.actor(), id, self.has_owner));
        let subject = self.subject.map_or(Term::NIL, Subject::atom);
        (env.tuple(&[tag, reference, subject, self.item(env.heap()), info]), self.priority)
    }
}

#[inline]
fn reference_of(actor: &Actor, id: u64, has_owner: bool) -> Reference {
    Reference { id, owner: if has_owner { actor.pid().term() } else { Term::NIL } }
}

/// Tells the target that the monitor is gone.
pub(super) fn notify_target(subject: Option<Subject>, target: Term<'_>, reference: u64) {
    match (subject, Peer::from_term(target).map(Peer::split)) {
        (Some(Subject::TimeOffset), _) => drop(CLOCK_MONITORS.lock().remove(&reference)),
        (Some(_), Some(Ok(pid))) => Signal::Demonitor(reference).send_to(pid),
        (Some(_), Some(Err(port))) => port::demonitor(port, reference),
        (Some(_), None) => {
            if let Some((node, distribution)) = target.as_atom().zip(remote::distribution()) {
                distribution.demonitor(node, reference);
            }
        }
        (None, _) => {}
    }
}

/// Tells the watcher that the process which it monitors has ended.
#[inline]
pub(super) fn notify_watcher(watcher: Pid, reference: u64, reason: Foreign<'_>) {
    match watcher {
        Pid::ELSEWHERE => {
            remote::distribution().into_iter().for_each(|it| it.down(reference, reason))
        }
        _ => Signal::Down { reference, reason: reason.into() }.send_to(watcher),
    }
}

/// Records a monitor in the monitoring process. `item` is how its message will name the target.
#[inline]
pub(super) fn add<'p>(
    env: Env<'p>,
    subject: Subject,
    target: Option<Peer>,
    item: Term<'p>,
    options: MonitorOptions<'p>,
) -> Reference {
    let target = target.map_or(Term::NIL, Peer::term);
    add_numbered(env.actor(), env.new_id(), subject, target, item, options)
}

#[inline]
pub(super) fn add_numbered<'p>(
    actor: &Actor,
    id: u64,
    subject: Subject,
    target: Term<'static>,
    item: Term<'p>,
    options: MonitorOptions<'p>,
) -> Reference {
    let MonitorOptions { alias, tag, priority } = options;
    let custom = (tag.is_some() || item != target)
        .then(|| Box::new([tag.unwrap_or(atom!("DOWN")).into(), item.into()]));
    let has_owner = alias.is_some();
    let monitor = Monitor { subject: Some(subject), target, alias, priority, has_owner, custom };
    actor.relations().monitors.add(id, monitor);
    reference_of(actor, id, has_owner)
}

/// Removes a monitor, and returns what `read` gets from it. An `explicit_unalias` alias stays.
#[inline]
fn remove<R>(actor: &Actor, reference: u64, read: impl FnOnce(&Monitor) -> R) -> Option<R> {
    let monitors = &mut actor.relations().monitors;
    let monitor = monitors.get_mut(reference).filter(|monitor| monitor.subject.is_some())?;
    let result = read(monitor);
    if monitor.alias == Some(Alias::Explicit) {
        (monitor.subject, monitor.custom) = (None, None);
    } else {
        monitors.remove(reference);
    }
    Some(result)
}

pub(super) fn handle_down(env: Env<'_>, reference: u64, reason: &OwnedTerm) {
    let read = |monitor: &Monitor| monitor.message(env, reference, reason.copy_to(env.heap()));
    if let Some((message, priority)) = remove(env.actor(), reference, read) {
        crate::trace::sequential::neutrally(env, || receive::deliver(env, message, priority));
    }
}

/// Monitors a process or a port. Without a target, or with a dead one, the message comes at once.
#[inline]
pub fn monitor<'p>(
    env: Env<'p>,
    subject: Subject,
    target: Option<Peer>,
    item: Term<'p>,
    options: MonitorOptions<'p>,
) -> Reference {
    let (whole, watcher) = (add(env, subject, target, item, options), env.pid());
    let reference = whole.id;
    let is_monitored = match target.map(Peer::split) {
        Some(Ok(pid)) => Signal::Monitor { reference, watcher }.try_send_to(pid).is_ok(),
        Some(Err(port)) => port::monitor(port, reference, watcher),
        None => false,
    };
    if !is_monitored {
        let reason = remote::absence_of(item);
        signal::send_to_self(env, Signal::Down { reference, reason: reason.into() });
    }
    whole
}

/// Removes a monitor at both ends, and returns whether it existed. `flush` drops its messages.
#[inline]
pub fn demonitor(env: Env<'_>, id: u64, flush: bool) -> bool {
    let ended = remove(env.actor(), id, |monitor| (monitor.subject, monitor.target));
    ended.inspect(|(subject, target)| notify_target(*subject, *target, id));
    // Only a `time_offset` monitor can have sent messages and still be active.
    let is_clock = matches!(ended, Some((Some(Subject::TimeOffset), _)));
    if flush && (is_clock || ended.is_none()) {
        let mut mailbox = env.roots().mailbox.borrow_mut();
        let has_reference = |message: Term<'_>| {
            env.charge(1);
            let reference = message.as_array::<5>().and_then(|parts| parts[1].as_reference());
            reference.is_some_and(|reference| { reference.id } == id)
        };
        while mailbox.remove_first(id, |message| message.term().inspect(has_reference)) && is_clock
        {
        }
    }
    ended.is_some()
}

pub fn monitor_clock<'p>(env: Env<'p>, options: MonitorOptions<'p>) -> Reference {
    let options = MonitorOptions { tag: options.tag.or(Some(atom!("CHANGE"))), ..options };
    let reference = add(env, Subject::TimeOffset, None, atom!("clock_service"), options);
    CLOCK_MONITORS.lock().insert(reference.id, env.pid());
    crate::time::timers::schedule_clock_check();
    reference
}

pub(crate) fn has_clock_monitors() -> bool {
    !CLOCK_MONITORS.lock().is_empty()
}

pub(crate) fn announce_time_offset(offset: i64) {
    let monitors = CLOCK_MONITORS.lock().clone();
    for (reference, watcher) in monitors {
        run_on(watcher, move |env| {
            let mut relations = env.actor().relations();
            let monitor = relations.monitors.get_mut(reference).filter(|it| it.subject.is_some());
            if let Some(monitor) = monitor {
                let (message, priority) = monitor.message(env, reference, env.integer(offset));
                receive::deliver(env, message, priority);
            }
        });
    }
}
