//! Spawn requests, to other nodes and from them.

use std::sync::Arc;

use joist_term::{Node, Reference};
use joist_vm::actor::Pid;
use joist_vm::actor::alias::Alias;
use joist_vm::actor::monitor::MonitorOptions;
use joist_vm::actor::remote::{self, RemoteSpawn, SpawnReplies};
use joist_vm::actor::spawn::{SpawnOptions, unreported_child};
use joist_vm::scheduler;
use joist_vm::trace::sequential::{self, Token};
use joist_vm::trace::{self, Event};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::connection::Connection;
use super::monitors::{self, Outward};
use super::protocol::operation::{SPAWN, SPAWN_REPLY};
use super::protocol::{Flags, spawned, with_token};
use super::{links, nodes, ties};
use crate::erlang::processes::spawn::{add_option, start_in, traced_request};
use crate::prelude::*;
use crate::support::identifier::Identifier;
use crate::support::options::for_each_option;

/// A request that waits for its reply. The parent and the connection both hold it.
pub(super) struct Request {
    parent: Pid,
    reference: Reference,
    replies: SpawnReplies<OwnedTerm>,
    link_has_priority: bool,
    monitor_alias: Option<Alias>,
    monitor_tag: Option<OwnedTerm>,
    monitor_has_priority: bool,
    /// The exit reason for a linked child, once the parent no longer waits.
    parting: Mutex<OwnedTerm>,
}

impl Request {
    fn new(parent: Env<'_>, spawn: &RemoteSpawn<'_>) -> Self {
        let MonitorOptions { alias, tag, priority } = spawn.monitor.unwrap_or_default();
        let owner = alias.map_or(Term::NIL, |_| parent.pid().term());
        let SpawnReplies { tag: reply_tag, on_success, on_error } = spawn.replies;
        Self {
            parent: parent.pid(),
            reference: Reference { id: parent.new_id(), owner },
            replies: SpawnReplies { tag: reply_tag.into(), on_success, on_error },
            link_has_priority: spawn.link == Some(true),
            monitor_alias: alias,
            monitor_tag: tag.map(OwnedTerm::new),
            monitor_has_priority: priority,
            parting: Mutex::default(),
        }
    }

    pub fn has_priority(&self) -> bool {
        self.link_has_priority || self.monitor_has_priority
    }

    pub fn disown(&self, reason: Foreign<'_>) {
        *self.parting.lock() = reason.into();
    }

    /// The parent, if it still waits. From now on it does not.
    fn claim<'p>(&self, parent: Option<Env<'p>>) -> Option<Env<'p>> {
        let id = self.reference.id;
        parent.filter(|parent| ties::with(*parent, |ties| ties.spawns.remove(&id).is_some()))
    }

    fn reply<'p>(&self, parent: Env<'p>, outcome: Atom, detail: Term<'p>) {
        let (tag, id) = (self.replies.tag.copy_to(parent.heap()), parent.reference(self.reference));
        remote::deliver(parent, parent.tuple(&[tag, id, outcome, detail]));
    }

    fn fail(self: Arc<Self>, reason: Atom, token: Option<Token>) {
        remote::signal(self.parent, move |parent| {
            if let Some(parent) = self.claim(parent).filter(|_| self.replies.on_error) {
                sequential::arriving(parent, token, || self.reply(parent, atom!("error"), reason));
            }
        });
    }

    fn adopt(&self, parent: Env<'_>, over: &Arc<Connection>, child: Identifier, flags: usize) {
        let pid = child.as_external(parent.heap());
        if self.replies.on_success {
            self.reply(parent, atom!("ok"), pid);
        }
        if flags & spawned::MONITORED != 0 {
            let tag = self.monitor_tag.as_ref().map(|tag| tag.copy_to(parent.heap()));
            let (alias, priority) = (self.monitor_alias, self.monitor_has_priority);
            let options = MonitorOptions { alias, tag, priority };
            remote::add_monitor(parent, self.reference.id, over.node, pid, options);
        }
        if flags & spawned::LINKED != 0 {
            trace::note(parent, || Event::Process(atom!("link"), pid));
            links::add(parent, Some(over), child, self.link_has_priority);
        }
    }
}

pub(super) fn request<'p>(parent: Env<'p>, spawn: &RemoteSpawn<'p>) -> Option<Reference> {
    let connection = nodes::connect(spawn.node)?;
    let request = Arc::new(Request::new(parent, spawn));
    let reference = request.reference;
    connection.dependents(|it| it.spawns.insert(reference.id, request.clone()))?;
    ties::with(parent, |ties| ties.spawns.insert(reference.id, request));
    let [module, name, arguments] = spawn.call;
    let function = parent.tuple(&[module, name, Term::count(arguments.list_length()?)]);
    let (id, this) = (parent.reference(reference), parent.pid().term());
    let control = [SPAWN, id, this, parent.group_leader(), function, spawn.options];
    // A sequential trace shows the arguments as a message of their own.
    let token = sequential::token(parent).and_then(|_| {
        let origin = [id, this, parent.group_leader()];
        let request = traced_request(parent, origin, parent.tuple(&spawn.call));
        sequential::step(parent, sequential::SEND, spawn.node, request);
        sequential::step(parent, sequential::SEND, spawn.node, arguments)
    });
    let control = with_token(parent.heap(), &control, token.as_ref());
    let refusal = match connection.send(parent, &control, Some(arguments)) {
        Ok(()) if connection.flags().is_none_or(|it| it.has(Flags::SPAWN)) => {
            return Some(reference);
        }
        Ok(()) => atom!("notsup"),
        Err(_) => atom!("system_limit"),
    };
    take_request(&connection, reference.id)
        .into_iter()
        .for_each(|request| request.fail(refusal, None));
    Some(reference)
}

