//! Shows calls to an [`Observer`], with no hook in compiled code.
//!
//! Each function has a *traced variant*: bytecode, made on demand, whose local calls go through
//! probes and whose calls of natives are real calls. An observed process runs that variant of a
//! *watched* module, and any other process its usual code.
//!
//! The cells and lambdas of a watched module lead to its probes. That misses a process which is
//! in the module already, and every call of a module that has no cells. For those the process runs
//! in steps, and [`intercept`] diverts it at each entry.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, OnceLock, Weak};

use joist_interpreter::Function;
use joist_term::code::Entry;
use joist_vm::code::{program, usage};
use joist_vm::prelude::*;
use joist_vm::trace::{self, Frame, Probe};
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use crate::code::{Code, Key};
use crate::modules;
pub use crate::modules::load_preloaded;
use crate::translate::{Bytecode, Variant};

pub trait Observer: Sync {
    /// Whether the process's calls are of interest.
    fn observes(&self, env: Env<'_>) -> bool;

    /// An observed process calls a function of a watched module.
    fn called<'p>(&self, env: Env<'p>, call: Call<'_, 'p>);

    /// The module has new code, which is not watched, or none.
    fn replaced(&self, module: Atom);
}

#[derive(Clone, Copy)]
pub struct Call<'a, 'p> {
    pub module: Atom,
    pub name: Atom,
    pub arguments: &'a [Term<'p>],
    pub is_remote: bool,
}

static OBSERVER: OnceLock<&'static dyn Observer> = OnceLock::new();
static WATCHED: RwLock<Vec<Atom>> = RwLock::new(Vec::new());
/// Whether a watched module is called without cells. Any code may then have a copy of it inside,
/// so an observed process runs the traced variant of all that it calls.
static IS_ALL_DIVERTED: AtomicBool = AtomicBool::new(false);

/// Only the first call takes effect.
pub fn install(observer: &'static dyn Observer) {
    OBSERVER.get_or_init(|| observer);
}

pub(crate) fn note_replaced(module: Atom) {
    OBSERVER.get().inspect(|observer| observer.replaced(module));
}

/// The name and arity of each function in the module's current code, and whether it is exported.
pub fn functions(module: Atom) -> Vec<(Atom, usize, bool)> {
    let Some(code) = modules::current(module) else { return Vec::new() };
    let keys = code.probes.keys(&code).iter();
    keys.map(|&(name, arity)| (name, arity, code.is_exported(name, arity))).collect()
}

pub fn has_function(module: Atom, name: Atom, arity: usize) -> bool {
    modules::current(module).is_some_and(|code| code.probes.has_function(&code, (name, arity)))
}

/// The module `joist` only declares the natives beneath the language and the boot. It takes
/// patterns, as profilers expect of every loaded module, but its calls are never shown.
fn is_shown(module: Atom) -> bool {
    module != atom!("joist")
}

fn current(module: Atom) -> Option<Arc<Code>> {
    modules::current(module).filter(|_| is_shown(module))
}

/// Makes these the watched modules.
pub fn watch(mut wanted: Vec<Atom>) {
    wanted.retain(|&module| is_shown(module));
    let mut watched = WATCHED.write();
    wanted.sort_unstable_by_key(|module| module.word());
    let is_wanted =
        |module: Atom| wanted.binary_search_by_key(&module.word(), |it| it.word()).is_ok();
    modules::change(|table| {
        for &module in watched.iter().chain(&wanted) {
            let versions = table.of(module);
            let is_wrong = |code: &&Arc<Code>| code.probes.is_watched() != is_wanted(module);
            if let Some(code) = versions.current.as_ref().filter(is_wrong) {
                modules::note_use(module);
                code.probes.set_watched(is_wanted(module));
                code.unbind_lambdas();
                versions.unbind_cells(module);
            }
        }
    });
    let is_all_diverted = wanted.iter().any(|&module| is_fixed(module))
        || program::natives().iter().any(|native| is_wanted(native.name().0));
    IS_ALL_DIVERTED.store(is_all_diverted, Release);
    *watched = wanted;
}

fn is_fixed(module: Atom) -> bool {
    program::module(module).is_some_and(program::Module::is_fixed)
}

/// Whether an observed process could come to a watched function without passing a probe. Once that
/// is not so, it stays that way while the process is observed and the same modules are watched.
pub fn can_bypass(env: Env<'_>) -> bool {
    let is_in_plain_code = |&module: &Atom| {
        let Some(code) = current(module) else { return false };
        usage::is_paused_in_module(env, module, |label| !code.probes.has_label(label))
    };
    IS_ALL_DIVERTED.load(Acquire) || WATCHED.read().iter().any(is_in_plain_code)
}

/// The probe to go to in place of the plain code at whose entry an observed process has stopped.
pub fn intercept(env: Env<'_>, entry: &'static Entry, arity: usize) -> Option<&'static Entry> {
    let (module, name) = (entry.module(), entry.name());
    // On OTP this is an instruction, and no call.
    let is_apply = (module, name) == (atom!("erlang"), atom!("apply"));
    let code = current(module).filter(|code| code.probes.is_diverted() && !is_apply)?;
    // Old code is left alone, and so is the traced variant.
    let is_current = code.has_entry(entry) || (code.built_in.is_some() && code.is_compiled(entry));
    if !is_current || !code.probes.has_function(&code, (name, arity)) {
        return None;
    }
    let is_called_from_inside = || match trace::frames(env).next() {
        Some(Frame::Call { function, label, .. }) => {
            function[0] == module && !code.probes.has_label(label)
        }
        _ => false,
    };
    // Where there are cells, a remote call has come through one.
    let is_remote = is_fixed(module) && code.is_exported(name, arity) && !is_called_from_inside();
    Some(if is_remote { code.remote_probe(name, arity) } else { code.local_probe(name, arity) })
}

