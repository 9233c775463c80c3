//! What a trace's match specification has beyond a table's: its actions, and its verdict.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::compile::ErrorMessage;
use super::{Machine, Program};
use crate::erlang::display::display;
use crate::prelude::*;

/// What a specification is for. Each kind of trace allows the actions of those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dialect {
    Table,
    Receive,
    Send,
    Call,
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    Message,
    ReturnTrace,
    ExceptionTrace,
    Display,
    GetControlWord,
    SetControlWord,
    OnProcess(ProcessAction),
}

/// An action that reads or changes the traced process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ProcessAction {
    Caller,
    CallerLine,
    CurrentStacktrace,
    Dump,
    Silent,
    Enable,
    Disable,
    Trace,
    HasToken,
    GetToken,
    SetToken,
}

impl Action {
    /// `None` if there is no such action. `whole` is the call.
    pub(super) fn find(
        whole: Term<'_>,
        name: &str,
        operands: &[Term<'_>],
        dialect: Dialect,
        is_guard: bool,
    ) -> Result<Option<Self>, ErrorMessage> {
        use {Action::*, Dialect::*, ProcessAction::*};
        let refuse = |why: &str| Err(format!("Special form '{name}' {why}.").into());
        let (action, arities, least) = match name {
            "message" => (Message, 1..=1, Receive),
            "return_trace" => (ReturnTrace, 0..=0, Receive),
            "exception_trace" => (ExceptionTrace, 0..=0, Receive),
            "display" => (Display, 1..=1, Receive),
            "get_tcw" if dialect != Table => (GetControlWord, 0..=0, Receive),
            "set_tcw" if dialect != Table => (SetControlWord, 1..=1, Receive),
            "is_seq_trace" => (OnProcess(HasToken), 0..=0, Send),
            "get_seq_token" => (OnProcess(GetToken), 0..=0, Send),
            "set_seq_token" => (OnProcess(SetToken), 2..=2, Send),
            "process_dump" => (OnProcess(Dump), 0..=0, Send),
            "silent" => (OnProcess(Silent), 1..=1, Send),
            "enable_trace" => (OnProcess(Enable), 1..=2, Send),
            "disable_trace" => (OnProcess(Disable), 1..=2, Send),
            "trace" => (OnProcess(Trace), 2..=3, Send),
            "caller" => (OnProcess(Caller), 0..=0, Call),
            "caller_line" => (OnProcess(CallerLine), 0..=0, Call),
            "current_stacktrace" => (OnProcess(CurrentStacktrace), 0..=1, Call),
            _ => return Ok(None),
        };
        match (action, operands) {
            _ if dialect == Table => refuse("used in wrong dialect"),
            _ if dialect < least => refuse("not allow for this trace event"),
            _ if is_guard && !matches!(action, GetControlWord | OnProcess(HasToken)) => {
                refuse("called in guard context")
            }
            _ if !arities.contains(&operands.len()) => {
                refuse(&format!("called with wrong number of arguments in {whole}"))
            }
            (OnProcess(CurrentStacktrace), [depth]) if depth.as_usize().is_none() => {
                refuse(&format!("called with invalid max depth in {whole}"))
            }
            _ => Ok(Some(action)),
        }
    }
}

pub(super) trait Actions {
    /// `None` if the action fails.
    fn perform<'t>(
        &mut self,
        heap: Heap<'t>,
        action: Action,
        with: &[Term<'t>],
    ) -> Option<Term<'t>>;
}

/// The process that a specification runs for, in one session.
pub trait Subject {
    fn control_word(&self) -> &AtomicUsize;

    /// `None` if the action fails.
    fn perform<'t>(
        &self,
        heap: Heap<'t>,
        action: ProcessAction,
        operands: &[Term<'t>],
    ) -> Option<Term<'t>>;
}

/// What a specification asks for.
pub struct Verdict {
    /// `false` for no message, `true` for a plain one, or a term to add to it.
    pub message: OwnedTerm,
    pub return_trace: bool,
    pub exception_trace: bool,
}

impl Verdict {
    pub fn plain(sends: bool) -> Self {
        Self { message: Term::boolean(sends).into(), return_trace: false, exception_trace: false }
    }

    pub fn of(env: Env<'_>, program: &Program<'_>, list: Term<'_>, subject: &dyn Subject) -> Self {
        let mut run = Run { env, subject, verdict: Self::plain(true) };
        let is_match = Machine::new(env, program).run_actions(list.into(), &mut run);
        if is_match { run.verdict } else { Self::plain(false) }
    }
}

struct Run<'a, 'p> {
    env: Env<'p>,
    subject: &'a dyn Subject,
    verdict: Verdict,
}

impl Actions for Run<'_, '_> {
    fn perform<'t>(
        &mut self,
        heap: Heap<'t>,
        action: Action,
        with: &[Term<'t>],
    ) -> Option<Term<'t>> {
        let word = self.subject.control_word();
        match action {
            Action::Message => self.verdict.message = with[0].into(),
            Action::ReturnTrace => self.verdict.return_trace = true,
            Action::ExceptionTrace => self.verdict.exception_trace = true,
            Action::Display => _ = display(self.env, self.env.copy(with[0])),
            Action::GetControlWord => return Some(heap.integer(word.load(Relaxed))),
            Action::SetControlWord => {
                let new = with[0].as_integer::<u32>()?;
                return Some(heap.integer(word.swap(new as usize, Relaxed)));
            }
            Action::OnProcess(action) => return self.subject.perform(heap, action, with),
        }
        Some(true.into())
    }
}
