//! `statistics` and `memory`.

use joist_vm::actor::{Pid, exit};
use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use joist_sys::{allocator, system};
use joist_term::heap;
use joist_vm::actor::request::ask_each;
use joist_vm::actor::{info, table};
use joist_vm::scheduler;
use joist_vm::time::clock;
use joist_vm::time::clock::MILLISECOND;
use parking_lot::Mutex;

use crate::ets;
use crate::prelude::*;
use crate::support::io_totals;
use crate::support::options::for_each_option;

/// A measurement of how long each scheduler has been at work.
struct Measurement {
    /// While it runs: when that began, and how busy each scheduler had been by then.
    start: Option<(u64, Vec<u64>)>,
    /// The whole time and the busy times of its earlier runs.
    earlier: (u64, Vec<u64>),
}

impl Measurement {
    const fn new() -> Self {
        Self { start: None, earlier: (0, Vec::new()) }
    }

    /// Gives whether it ran.
    fn switch(&mut self, runs: bool) -> bool {
        let ran = self.start.is_some();
        self.earlier = self.read();
        self.start = runs.then(scheduler::busy_times);
        ran
    }

    fn read(&self) -> (u64, Vec<u64>) {
        let (mut whole, mut busy) = self.earlier.clone();
        busy.resize(scheduler::count(), 0);
        if let Some((start, before)) = &self.start {
            let (now, after) = scheduler::busy_times();
            let since = after.into_iter().zip(before).map(|(now, then)| now - then);
            busy.iter_mut().zip(since).for_each(|(sum, time)| *sum += time);
            whole += now - start;
        }
        (whole, busy)
    }
}

static WALL_TIME: Mutex<Measurement> = Mutex::new(Measurement::new());
static STATES: Mutex<Measurement> = Mutex::new(Measurement::new());

/// How many times each process has asked for the measurement, which lasts while any has.
static WALL_TIME_USERS: Mutex<BTreeMap<Pid, usize>> = Mutex::new(BTreeMap::new());

/// Adds or takes back one of the caller's requests, and returns whether the measurement was on.
pub fn measure_wall_time(env: Env<'_>, measures: bool) -> bool {
    if measures {
        exit::add_hook(env, |pid| _ = count_requests(pid, |_| 0));
    }
    count_requests(env.pid(), |count| if measures { count + 1 } else { count.saturating_sub(1) })
}

fn count_requests(pid: Pid, change: impl FnOnce(usize) -> usize) -> bool {
    let (mut users, mut measurement) = (WALL_TIME_USERS.lock(), WALL_TIME.lock());
    let count = change(users.remove(&pid).unwrap_or(0));
    users.extend((count > 0).then_some((pid, count)));
    let was_measured = measurement.switch(!users.is_empty());
    if users.is_empty() {
        *measurement = Measurement::new();
    }
    was_measured
}

fn wall_times(heap: Heap<'_>) -> Term<'_> {
    let measurement = WALL_TIME.lock();
    let (whole, busy) = measurement.read();
    let entry = |(busy, number): (u64, usize)| {
        heap.tuple(&[Term::count(number), heap.integer(busy), heap.integer(whole)])
    };
    let all = heap.list(busy.into_iter().zip(1..).map(entry));
    if measurement.start.is_some() { all } else { atom!("undefined") }
}

/// `true`, `false` or `reset`, for microstate accounting. Gives whether it was on.
pub fn account_for_states(order: Term<'_>) -> Option<bool> {
    let mut measurement = STATES.lock();
    let was_on = measurement.start.is_some();
    if order == atom!("reset") {
        *measurement = Measurement::new();
    }
    measurement.switch(if order == atom!("reset") { was_on } else { order.as_boolean()? });
    Some(was_on)
}

/// All of a scheduler's work counts as `emulator`.
fn states(heap: Heap<'_>) -> Term<'_> {
    let (whole, busy) = STATES.lock().read();
    let unused = [atom!("aux"), atom!("check_io"), atom!("gc"), atom!("other"), atom!("port")];
    heap.list(busy.into_iter().zip(1..).map(|(busy, number)| {
        let times = [(atom!("emulator"), busy), (atom!("sleep"), whole.saturating_sub(busy))];
        let times = times.into_iter().chain(unused.map(|state| (state, 0)));
        let counters: Vec<_> = times.map(|(state, time)| (state, heap.integer(time))).collect();
        heap.map_of(&[
            (atom!("type"), atom!("scheduler")),
            (atom!("id"), Term::count(number)),
            (atom!("counters"), heap.map_of(&counters)),
        ])
    }))
}

/// `{Total, SinceLastCall}`. `last` holds the total of the previous call.
fn with_growth<'h>(heap: Heap<'h>, total: u64, last: &AtomicU64) -> Term<'h> {
    let growth = total.saturating_sub(last.swap(total, Relaxed));
    heap.tuple(&[heap.integer(total), heap.integer(growth)])
}

