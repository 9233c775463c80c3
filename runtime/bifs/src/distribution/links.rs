//! Links to processes of other nodes. They follow the protocol of local ones: an unlink is
//! remembered until the other end acknowledges it.

use std::sync::Arc;

use joist_term::{Reference, foreign_reader};
use joist_vm::actor::{Pid, link, remote};
use joist_vm::trace::sequential::{self, Token};
use joist_vm::trace::{self, Event};

use super::connection::Connection;
use super::nodes;
use super::protocol::operation::{LINK, PAYLOAD_EXIT, UNLINK, UNLINK_ACK};
use super::protocol::with_token;
use super::ties::{self, Tie};
use crate::prelude::*;
use crate::support::identifier::Identifier;

pub(super) struct Link {
    pub tie: Tie,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Active { priority: bool },
    Unlinking(u64),
}

impl Link {
    /// Whether its exit message has priority, unless it is no longer active.
    pub fn priority(&self) -> Option<bool> {
        match self.state {
            State::Active { priority } => Some(priority),
            State::Unlinking(_) => None,
        }
    }
}

/// Makes this end of a link. If there is no connection, the process gets the exit signal at once.
pub(super) fn add(env: Env<'_>, over: Option<&Arc<Connection>>, other: Identifier, priority: bool) {
    match over.and_then(|connection| Tie::new(connection, env.pid())) {
        Some(tie) => {
            let link = Link { tie, state: State::Active { priority } };
            ties::with(env, |ties| ties.links.insert(other, link));
        }
        None => {
            let other = other.as_external(env.heap());
            link::receive_exit(env, other, atom!("noconnection").into(), priority);
        }
    }
}

pub(super) fn link<'p>(env: Env<'p>, other: Term<'p>, priority: bool) {
    let Some(key) = Identifier::of(other) else { return };
    let was_active = ties::with(env, |ties| {
        let active = ties.links.get_mut(&key).filter(|link| link.priority().is_some());
        active.map(|link| link.state = State::Active { priority }).is_some()
    });
    if !was_active {
        let connection = nodes::connect(key.node);
        add(env, connection.as_ref(), key, priority);
        connection.inspect(|it| it.post(&[LINK, env.pid().term(), other], None));
    }
}

pub(super) fn unlink<'p>(env: Env<'p>, other: Term<'p>) {
    let Some(key) = Identifier::of(other) else { return };
    let id = Reference::next_id();
    let connection = ties::with(env, |ties| {
        let link = ties.links.get_mut(&key).filter(|link| link.priority().is_some())?;
        link.state = State::Unlinking(id);
        Some(link.tie.connection.clone())
    });
    connection.inspect(|it| it.post(&[UNLINK, env.integer(id), env.pid().term(), other], None));
}

/// Tells the other end of a link that this one has ended.
pub(super) fn send_exit(
    over: &Connection,
    (this, token): (Pid, Option<&Token>),
    other: &Identifier,
    reason: Foreign<'_>,
) {
    foreign_reader!(reader);
    scratch_heap!(heap);
    let (other, reason) = (other.as_external(heap), reader.read(reason));
    token.inspect(|token| token.report_exit(this, other, reason));
    over.post(&with_token(heap, &[PAYLOAD_EXIT, this.term(), other], token), Some(reason));
}

/// Removes this end of a link, if it is one over this connection and `is_wanted` takes it.
fn remove_if(
    env: Env<'_>,
    connection_id: u32,
    other: &Identifier,
    is_wanted: impl FnOnce(State) -> bool,
) -> Option<Link> {
    ties::with(env, |ties| {
        let link = ties.links.get(other).filter(|link| link.tie.connection.id == connection_id)?;
        is_wanted(link.state).then(|| ties.links.remove(other))?
    })
}

fn note(env: Env<'_>, event: Atom, other: &Identifier) {
    trace::note(env, || Event::Process(event, other.as_external(env.heap())));
}

pub(super) fn handle_link(connection: &Arc<Connection>, from: Identifier, to: Pid) {
    let connection = connection.clone();
    remote::signal(to, move |process| match process {
        Some(env) if ties::with(env, |ties| ties.links.contains_key(&from)) => {}
        Some(env) => {
            note(env, atom!("getting_linked"), &from);
            add(env, Some(&connection), from, false);
        }
        None => send_exit(&connection, (to, None), &from, atom!("noproc").into()),
    });
}

pub(super) fn handle_unlink(connection: &Arc<Connection>, id: u64, from: Identifier, to: Pid) {
    let connection = connection.clone();
    remote::signal(to, move |process| {
        let is_active = |state| matches!(state, State::Active { .. });
        if let Some(env) =
            process.filter(|&env| remove_if(env, connection.id, &from, is_active).is_some())
        {
            note(env, atom!("getting_unlinked"), &from);
        }
        scratch_heap!(heap);
        connection.post(&[UNLINK_ACK, heap.integer(id), to.term(), from.as_external(heap)], None);
    });
}

pub(super) fn handle_unlink_ack(connection: &Connection, id: u64, from: Identifier, to: Pid) {
    let over = connection.id;
    remote::signal(to, move |process| {
        process.and_then(|env| remove_if(env, over, &from, |state| state == State::Unlinking(id)));
    });
}

pub(super) fn handle_exit(
    connection: &Connection,
    (from, token): (Identifier, Option<Token>),
    to: Pid,
    reason: OwnedTerm,
) {
    let over = connection.id;
    remote::signal(to, move |process| {
        let Some(env) = process else { return };
        if let Some(priority) = remove_if(env, over, &from, |_| true).and_then(|it| it.priority()) {
            let from = from.as_external(env.heap());
            sequential::arriving(env, token, || {
                link::receive_broken_link(env, from, reason, priority)
            });
        }
    });
}