/// The part of a module's version that is for tracing.
#[derive(Default)]
pub(crate) struct Probes {
    is_watched: AtomicBool,
    /// In the order of their names' words.
    keys: OnceLock<Vec<Key>>,
    functions: RwLock<FxHashMap<Key, Probed>>,
    /// The traced variants of a verified module, until their first call.
    pub verified: Mutex<Option<FxHashMap<Key, Bytecode>>>,
}

struct Probed {
    local: Box<Probe>,
    remote: Box<Probe>,
    target: Arc<Target>,
}

/// Where a function's probes lead.
struct Target {
    code: Weak<Code>,
    key: Key,
    plain: OnceLock<&'static Entry>,
    traced: OnceLock<Option<Box<Function>>>,
}

impl Probes {
    pub fn is_watched(&self) -> bool {
        self.is_watched.load(Acquire)
    }

    /// The caller holds the modules' lock, and unbinds the cells and the lambdas.
    pub fn set_watched(&self, is_watched: bool) {
        self.is_watched.store(is_watched, Release);
    }

    fn is_diverted(&self) -> bool {
        self.is_watched() || IS_ALL_DIVERTED.load(Acquire)
    }

    fn keys(&self, code: &Code) -> &[Key] {
        self.keys.get_or_init(|| {
            let mut keys = code.function_keys();
            keys.sort_unstable_by_key(|&(name, arity)| (name.word(), arity));
            keys
        })
    }

    fn has_function(&self, code: &Code, (name, arity): Key) -> bool {
        let keys = self.keys(code);
        keys.binary_search_by_key(&(name.word(), arity), |key| (key.0.word(), key.1)).is_ok()
    }

    /// Whether a label is that of a probe, or in a traced variant.
    pub fn has_label(&self, address: usize) -> bool {
        self.functions.read().values().any(|Probed { local, remote, target }| {
            [local, remote].iter().any(|probe| &raw const ***probe as usize == address)
                || target.has_label(address)
        })
    }
}

impl Code {
    /// A module calls its own natives as it does any other's.
    pub(crate) fn local_probe(self: &Arc<Self>, name: Atom, arity: usize) -> &'static Entry {
        let native = program::native(self.name, name, arity);
        self.probe((name, arity), native.is_some() && self.is_exported(name, arity))
    }

    pub(crate) fn remote_probe(self: &Arc<Self>, name: Atom, arity: usize) -> &'static Entry {
        self.probe((name, arity), true)
    }

    fn probe(self: &Arc<Self>, key: Key, is_remote: bool) -> &'static Entry {
        let entry = |probed: &Probed| {
            // SAFETY: the probes are dropped with this version, whose own rule that is.
            unsafe { if is_remote { probed.remote.entry() } else { probed.local.entry() } }
        };
        let known = self.probes.functions.read().get(&key).map(entry);
        known.unwrap_or_else(|| {
            entry(
                self.probes.functions.write().entry(key).or_insert_with(|| Probed::new(self, key)),
            )
        })
    }

    /// Whether an entry of the module is the build's: no version has it from the loader.
    fn is_compiled(&self, entry: &Entry) -> bool {
        let is_from = |code: &Arc<Self>| {
            let is_traced = |probed: &Probed| probed.target.has_label(entry.address());
            let key = (entry.name(), entry.arity());
            code.has_entry(entry) || code.probes.functions.read().get(&key).is_some_and(is_traced)
        };
        modules::read(self.name, |versions| versions.all().any(is_from).then_some(())).is_none()
    }
}

impl Probed {
    fn new(code: &Arc<Code>, key: Key) -> Self {
        let (plain, traced) = Default::default();
        let target = Arc::new(Target { code: Arc::downgrade(code), key, plain, traced });
        let [local, remote] = [false, true].map(|is_remote| {
            let target = target.clone();
            let action: trace::ProbeAction =
                Box::new(move |env, arguments| target.enter(env, arguments, is_remote));
            Probe::new(code.name, key.0, key.1 as u8, action)
        });
        Self { local, remote, target }
    }
}

impl Target {
    fn enter<'p>(&self, env: Env<'p>, arguments: &[Term<'p>], is_remote: bool) -> &'static Entry {
        let code = self.code.upgrade().expect("a probe is part of its code");
        let (name, arity) = self.key;
        let observer = OBSERVER.get().filter(|it| code.probes.is_diverted() && it.observes(env));
        if let Some(observer) = observer.filter(|_| code.probes.is_watched()) {
            observer.called(env, Call { module: code.name, name, arguments, is_remote });
        }
        match observer.and_then(|_| self.traced.get_or_init(|| self.translate(&code)).as_ref()) {
            // SAFETY: the function is dropped with its version, whose own rule that is.
            Some(traced) => unsafe { traced.entry() },
            None => self.plain.get_or_init(|| code.function(name, arity)),
        }
    }

    fn translate(&self, code: &Code) -> Option<Box<Function>> {
        let (bytecode, weak) = (code.traced_bytecode(self.key)?, self.code.clone());
        let link = move |entry: &Entry| {
            let code = weak.upgrade().expect("a function is part of its code");
            code.link_bytecode(&bytecode, entry, Variant::Traced)
        };
        Some(Function::new(code.name, self.key.0, self.key.1 as u8, Box::new(link)))
    }

    fn has_label(&self, address: usize) -> bool {
        self.traced.get().and_then(Option::as_ref).is_some_and(|it| it.has_label(address))
    }
}
