//! Process aliases: references that address the process that made them, until it deactivates them.

use joist_term::Reference;

use super::Actor;
use super::monitor::{self, Monitor};
use crate::prelude::*;

/// What deactivates an alias, besides `unalias`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alias {
    Explicit,
    /// The end of its monitor.
    WithMonitor,
    /// The end of its monitor, or the first message, which ends the monitor too.
    Reply,
}

/// Whether the alias accepts priority messages, or `None` if it is not active.
pub(super) fn takes_priority(actor: &Actor, alias: u64) -> Option<bool> {
    let mut relations = actor.relations();
    let monitor = relations.monitors.get_mut(alias)?;
    monitor.alias.map(|_| monitor.priority)
}

/// As [`takes_priority`], for an arriving message. It deactivates a `reply` alias.
#[inline]
pub(super) fn admit_message(actor: &Actor, alias: u64) -> Option<bool> {
    let mut relations = actor.relations();
    let monitor = relations.monitors.get_mut(alias)?;
    let Monitor { subject, target, priority, .. } = *monitor;
    if monitor.alias? == Alias::Reply {
        relations.monitors.remove(alias);
        drop(relations);
        monitor::notify_target(subject, target, alias);
    }
    Some(priority)
}

pub fn create(env: Env<'_>, mode: Alias, priority: bool) -> Reference {
    let (id, target, alias) = (env.new_id(), Term::NIL, Some(mode));
    let entry = Monitor { subject: None, target, alias, priority, has_owner: true, custom: None };
    env.actor().relations().monitors.add(id, entry);
    Reference { id, owner: env.pid().term() }
}

/// Deactivates an alias, and returns whether it was active.
pub fn deactivate(env: Env<'_>, alias: u64) -> bool {
    let monitors = &mut env.actor().relations().monitors;
    let Some(monitor) = monitors.get_mut(alias) else { return false };
    let was_active = monitor.alias.take().is_some();
    if monitor.subject.is_none() {
        monitors.remove(alias);
    }
    was_active
}
