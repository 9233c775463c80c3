//! `erlang:trace_pattern/3`.

use joist_bifs::for_tracing::{self, Dialect, Tracer};
use joist_vm::actor::table;
use joist_vm::code::program;
use joist_vm::prelude::*;
use joist_vm::scheduler::run_blocking;
use joist_vm::trace;

use super::{live_session, synchronize};
use crate::flags::BAD_OPTION;
use crate::meters::Quantity;
use crate::patterns::{self, Edit, Parts, Selection, Spec, Verb};
use crate::session::{self, Session};

const BAD_TARGET: Failure<'static> = Failure::BadargBecause(atom!("none"));

pub async fn trace_pattern<'p>(
    env: Env<'p>,
    handle: Option<Term<'p>>,
    what: Term<'p>,
    spec: Term<'p>,
    flags: Term<'p>,
) -> NativeResult<'p> {
    let session = live_session(handle)?;
    let dialect = match what {
        atom!("send") => Dialect::Send,
        atom!("receive") => Dialect::Receive,
        _ => Dialect::Call,
    };
    let parts = parse_parts(env, &session, flags)?;
    let edit = Edit { verb: parse_verb(dialect, spec)?, parts };
    let has_only_meters = !edit.parts.is_global() && !edit.parts.local && edit.parts.meta.is_none();
    if spec.is_cons() && has_only_meters {
        return Err(Failure::BadargBecause(atom!("call_count")));
    }
    crate::install();
    if dialect != Dialect::Call {
        return set_for_messages(&session, dialect, edit.verb, flags);
    }
    if !program::is_open() {
        return Err(Failure::unsupported(env.heap(), "tracing calls in a build with --closed"));
    }
    if what == atom!("on_load") {
        edit.apply(&mut session.settings.write().on_load, true);
        return Ok(Term::small(0));
    }
    let selection = parse_selection(what).ok_or(BAD_TARGET)?;
    let count = run_blocking(env, move || patterns::edit(&session, selection, &edit)).await;
    // A process learns of new patterns as it starts a slice.
    synchronize(env, table::all()).await;
    trace::reconsider(env);
    Ok(Term::count(count))
}

fn set_for_messages<'p>(
    session: &Session,
    dialect: Dialect,
    verb: Verb,
    flags: Term<'_>,
) -> NativeResult<'p> {
    let spec = match (verb, flags) {
        (Verb::Set(spec), Term::NIL) => Some(spec),
        (Verb::Clear, Term::NIL) => None,
        _ => return Err(BAD_TARGET),
    };
    match dialect {
        Dialect::Send => session.settings.write().send = spec,
        _ => session.settings.write().receive = spec,
    }
    session::ask_for_senders();
    Ok(Term::small(1))
}

fn parse_parts<'p>(env: Env<'p>, session: &Session, flags: Term<'p>) -> Result<Parts, Failure<'p>> {
    let (mut parts, mut is_global) = (Parts::default(), false);
    for flag in flags.to_vec().ok_or(BAD_OPTION)? {
        match (flag, flag.as_tuple()) {
            (atom!("global"), _) => is_global = true,
            (atom!("local"), _) => parts.local = true,
            (atom!("meta"), _) => {
                parts.meta.get_or_insert_with(|| session.tracer_or(env.pid()));
            }
            (_, Some([atom!("meta"), tracer @ ..])) if session.tracer.is_none() => {
                parts.meta = Some(Tracer::parse(env.heap(), tracer)?.ok_or(BAD_OPTION)?);
            }
            _ => parts.meters[Quantity::named(flag).ok_or(BAD_OPTION)? as usize] = true,
        }
    }
    if is_global && !parts.is_global() { Err(BAD_OPTION) } else { Ok(parts) }
}

fn parse_verb<'p>(dialect: Dialect, spec: Term<'p>) -> Result<Verb, Failure<'p>> {
    Ok(match spec {
        atom!("false") => Verb::Clear,
        atom!("true") | Term::NIL => Verb::Set(Spec::default()),
        atom!("restart") => Verb::Restart,
        atom!("pause") => Verb::Pause,
        _ => match for_tracing::Program::compile_in(dialect, spec) {
            Ok(_) => Verb::Set(Spec::new(spec.into())),
            Err(_) => return Err(Failure::BadargBecause(atom!("match_spec"))),
        },
    })
}

fn parse_selection(what: Term<'_>) -> Option<Selection> {
    const ANY: Atom = atom!("_");
    Some(match what.as_array()? {
        [ANY, ANY, ANY] => Selection(None, None, None),
        [ANY, _, _] => return None,
        [module, ANY, ANY] => Selection(Some(module.as_atom()?), None, None),
        [_, ANY, _] => return None,
        [module, name, ANY] => Selection(Some(module.as_atom()?), Some(name.as_atom()?), None),
        [module, name, arity] => {
            // No function has a negative arity, but to ask is no error.
            let arity = arity.as_integer::<isize>()? as usize;
            Selection(Some(module.as_atom()?), Some(name.as_atom()?), Some(arity))
        }
    })
}
