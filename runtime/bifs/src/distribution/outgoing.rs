//! What processes do to those of other nodes.

use joist_term::Reference;
use joist_vm::actor::monitor::MonitorOptions;
use joist_vm::actor::remote::{self, Distribution, RemoteSpawn, SendOptions, Sent};
use joist_vm::trace::sequential;

use super::protocol::operation::*;
use super::protocol::{action, with_token};
use super::{links, monitors, nodes, spawn, ties};
use crate::prelude::*;

pub(super) struct Outgoing;

impl Distribution for Outgoing {
    fn send<'p>(
        &self,
        env: Env<'p>,
        to: Term<'p>,
        message: Term<'p>,
        options: SendOptions,
    ) -> Result<Sent, Failure<'p>> {
        let node = remote::node_of(to).or_badarg()?;
        let connection = if options.no_connect { nodes::find(node) } else { nodes::connect(node) };
        let Some(connection) = connection else {
            return Ok(if options.no_connect { Sent::NoConnect } else { Sent::Ok });
        };
        if options.no_suspend && connection.is_busy() {
            return Ok(Sent::NoSuspend);
        }
        let this = env.pid().term();
        let urgent = Term::count(action::ALIAS | action::PRIORITY);
        let control: &[_] = match to.as_array() {
            Some([name, _]) => &[SEND_TO_NAME, this, atom!(""), name],
            None if to.is_pid() => &[SEND_FROM, this, to],
            None if options.priority => &[ALTERNATE_ACTION, urgent, this, to],
            None => &[SEND_TO_ALIAS, this, to],
        };
        let token = sequential::step(env, sequential::SEND, to, message);
        let control = with_token(env.heap(), control, token.as_ref());
        connection.enqueue((!options.no_suspend).then_some(env), &control, Some(message))?;
        Ok(Sent::Ok)
    }

    fn exit<'p>(
        &self,
        env: Env<'p>,
        to: Term<'p>,
        reason: Term<'p>,
        priority: bool,
    ) -> Result<(), Failure<'p>> {
        let flags = action::EXIT | action::ALIAS | if priority { action::PRIORITY } else { 0 };
        let control: &[_] = match to.is_pid() {
            true => &[PAYLOAD_EXIT2, env.pid().term(), to],
            false => &[ALTERNATE_ACTION, Term::count(flags), env.pid().term(), to],
        };
        let connection = remote::node_of(to).and_then(nodes::connect);
        connection.map_or(Ok(()), |it| it.send(env, control, Some(reason)))
    }

    fn link<'p>(&self, env: Env<'p>, other: Term<'p>, priority: bool) {
        links::link(env, other, priority);
    }

    fn unlink<'p>(&self, env: Env<'p>, other: Term<'p>) {
        links::unlink(env, other);
    }

    fn monitor<'p>(
        &self,
        env: Env<'p>,
        target: Term<'p>,
        options: MonitorOptions<'p>,
    ) -> Reference {
        monitors::monitor(env, target, options)
    }

    fn demonitor(&self, node: Atom, id: u64) {
        nodes::find(node).inspect(|connection| monitors::demonitor(connection, id));
    }

    fn monitor_node(&self, env: Env<'_>, node: Atom, is_on: bool) {
        match is_on {
            true => ties::monitor_node(env, node, nodes::connect(node)),
            false => ties::demonitor_node(env, node),
        }
    }

    fn down(&self, id: u64, reason: Foreign<'_>) {
        monitors::down(id, reason);
    }

    fn watcher<'h>(&self, heap: Heap<'h>, id: u64) -> Option<Term<'h>> {
        monitors::watcher(heap, id)
    }

    fn set_group_leader<'p>(&self, leader: Term<'p>, member: Term<'p>) {
        let connection = remote::node_of(member).and_then(nodes::connect);
        connection.inspect(|it| it.post(&[GROUP_LEADER, leader, member], None));
    }

    fn spawn<'p>(&self, env: Env<'p>, request: &RemoteSpawn<'p>) -> Option<Reference> {
        spawn::request(env, request)
    }

    fn abandon_spawn(&self, env: Env<'_>, id: u64) -> bool {
        spawn::abandon(env, id)
    }
}
