//! Delivers the signals that another node has sent.

use std::sync::Arc;

use joist_vm::actor::{self, Pid, link, registry, remote};
use joist_vm::trace;
use joist_vm::trace::sequential::{self, Token};

use super::connection::Connection;
use super::protocol::operation::*;
use super::protocol::{action, without_token};
use super::{links, monitors, spawn};
use crate::prelude::*;
use crate::support::identifier::Identifier;

/// `None` if the signal is malformed. The terms need not be on the reader's heap.
pub(super) fn deliver<'h>(
    reader: Env<'_>,
    connection: &Arc<Connection>,
    control: Term<'h>,
    payload: Option<Term<'h>>,
) -> Option<()> {
    let (control, token) = without_token(control.as_tuple()?);
    let token = token.and_then(Token::from_term);
    match (&control[..], payload) {
        (&[SEND | SEND_FROM, _, to], Some(message)) if to.is_pid() => {
            send((connection.node, token), to, message, false)?;
        }
        (&[SEND_TO_ALIAS, _, to], Some(message)) if to.is_reference() => {
            send((connection.node, token), to, message, false)?;
        }
        (&[SEND_TO_NAME, from, _, to], Some(message)) if from.is_pid() && to.is_atom() => {
            send((connection.node, token), to, message, false)?;
        }
        (&[ALTERNATE_ACTION, flags, from, to], Some(payload)) => {
            let flags = flags.as_usize()?;
            match (flags & action::EXIT != 0, flags & action::PRIORITY != 0) {
                (true, priority) => exit((from, token), to, payload, priority)?,
                (false, priority) => send((connection.node, token), to, payload, priority)?,
            }
        }
        (&[MONITOR, from, item, id], None) => {
            let target = registry::resolve(destination(item)?);
            monitors::handle_monitor(connection, [sender(from)?, their(id)?], target, item);
        }
        (&[DEMONITOR, _, _, id], None) => monitors::handle_demonitor(connection, &their(id)?),
        (&[PAYLOAD_DOWN, _, _, id], Some(reason)) | (&[DOWN, _, _, id, reason], None) => {
            own(id)?.inspect(|id| monitors::handle_down(connection, *id, reason));
        }
        (&[LINK, from, to], None) => match receiver(to)? {
            Pid::NOBODY => connection.post(&[PAYLOAD_EXIT, to, from], Some(atom!("noproc"))),
            to => links::handle_link(connection, sender(from)?, to),
        },
        (&[UNLINK, id, from, to], None) => match receiver(to)? {
            Pid::NOBODY => connection.post(&[UNLINK_ACK, id, to, from], None),
            to => links::handle_unlink(connection, id.as_integer()?, sender(from)?, to),
        },
        (&[UNLINK_ACK, id, from, to], None) => {
            links::handle_unlink_ack(connection, id.as_integer()?, sender(from)?, receiver(to)?);
        }
        (&[PAYLOAD_EXIT, from, to], Some(reason)) | (&[EXIT, from, to, reason], None) => {
            links::handle_exit(connection, (sender(from)?, token), receiver(to)?, reason.into());
        }
        (&[PAYLOAD_EXIT2, from, to], Some(reason)) | (&[EXIT2, from, to, reason], None) => {
            exit((from, token), to, reason, false)?;
        }
        (&[SPAWN, id, parent, leader, function, options], Some(arguments)) => {
            let fields = [id, parent, leader, function, options].map(|field| reader.copy(field));
            spawn::handle_request(reader, connection, fields, reader.copy(arguments), token)?;
        }
        (&[SPAWN_REPLY, id, _, flags, result], None) => {
            if let Some(id) = own(id)? {
                spawn::handle_reply(connection, id, flags.as_usize()?, result, token)?;
            }
        }
        (&[GROUP_LEADER, leader, member], None) if leader.is_pid() => {
            let leader = OwnedTerm::new(leader);
            remote::signal(receiver(member)?, move |member| {
                member.inspect(|member| member.set_group_leader(leader.copy_to(member.heap())));
            });
        }
        (&[NODE_LINK], None) => {}
        _ => return None,
    }
    Some(())
}

fn sender(pid: Term<'_>) -> Option<Identifier> {
    Identifier::of_external(Kind::ExternalPid, pid)
}

fn their(reference: Term<'_>) -> Option<Identifier> {
    Identifier::of_external(Kind::ExternalReference, reference)
}

/// A pid of an earlier node of this name is external, and nobody's.
fn receiver(pid: Term<'_>) -> Option<Pid> {
    pid.is_pid().then(|| Pid::from_term(pid).unwrap_or(Pid::NOBODY))
}

/// The number of a reference, unless an earlier node of this name made it.
fn own(reference: Term<'_>) -> Option<Option<u64>> {
    reference.is_reference().then(|| reference.as_reference().map(|reference| reference.id))
}

fn destination(to: Term<'_>) -> Option<Term<'_>> {
    (to.is_pid() || to.is_atom() || to.is_reference()).then_some(to)
}

fn send(
    from: (Atom, Option<Token>),
    to: Term<'_>,
    message: Term<'_>,
    priority: bool,
) -> Option<()> {
    match to.as_reference() {
        _ if from.1.is_some() || trace::are_senders_wanted() => {
            actor::send_from(from, destination(to)?, message, priority);
        }
        Some(alias) => actor::send_to_alias(alias, message.into(), priority),
        None => registry::resolve(destination(to)?)
            .into_iter()
            .for_each(|it| actor::send_as_process(it, message.into())),
    }
    Some(())
}

fn exit(
    (from, token): (Term<'_>, Option<Token>),
    to: Term<'_>,
    reason: Term<'_>,
    priority: bool,
) -> Option<()> {
    let (from, alias) = (sender(from)?, destination(to)?.as_reference());
    let reason = OwnedTerm::new(reason);
    if let Some(pid) = registry::resolve(alias.map_or(to, |alias| alias.owner)) {
        remote::signal(pid, move |process| {
            if let Some(env) = process {
                let (from, alias) = (from.as_external(env.heap()), alias.map(|alias| alias.id));
                let deliver = || link::receive_sent_exit(env, from, reason, alias, priority);
                sequential::arriving(env, token, deliver);
            }
        });
    }
    Some(())
}
