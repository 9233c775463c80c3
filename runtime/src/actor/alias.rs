//! Aliases: references that lead to the process that made them, until it says otherwise.

use super::for_each_option;
use super::monitor::Watch;
use crate::prelude::*;
use crate::term::Reference;

/// What ends an alias, besides `unalias`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alias {
    Explicit,
    /// The end of its monitor.
    WithMonitor,
    /// The end of its monitor, or the first message, which ends the monitor too.
    Reply,
}

impl Alias {
    #[inline]
    pub fn of_monitor(mode: Term<'_>) -> Option<Self> {
        match mode {
            atom!("explicit_unalias") => Some(Self::Explicit),
            atom!("demonitor") => Some(Self::WithMonitor),
            atom!("reply_demonitor") => Some(Self::Reply),
            _ => None,
        }
    }
}

impl Process {
    /// `None` if the alias is not active.
    pub(super) fn alias_takes_priority(&self, alias: u64) -> Option<bool> {
        let mut relations = self.actor.relations.borrow_mut();
        let watch = relations.watches.get_mut(alias)?;
        watch.alias.map(|_| watch.priority)
    }

    /// As [`Process::alias_takes_priority`], for a message, which may use the alias up.
    #[inline]
    pub(super) fn use_alias(&self, alias: u64) -> Option<bool> {
        let mut relations = self.actor.relations.borrow_mut();
        let watch = relations.watches.get_mut(alias)?;
        let Watch { subject, target, priority, .. } = *watch;
        if watch.alias? == Alias::Reply {
            relations.watches.remove(alias);
            drop(relations);
            Watch::withdraw(subject, target, alias);
        }
        Some(priority)
    }
}

fn alias<'p>(process: &'p Process, options: Term<'p>) -> NativeResult<'p> {
    let (mut mode, mut priority) = (Alias::Explicit, false);
    for_each_option(options, |option| {
        match option {
            atom!("explicit_unalias") => mode = Alias::Explicit,
            atom!("reply") => mode = Alias::Reply,
            atom!("priority") => priority = true,
            _ => return None,
        }
        Some(())
    })
    .or_badarg()?;
    let (id, target, alias) = (Reference::next_id(), Term::NIL, Some(mode));
    let watch = Watch { subject: None, target, alias, priority, has_owner: true, wording: None };
    process.actor.relations.borrow_mut().watches.add(id, watch);
    Ok(process.reference(process.own_reference(id, true)))
}

fn unalias<'p>(process: &'p Process, alias: Term<'p>) -> NativeResult<'p> {
    let Some(Reference { id, .. }) = alias.as_reference() else {
        return alias.is_reference().then_some(false.into()).or_badarg();
    };
    let watches = &mut process.actor.relations.borrow_mut().watches;
    let Some(watch) = watches.get_mut(id) else { return Ok(false.into()) };
    let was_active = watch.alias.take().is_some();
    if watch.subject.is_none() {
        watches.remove(id);
    }
    Ok(was_active.into())
}

natives! {
    leaf "erlang" "alias" 1 => alias;
    leaf "erlang" "unalias" 1 => unalias;
}
