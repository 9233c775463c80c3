//! The log of frames that instrumented code writes to standard error, so that the conformance
//! suites can compare what the backends do and not only what they print.
//!
//! A line has the process, the event, and the newest frames with their resume and handler indices
//! and their live terms. It holds no address, so it is the same on every target. Of each kind of
//! event only the first few and the powers of ten get a line; the digest covers them all.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::OnceLock;

use joist_abi::code::Entry;
use joist_abi::context::INLINE_REGISTERS;
use joist_abi::service::TraceEvent;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::exception::{self, Site, trace};
use crate::prelude::*;
use crate::process::frames::Frame;
use crate::process::label::{Label, live_registers};
use crate::process::{self, Stop};
use crate::services::services;

const FIRST_EVENTS: u64 = 12;
const NEWEST_FRAMES: usize = 8;
const ODD_NUMBER: u64 = 0x9E37_79B9_7F4A_7C15;

/// The events that the runtime logs itself. Instrumented code reports the others.
#[derive(Clone, Copy)]
pub(crate) enum Event {
    /// A return that is a safe point, which generated code leaves to the runtime.
    Return,
    Raise,
    Unwound,
    Stopped(Stop),
}

/// Only instrumented code sets this, so the linker drops the log from other programs.
static OBSERVER: OnceLock<fn(Env<'_>, Event)> = OnceLock::new();

#[inline(always)]
pub(crate) fn note(env: Env<'_>, event: Event) {
    if let Some(observe) = OBSERVER.get() {
        observe(env, event);
    }
}

#[derive(Default)]
struct Log {
    /// Keyed by the address of each live process.
    histories: FxHashMap<usize, History>,
    processes: usize,
    /// The native stack's address at the last call of each entry, keyed by thread and entry.
    native_depths: FxHashMap<(usize, usize), usize>,
}

struct History {
    number: usize,
    counts: BTreeMap<&'static str, u64>,
    digest: u64,
}

static LOG: Mutex<Option<Log>> = Mutex::new(None);

fn print(line: String) {
    // A failed write shows up as a mismatch when the logs are compared.
    _ = std::io::stderr().write_all(format!("frames: {line}\n").as_bytes());
}

fn address(env: Env<'_>) -> usize {
    std::ptr::from_ref(env.process()) as usize
}

impl Log {
    fn history(&mut self, env: Env<'_>) -> &mut History {
        self.histories.entry(address(env)).or_insert_with(|| {
            self.processes += 1;
            History { number: self.processes, counts: BTreeMap::new(), digest: 0 }
        })
    }

    fn record(&mut self, env: Env<'_>, kind: &'static str, detail: impl FnOnce() -> String) {
        let history = self.history(env);
        let count = history.counts.entry(kind).or_default();
        *count += 1;
        let (count, reductions) = (*count, env.process().heap.reductions_left());
        let resume =
            env.process().frames().next().map_or(0, |frame| frame.continuation.label.resume);
        for number in [count, reductions as u64, env.process().stack_words() as u64, resume.into()]
        {
            history.digest = (history.digest.rotate_left(5) ^ number).wrapping_mul(ODD_NUMBER);
        }
        if count <= FIRST_EVENTS || count == 10_u64.pow(count.ilog10()) {
            let (number, detail, frames) = (history.number, detail(), frames(env));
            print(format!("p{number} {kind} #{count}{detail}, {reductions} left{frames}"));
        }
    }

    fn exit(&mut self, env: Env<'_>, detail: String) {
        self.record(env, "exit", || detail);
        if let Some(History { number, counts, digest }) = self.histories.remove(&address(env)) {
            print(format!("p{number} totals {counts:?}"));
            print(format!("p{number} digest {digest:X}"));
        }
    }

    /// Erlang code never calls Erlang code natively, so an entry is always at one native depth.
    fn check_native_depth(&mut self, entry: usize) {
        thread_local!(static THREAD: u8 = const { 0 });
        let thread = THREAD.with(|place| std::ptr::from_ref(place) as usize);
        let depth = std::ptr::from_ref(std::hint::black_box(&entry)) as usize;
        if self.native_depths.insert((thread, entry), depth).is_some_and(|last| last != depth) {
            print("the native stack has moved".into());
        }
    }
}

fn frames(env: Env<'_>) -> String {
    let newest: Vec<_> = env.process().frames().take(NEWEST_FRAMES).map(describe).collect();
    let run = |equal: &[String]| match equal.len() {
        1 => format!(" | {}", equal[0]),
        count => format!(" | {count} of {}", equal[0]),
    };
    let text: String = newest.chunk_by(PartialEq::eq).map(run).collect();
    match env.process().frames().skip(NEWEST_FRAMES).count() {
        0 => text,
        older => format!("{text} | {older} more"),
    }
}

fn describe(frame: Frame) -> String {
    let label = &frame.continuation.label;
    // SAFETY: this word is zero or the address of a static site.
    let Some(site) = (unsafe { (frame.continuation.site as *const Site).as_ref() }) else {
        return if frame.handler().is_some() { "bottom" } else { "runtime" }.into();
    };
    let mut roots = Vec::new();
    // SAFETY: a live slot holds a term.
    frame.for_each_live_slot(|slot| roots.push(unsafe { Term::from_word(*slot) }));
    let (name, arity) = (Term::immediate(trace::scope(site).name), trace::scope(site).arity);
    let handler = frame.handler().map_or(String::new(), |it| format!(" handler {}", it.resume));
    format!("{name}/{arity} resume {}{handler} {roots:?}", label.resume)
}

fn name(entry: &Label) -> Term<'static> {
    // SAFETY: generated code reports only labels that begin an entry.
    Term::immediate(unsafe { &*std::ptr::from_ref(entry).cast::<Entry<usize>>() }.name)
}

