//! `erlang:match_spec_test/3`, which `ets:test_ms/2` calls.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::system_info::TRACE_CONTROL_WORD;
use crate::ets::match_spec::trace::{Dialect, ProcessAction, Subject, Verdict};
use crate::ets::match_spec::{Machine, NOT_A_LIST, Program};
use crate::prelude::*;

natives! {
    leaf "erlang" "match_spec_test" 3 => test;
}

fn test<'p>(env: Env<'p>, term: Term<'p>, spec: Term<'p>, kind: Term<'p>) -> NativeResult<'p> {
    let dialect = match kind {
        atom!("table") => Dialect::Table,
        atom!("trace") if term.is_list() => Dialect::Call,
        _ => return Err(Failure::Badarg),
    };
    let program = match spec {
        Term::NIL => Err(NOT_A_LIST.into()),
        _ => Program::compile_in(dialect, spec),
    };
    let (result, flags) = match program {
        Ok(program) if dialect == Dialect::Table => {
            let result = Machine::new(env, &program).run(term.into(), |it| env.copy(it));
            (result.unwrap_or(false.into()), Term::NIL)
        }
        Ok(program) => {
            let rehearsal = Rehearsal(TRACE_CONTROL_WORD.load(Relaxed).into());
            let verdict = Verdict::of(env, &program, term, &rehearsal);
            let flags = [
                verdict.return_trace.then_some(atom!("return_trace")),
                verdict.exception_trace.then_some(atom!("exception_trace")),
            ];
            (verdict.message.copy_to(env.heap()), env.list(flags.into_iter().flatten()))
        }
        Err(message) => {
            let error = env.tuple(&[atom!("error"), env.string(&message)]);
            return Ok(env.tuple(&[atom!("error"), env.list([error])]));
        }
    };
    Ok(env.tuple(&[atom!("ok"), result, flags, Term::NIL]))
}

/// A test has no call and no session, so it changes nothing but its own copy of the control word.
struct Rehearsal(AtomicUsize);

impl Subject for Rehearsal {
    fn control_word(&self) -> &AtomicUsize {
        &self.0
    }

    fn perform<'t>(
        &self,
        heap: Heap<'t>,
        action: ProcessAction,
        operands: &[Term<'t>],
    ) -> Option<Term<'t>> {
        Some(match action {
            ProcessAction::Caller | ProcessAction::CallerLine => atom!("undefined"),
            ProcessAction::CurrentStacktrace | ProcessAction::GetToken => Term::NIL,
            ProcessAction::Dump => heap.binary(b""),
            ProcessAction::Trace | ProcessAction::HasToken => false.into(),
            ProcessAction::SetToken if !super::seq_trace::is_part(*operands.first()?) => {
                return None;
            }
            ProcessAction::Silent
            | ProcessAction::Enable
            | ProcessAction::Disable
            | ProcessAction::SetToken => true.into(),
        })
    }
}
