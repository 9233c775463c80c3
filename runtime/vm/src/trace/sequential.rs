//! Sequential tracing: a token passes from process to process with their messages, exits and
//! spawns, and one tracer hears of each step.
//!
//! A process that has ever had a token counts as traced, so others pay no test of their own.

use std::cell::{Cell, RefMut};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use joist_term::foreign_reader;
use parking_lot::RwLock;

use crate::actor::signal::{self, Signal};
use crate::actor::{Actor, Pid, remote};
use crate::prelude::*;

/// The bits of a token's flags that ask for each kind of step to be reported.
pub const SEND: usize = 1;
pub const RECEIVE: usize = 2;
pub const PRINT: usize = 4;

/// Is given a token and the step, such as `{send, Serial, From, To, Message}`.
pub type Tracer = Arc<dyn Fn(&Token, Term<'_>) + Send + Sync>;

pub static TRACER: RwLock<Option<Tracer>> = RwLock::new(None);

/// How many resets there have been. A token of an earlier era counts as none.
static ERA: AtomicUsize = AtomicUsize::new(0);

/// The era of a token that stands for a message of the runtime, which changes no process's token.
const NEUTRAL: usize = usize::MAX;

static IS_IN_USE: AtomicBool = AtomicBool::new(false);

thread_local!(static ARRIVING: Cell<Option<Box<Token>>> = const { Cell::new(None) });

#[derive(Clone, Default)]
pub struct Token {
    pub flags: usize,
    pub label: OwnedTerm,
    pub serial: usize,
    /// The serial of the last token that the sender had received.
    pub previous: usize,
    sender: OwnedTerm,
    era: usize,
}

/// A process's token, and its counters, which outlast one.
#[derive(Default)]
pub(crate) struct Sequence {
    token: Option<Token>,
    clock: usize,
    previous: usize,
    era: usize,
}

impl Token {
    pub fn term<'h>(&self, heap: Heap<'h>) -> Term<'h> {
        let [flags, serial, previous] = [self.flags, self.serial, self.previous].map(Term::count);
        heap.tuple(&[flags, self.label.copy_to(heap), serial, self.sender.copy_to(heap), previous])
    }

    pub fn from_term(term: Term<'_>) -> Option<Self> {
        let [flags, label, serial, sender, previous] = term.as_array()?;
        Some(Self {
            flags: flags.as_usize()?,
            label: label.into(),
            serial: serial.as_usize()?,
            previous: previous.as_usize()?,
            sender: sender.into(),
            era: ERA.load(Relaxed),
        })
    }

    /// The token of the sender's step before this one.
    pub fn one_before(&self) -> Self {
        Self { serial: self.serial.saturating_sub(1), ..self.clone() }
    }

    /// The token with which a node refuses the spawn request whose arguments had this one.
    pub fn answered_by(self, node: Atom) -> Self {
        Self { previous: self.serial.saturating_sub(1), sender: node.into(), ..self }
    }

    pub fn report_exit<'a>(&self, from: Pid, to: Term<'a>, reason: Term<'a>) {
        scratch_heap!(heap);
        self.report(SEND, to, heap.tuple(&[atom!("EXIT"), from.term(), reason]));
    }

    /// Tells the tracer of a step of this kind, if the flags ask for that.
    pub fn report<'a>(&self, kind: usize, to: Term<'a>, message: Term<'a>) {
        let tracer = TRACER.read().clone().filter(|_| self.flags & kind != 0);
        let Some(tracer) = tracer else { return };
        let tag = match kind {
            SEND => atom!("send"),
            RECEIVE => atom!("receive"),
            _ => atom!("print"),
        };
        foreign_reader!(reader);
        scratch_heap!(heap);
        let serial = heap.tuple(&[self.previous, self.serial].map(Term::count));
        tracer(self, heap.tuple(&[tag, serial, reader.read(&self.sender), to, message]));
    }
}

/// Takes every process's token away, and those of the messages on their way.
pub fn reset() {
    ERA.fetch_add(1, Relaxed);
}

/// Whether any process has ever had a token.
#[inline]
pub(crate) fn is_in_use() -> bool {
    IS_IN_USE.load(Relaxed)
}

fn sequence(actor: &Actor) -> RefMut<'_, Sequence> {
    let mut sequence = actor.trace.get_or_init(Box::default).sequence.borrow_mut();
    let era = ERA.load(Relaxed);
    if sequence.era != era {
        *sequence = Sequence { era, ..Sequence::default() };
    }
    sequence
}

