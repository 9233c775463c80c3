//! Who is told of trace events: a process, or a module whose NIFs implement `erl_tracer`.

use std::sync::{Arc, OnceLock};

use joist_term::foreign_reader;
use joist_vm::actor::{self, Pid};

use crate::prelude::*;

/// Calls the first of these NIFs that a module's current version has, and gives its answer if that
/// is an atom. `None` if the module is no tracer.
pub type Callback = fn(module: Atom, names: &[Atom], arguments: &[Term<'_>]) -> Option<Atom>;

/// Set by the first library that can be a tracer.
pub static CALLBACK: OnceLock<Callback> = OnceLock::new();

#[derive(Clone)]
pub enum Tracer {
    Process(Pid),
    /// With its state.
    Module(Atom, Arc<OwnedTerm>),
}

impl PartialEq for Tracer {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Process(this), Self::Process(other)) => this == other,
            (Self::Module(this, state), Self::Module(other, other_state)) => {
                this == other && state.term().identical(other_state.term())
            }
            _ => false,
        }
    }
}

impl Tracer {
    /// The parts are a pid, or a module and its state. `None` if they are neither.
    pub fn parse<'p>(heap: Heap<'p>, parts: &[Term<'_>]) -> Result<Option<Self>, Failure<'p>> {
        Ok(match *parts {
            [tracer] | [atom!("erl_tracer"), tracer] if tracer.is_port() => {
                return Err(Failure::unsupported(heap, "a port as a tracer"));
            }
            [tracer] | [atom!("erl_tracer"), tracer] => Pid::from_term(tracer).map(Self::Process),
            [module, state] => (module.as_atom())
                .filter(|&module| ask(module, &[], STATUS, state, atom!("undefined")).is_some())
                .map(|module| Self::Module(module, Arc::new(state.into()))),
            _ => None,
        })
    }

    /// The inverse of [`Tracer::term`].
    pub fn from_term(term: Term<'_>) -> Option<Self> {
        match term.as_array() {
            Some([module, state]) => Some(Self::Module(module.as_atom()?, Arc::new(state.into()))),
            None => Pid::from_term(term).map(Self::Process),
        }
    }

    pub fn term<'h>(&self, heap: Heap<'h>) -> Term<'h> {
        match self {
            Self::Process(pid) => pid.term(),
            Self::Module(module, state) => heap.tuple(&[*module, state.copy_to(heap)]),
        }
    }

    pub fn pid(&self) -> Option<Pid> {
        if let Self::Process(pid) = self { Some(*pid) } else { None }
    }

    /// Whether it goes on tracing that process, or any if it is `undefined`.
    pub fn is_active(&self, tracee: Term<'_>) -> bool {
        foreign_reader!(reader);
        match self {
            Self::Process(pid) => tracee == pid.term() || actor::is_alive(*pid),
            Self::Module(module, state) => ask(*module, &[], STATUS, reader.read(&**state), tracee)
                .is_some_and(|answer| answer != atom!("remove")),
        }
    }

    pub fn is_alive(&self) -> bool {
        self.is_active(atom!("undefined"))
    }

    /// Offers an event to a module, which gets the options only if it wants the event.
    pub fn offer<'h>(
        &self,
        [tag, tracee, term]: [Term<'h>; 3],
        options: impl FnOnce() -> Term<'h>,
    ) {
        let Self::Module(module, state) = self else { return };
        foreign_reader!(reader);
        let state = reader.read(&**state);
        let [enabled, trace] = callbacks_for(tag);
        let asked = if trace == atom!("trace_call") { atom!("call") } else { tag };
        if ask(*module, &[enabled], asked, state, tracee) == Some(atom!("trace")) {
            call(*module, &[trace, atom!("trace")], &[tag, state, tracee, term, options()]);
        }
    }
}

const STATUS: Atom = atom!("trace_status");

fn call(module: Atom, names: &[Atom], arguments: &[Term<'_>]) -> Option<Atom> {
    CALLBACK.get()?(module, names, arguments)
}

fn ask(module: Atom, own: &[Atom], tag: Term<'_>, state: Term<'_>, who: Term<'_>) -> Option<Atom> {
    call(module, &[own, &[atom!("enabled")]].concat(), &[tag, state, who])
}

/// What a module may have for one kind of event, in place of `enabled/3` and `trace/5`.
fn callbacks_for(tag: Term<'_>) -> [Atom; 2] {
    match tag {
        atom!("seq_trace") => [atom!("enabled"), atom!("trace")],
        atom!("call") | atom!("return_to") | atom!("return_from") | atom!("exception_from") => {
            [atom!("enabled_call"), atom!("trace_call")]
        }
        atom!("send") | atom!("send_to_non_existing_process") => {
            [atom!("enabled_send"), atom!("trace_send")]
        }
        atom!("receive") => [atom!("enabled_receive"), atom!("trace_receive")],
        atom!("in") | atom!("out") | atom!("out_exited") => {
            [atom!("enabled_running_procs"), atom!("trace_running_procs")]
        }
        atom!("gc_minor_start")
        | atom!("gc_minor_end")
        | atom!("gc_major_start")
        | atom!("gc_major_end") => {
            [atom!("enabled_garbage_collection"), atom!("trace_garbage_collection")]
        }
        _ => [atom!("enabled_procs"), atom!("trace_procs")],
    }
}
