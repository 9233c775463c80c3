//! Trace sessions, each with flags and patterns of its own. `erlang:trace/3` uses the legacy one.

use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock};

use joist_bifs::for_tracing::Tracer;
use joist_bifs::for_tracing::system_monitor::LEGACY_SESSION as LEGACY_ID;
use joist_vm::actor::{Pid, system_monitor};
use joist_vm::prelude::*;
use joist_vm::{scheduler, trace};
use parking_lot::RwLock;

use crate::flags::Flags;
use crate::patterns::{self, Pattern, Spec};

pub struct Session {
    name: Atom,
    /// `default` for the legacy session, and otherwise a number.
    pub id: Term<'static>,
    /// Without one, each request names its tracer or means its caller.
    pub tracer: Option<Tracer>,
    is_alive: AtomicBool,
    pub settings: RwLock<Settings>,
}

pub struct Settings {
    pub new_processes: Option<(Flags, Tracer)>,
    /// Which messages are traced, if any.
    pub send: Option<Spec>,
    pub receive: Option<Spec>,
    pub on_load: Pattern,
}

/// The live ones, oldest first.
static SESSIONS: LazyLock<RwLock<Vec<Arc<Session>>>> =
    LazyLock::new(|| RwLock::new(vec![Session::new(atom!("legacy"), LEGACY_ID, None)]));

pub fn legacy() -> Arc<Session> {
    SESSIONS.read()[0].clone()
}

pub fn all() -> Vec<Arc<Session>> {
    SESSIONS.read().clone()
}

pub fn with_id(id: Term<'_>) -> Option<Arc<Session>> {
    SESSIONS.read().iter().find(|session| session.id == id).cloned()
}

/// Has messages come with their senders as long as any session has a pattern that may ask.
pub fn ask_for_senders() {
    let may_ask = |session: &Arc<Session>| {
        session.settings.read().receive.as_ref().is_some_and(|spec| spec.term() != Term::NIL)
    };
    // The exclusive lock keeps an older answer from overwriting a newer.
    let sessions = SESSIONS.write();
    trace::set_senders_wanted(sessions.iter().any(may_ask));
}

/// The resource in a session's handle. The session ends with its last handle.
struct StrongReference(Arc<Session>);

impl Drop for StrongReference {
    fn drop(&mut self) {
        // Whoever drops a term may hold a lock that the patterns need.
        let session = self.0.clone();
        if session.is_alive() {
            scheduler::spawn_blocking(move || _ = session.destroy());
        }
    }
}

/// Gives the handle of a new session.
pub fn create(heap: Heap<'_>, name: Atom, tracer: Option<Tracer>) -> Term<'_> {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    let session = Session::new(name, Term::count(NEXT.fetch_add(1, AcqRel)), tracer);
    SESSIONS.write().push(session.clone());
    let weak = session.weak_handle(heap);
    heap.tuple(&[heap.new_resource(StrongReference(session), size_of::<Session>()), weak])
}

/// The session of a handle. That of a strong one may have been destroyed.
pub fn of_handle(handle: Term<'_>) -> Option<Arc<Session>> {
    let [first, second] = handle.as_array()?;
    let (session, weak) = match first.as_resource::<StrongReference>() {
        Some(strong) => (strong.0.clone(), second),
        None => (with_id(second).filter(|session| session.id != LEGACY_ID)?, handle),
    };
    (weak.as_array() == Some([session.name, session.id])).then_some(session)
}

impl Session {
    fn new(name: Atom, id: Term<'static>, tracer: Option<Tracer>) -> Arc<Self> {
        let (send, receive) = (Some(Spec::default()), Some(Spec::default()));
        let settings = Settings { new_processes: None, send, receive, on_load: Pattern::default() };
        Arc::new(Self { name, id, tracer, is_alive: true.into(), settings: settings.into() })
    }

    /// Its own tracer, or else the process that asks.
    pub fn tracer_or(&self, caller: Pid) -> Tracer {
        self.tracer.clone().unwrap_or(Tracer::Process(caller))
    }

    pub fn weak_handle<'h>(&self, heap: Heap<'h>) -> Term<'h> {
        heap.tuple(&[self.name, self.id])
    }

    pub fn is_alive(&self) -> bool {
        self.is_alive.load(Acquire)
    }

    /// Gives `false` if it was destroyed already. Each process drops its flags when it next looks.
    pub fn destroy(&self) -> bool {
        let was_alive = self.is_alive.swap(false, AcqRel);
        if was_alive {
            SESSIONS.write().retain(|session| session.id != self.id);
            patterns::remove_session(self);
            system_monitor::set(self.id, None);
            ask_for_senders();
        }
        was_alive
    }
}