pub fn token(env: Env<'_>) -> Option<Token> {
    env.actor().trace.get().and_then(|_| sequence(env.actor()).token.clone())
}

/// Changes the process's token, which is made if it has none.
pub fn update<R>(env: Env<'_>, change: impl FnOnce(&mut Token) -> R) -> R {
    IS_IN_USE.store(true, Relaxed);
    let Sequence { token, previous, era, .. } = &mut *sequence(env.actor());
    change(token.get_or_insert_with(|| Token {
        flags: 0,
        label: Term::small(0).into(),
        serial: 0,
        previous: *previous,
        sender: env.pid().term().into(),
        era: *era,
    }))
}

pub fn set_counters(env: Env<'_>, previous: usize, clock: usize) {
    let sequence = &mut *sequence(env.actor());
    (sequence.previous, sequence.clock) = (previous, clock);
}

pub fn clear(env: Env<'_>) {
    env.actor().trace.get().inspect(|traced| traced.sequence.borrow_mut().token = None);
}

/// Counts one more step of the process, and gives the token for it.
#[inline]
pub fn advance(env: Env<'_>) -> Option<Token> {
    advance_actor(env.actor())
}

#[inline]
pub(crate) fn advance_actor(actor: &Actor) -> Option<Token> {
    actor.trace.get().and_then(|_| count_step(actor))
}

#[cold]
fn count_step(actor: &Actor) -> Option<Token> {
    let Sequence { token, clock, previous, .. } = &mut *sequence(actor);
    let token = token.as_mut()?;
    *clock += 1;
    (token.serial, token.previous, token.sender) = (*clock, *previous, actor.pid().term().into());
    Some(token.clone())
}

/// As [`advance`], and reports the step.
#[inline]
pub fn step<'a>(env: Env<'_>, kind: usize, to: Term<'a>, message: Term<'a>) -> Option<Token> {
    let token = advance(env)?;
    if !super::is_sensitive(env) {
        token.report(kind, to, message);
    }
    Some(token)
}

/// The process has received a message with this token.
#[cold]
pub fn received(env: Env<'_>, token: Token, message: Term<'_>) {
    if token.era == NEUTRAL {
        return;
    } else if token.era != ERA.load(Relaxed) {
        return clear(env);
    }
    if !super::is_sensitive(env) {
        token.report(RECEIVE, env.pid().term(), message);
    }
    adopt(env, token);
}

fn adopt(env: Env<'_>, token: Token) {
    IS_IN_USE.store(true, Relaxed);
    let sequence = &mut *sequence(env.actor());
    (sequence.previous, sequence.clock) = (token.serial, sequence.clock.max(token.serial));
    sequence.token = Some(token);
}

/// The message that `deliver` gives to the process has the token. If it is an exit signal that ends
/// the process, the token goes on along its links.
pub fn arriving(env: Env<'_>, token: Option<Token>, deliver: impl FnOnce()) {
    let Some(token) = token else { return deliver() };
    env.actor().trace.get_or_init(Box::default);
    ARRIVING.set(Some(Box::new(token)));
    deliver();
    if let Some(token) = ARRIVING.take().filter(|_| env.actor().is_exiting()) {
        adopt(env, *token);
    }
}

/// What [`arriving`] was given.
pub(crate) fn take_arriving() -> Option<Box<Token>> {
    ARRIVING.take()
}

/// Sends a message of a port, a timer or the like.
#[cold]
pub(crate) fn send_neutral(to: Pid, signal: Signal) {
    remote::signal(to, move |receiver| {
        receiver.inspect(|env| neutrally(*env, || signal::handle(*env, signal)));
    });
}

/// The message that `deliver` gives to the process leaves its token as it is.
#[inline]
pub(crate) fn neutrally(env: Env<'_>, deliver: impl FnOnce()) {
    if env.actor().trace.get().is_none() {
        return deliver();
    }
    ARRIVING.set(Some(Box::new(Token { era: NEUTRAL, ..Token::default() })));
    deliver();
    ARRIVING.take();
}

/// Starts a child off as if it had received `request` from its parent and answered it with `reply`.
/// Gives the token of the answer.
pub fn answer_spawn<'a>(
    child: Env<'_>,
    token: Token,
    request: Term<'a>,
    reply: Term<'a>,
) -> Option<Token> {
    let parent = token.sender.copy_to(child.heap());
    received(child, token, request);
    step(child, SEND, parent, reply)
}
