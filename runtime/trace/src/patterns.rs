//! Which functions are traced, and how, in each session.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock};

use joist_bifs::for_tracing::Tracer;
use joist_loader::probes;
use joist_vm::code::registry;
use joist_vm::prelude::*;
use joist_vm::trace;
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use crate::meters::{Meter, Quantity};
use crate::session::{self, Session};

/// The source of a valid match specification, or `[]` for one that matches all.
pub type Spec = Arc<OwnedTerm>;

/// How one session traces one function. A global pattern has nothing else.
#[derive(Clone, Default)]
pub struct Pattern {
    pub global: Option<Spec>,
    pub local: Option<Spec>,
    pub meta: Option<(Tracer, Spec)>,
    /// By [`Quantity`].
    pub meters: [Option<Arc<Meter>>; 3],
}

impl Pattern {
    pub fn is_empty(&self) -> bool {
        self.global.is_none()
            && self.local.is_none()
            && self.meta.is_none()
            && self.meters.iter().all(Option::is_none)
    }

    fn concerns_all_processes(&self) -> bool {
        self.meta.is_some() || self.meters[Quantity::Count as usize].is_some()
    }
}

/// What `trace_pattern` is asked to do to a pattern.
#[derive(Clone)]
pub struct Edit {
    pub verb: Verb,
    pub parts: Parts,
}

#[derive(Clone)]
pub enum Verb {
    Set(Spec),
    Clear,
    Restart,
    Pause,
}

/// With none of them, the global part is meant.
#[derive(Clone, Default, PartialEq)]
pub struct Parts {
    pub local: bool,
    /// With its tracer.
    pub meta: Option<Tracer>,
    pub meters: [bool; 3],
}

impl Parts {
    pub fn is_global(&self) -> bool {
        *self == Self::default()
    }
}

impl Edit {
    pub fn apply(&self, pattern: &mut Pattern, is_exported: bool) {
        let spec = match &self.verb {
            Verb::Set(spec) => Some(spec.clone()),
            Verb::Clear => None,
            Verb::Restart | Verb::Pause => Some(Spec::default()),
        };
        match (self.parts.is_global(), spec) {
            (true, None) => pattern.global = None,
            (true, spec) => {
                *pattern = Pattern { global: spec.filter(|_| is_exported), ..Pattern::default() }
            }
            (false, spec) => {
                pattern.global.take_if(|_| spec.is_some());
                if let Some(tracer) = self.parts.meta.clone() {
                    pattern.meta = spec.clone().map(|spec| (tracer, spec));
                }
                if self.parts.local {
                    pattern.local = spec;
                }
                let meters = pattern.meters.iter_mut().zip(self.parts.meters);
                meters.filter(|it| it.1).for_each(|it| self.apply_to_meter(it.0));
            }
        }
    }

    fn apply_to_meter(&self, meter: &mut Option<Arc<Meter>>) {
        match self.verb {
            Verb::Set(_) => *meter = Some(Arc::default()),
            Verb::Clear => *meter = None,
            Verb::Restart => *meter = meter.as_ref().map(|_| Arc::default()),
            Verb::Pause => _ = meter.as_ref().inspect(|meter| meter.is_paused.store(true, Relaxed)),
        }
    }
}

/// A module, a name and an arity. `None` stands for any.
#[derive(Clone, Copy)]
pub struct Selection(pub Option<Atom>, pub Option<Atom>, pub Option<usize>);

/// A function's pattern in each session that has one.
pub type Patterns = Arc<[(Arc<Session>, Pattern)]>;

type Table = FxHashMap<Atom, FxHashMap<(Atom, usize), Patterns>>;

static TABLE: LazyLock<RwLock<Table>> = LazyLock::new(RwLock::default);
/// Held from a change of the table until the loader has been told of it.
static CHANGING: Mutex<()> = Mutex::new(());
static GENERATION: AtomicUsize = AtomicUsize::new(0);
static CONCERNS_ALL_PROCESSES: AtomicBool = AtomicBool::new(false);

