//! `get_internal_state/1` and `set_internal_state/2`, through which tests steer the VM. An item
//! that is about a structure of OTP's own VM fails by name.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use joist_term::heap::Collection;
use joist_vm::actor::request::{self, ask};
use joist_vm::actor::{Pid, info, table};
use joist_vm::scheduler;

use crate::distribution::{nodes, subscriptions};
use crate::prelude::*;

const SWITCH: Atom = atom!("available_internal_state");

/// Until the switch is on, both functions seem not to exist.
static IS_AVAILABLE: AtomicBool = AtomicBool::new(false);

/// Gives how many descriptors NIFs have selected, once any has.
pub static COUNT_SELECTIONS: OnceLock<fn() -> usize> = OnceLock::new();

natives! {
    task "erts_debug" "get_internal_state" 1 => get;
    task "erts_debug" "set_internal_state" 2 => set;
}

fn check_available() -> Result<(), Failure<'static>> {
    IS_AVAILABLE.load(Relaxed).then_some(()).ok_or(Failure::Error(atom!("undef")))
}

fn unsupported<'p>(heap: Heap<'p>, verb: &str, item: Term<'_>) -> Failure<'p> {
    let name = item.as_tuple().and_then(<[_]>::first).unwrap_or(&item);
    Failure::unsupported(heap, &format!("erts_debug:{verb}_internal_state({name})"))
}

async fn get<'p>(env: Env<'p>, item: Term<'p>) -> NativeResult<'p> {
    check_available()?;
    let heap = env.heap();
    Ok(match (item, item.as_array()) {
        (SWITCH, _) => true.into(),
        (atom!("reds_left"), _) => env.integer(info::left_of_slice(env)),
        (atom!("processes"), _) => env.list(table::all().into_iter().map(|pid| pid.term())),
        (atom!("monitoring_nodes"), _) => subscriptions::list(heap),
        // An identifier holds its node's name, so there are no references to count.
        (atom!("node_and_dist_references"), _) => {
            let tables = [atom!("node_references"), atom!("dist_references")];
            env.tuple(&tables.map(|name| env.tuple(&[name, Term::NIL])))
        }
        // Tables have no counters apart from themselves.
        (atom!("flxctr_memory_usage"), _) => Term::small(0),
        // The memory of persistent terms counts no table.
        (atom!("persistent_term"), _) => env.map_of(&[(atom!("table"), Term::small(0))]),
        // The first three count what drivers have selected.
        (atom!("check_io_debug"), _) => {
            let selections = COUNT_SELECTIONS.get().map_or(0, |count| count());
            env.tuple(&[0, 0, 0, selections].map(Term::count))
        }
        (atom!("hashmap_collision_bonanza") | atom!("force_heap_frags"), _) => false.into(),
        (_, Some([atom!("internal_hash"), term])) => env.integer(term.hash_exact()),
        (_, Some([atom!("binary_info"), bits])) => binary_info(heap, bits).or_badarg()?,
        (_, Some([atom!("dist_ctrl"), node])) => {
            let channel = nodes::find(node.as_atom().or_badarg()?).and_then(|it| it.channel());
            channel.map_or(atom!("undefined"), |it| it.controller.term())
        }
        (_, Some([atom!("process_status"), pid])) => {
            let status = |it: Env<'_>| info::item(it, it.heap(), atom!("status"))?.as_atom();
            let answer = ask(env, Pid::from_term(pid).or_badarg()?, status).await;
            answer.flatten().unwrap_or(atom!("undefined"))
        }
        _ => return Err(unsupported(heap, "get", item)),
    })
}

fn binary_info<'h>(heap: Heap<'h>, bits: Term<'h>) -> Option<Term<'h>> {
    let size = Term::count(bits.as_bits()?.length.div_ceil(8));
    if bits.heap_words().is_some() {
        return Some(atom!("heap_binary"));
    }
    let buffer = heap.tuple(&[atom!("binary"), Term::count(bits.referenced_bytes()?)]);
    Some(heap.tuple(&[atom!("refc_binary"), size, buffer, Term::small(0)]))
}

async fn set<'p>(env: Env<'p>, item: Term<'p>, value: Term<'p>) -> NativeResult<'p> {
    if item == SWITCH {
        return Ok(IS_AVAILABLE.swap(value.as_boolean().or_badarg()?, Relaxed).into());
    }
    check_available()?;
    let pause = || value.as_integer().map(Duration::from_millis).or_badarg();
    match item {
        atom!("reds_left") => {
            let wanted = value.as_small().or_badarg()?;
            env.charge((info::left_of_slice(env) - wanted).max(0) as usize);
        }
        atom!("sleep") => std::thread::sleep(pause()?),
        atom!("block") => {
            let pause = pause()?;
            scheduler::online::block(env, false).await;
            std::thread::sleep(pause);
            scheduler::online::unblock((env.pid(), false));
        }
        atom!("force_gc") => {
            request::collect(Pid::from_term(value).or_badarg()?, Collection::Major, || ());
        }
        atom!("kill_dist_connection") => {
            let connection = nodes::find(value.as_atom().or_badarg()?);
            return Ok(connection.inspect(|it| it.cut(atom!("killed"))).is_some().into());
        }
        atom!("ets_force_split") => {
            let [table, is_on] = value.as_array().or_badarg()?;
            crate::ets::force_splits(env, table, is_on.as_boolean().or_badarg()?)?;
        }
        // Only what is freed on another thread can be outstanding.
        atom!("wait") => {
            scheduler::await_disposals(env).await;
            return Ok(atom!("ok"));
        }
        // As in a build of OTP that is not for debugging.
        atom!("ets_force_trap") => return Ok(atom!("notsup")),
        // These choose among paths through OTP's own algorithms, and joist's have no such paths.
        atom!("binary_loop_limit")
        | atom!("re_loop_limit")
        | atom!("unicode_loop_limit")
        | atom!("ets_debug_random_split_join")
        | atom!("proc_sig_buffers")
        | atom!("node_tab_delayed_delete")
        | atom!("fill_heap") => {}
        _ => return Err(unsupported(env.heap(), "set", item)),
    }
    Ok(true.into())
}