fn statistics<'p>(env: Env<'p>, item: Term<'p>) -> NativeResult<'p> {
    static LAST: [AtomicU64; 4] = [const { AtomicU64::new(0) }; 4];
    let [wall_clock, runtime, reductions, exact_reductions] = &LAST;
    let (slices, finished) = scheduler::totals();
    let spent = finished + (info::reductions(env) - info::finished_reductions(env));
    let loads = |counts_running: bool| {
        let loads = scheduler::loads().into_iter();
        loads.map(move |(queued, is_busy)| queued + usize::from(is_busy && counts_running))
    };
    // OTP lists the queues of dirty schedulers last, and there are none.
    let lengths = |counts_running, dirty_queues| {
        let dirty = std::iter::repeat_n(0, dirty_queues);
        env.list(loads(counts_running).chain(dirty).map(Term::count))
    };
    Ok(match item {
        atom!("wall_clock") => with_growth(env.heap(), clock::now() / MILLISECOND, wall_clock),
        atom!("runtime") => {
            let milliseconds = system::cpu_time().as_millis() as u64;
            with_growth(env.heap(), milliseconds, runtime)
        }
        atom!("reductions") => with_growth(env.heap(), spent, reductions),
        atom!("exact_reductions") => with_growth(env.heap(), spent, exact_reductions),
        atom!("context_switches") => env.tuple(&[env.integer(slices), Term::small(0)]),
        atom!("garbage_collection") => {
            let (collections, words) = heap::totals();
            env.tuple(&[collections, words, 0].map(|count| env.integer(count)))
        }
        atom!("run_queue")
        | atom!("total_run_queue_lengths")
        | atom!("total_run_queue_lengths_all") => Term::count(loads(false).sum()),
        atom!("total_active_tasks") | atom!("total_active_tasks_all") => {
            Term::count(loads(true).sum())
        }
        atom!("run_queue_lengths") => lengths(false, 1),
        atom!("run_queue_lengths_all") => lengths(false, 2),
        atom!("active_tasks") => lengths(true, 1),
        atom!("active_tasks_all") => lengths(true, 2),
        atom!("scheduler_wall_time") | atom!("scheduler_wall_time_all") => wall_times(env.heap()),
        atom!("io") => env.tuple(&[
            env.tuple(&[atom!("input"), env.integer(io_totals::INPUT.get())]),
            env.tuple(&[atom!("output"), env.integer(io_totals::OUTPUT.get())]),
        ]),
        atom!("microstate_accounting") => states(env.heap()),
        _ => return Err(Failure::Badarg),
    })
}

const MEMORY_KINDS: [Atom; 9] = [
    atom!("total"),
    atom!("processes"),
    atom!("processes_used"),
    atom!("system"),
    atom!("atom"),
    atom!("atom_used"),
    atom!("binary"),
    atom!("code"),
    atom!("ets"),
];

async fn memory<'p>(env: Env<'p>, kinds: Term<'p>) -> NativeResult<'p> {
    let list = if kinds.is_atom() { env.list([kinds]) } else { kinds };
    for_each_option(list, |kind| MEMORY_KINDS.contains(&kind).then_some(())).or_badarg()?;
    let by_process = [atom!("processes"), atom!("processes_used"), atom!("system")];
    let mut processes = 0;
    if list.iter().any(|kind| by_process.contains(&kind)) {
        processes = ask_each(env, table::all(), info::total_bytes).await.iter().sum();
    }
    let (atoms, code) = (joist_term::atom::count() * size_of::<(Atom, &str)>(), code_bytes());
    let (binaries, (_, tables)) = (joist_term::total_binary_bytes(), ets::usage());
    let total = allocator::in_use().max(processes + binaries + tables) + atoms + code;
    let bytes = |kind| {
        env.integer(match kind {
            atom!("total") => total,
            atom!("system") => total - processes,
            atom!("atom") | atom!("atom_used") => atoms,
            atom!("code") => code,
            atom!("binary") => binaries,
            atom!("ets") => tables,
            _ => processes,
        })
    };
    let pair = |kind| env.tuple(&[kind, bytes(kind)]);
    Ok(if kinds.is_atom() { bytes(kinds) } else { env.list(list.iter().map(pair)) })
}

async fn all_memory(env: Env<'_>) -> NativeResult<'_> {
    memory(env, env.list(MEMORY_KINDS)).await
}

fn code_bytes() -> usize {
    std::env::current_exe().and_then(std::fs::metadata).map_or(0, |file| file.len() as usize)
}

natives! {
    leaf "erlang" "statistics" 1 => statistics;
    task "erlang" "memory" 0 => all_memory;
    task "erlang" "memory" 1 => memory;
}
