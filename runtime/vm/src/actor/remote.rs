//! What processes need to deal with other nodes.
//!
//! The protocol is not here. It registers itself when the program becomes a node, so a program that
//! never can does not link it.

use std::any::Any;
use std::sync::OnceLock;

use joist_term::{Node, Reference};

use super::monitor::{self, MonitorOptions, Subject};
use super::signal::{self, Signal};
use super::{Actor, Pid, receive, suspension};
use crate::prelude::*;
use crate::trace::sequential::{self, Token};

/// The operations on processes of other nodes. Each target is an external pid or reference, or a
/// `{Name, Node}`.
pub trait Distribution: Sync {
    fn send<'p>(
        &self,
        env: Env<'p>,
        to: Term<'p>,
        message: Term<'p>,
        options: SendOptions,
    ) -> Result<Sent, Failure<'p>>;
    fn exit<'p>(
        &self,
        env: Env<'p>,
        to: Term<'p>,
        reason: Term<'p>,
        priority: bool,
    ) -> Result<(), Failure<'p>>;
    fn link<'p>(&self, env: Env<'p>, other: Term<'p>, priority: bool);
    fn unlink<'p>(&self, env: Env<'p>, other: Term<'p>);
    fn monitor<'p>(&self, env: Env<'p>, target: Term<'p>, options: MonitorOptions<'p>)
    -> Reference;
    /// Ends a monitor that was made with [`add_monitor`].
    fn demonitor(&self, node: Atom, id: u64);
    fn monitor_node(&self, env: Env<'_>, node: Atom, is_on: bool);
    /// A process that was [watched](watch) has ended.
    fn down(&self, id: u64, reason: Foreign<'_>);
    /// The process behind a [`watch`].
    fn watcher<'h>(&self, heap: Heap<'h>, id: u64) -> Option<Term<'h>>;
    fn set_group_leader<'p>(&self, leader: Term<'p>, member: Term<'p>);
    /// Sends a spawn request, unless there is no way to connect.
    fn spawn<'p>(&self, env: Env<'p>, request: &RemoteSpawn<'p>) -> Option<Reference>;
    /// Gives `false` if the caller does not wait for the reply to this spawn request.
    fn abandon_spawn(&self, env: Env<'_>, id: u64) -> bool;
}

pub static DISTRIBUTION: OnceLock<&'static dyn Distribution> = OnceLock::new();

#[inline]
pub fn distribution() -> Option<&'static dyn Distribution> {
    DISTRIBUTION.get().copied()
}

#[derive(Clone, Copy, Default)]
pub struct SendOptions {
    pub priority: bool,
    pub no_connect: bool,
    pub no_suspend: bool,
}

/// What `send/3` returns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sent {
    Ok,
    NoConnect,
    NoSuspend,
}

/// Which replies a spawn request wants, and their tag.
#[derive(Clone, Copy)]
pub struct SpawnReplies<Tag> {
    pub tag: Tag,
    pub on_success: bool,
    pub on_error: bool,
}

pub struct RemoteSpawn<'p> {
    pub node: Atom,
    /// The module, the function and the arguments.
    pub call: [Term<'p>; 3],
    /// The options that the other node must judge.
    pub options: Term<'p>,
    pub link: Option<bool>,
    pub monitor: Option<MonitorOptions<'p>>,
    pub replies: SpawnReplies<Term<'p>>,
}

/// What a process has on other nodes, besides monitors.
pub trait Ties: Any + Send {
    /// The process is ending.
    fn cut(self: Box<Self>, this: Pid, reason: Foreign<'_>, token: Option<Token>);
    /// Whether any of them can give a priority message.
    fn has_priority(&self) -> bool;
    /// Puts the processes that it is linked to before `rest`.
    fn links<'h>(&self, heap: Heap<'h>, rest: Term<'h>) -> Term<'h>;
}

/// Runs `action` on the process's ties. It must not use the process's other cold state.
pub fn with_ties<T: Ties + Default, R>(env: Env<'_>, action: impl FnOnce(&mut T) -> R) -> R {
    let mut cold = env.actor().cold();
    let ties: &mut dyn Any = &mut **cold.ties.get_or_insert_with(|| Box::new(T::default()));
    action(ties.downcast_mut().expect("there is one kind of ties"))
}

pub(super) fn cut_ties(actor: &Actor, reason: Foreign<'_>) {
    let ties = actor.cold().ties.take();
    ties.into_iter()
        .for_each(|ties| ties.cut(actor.pid(), reason, sequential::advance_actor(actor)));
}

/// What a signal from another node does. It gets `None` if the process has exited.
pub(crate) type Arrival = Box<dyn FnOnce(Option<Env<'_>>) + Send>;

/// Sends a signal that runs `action`, in order with the messages that the process gets.
pub fn signal(to: Pid, action: impl FnOnce(Option<Env<'_>>) + Send + 'static) {
    Signal::Remote(Box::new(action)).send_to(to);
}

/// Adds a message of the process's own heap to its mailbox, while it handles a [`signal`].
pub fn deliver<'p>(env: Env<'p>, message: Term<'p>) {
    receive::deliver(env, message, false);
}

/// Records a monitor of a process on `node`, which [`fire`] ends.
pub fn add_monitor<'p>(
    env: Env<'p>,
    id: u64,
    node: Atom,
    item: Term<'p>,
    options: MonitorOptions<'p>,
) -> Reference {
    monitor::add_numbered(env.actor(), id, Subject::Process, node, item, options)
}

/// Makes a monitor send its message.
pub fn fire(watcher: Pid, id: u64, reason: OwnedTerm) {
    Signal::Down { reference: id, reason }.send_to(watcher);
}

/// Has [`Distribution::down`] called with this number when the process ends, or now if it has.
pub fn watch(target: Pid, id: u64) {
    Signal::Monitor { reference: id, watcher: Pid::ELSEWHERE }.send_to(target);
}

/// As [`watch`], for a process that the caller owns.
pub fn watch_owned(target: Env<'_>, id: u64) {
    target.actor().relations().monitored_by.add(id, Pid::ELSEWHERE);
}

pub fn unwatch(target: Pid, id: u64) {
    Signal::Demonitor(id).send_to(target);
}

pub fn set_parent(child: Env<'_>, parent: Term<'_>) {
    child.actor().parent.set(Some(Pid::ELSEWHERE));
    child.actor().cold().remote_parent = parent.into();
}

/// Suspends the running process from its next safe point, until [`resume`].
pub fn suspend(env: Env<'_>) {
    suspension::add(env, 1);
    signal::stop_soon(env);
}

pub fn resume(pid: Pid) {
    signal(pid, |process| process.into_iter().for_each(|process| suspension::add(process, -1)));
}

/// The reason that a link or a monitor gives at once for a target that cannot be reached.
pub fn absence_of(target: Term<'_>) -> Atom {
    match node_of(target) {
        Some(_) => atom!("noconnection"),
        None => atom!("noproc"),
    }
}

/// The node of an external identifier or of a `{Name, Node}`, if that is not this node or an
/// earlier one of its name.
#[inline]
pub fn node_of(target: Term<'_>) -> Option<Atom> {
    let named = || target.as_array().filter(|[name, _]| name.is_atom())?[1].as_atom();
    let node = target.as_external().map(|external| external.node).or_else(named)?;
    (node != Node::this().name).then_some(node)
}
