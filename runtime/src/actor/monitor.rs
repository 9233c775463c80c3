//! Monitors. The watcher keeps all that a monitor's message needs, and the watched only whom to
//! tell, so a demonitor takes effect at once: a `Down` signal with no watch behind it is dropped.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use super::alias::Alias;
use super::answer::visit;
use super::{BAD_OPTION, Peer, Pid, Signal, THIS_NODE, for_each_option, port, registry};
use crate::prelude::*;
use crate::term::Reference;

/// Who monitors the time offset, by reference.
static CLOCK_WATCHERS: Mutex<BTreeMap<u64, Pid>> = Mutex::new(BTreeMap::new());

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

/// What a process keeps for a reference that is one of its monitors, one of its aliases, or both.
pub struct Watch {
    /// Absent once only the alias is left.
    pub subject: Option<Subject>,
    /// The pid or the port that is monitored, or else the empty list.
    pub target: Term<'static>,
    pub alias: Option<Alias>,
    pub priority: bool,
    /// Whether the reference was made to lead to this process, even if it no longer does.
    pub has_owner: bool,
    /// The message's tag and its name for the target, unless they are `'DOWN'` and the target.
    pub wording: Option<Box<[OwnedTerm; 2]>>,
}

impl Watch {
    /// How the monitor's message names the target.
    pub fn item<'h>(&self, heap: &'h Heap) -> Term<'h> {
        self.wording.as_ref().map_or(self.target, |wording| wording[1].copy_to(heap))
    }

    /// Tells the target that the monitor is gone.
    pub(super) fn withdraw(subject: Option<Subject>, target: Term<'_>, reference: u64) {
        match (subject, Peer::from_term(target).map(Peer::split)) {
            (Some(Subject::TimeOffset), _) => drop(CLOCK_WATCHERS.lock().remove(&reference)),
            (Some(_), Some(Ok(pid))) => Signal::Demonitor(reference).send_to(pid),
            (Some(_), Some(Err(port))) => port::demonitor(port, reference),
            _ => {}
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct MonitorOptions<'p> {
    alias: Option<Alias>,
    tag: Option<Term<'p>>,
    priority: bool,
}

impl<'p> MonitorOptions<'p> {
    #[inline]
    pub fn parse(list: Term<'p>) -> Option<Self> {
        let mut options = Self::default();
        for_each_option(list, |option| {
            match option.as_array() {
                Some([atom!("alias"), mode]) => options.alias = Some(Alias::of_monitor(mode)?),
                Some([atom!("tag"), tag]) => options.tag = Some(tag),
                _ => options.priority = (option == atom!("priority")).then_some(true)?,
            }
            Some(())
        })?;
        Some(options)
    }
}

impl Process {
    /// Records this end of a monitor. `item` is what its message will call the target.
    #[inline]
    pub(super) fn add_watch<'p>(
        &self,
        subject: Subject,
        target: Option<Peer>,
        item: Term<'p>,
        options: MonitorOptions<'p>,
    ) -> Reference {
        let MonitorOptions { alias, tag, priority } = options;
        let target = target.map_or(Term::NIL, Peer::term);
        let wording = (tag.is_some() || item != target)
            .then(|| Box::new([tag.unwrap_or(atom!("DOWN")).into(), item.into()]));
        let has_owner = alias.is_some();
        let watch = Watch { subject: Some(subject), target, alias, priority, has_owner, wording };
        let id = Reference::next_id();
        self.actor.relations.borrow_mut().watches.add(id, watch);
        self.own_reference(id, has_owner)
    }

    #[inline]
    pub(super) fn own_reference(&self, id: u64, has_owner: bool) -> Reference {
        Reference { id, owner: if has_owner { self.pid().term() } else { Term::NIL } }
    }

    /// Ends a monitor, but not an alias that outlives it. Gives what `read` takes from it.
    #[inline]
    fn end_watch<R>(&self, reference: u64, read: impl FnOnce(&Watch) -> R) -> Option<R> {
        let watches = &mut self.actor.relations.borrow_mut().watches;
        let watch = watches.get_mut(reference).filter(|watch| watch.subject.is_some())?;
        let result = read(watch);
        if watch.alias == Some(Alias::Explicit) {
            (watch.subject, watch.wording) = (None, None);
        } else {
            watches.remove(reference);
        }
        Some(result)
    }

    fn monitor_message<'p>(&'p self, id: u64, watch: &Watch, news: Term<'p>) -> (Term<'p>, bool) {
        let tag = watch.wording.as_ref().map_or(atom!("DOWN"), |wording| wording[0].copy_to(self));
        let reference = self.reference(self.own_reference(id, watch.has_owner));
        let subject = watch.subject.map_or(Term::NIL, Subject::atom);
        (self.tuple(&[tag, reference, subject, watch.item(self), news]), watch.priority)
    }

    pub(super) fn handle_down(&self, reference: u64, reason: &OwnedTerm) {
        let read = |watch: &Watch| self.monitor_message(reference, watch, reason.copy_to(self));
        if let Some((message, priority)) = self.end_watch(reference, read) {
            self.accept_own(message, priority);
        }
    }

    /// Ends a monitor at both ends, and says whether there was one.
    #[inline]
    pub(super) fn demonitor(&self, reference: u64) -> Option<Subject> {
        let (subject, target) = self.end_watch(reference, |watch| (watch.subject, watch.target))?;
        Watch::withdraw(subject, target, reference);
        subject
    }
}

