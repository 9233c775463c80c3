//! `erlang:trace_info/2`, `trace:info/3` and `trace:session_info/1`.

use std::sync::Arc;

use joist_bifs::for_tracing::Tracer;
use joist_bifs::for_tracing::system_monitor::list_options;
use joist_loader::probes;
use joist_vm::actor::{Pid, port, system_monitor};
use joist_vm::code::program;
use joist_vm::prelude::*;

use super::{live_session, on_process};
use crate::flags::{BAD_OPTION, Flags};
use crate::meters::{COUNTING, Quantity};
use crate::patterns::{self, Pattern, Spec};
use crate::session::{self, Session};
use crate::tracee;

const UNDEFINED: Atom = atom!("undefined");

/// The items of a function, in the order in which `all` lists them.
const ITEMS: [Atom; 7] = [
    atom!("traced"),
    atom!("match_spec"),
    atom!("meta"),
    atom!("meta_match_spec"),
    atom!("call_memory"),
    atom!("call_time"),
    atom!("call_count"),
];

pub async fn trace_info<'p>(
    env: Env<'p>,
    handle: Option<Term<'p>>,
    what: Term<'p>,
    item: Term<'p>,
) -> NativeResult<'p> {
    let value = match handle {
        Some(atom!("any")) if item == atom!("session") => {
            let handles = |all: Vec<Arc<Session>>| {
                env.list(all.iter().rev().map(|it| it.weak_handle(env.heap())))
            };
            sessions_of(env, what).await?.map(handles)
        }
        _ => value_of(env, live_session(handle)?, what, item).await?,
    };
    let key = if what == atom!("system") { what } else { item };
    Ok(value.map_or(UNDEFINED, |value| env.tuple(&[key, value])))
}

/// `None` for a process or a port that does not exist.
async fn value_of<'p>(
    env: Env<'p>,
    session: Arc<Session>,
    what: Term<'p>,
    item: Term<'p>,
) -> Result<Option<Term<'p>>, Failure<'p>> {
    let heap = env.heap();
    let of_flags = |attachment: Option<(Flags, Tracer)>| match item {
        atom!("flags") => Some(attachment.map_or(Term::NIL, |it| it.0.list(heap))),
        atom!("tracer") => Some(attachment.map_or(Term::NIL, |it| it.1.term(heap))),
        _ => None,
    };
    if let Some(pid) = Pid::from_term(what) {
        of_flags(None).or_badarg()?;
        let read =
            move |it: Env<'_>| tracee::attachment(it, session.id).map(|it| (it.flags, it.tracer));
        return Ok(on_process(env, pid, read).await.and_then(of_flags));
    }
    let of_messages = |spec: &Option<Spec>| {
        let source = spec.as_ref().map_or(false.into(), |spec| spec.copy_to(heap));
        (item == atom!("match_spec")).then_some(if source.is_nil() { true.into() } else { source })
    };
    let value = match what {
        atom!("new") | atom!("new_processes") => of_flags(flags_of_new(&session)),
        atom!("new_ports") => of_flags(None),
        atom!("send") => of_messages(&session.settings.read().send),
        atom!("receive") => of_messages(&session.settings.read().receive),
        atom!("on_load") => of_pattern(heap, &session.settings.read().on_load, item, true),
        atom!("system") => {
            let options = system_monitor::get(session.id).unwrap_or_default().1;
            let all = list_options(heap, options);
            return (item == atom!("all")).then_some(Some(all)).or_badarg();
        }
        _ if what.is_tuple() => of_function(heap, &session, what, item),
        _ if is_open_port(what).ok_or(BAD_OPTION)? => of_flags(None),
        _ => return Ok(None),
    };
    value.map(Some).or_badarg()
}

fn flags_of_new(session: &Session) -> Option<(Flags, Tracer)> {
    session.settings.read().new_processes.clone().filter(|new| new.1.is_alive())
}

fn is_open_port(term: Term<'_>) -> Option<bool> {
    Some(port::driver(port::Port::from_term(term)?).is_some())
}

