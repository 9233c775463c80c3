//! Tracing: sessions, the flags of processes, the patterns of functions, and the messages that
//! tracers get.
//!
//! The VM reports events and the loader's probes report calls, both through traits that the first
//! native to ask for a trace installs. So only those natives link any of this.

#![forbid(unsafe_code)]

mod actions;
mod calls;
mod events;
mod flags;
mod meters;
mod natives;
mod patterns;
mod session;
mod tracee;

use joist_loader::probes::{self, Call};
use joist_term::code::Entry;
use joist_vm::prelude::*;
use joist_vm::trace::{self, Event, Outcome};

struct Hooks;

fn install() {
    trace::install(&Hooks);
    probes::install(&Hooks);
}

impl trace::Tracer for Hooks {
    fn note(&self, env: Env<'_>, event: Event<'_>) {
        events::note(env, event);
    }

    fn spawned(
        &self,
        parent: (Term<'_>, Option<Env<'_>>),
        child: Env<'_>,
        call: Term<'_>,
        is_linked: bool,
    ) {
        events::spawned(parent, child, call, is_linked);
    }

    fn flag_bits(&self, env: Env<'_>) -> usize {
        tracee::attachments(env).iter().fold(0, |bits, it| bits | it.flags.bits())
    }

    fn must_step(&self, env: Env<'_>) -> bool {
        calls::must_step(env)
    }

    fn intercept(
        &self,
        env: Env<'_>,
        entry: &'static Entry,
        arity: usize,
    ) -> Option<&'static Entry> {
        calls::is_observed(env).then(|| probes::intercept(env, entry, arity))?
    }

    fn returned<'p>(&self, env: Env<'p>, state: Term<'p>, outcome: Outcome<'p>) {
        calls::returned(env, state, outcome);
    }
}

impl probes::Observer for Hooks {
    fn observes(&self, env: Env<'_>) -> bool {
        calls::is_observed(env)
    }

    fn called<'p>(&self, env: Env<'p>, call: Call<'_, 'p>) {
        calls::called(env, call);
    }

    fn replaced(&self, module: Atom) {
        patterns::reset_module(module);
    }
}
