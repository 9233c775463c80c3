//! Runs a match specification for a traced process, with the actions that concern that process.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use joist_bifs::for_tracing::{self, Dialect, ProcessAction, Subject, Tracer, Verdict};
use joist_term::foreign_reader;
use joist_vm::actor::{self, info, registry};
use joist_vm::prelude::*;
use joist_vm::trace::sequential;
use joist_vm::{exception, trace};

use crate::flags::{self, Flags};
use crate::patterns::Spec;
use crate::session::Session;
use crate::tracee::{self, Change};

pub fn run(
    env: Env<'_>,
    session: &Arc<Session>,
    dialect: Dialect,
    spec: &Spec,
    list: Term<'_>,
) -> Verdict {
    if spec.term() == Term::NIL {
        return Verdict::plain(true);
    }
    foreign_reader!(reader);
    match for_tracing::Program::compile_in(dialect, reader.read(spec.term())) {
        Ok(program) => Verdict::of(env, &program, list, &Process { env, session }),
        _ => unreachable!("a specification is compiled before it is set"),
    }
}

/// Sends a trace message if the verdict is to, with what that adds.
pub fn send(env: Env<'_>, tracer: &Tracer, flags: Flags, parts: &[Term<'_>], verdict: &Verdict) {
    foreign_reader!(reader);
    match reader.read(&verdict.message) {
        atom!("false") => {}
        atom!("true") => tracee::send(env, tracer, flags, parts, None),
        addition => tracee::send(env, tracer, flags, parts, Some(addition)),
    }
}

struct Process<'a, 'p> {
    env: Env<'p>,
    session: &'a Arc<Session>,
}

impl Subject for Process<'_, '_> {
    fn control_word(&self) -> &AtomicUsize {
        &for_tracing::TRACE_CONTROL_WORD
    }

    fn perform<'t>(
        &self,
        heap: Heap<'t>,
        action: ProcessAction,
        operands: &[Term<'t>],
    ) -> Option<Term<'t>> {
        let (env, none) = (self.env, Flags::NONE);
        match (action, operands) {
            (ProcessAction::Caller | ProcessAction::CallerLine, _) => {
                let has_line = action == ProcessAction::CallerLine;
                Some(caller(env, heap, has_line).unwrap_or(atom!("undefined")))
            }
            (ProcessAction::CurrentStacktrace, _) => {
                let depth = operands.first().and_then(|depth| depth.as_usize());
                let most = exception::trace::depth();
                Some(trace::stack_trace(env, heap, depth.map_or(most, |depth| depth.min(most))))
            }
            (ProcessAction::Dump, _) => {
                Some(heap.copy(info::item(env, env.heap(), atom!("backtrace"))?))
            }
            (ProcessAction::HasToken, _) => Some(sequential::token(env).is_some().into()),
            (ProcessAction::GetToken, _) => {
                Some(sequential::token(env).map_or(Term::NIL, |token| token.term(heap)))
            }
            (ProcessAction::SetToken, [part, value]) => {
                for_tracing::set_sequential_token(env, *part, *value).map(|_| true.into())
            }
            (ProcessAction::Silent, [is_on]) => {
                if let Some(is_on) = is_on.as_boolean() {
                    self.change(&[], None, Flags::SILENT, if is_on { Flags::SILENT } else { none });
                }
                Some(true.into())
            }
            (ProcessAction::Enable, [who @ .., flag]) => {
                self.change(who, None, none, Flags::named(*flag)?).map(|_| true.into())
            }
            (ProcessAction::Disable, [who @ .., flag]) => {
                self.change(who, None, Flags::named(*flag)?, none).map(|_| true.into())
            }
            (ProcessAction::Trace, [who @ .., off, on]) => {
                let parse = |list| flags::parse(heap, list, self.session.tracer.is_none()).ok();
                let (off, on) = (parse(*off)?, parse(*on)?);
                let tracer = on.1.or(off.1);
                tracer.as_ref().is_none_or(Tracer::is_alive).then_some(())?;
                self.change(who, tracer, off.0, on.0).map(Term::boolean)
            }
            _ => None,
        }
    }
}

impl Process<'_, '_> {
    /// Changes the flags of the process that `who` names, or else of this one. Gives whether they
    /// changed, which for another process is not known yet and is assumed.
    fn change(
        &self,
        who: &[Term<'_>],
        tracer: Option<Tracer>,
        off: Flags,
        on: Flags,
    ) -> Option<bool> {
        let (env, session) = (self.env, self.session.clone());
        let own = tracee::attachment(env, session.id).map(|attachment| attachment.tracer);
        let tracer = tracer.or(own).or(session.tracer.clone());
        // As on OTP, no flag is left if there is no tracer to give.
        let (off, on) = if tracer.is_some() { (off, on) } else { (Flags::ALL, Flags::NONE) };
        let change = Change { session, tracer, off, on };
        let pid = who.first().map_or(Some(env.pid()), |who| registry::resolve(*who))?;
        if pid == env.pid() {
            return Some(change.apply(env));
        }
        change.send_to(pid);
        actor::is_alive(pid).then_some(true)
    }
}

fn caller<'t>(env: Env<'_>, heap: Heap<'t>, has_line: bool) -> Option<Term<'t>> {
    let [module, name, arity, location] =
        trace::stack_trace(env, heap, 1).as_cons()?.0.as_array()?;
    if !has_line {
        return Some(heap.tuple(&[module, name, arity]));
    }
    let values: Vec<_> = location.iter().filter_map(Term::as_array).map(|[_, it]| it).collect();
    let place = if values.is_empty() { atom!("undefined") } else { heap.tuple(&values) };
    Some(heap.tuple(&[module, name, arity, place]))
}