fn take_request(connection: &Connection, id: u64) -> Option<Arc<Request>> {
    connection.dependents(|it| it.spawns.remove(&id))?
}

pub(super) fn abandon(parent: Env<'_>, id: u64) -> bool {
    let request = ties::with(parent, |ties| ties.spawns.remove(&id));
    request.inspect(|request| request.disown(atom!("abandoned").into())).is_some()
}

pub(super) fn fail_all(requests: FxHashMap<u64, Arc<Request>>, reason: Atom) {
    requests.into_values().for_each(|request| request.fail(reason, None));
}

/// `None` if the result is neither a pid nor an atom.
pub(super) fn handle_reply(
    connection: &Arc<Connection>,
    id: u64,
    flags: usize,
    result: Term<'_>,
    token: Option<Token>,
) -> Option<()> {
    let child = Identifier::of_external(Kind::ExternalPid, result);
    let outcome = child.map(Ok).or(result.as_atom().map(Err))?;
    let Some(request) = take_request(connection, id) else { return Some(()) };
    let child = match outcome {
        Ok(child) => child,
        Err(reason) => {
            request.fail(reason, token);
            return Some(());
        }
    };
    // The child's end may be the next signal, and come before the parent has seen this one.
    let (watcher, reference) = (request.parent, request.reference);
    let is_lost = flags & spawned::MONITORED != 0
        && !monitors::add_outward(
            connection,
            Outward { watcher, reference, target: result.into() },
        );
    let connection = connection.clone();
    remote::signal(watcher, move |parent| match request.claim(parent) {
        Some(parent) => {
            sequential::arriving(parent, token, || {
                request.adopt(parent, &connection, child, flags)
            });
        }
        None => {
            monitors::demonitor(&connection, id);
            if flags & spawned::LINKED != 0 {
                links::send_exit(
                    &connection,
                    (watcher, None),
                    &child,
                    request.parting.lock().term(),
                );
            }
        }
    });
    if is_lost {
        remote::fire(watcher, id, atom!("noconnection").into());
    }
    Some(())
}

/// Starts a process for another node. `None` if the request is malformed.
pub(super) fn handle_request<'p>(
    reader: Env<'p>,
    connection: &Arc<Connection>,
    [id, parent, leader, function, options]: [Term<'p>; 5],
    arguments: Term<'p>,
    token: Option<Token>,
) -> Option<()> {
    let reference = Identifier::of_external(Kind::ExternalReference, id)?;
    let parents = Identifier::of_external(Kind::ExternalPid, parent).filter(|_| leader.is_pid())?;
    let [module, name, _] = function.as_array()?;
    let start = start_in(module, name, arguments).ok()?;
    let mut spawn = SpawnOptions::default();
    let is_valid = for_each_option(options, |option| add_option(&mut spawn, option)).is_some();
    let (is_linked, is_monitored) = (spawn.link.take().is_some(), spawn.monitor.take().is_some());
    let reply = |flags, result, token: Option<Token>| {
        let control = [SPAWN_REPLY, id, parent, Term::count(flags), result];
        connection.post(&with_token(reader.heap(), &control, token.as_ref()), None);
    };
    let request = || traced_request(reader, [id, parent, leader], start.term(reader));
    let answer = |outcome, detail| reader.tuple(&[atom!("spawn_reply"), id, outcome, detail]);
    let Some((process, _)) = is_valid.then(|| unreported_child(reader, start, &spawn)).flatten()
    else {
        let reason = if is_valid { atom!("system_limit") } else { atom!("badopt") };
        let token = token.map(|token| {
            let node = Node::this().name;
            token.one_before().report(sequential::RECEIVE, node, request());
            let token = token.answered_by(node);
            token.report(sequential::SEND, parent, answer(atom!("error"), reason));
            token
        });
        reply(0, reason, token);
        return Some(());
    };
    let pid = process.pid();
    process.enter(|child| {
        remote::set_parent(child, parent);
        child.set_group_leader(leader);
        if is_linked {
            links::add(child, Some(connection), parents.clone(), false);
        }
        if is_monitored
            && let Some(id) =
                monitors::add_inward(connection, [parents, reference], pid, pid.term())
        {
            remote::watch_owned(child, id);
        }
        trace::tracer()
            .inspect(|it| it.spawned((parent, None), child, start.term(reader), is_linked));
    });
    let token = token.and_then(|token| {
        let (request, answer) = (request(), answer(atom!("ok"), pid.term()));
        process.enter(|child| {
            let answered = sequential::answer_spawn(child, token.one_before(), request, answer);
            sequential::received(child, token, arguments);
            answered
        })
    });
    let flag = |is_set, flag| if is_set { flag } else { 0 };
    reply(
        flag(is_linked, spawned::LINKED) | flag(is_monitored, spawned::MONITORED),
        pid.term(),
        token,
    );
    scheduler::enqueue(process);
    Some(())
}