/// The outer `None` is for a term that is no function's name, and the inner for a function that
/// does not exist.
fn patterns_of(function: Term<'_>) -> Option<Option<patterns::Patterns>> {
    let [module, name, arity] = function.as_array()?;
    let (module, name) = module.as_atom().zip(name.as_atom())?;
    let arity = arity.as_integer::<isize>()? as usize;
    let exists = || program::is_open() && probes::has_function(module, name, arity);
    Some(patterns::of(module, name, arity).or_else(|| exists().then(Arc::default)))
}

fn of_function<'h>(
    heap: Heap<'h>,
    session: &Session,
    function: Term<'_>,
    item: Term<'_>,
) -> Option<Term<'h>> {
    let untraced = of_pattern(heap, &Pattern::default(), item, false)?;
    let Some(patterns) = patterns_of(function)? else { return Some(UNDEFINED) };
    let own = patterns.iter().find(|(owner, _)| owner.id == session.id);
    own.map_or(Some(untraced), |(_, pattern)| of_pattern(heap, pattern, item, false))
}

/// The pattern for `on_load` only says which meters there will be.
fn of_pattern<'h>(
    heap: Heap<'h>,
    pattern: &Pattern,
    item: Term<'_>,
    is_on_load: bool,
) -> Option<Term<'h>> {
    let source = |spec: Option<&Spec>| spec.map(|spec| spec.copy_to(heap));
    let counting = COUNTING.write();
    let readings = Quantity::ALL.map(|quantity| {
        let is_asked = item == atom!("all") || item == quantity.name();
        let meter = pattern.meters[quantity as usize].as_ref().filter(|_| is_asked)?;
        Some(if is_on_load { true.into() } else { meter.term(heap, quantity) })
    });
    drop(counting);
    let value = |item: Term<'_>| match item {
        atom!("traced") if pattern.global.is_some() => Some(atom!("global")),
        atom!("traced") => pattern.local.as_ref().map(|_| atom!("local")),
        atom!("match_spec") => source(pattern.global.as_ref().or(pattern.local.as_ref())),
        atom!("meta") => {
            let tracer = pattern.meta.as_ref().map(|meta| &meta.0);
            tracer.filter(|it| it.is_alive()).map(|it| it.term(heap))
        }
        atom!("meta_match_spec") => source(pattern.meta.as_ref().map(|meta| &meta.1)),
        _ => readings[Quantity::named(item)? as usize],
    };
    Some(match item {
        _ if item != atom!("all") && !ITEMS.contains(&item) => return None,
        _ if pattern.is_empty() => false.into(),
        atom!("all") => {
            let is_listed = |item: &Atom| {
                !is_on_load || !matches!(*item, atom!("call_memory") | atom!("call_time"))
            };
            let items = ITEMS.into_iter().filter(is_listed);
            heap.list(items.map(|item| heap.tuple(&[item, value(item).unwrap_or(false.into())])))
        }
        atom!("meta") if !is_on_load => value(item).unwrap_or(Term::NIL),
        _ => value(item).unwrap_or(false.into()),
    })
}

/// The sessions that trace something, oldest first. `None` if it does not exist.
async fn sessions_of<'p>(
    env: Env<'p>,
    what: Term<'p>,
) -> Result<Option<Vec<Arc<Session>>>, Failure<'p>> {
    if let Some(pid) = Pid::from_term(what) {
        let read = |it: Env<'_>| tracee::attachments(it).into_iter().map(|it| it.session).collect();
        return Ok(on_process(env, pid, read).await);
    }
    let is_tracing: fn(&Session) -> bool = match what {
        atom!("any") => |_| true,
        atom!("new") | atom!("new_processes") => |it| flags_of_new(it).is_some(),
        atom!("send") => |it| it.settings.read().send.is_some(),
        atom!("receive") => |it| it.settings.read().receive.is_some(),
        atom!("on_load") => |it| !it.settings.read().on_load.is_empty(),
        atom!("new_ports") => |_| false,
        _ if what.is_tuple() => {
            let patterns = patterns_of(what).or_badarg()?;
            return Ok(patterns.map(|all| all.iter().map(|(session, _)| session.clone()).collect()));
        }
        _ => return Ok(is_open_port(what).ok_or(BAD_OPTION)?.then(Vec::new)),
    };
    Ok(Some(session::all().into_iter().filter(|session| is_tracing(session)).collect()))
}