/// It grows with every change.
pub fn generation() -> usize {
    GENERATION.load(Acquire)
}

/// Whether any pattern applies even to a process without the flag `call`.
pub fn concerns_all_processes() -> bool {
    CONCERNS_ALL_PROCESSES.load(Acquire)
}

pub fn of(module: Atom, name: Atom, arity: usize) -> Option<Patterns> {
    TABLE.read().get(&module)?.get(&(name, arity)).cloned()
}

fn change(action: impl FnOnce(&mut Table)) {
    let _changing = CHANGING.lock();
    let mut table = TABLE.write();
    action(&mut table);
    table.retain(|_, functions| {
        functions.retain(|_, patterns| !patterns.is_empty());
        !functions.is_empty()
    });
    let modules: Vec<_> = table.keys().copied().collect();
    let mut patterns = table.values().flat_map(|it| it.values()).flat_map(|it| it.iter());
    let concerns_all = patterns.any(|(_, pattern)| pattern.concerns_all_processes());
    drop(table);

    let is_any = !modules.is_empty();
    probes::watch(modules);
    CONCERNS_ALL_PROCESSES.store(concerns_all, Release);
    GENERATION.fetch_add(1, AcqRel);
    trace::set_calls_watched(is_any);
}

fn update(patterns: &mut Patterns, session: &Arc<Session>, action: impl FnOnce(&mut Pattern)) {
    let mut all = patterns.to_vec();
    let own = all.extract_if(.., |(owner, _)| owner.id == session.id).next();
    let mut pattern = own.map(|own| own.1).unwrap_or_default();
    action(&mut pattern);
    if !pattern.is_empty() && session.is_alive() {
        all.push((session.clone(), pattern));
    }
    *patterns = all.into();
}

/// Gives how many functions it applies to. It may read the file of each module.
pub fn edit(session: &Arc<Session>, selection: Selection, edit: &Edit) -> usize {
    let Selection(module, name, arity) = selection;
    probes::load_preloaded();
    let mut selected = Vec::new();
    for module in module.map_or_else(|| registry().loaded(), |module| vec![module]) {
        let is_selected = |function: &(Atom, usize, bool)| {
            name.is_none_or(|it| it == function.0) && arity.is_none_or(|it| it == function.1)
        };
        let functions = probes::functions(module).into_iter().filter(is_selected);
        selected.extend(functions.map(|function| (module, function)));
    }
    change(|table| {
        for &(module, (name, arity, is_exported)) in &selected {
            let patterns = table.entry(module).or_default().entry((name, arity)).or_default();
            update(patterns, session, |pattern| edit.apply(pattern, is_exported));
        }
    });
    selected.iter().filter(|(_, function)| function.2 || !edit.parts.is_global()).count()
}

pub fn remove_session(session: &Session) {
    change(|table| {
        for patterns in table.values_mut().flat_map(|functions| functions.values_mut()) {
            *patterns = patterns.iter().filter(|it| it.0.id != session.id).cloned().collect();
        }
    });
}

/// A module's new code has only the patterns that the sessions set for `on_load`.
pub fn reset_module(module: Atom) {
    let on_load = |session: Arc<Session>| {
        let pattern = session.settings.read().on_load.clone();
        (!pattern.is_empty()).then_some((session, pattern))
    };
    let wanted: Vec<_> = session::all().into_iter().filter_map(on_load).collect();
    if wanted.is_empty() && !TABLE.read().contains_key(&module) {
        return;
    }
    let functions = if wanted.is_empty() { Vec::new() } else { probes::functions(module) };
    change(|table| {
        let new = table.entry(module).insert_entry(FxHashMap::default()).into_mut();
        for (name, arity, is_exported) in functions {
            for (session, model) in &wanted {
                update(new.entry((name, arity)).or_default(), session, |pattern| {
                    let global = model.global.clone().filter(|_| is_exported);
                    let meters =
                        model.meters.each_ref().map(|it| it.as_ref().map(|_| Arc::default()));
                    *pattern = Pattern { global, meters, ..model.clone() };
                });
            }
        }
    });
}