pub fn has_clock_watchers() -> bool {
    !CLOCK_WATCHERS.lock().is_empty()
}

pub fn announce_time_offset(offset: i64) {
    let watchers = CLOCK_WATCHERS.lock().clone();
    for (reference, watcher) in watchers {
        visit(watcher, move |process| {
            let mut relations = process.actor.relations.borrow_mut();
            let watch = relations.watches.get_mut(reference).filter(|it| it.subject.is_some());
            if let Some(watch) = watch {
                let news = process.integer(offset);
                let (message, priority) = process.monitor_message(reference, watch, news);
                process.accept_own(message, priority);
            }
        });
    }
}

fn monitor_clock<'p>(process: &'p Process, options: MonitorOptions<'p>) -> Reference {
    let options = MonitorOptions { tag: options.tag.or(Some(atom!("CHANGE"))), ..options };
    let reference = process.add_watch(Subject::TimeOffset, None, atom!("clock_service"), options);
    CLOCK_WATCHERS.lock().insert(reference.id, process.pid());
    crate::time::timers::watch_clock();
    reference
}

#[inline]
fn monitor<'p>(
    process: &'p Process,
    subject: Term<'p>,
    item: Term<'p>,
    options: MonitorOptions<'p>,
) -> NativeResult<'p> {
    let subject = match subject {
        atom!("process") => Subject::Process,
        atom!("port") => Subject::Port,
        atom!("time_offset") if item == atom!("clock_service") => {
            return Ok(process.reference(monitor_clock(process, options)));
        }
        atom!("time_offset") => return Err(Failure::Badarg),
        _ => return Err(Failure::BadargBecause(atom!("badtype"))),
    };
    let fits =
        |term: Term<'_>| if subject == Subject::Port { term.is_port() } else { term.is_pid() };
    let (target, item) = if fits(item) && (item.is_immediate() || subject == Subject::Process) {
        (Peer::from_term(item), item)
    } else {
        let name = match item.as_array() {
            Some([name, THIS_NODE]) => name.as_atom(),
            _ => item.as_atom(),
        };
        let name = name.or_badarg()?;
        let holder = registry::whereis(name).filter(|holder| fits(holder.term()));
        (holder, process.tuple(&[name, THIS_NODE]))
    };
    let watcher = process.pid();
    if target == Some(watcher.into()) {
        return Ok(process.new_reference());
    }
    let whole = process.add_watch(subject, target, item, options);
    let reference = whole.id;
    let is_watched = match target.map(Peer::split) {
        Some(Ok(pid)) => Signal::Monitor { reference, watcher }.try_send_to(pid).is_ok(),
        Some(Err(port)) => port::monitor(port, reference, watcher),
        None => false,
    };
    if !is_watched {
        let is_remote = item.is_kind(Kind::ExternalPid);
        let reason = if is_remote { atom!("noconnection") } else { atom!("noproc") };
        process.signal_self(Signal::Down { reference, reason: reason.into() });
    }
    Ok(process.reference(whole))
}

#[inline]
fn demonitor<'p>(process: &'p Process, reference: Term<'p>, options: Term<'p>) -> NativeResult<'p> {
    let id = reference.as_reference().or_badarg()?.id;
    let (mut flush, mut info) = (false, false);
    for_each_option(options, |option| {
        match option {
            atom!("flush") => flush = true,
            atom!("info") => info = true,
            _ => return None,
        }
        Some(())
    })
    .or_badarg()?;
    let ended = process.demonitor(id);
    // Only the clock can have sent messages for a monitor that was still active.
    let is_clock = ended == Some(Subject::TimeOffset);
    if flush && (is_clock || ended.is_none()) {
        let mut mailbox = process.actor.mailbox.borrow_mut();
        let names_it = |message: Term<'_>| {
            process.charge(1);
            message.as_array::<5>().is_some_and(|parts| parts[1].identical(reference))
        };
        while mailbox.remove_first(id, |message| names_it(message.term(process))) && is_clock {}
    }
    Ok((ended.is_some() || !info).into())
}

natives! {
    leaf "erlang" "monitor" 2 => |process, subject, item| {
        monitor(process, subject, item, MonitorOptions::default())
    };
    leaf "erlang" "monitor" 3 => |process, subject, item, options| {
        monitor(process, subject, item, MonitorOptions::parse(options).ok_or(BAD_OPTION)?)
    };
    leaf "erlang" "demonitor" 1 => |process, reference| demonitor(process, reference, Term::NIL);
    leaf "erlang" "demonitor" 2 => demonitor;
}
