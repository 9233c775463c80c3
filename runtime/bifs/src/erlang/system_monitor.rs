//! `system_monitor/0,1,2`.

use joist_vm::actor::Pid;
use joist_vm::actor::system_monitor::{self, Options};

use crate::prelude::*;
use crate::support::options::for_each_option;

/// A smaller limit on heaps is raised to this, as on OTP.
const LEAST_LARGE_HEAP: u64 = 16384;

/// The one that `erlang`'s own functions for tracing and monitoring use.
pub const LEGACY_SESSION: Atom = atom!("default");

natives! {
    leaf "erlang" "system_monitor" 0 => |env| {
        Ok(describe(env.heap(), system_monitor::get(LEGACY_SESSION)))
    };
    leaf "erlang" "system_monitor" 1 => |env, settings| {
        let [monitor, options] = match settings {
            atom!("undefined") => [settings, Term::NIL],
            _ => settings.as_array().or_badarg()?,
        };
        set(env.heap(), LEGACY_SESSION, monitor, options)
    };
    leaf "erlang" "system_monitor" 2 => |env, monitor, options| {
        set(env.heap(), LEGACY_SESSION, monitor, options)
    };
}

/// `{Event, false}` takes an event away.
pub fn add_option(options: &mut Options, option: Term<'_>) -> Option<()> {
    let [event, value] = option.as_array().unwrap_or([option, true.into()]);
    let is_off = value == false.into();
    let unless_off = |least: u64| match is_off {
        true => Some(None),
        false => value.as_integer::<u64>().map(|limit| Some(limit.max(least))),
    };
    match event {
        atom!("busy_port") => options.busy_port = value.as_boolean()?,
        atom!("busy_dist_port") => options.busy_dist_port = value.as_boolean()?,
        atom!("long_gc") => options.long_gc = unless_off(1)?,
        atom!("long_schedule") => options.long_schedule = unless_off(1)?,
        atom!("large_heap") => {
            options.large_heap = unless_off(LEAST_LARGE_HEAP)?.map(|words| words as usize);
        }
        atom!("long_message_queue") if value == false.into() => options.long_message_queue = None,
        atom!("long_message_queue") => {
            let [short, long] = value.as_array()?.map(Term::as_usize);
            options.long_message_queue = Some((short? < long?).then_some([short?, long?])?);
        }
        _ => return None,
    }
    Some(())
}

/// Replaces a session's settings, and gives the old ones.
pub fn set<'p>(
    heap: Heap<'p>,
    session: Term<'static>,
    monitor: Term<'p>,
    list: Term<'p>,
) -> NativeResult<'p> {
    if monitor == atom!("undefined") || list.is_nil() {
        return Ok(describe(heap, system_monitor::set(session, None)));
    }
    let mut options = Options::default();
    for_each_option(list, |option| add_option(&mut options, option)).or_badarg()?;
    let monitor =
        Pid::from_term(monitor).filter(|it| joist_vm::actor::is_alive(*it)).or_badarg()?;
    Ok(describe(heap, system_monitor::set(session, Some((monitor, options)))))
}

pub fn describe(heap: Heap<'_>, settings: Option<(Pid, Options)>) -> Term<'_> {
    let Some((monitor, options)) = settings else { return atom!("undefined") };
    heap.tuple(&[monitor.term(), list_options(heap, options)])
}

pub fn list_options(heap: Heap<'_>, options: Options) -> Term<'_> {
    let lengths = options.long_message_queue.map(|it| heap.tuple(&it.map(Term::count)));
    let limits = [
        (atom!("large_heap"), options.large_heap.map(Term::count)),
        (atom!("long_schedule"), options.long_schedule.map(|it| heap.integer(it))),
        (atom!("long_gc"), options.long_gc.map(|it| heap.integer(it))),
        (atom!("long_message_queue"), lengths),
    ];
    let limits = limits.map(|(name, limit)| Some(heap.tuple(&[name, limit?])));
    let switches = [
        options.busy_dist_port.then_some(atom!("busy_dist_port")),
        options.busy_port.then_some(atom!("busy_port")),
    ];
    heap.list(switches.into_iter().chain(limits).flatten())
}
