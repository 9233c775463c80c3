//! `system_flag`.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use joist_vm::actor::options;
use joist_vm::actor::report::SYSTEM_LOGGER;
use joist_vm::exception::trace;
use joist_vm::scheduler::{self, online};
use joist_vm::time::clock::{self, Warp};
use joist_vm::trace::sequential;

use super::seq_trace;
use super::statistics::{account_for_states, measure_wall_time};
use super::system_info::{TRACE_CONTROL_WORD, system_info, unsupported};
use crate::prelude::*;
use crate::support::options::BAD_OPTION;

/// It is only reported back, since no work here is spread over requests. 0 is for the default.
static REQUEST_LIMIT: AtomicUsize = AtomicUsize::new(0);

natives! {
    task "erlang" "system_flag" 2 => system_flag;
}

pub(super) fn request_limit() -> usize {
    Some(REQUEST_LIMIT.load(Relaxed)).filter(|limit| *limit > 0).unwrap_or(2 * scheduler::count())
}

pub(super) fn multi_scheduling() -> Atom {
    match online::blockers()[..] {
        ref all @ [_, ..] if all.iter().all(|(_, is_normal)| *is_normal) => atom!("blocked_normal"),
        [_, ..] => atom!("blocked"),
        [] if online::count() == 1 => atom!("disabled"),
        [] => atom!("enabled"),
    }
}

pub(super) fn offset_state(warp: Warp) -> Atom {
    match warp {
        Warp::Multi => atom!("volatile"),
        Warp::Single(false) => atom!("preliminary"),
        Warp::Single(true) | Warp::Never => atom!("final"),
    }
}

/// A change to the schedulers has taken effect when this returns.
async fn system_flag<'p>(env: Env<'p>, flag: Term<'p>, value: Term<'p>) -> NativeResult<'p> {
    match (flag, value) {
        (atom!("schedulers_online"), _) => {
            let new = value.as_usize().filter(|new| (1..=scheduler::count()).contains(new));
            let old = online::count();
            online::set(new.or_badarg()?);
            online::settle(env).await;
            return Ok(Term::count(old));
        }
        (atom!("multi_scheduling"), atom!("block") | atom!("block_normal")) => {
            online::block(env, value == atom!("block_normal")).await;
        }
        (atom!("multi_scheduling"), atom!("unblock") | atom!("unblock_normal")) => {
            online::unblock((env.pid(), value == atom!("unblock_normal")));
        }
        _ => return set(env, flag, value),
    }
    Ok(multi_scheduling())
}

fn set<'p>(env: Env<'p>, flag: Term<'p>, value: Term<'p>) -> NativeResult<'p> {
    Ok(match flag {
        atom!("backtrace_depth") => Term::count(trace::set_depth(value.as_usize().or_badarg()?)),
        atom!("dirty_cpu_schedulers_online") => {
            let (new, old) = (value.as_usize(), scheduler::computing_threads());
            let new = new.filter(|new| (1..=online::count()).contains(new)).or_badarg()?;
            scheduler::set_computing_threads(new);
            Term::count(old)
        }
        atom!("scheduler_bind_type") => return Err(Failure::Error(atom!("notsup"))),
        atom!("outstanding_system_requests_limit") => {
            let (new, old) =
                (value.as_usize().filter(|it| (1..1 << 27).contains(it)), request_limit());
            REQUEST_LIMIT.store(new.or_badarg()?, Relaxed);
            Term::count(old)
        }
        atom!("microstate_accounting") => account_for_states(value).or_badarg()?.into(),
        atom!("sequential_tracer") => seq_trace::set_tracer(env.heap(), value)?,
        atom!("reset_seq_trace") => {
            sequential::reset();
            true.into()
        }
        atom!("scheduler_wall_time") => {
            measure_wall_time(env, value.as_boolean().or_badarg()?).into()
        }
        atom!("system_logger") => {
            let names = [atom!("logger"), atom!("undefined")];
            let new = value.as_immediate().filter(|new| new.is_pid() || names.contains(new));
            let old = system_info(env, flag)?;
            *SYSTEM_LOGGER.lock() = new.or_badarg()?;
            old
        }
        atom!("time_offset") if value == atom!("finalize") => {
            offset_state(clock::finalize_offset())
        }
        atom!("trace_control_word") => {
            let word = value.as_integer::<u32>().or_badarg()?;
            env.integer(TRACE_CONTROL_WORD.swap(word as usize, Relaxed))
        }
        atom!("fullsweep_after")
        | atom!("min_heap_size")
        | atom!("min_bin_vheap_size")
        | atom!("max_heap_size") => {
            let mut new = options::defaults();
            let old = new.get(env.heap(), flag).or_badarg()?;
            new.set(flag, value).or_badarg()?;
            options::set_defaults(new);
            old
        }
        _ => return Err(unsupported(env.heap(), "system_flag", flag).unwrap_or(BAD_OPTION)),
    })
}