/// The registers that are live at a label.
fn registers(env: Env<'_>, label: &Label) -> String {
    let live = live_registers(label).min(INLINE_REGISTERS);
    // SAFETY: these registers are live.
    let terms = (0..live).map(|index| unsafe { env.register(index) }.to_string());
    format!("({})", terms.collect::<Vec<_>>().join(", "))
}

fn result(env: Env<'_>) -> Term<'_> {
    // SAFETY: at a return the first register is live.
    unsafe { env.register(0) }
}

fn exception(env: Env<'_>) -> String {
    let (class, reason, _) = exception::last(env);
    format!(" {}:{reason}", class.atom())
}

fn observe(env: Env<'_>, event: Event) {
    let mut log = LOG.lock();
    let log = log.get_or_insert_default();
    match event {
        Event::Return => log.record(env, "return", || format!(" {}", result(env))),
        Event::Raise => log.record(env, "raise", || exception(env)),
        Event::Unwound => log.record(env, "unwind", String::new),
        Event::Stopped(Stop::Preempted) => log.record(env, "yield", || {
            let label = env.process().resume_at();
            let function = env.process().next_entry().filter(|entry| entry.as_closure().is_none());
            let name = function.map_or(String::new(), |entry| entry.name().to_string());
            format!(" {name}{}", registers(env, label))
        }),
        Event::Stopped(Stop::Suspended) => log.record(env, "wait", String::new),
        Event::Stopped(Stop::Returned) => log.exit(env, format!(" {}", process::result(env))),
        Event::Stopped(Stop::Raised) => log.exit(env, exception(env)),
        Event::Stopped(_) => log.exit(env, " at a limit".into()),
    }
}

fn report(env: Env<'_>, event: usize, address: usize) {
    OBSERVER.get_or_init(|| observe);
    // SAFETY: generated code passes a static label.
    let label = unsafe { &*(address as *const Label) };
    let mut log = LOG.lock();
    let log = log.get_or_insert_default();
    if event == TraceEvent::Enter as usize {
        log.check_native_depth(address);
        log.record(env, "enter", || format!(" {}{}", name(label), registers(env, label)));
    } else if event == TraceEvent::Return as usize {
        log.record(env, "return", || format!(" {}", result(env)));
    } else {
        log.record(env, "tail call", || format!(" from {}", name(label)));
    }
}

services! {
    words "trace"(env, event, label) => report(env, event, label);
}
