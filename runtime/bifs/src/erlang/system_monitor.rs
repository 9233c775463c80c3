//! `system_monitor/0,1,2`.

use joist_vm::actor::system_monitor::{self, Options};
use joist_vm::actor::{Pid, exit};

use crate::prelude::*;
use crate::support::options::for_each_option;

/// A smaller limit on heaps is raised to this, as on OTP.
const LEAST_LARGE_HEAP: usize = 16384;

natives! {
    leaf "erlang" "system_monitor" 0 => |env| Ok(describe(env.heap(), system_monitor::get()));
    leaf "erlang" "system_monitor" 1 => |env, settings| {
        let [monitor, options] = match settings {
            atom!("undefined") => [settings, Term::NIL],
            _ => settings.as_array().or_badarg()?,
        };
        set(env, monitor, options)
    };
    leaf "erlang" "system_monitor" 2 => set;
}

fn add_option(options: &mut Options, option: Term<'_>) -> Option<()> {
    let time = |limit: Term<'_>| limit.as_integer::<u64>().map(|limit| limit.max(1));
    match (option, option.as_array()) {
        (atom!("busy_port"), _) => options.busy_port = true,
        (atom!("busy_dist_port"), _) => options.busy_dist_port = true,
        (_, Some([atom!("long_gc"), limit])) => options.long_gc = Some(time(limit)?),
        (_, Some([atom!("long_schedule"), limit])) => options.long_schedule = Some(time(limit)?),
        (_, Some([atom!("large_heap"), words])) => {
            options.large_heap = Some(words.as_usize()?.max(LEAST_LARGE_HEAP));
        }
        (_, Some([atom!("long_message_queue"), lengths])) => {
            let [short, long] = lengths.as_array()?.map(Term::as_usize);
            options.long_message_queue = Some((short? < long?).then_some([short?, long?])?);
        }
        _ => return None,
    }
    Some(())
}

fn set<'p>(env: Env<'p>, monitor: Term<'p>, list: Term<'p>) -> NativeResult<'p> {
    if monitor == atom!("undefined") || list.is_nil() {
        return Ok(describe(env.heap(), system_monitor::set(None)));
    }
    let mut options = Options::default();
    for_each_option(list, |option| add_option(&mut options, option)).or_badarg()?;
    let monitor =
        Pid::from_term(monitor).filter(|it| joist_vm::actor::is_alive(*it)).or_badarg()?;
    let old = system_monitor::set(Some((monitor, options)));
    if !exit::add_hook_to(monitor, system_monitor::forget) {
        system_monitor::forget(monitor);
    }
    Ok(describe(env.heap(), old))
}

fn describe(heap: Heap<'_>, settings: Option<(Pid, Options)>) -> Term<'_> {
    let Some((monitor, options)) = settings else { return atom!("undefined") };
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
    heap.tuple(&[monitor.term(), heap.list(switches.into_iter().chain(limits).flatten())])
}
