//! Links and exit signals.
//!
//! Each end keeps its own half of a link. An unlink stays on record until the other end has
//! acknowledged it, so that signals which cross it cannot leave half a link behind.

use super::{BAD_OPTION, Peer, Pid, Signal, for_each_option, is_alive, port};
use crate::prelude::*;
use crate::process::Stop;
use crate::term::Reference;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Active { priority: bool },
    Unlinking(u32),
}

/// Why an exit signal was sent.
#[derive(Clone, Copy)]
pub enum Cause {
    BrokenLink,
    Sent,
    /// The number is in bytes, which keeps signals small.
    SentToAlias {
        alias: [u8; 8],
        priority: bool,
    },
}

/// Tells one end of a link that the other has ended.
pub(super) fn break_link(ended: Peer, other: Peer, reason: Term<'_>) {
    match other.split() {
        Ok(pid) => {
            let reason = OwnedTerm::new(reason);
            Signal::Exit { from: ended, reason, cause: Cause::BrokenLink }.send_to(pid);
        }
        Err(port) => port::break_link(port, ended, reason),
    }
}

impl Process {
    /// Makes this end of a link active, and says whether it was not before.
    #[inline]
    pub(super) fn add_link(&self, peer: Peer, priority: bool) -> bool {
        let links = &mut self.actor.relations.borrow_mut().links;
        let link = Link::Active { priority };
        match links.get_mut(peer) {
            Some(known) => matches!(std::mem::replace(known, link), Link::Unlinking(_)),
            None => {
                links.add(peer, link);
                true
            }
        }
    }

    pub(super) fn handle_link(&self, peer: Peer) {
        let links = &mut self.actor.relations.borrow_mut().links;
        if links.get_mut(peer).is_none() {
            links.add(peer, Link::Active { priority: false });
        }
    }

    pub(super) fn remove_link_if(&self, peer: Peer, wanted: impl FnOnce(Link) -> bool) {
        let links = &mut self.actor.relations.borrow_mut().links;
        if links.get_mut(peer).is_some_and(|link| wanted(*link)) {
            links.remove(peer);
        }
    }

    pub(super) fn handle_unlink(&self, from: Pid, number: u32) {
        self.remove_link_if(from.into(), |link| matches!(link, Link::Active { .. }));
        Signal::Unlinked(self.pid(), number).send_to(from);
    }

    pub(super) fn handle_unlinked(&self, from: Pid, number: u32) {
        self.remove_link_if(from.into(), |link| link == Link::Unlinking(number));
    }

    pub(super) fn handle_exit(&self, from: Peer, reason: OwnedTerm, cause: Cause) {
        let priority = match cause {
            Cause::BrokenLink => match self.actor.relations.borrow_mut().links.remove(from) {
                Some(Link::Active { priority }) => priority,
                _ => return,
            },
            Cause::Sent => false,
            Cause::SentToAlias { alias, priority } => {
                match self.alias_takes_priority(u64::from_ne_bytes(alias)) {
                    Some(takes_priority) => priority && takes_priority,
                    None => return,
                }
            }
        };
        if reason.term() == atom!("kill") && !matches!(cause, Cause::BrokenLink) {
            self.doom(atom!("killed").into());
        } else {
            self.react_to_exit(from.term(), reason, priority);
        }
    }

    fn react_to_exit(&self, from: Term<'_>, reason: OwnedTerm, priority: bool) {
        if self.actor.traps_exits.get() {
            self.accept_own(self.tuple(&[atom!("EXIT"), from, reason.copy_to(self)]), priority);
        } else if reason.term() != atom!("normal") {
            self.doom(reason);
        }
    }

    /// Goes on after a native that may have ended its own process.
    fn return_unless_doomed<'p>(&self, result: Term<'p>) -> Step<'p> {
        if self.actor.is_exiting() { Step::Pause(Stop::Preempted, result) } else { result.into() }
    }
}

