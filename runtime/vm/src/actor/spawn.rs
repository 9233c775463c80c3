//! Creates processes. A child is fully set up, with its link and monitor, before it can run.

use joist_term::Reference;

use super::monitor::{self, MonitorOptions, Subject};
use super::options::{self, Options};
use super::table::{self, Owned};
use super::{Actor, Pid, Priority, link, report};
use crate::code::{MAX_ARITY, call, find_entry};
use crate::prelude::*;
use crate::process::Pinned;
use crate::trace;

const SPAWN_REDUCTIONS: usize = 10;

/// The first call of a new process.
#[derive(Clone, Copy)]
pub enum Start<'p> {
    Fun(Term<'p>),
    Apply { module: Atom, name: Atom, arguments: Term<'p>, arity: usize },
}

impl<'p> Start<'p> {
    /// `{Module, Function, Arguments}`.
    #[cold]
    pub fn term(self, env: Env<'p>) -> Term<'p> {
        env.tuple(&match self {
            Self::Fun(fun) => [atom!("erlang"), atom!("apply"), env.list([fun, Term::NIL])],
            Self::Apply { module, name, arguments, .. } => [module, name, arguments],
        })
    }
}

#[derive(Default)]
pub struct SpawnOptions<'p> {
    /// If there is a link, whether its exit message has priority.
    pub link: Option<bool>,
    pub monitor: Option<MonitorOptions<'p>>,
    pub priority: Priority,
    pub options: Option<Box<Options>>,
}

/// A process without a parent, not yet scheduled, which starts with the step that `first` gives.
pub fn orphan(
    group_leader: Pid,
    first: impl for<'p> FnOnce(Env<'p>) -> StepResult<'p>,
) -> Option<Owned> {
    let process = Pinned::new(Actor { group_leader: group_leader.into(), ..Actor::default() });
    options::changed_defaults().inspect(|options| options::apply(&process, *options));
    let mut owned = table::insert(process)?;
    owned.process_mut().begin(first);
    Some(owned)
}

/// Gives the child, not yet scheduled, and the reference of its monitor. `None` if there are too
/// many processes.
#[inline]
pub fn child<'p>(
    parent: Env<'p>,
    start: Start<'p>,
    spawn: &SpawnOptions<'p>,
) -> Option<(Owned, Option<Reference>)> {
    let made = unreported_child(parent, start, spawn)?;
    if let Some(tracer) = trace::tracer() {
        let (from, is_linked) = ((parent.pid().term(), Some(parent)), spawn.link.is_some());
        made.0.enter(|child| tracer.spawned(from, child, start.term(parent), is_linked));
    }
    Some(made)
}

/// As [`child`], but the caller tells the tracer.
#[inline]
pub fn unreported_child<'p>(
    parent: Env<'p>,
    start: Start<'p>,
    spawn: &SpawnOptions<'p>,
) -> Option<(Owned, Option<Reference>)> {
    parent.charge(SPAWN_REDUCTIONS);
    let initial_call = match start {
        Start::Fun(_) => None,
        Start::Apply { module, name, arity, .. } => {
            Some(find_entry(module, name, arity.min(MAX_ARITY)))
        }
    };
    let mut child = Pinned::new(Actor {
        parent: Some(parent.pid()).into(),
        group_leader: parent.actor().group_leader.clone(),
        priority: spawn.priority.into(),
        initial_call,
        ..Actor::default()
    });
    if child.actor.group_leader.get() == Pid::ELSEWHERE {
        child.actor.set_group_leader(parent.group_leader());
    }
    child.begin(|child| match start {
        Start::Fun(fun) => call::call_fun(child, child.copy(fun), &[]),
        Start::Apply { module, name, arguments, .. } => {
            call::apply(child, module, name, child.copy(arguments))
        }
    });
    if let Some(options) = spawn.options.as_deref().copied().or_else(options::changed_defaults) {
        options::apply(&child, options);
        // Collect now if `apply` asked to, so that the heap starts at `min_heap_size`.
        child.heap.wanted_collection().into_iter().for_each(|kind| child.collect(kind));
    }
    let Some(child) = table::insert(child) else {
        report::log_error(parent, "Too many processes~n", &[]);
        return None;
    };
    let (pid, actor) = (child.pid(), &child.process().actor);
    if let Some(priority) = spawn.link {
        link::activate(parent.actor(), pid.into(), priority);
        link::activate(actor, parent.pid().into(), false);
    }
    let reference = spawn.monitor.map(|options| {
        let reference =
            monitor::add(parent, Subject::Process, Some(pid.into()), pid.term(), options);
        actor.relations().monitored_by.add(reference.id, parent.pid());
        reference
    });
    Some((child, reference))
}