pub(super) fn priority_option(options: Term<'_>) -> Result<bool, Failure<'static>> {
    for_each_option(options, |option| (option == atom!("priority")).then_some(()))
        .map(|()| !options.is_nil())
        .ok_or(BAD_OPTION)
}

fn link<'p>(process: &'p Process, other: Term<'p>, priority: bool) -> StepResult<'p> {
    let Some(peer) = Peer::from_term(other) else {
        other.is_kind(Kind::ExternalPid).then_some(()).or_badarg()?;
        process.react_to_exit(other, atom!("noconnection").into(), priority);
        return Ok(process.return_unless_doomed(true.into()));
    };
    let this = process.pid();
    if peer == this.into() || !process.add_link(peer, priority) {
        return Ok(Term::boolean(true).into());
    }
    let is_linked = match peer.split() {
        Ok(pid) => is_alive(pid) && Signal::Link(this.into()).try_send_to(pid).is_ok(),
        Err(port) => port::link(port, this),
    };
    if !is_linked {
        process.actor.relations.borrow_mut().links.remove(peer);
        if !process.actor.traps_exits.get() {
            return Err(Failure::Error(atom!("noproc")));
        }
        // What the other sent before it ended comes first.
        process.catch_up();
        process.react_to_exit(other, atom!("noproc").into(), priority);
    }
    Ok(Term::boolean(true).into())
}

fn unlink<'p>(process: &'p Process, other: Term<'p>) -> NativeResult<'p> {
    let Some(peer) = Peer::from_term(other) else {
        return (other.is_pid() || other.is_port()).then_some(true.into()).or_badarg();
    };
    if other.is_port() {
        // A port's link comes as a signal, also to the process that opens it.
        process.catch_up();
    }
    let mut relations = process.actor.relations.borrow_mut();
    match (relations.links.get_mut(peer), peer.split()) {
        (None | Some(Link::Unlinking(_)), _) => {}
        (Some(link), Ok(pid)) => {
            let number = Reference::next_id() as u32;
            *link = Link::Unlinking(number);
            drop(relations);
            Signal::Unlink(process.pid(), number).send_to(pid);
        }
        (Some(_), Err(port)) => {
            relations.links.remove(peer);
            port::unlink(port, process.pid());
        }
    }
    Ok(true.into())
}

fn exit_signal<'p>(
    process: &'p Process,
    to: Term<'p>,
    reason: Term<'p>,
    options: Term<'p>,
) -> StepResult<'p> {
    let priority = priority_option(options)?;
    let target = match (Peer::from_term(to).map(Peer::split), to.as_reference()) {
        (Some(Ok(pid)), _) => Some((pid, Cause::Sent)),
        (Some(Err(port)), _) => {
            port::close(port, reason);
            process.catch_up();
            None
        }
        (None, Some(Reference { id, owner })) => {
            let cause = Cause::SentToAlias { alias: id.to_ne_bytes(), priority };
            Pid::from_term(owner).map(|pid| (pid, cause))
        }
        (None, None) => to.as_external().map(|_| None).or_badarg()?,
    };
    if let Some((pid, cause)) = target {
        let signal = Signal::Exit { from: process.pid().into(), reason: reason.into(), cause };
        if pid == process.pid() { process.signal_self(signal) } else { signal.send_to(pid) }
    }
    Ok(process.return_unless_doomed(true.into()))
}

/// The older name of `exit_signal`, by which a process can also end itself with `normal`.
fn exit<'p>(
    process: &'p Process,
    to: Term<'p>,
    reason: Term<'p>,
    options: Term<'p>,
) -> StepResult<'p> {
    let step = exit_signal(process, to, reason, options)?;
    if to == process.pid().term() && reason == atom!("normal") && !process.actor.traps_exits.get() {
        process.doom(reason.into());
        return Ok(process.return_unless_doomed(true.into()));
    }
    Ok(step)
}

natives! {
    suspending "erlang" "link" 1 => |process, other| link(process, other, false);
    suspending "erlang" "link" 2 => |process, other, options| {
        link(process, other, priority_option(options)?)
    };
    leaf "erlang" "unlink" 1 => unlink;
    suspending "erlang" "exit" 2 => |process, to, reason| exit(process, to, reason, Term::NIL);
    suspending "erlang" "exit" 3 => exit;
    suspending "erlang" "exit_signal" 2 => |process, to, reason| {
        exit_signal(process, to, reason, Term::NIL)
    };
    suspending "erlang" "exit_signal" 3 => exit_signal;
}
