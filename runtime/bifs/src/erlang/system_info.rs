//! `system_info`.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use joist_sys::system;
use joist_term::WORD_BYTES;
use joist_vm::actor::info::properties;
use joist_vm::actor::report::system_logger;
use joist_vm::actor::{options, port, table};
use joist_vm::code::program;
use joist_vm::scheduler::online;
use joist_vm::time::clock::{self, Warp};
use joist_vm::{flags, scheduler};

use crate::distribution;
use crate::prelude::*;

pub static TRACE_CONTROL_WORD: AtomicUsize = AtomicUsize::new(0);

/// The modules that have loaded a library of NIFs.
pub static TAINTS: parking_lot::Mutex<Vec<Atom>> = parking_lot::Mutex::new(Vec::new());

/// What the build recorded about the OTP that the program was made from.
pub fn built_with(key: Atom) -> Option<Term<'static>> {
    program::datum(key)
}

fn about_platform<'h>(heap: Heap<'h>, item: Term<'_>) -> Option<Term<'h>> {
    let cpus = || Term::count(std::thread::available_parallelism().map_or(1, usize::from));
    if let Some([atom!("wordsize"), atom!("internal") | atom!("external")]) = item.as_array() {
        return Some(Term::count(WORD_BYTES));
    }
    if let Some([atom!("cpu_topology"), atom!("defined") | atom!("detected") | atom!("used")]) =
        item.as_array()
    {
        return Some(atom!("undefined"));
    }
    Some(match item {
        atom!("wordsize") => Term::count(WORD_BYTES),
        atom!("endian") if cfg!(target_endian = "big") => atom!("big"),
        atom!("endian") => atom!("little"),
        atom!("os_type") => heap.tuple(&[Term::intern(system::FAMILY).ok()?, system_name()?]),
        atom!("os_version") => {
            let release = system::kernel_release();
            let mut numbers = release.split(|it: char| !it.is_ascii_digit()).map(str::parse::<u16>);
            heap.tuple(
                &[(); 3].map(|()| heap.integer(numbers.next().and_then(Result::ok).unwrap_or(0))),
            )
        }
        atom!("system_architecture") => {
            heap.string(&format!("{}-{}", std::env::consts::ARCH, system::PLATFORM))
        }
        atom!("logical_processors")
        | atom!("logical_processors_online")
        | atom!("logical_processors_available")
        | atom!("cpu_quota") => cpus(),
        atom!("max_integer") => joist_term::number::largest(heap)?,
        atom!("nif_version") => {
            heap.string(match built_with(atom!("otp_release"))?.list_text()?.as_str() {
                "25" => "2.16",
                "26" | "27" | "28" => "2.17",
                _ => "2.18",
            })
        }
        atom!("snifs") => built_with(atom!("natives"))?,
        // What OTP's own library of threads would say, in its form.
        atom!("ethread_info") => {
            let atomics =
                ["32-bit native atomics", "64-bit native atomics"].map(|it| heap.string(it));
            heap.list(atomics.map(|name| heap.tuple(&[name, heap.string("Rust"), Term::NIL])))
        }
        atom!("cpu_topology") | atom!("modified_timing_level") | atom!("hipe_architecture") => {
            atom!("undefined")
        }
        atom!("c_compiler_used") => heap.tuple(&[atom!("undefined"); 2]),
        atom!("compile_info") => {
            let parts = [atom!("cflags"), atom!("ldflags"), atom!("config_h")];
            properties(heap, &parts.map(|part| (part, Term::NIL)))
        }
        atom!("embedded_3pps") => {
            heap.map_of(&[(atom!("included"), Term::NIL), (atom!("excluded"), Term::NIL)])
        }
        // An identifier holds its node's name, so nothing is left to collect.
        atom!("delayed_node_table_gc") => Term::small(0),
        atom!("update_cpu_info") => atom!("unchanged"),
        // Libraries choose by these what they can use, so they are those of the OTP underneath.
        atom!("machine") => heap.string("BEAM"),
        atom!("otp_release") => built_with(atom!("otp_release"))?,
        atom!("version") => built_with(atom!("erts_version"))?,
        atom!("compat_rel") => {
            Term::count(built_with(atom!("otp_release"))?.list_text()?.parse().ok()?)
        }
        atom!("system_version") => heap.string(&format!(
            "Erlang/OTP {} [erts-{}] [joist-{}] [{}-bit] [smp:{}:{}]\n",
            built_with(atom!("otp_release"))?.list_text()?,
            built_with(atom!("erts_version"))?.list_text()?,
            env!("CARGO_PKG_VERSION"),
            usize::BITS,
            scheduler::count(),
            online::count(),
        )),
        atom!("build_type") | atom!("emu_type") => atom!("opt"),
        atom!("emu_flavor") => atom!("jit"),
        atom!("heap_type") => atom!("private"),
        atom!("dynamic_trace") => atom!("none"),
        atom!("smp_support")
        | atom!("threads")
        | atom!("kernel_poll")
        | atom!("constant_pool_support")
        | atom!("port_tasks")
        | atom!("eager_check_io") => true.into(),
        atom!("debug_compiled")
        | atom!("dynamic_trace_probes")
        | atom!("ets_always_compress")
        | atom!("ets_realloc_moves")
        | atom!("io_thread")
        | atom!("lock_checking")
        | atom!("lock_counting")
        | atom!("port_parallelism")
        | atom!("break_ignored") => false.into(),
        atom!("creation") => heap.integer(joist_term::Node::this().creation),
        atom!("dist_ctrl") => distribution::nodes::list(heap, Term::NIL, &|connection| {
            Some(heap.tuple(&[connection.node, connection.channel()?.controller.term()]))
        }),
        atom!("dist_buf_busy_limit") => {
            heap.integer(distribution::output::BUSY_LIMIT.load(Relaxed))
        }
        atom!("taints") => heap.list_of_slice(&TAINTS.lock(), Term::NIL),
        atom!("sequential_tracer") => {
            heap.tuple(&[atom!("sequential_tracer"), super::seq_trace::tracer(heap)])
        }
        _ => return None,
    })
}

/// It is cached, since `filename` asks in nearly every call.
fn system_name() -> Option<Atom> {
    static NAME: std::sync::OnceLock<Option<Atom>> = std::sync::OnceLock::new();
    *NAME.get_or_init(|| Term::intern(&system::kernel_name().to_ascii_lowercase()).ok())
}

fn about_schedulers<'h>(heap: Heap<'h>, item: Term<'_>) -> Option<Term<'h>> {
    let [count, online, active, computing] =
        [scheduler::count(), online::count(), online::active(), scheduler::computing_threads()]
            .map(Term::count);
    Some(match item {
        atom!("schedulers")
        | atom!("schedulers_total")
        | atom!("run_queues")
        | atom!("dirty_cpu_schedulers") => count,
        atom!("schedulers_online") => online,
        atom!("schedulers_active") => active,
        atom!("dirty_cpu_schedulers_online") => computing,
        atom!("schedulers_state") => heap.tuple(&[count, online, active]),
        atom!("scheduler_id") => Term::count(scheduler::current_core()? + 1),
        atom!("scheduler_bind_type") => atom!("unbound"),
        atom!("scheduler_bindings") => heap.tuple(&vec![atom!("unbound"); scheduler::count()]),
        atom!("dirty_io_schedulers") => Term::count(scheduler::MAX_BLOCKING_THREADS),
        atom!("emu_args") => heap.list(joist_sys::arguments::all().iter().map(|word| {
            crate::support::locale::decode(heap, joist_sys::os_string::as_bytes(word))
        })),
        atom!("thread_pool_size") => Term::small(1),
        atom!("multi_scheduling") => super::system_flag::multi_scheduling(),
        atom!("multi_scheduling_blockers") | atom!("normal_multi_scheduling_blockers") => {
            let is_normal = item == atom!("normal_multi_scheduling_blockers");
            let blockers = std::collections::BTreeSet::from_iter(online::blockers());
            heap.list(blockers.into_iter().filter(|it| it.1 == is_normal).map(|it| it.0.term()))
        }
        atom!("outstanding_system_requests_limit") => {
            Term::count(super::system_flag::request_limit())
        }
        atom!("context_reductions") => heap.integer(flags::get().reductions),
        _ => return None,
    })
}

fn about_time<'h>(heap: Heap<'h>, item: Term<'_>) -> Option<Term<'h>> {
    let source = |clock, time: i64| {
        let pairs = [
            (atom!("function"), atom!("clock_gettime")),
            (atom!("clock_id"), clock),
            (atom!("resolution"), heap.integer(clock::SECOND)),
            (atom!("parallel"), atom!("yes")),
            (atom!("time"), heap.integer(time)),
        ];
        properties(heap, &pairs)
    };
    Some(match item {
        atom!("start_time") => heap.integer(clock::MONOTONIC_START),
        atom!("end_time") => heap.integer(clock::MONOTONIC_START + clock::END as i64),
        atom!("time_warp_mode") => match clock::warp() {
            Warp::Multi => atom!("multi_time_warp"),
            Warp::Single(_) => atom!("single_time_warp"),
            Warp::Never => atom!("no_time_warp"),
        },
        atom!("time_offset") => super::system_flag::offset_state(clock::warp()),
        atom!("time_correction") => true.into(),
        atom!("tolerant_timeofday") => atom!("disabled"),
        atom!("os_monotonic_time_source") => source(atom!("CLOCK_MONOTONIC"), clock::now() as i64),
        atom!("os_system_time_source") => source(atom!("CLOCK_REALTIME"), clock::os_system_time()),
        _ => return None,
    })
}

fn about_resources<'h>(heap: Heap<'h>, item: Term<'h>) -> Option<Term<'h>> {
    let defaults = options::defaults();
    let open_files = || heap.integer(system::open_file_limit().unwrap_or(u32::MAX.into()));
    Some(match item {
        atom!("process_count") => Term::count(table::count()),
        atom!("process_limit") => Term::count(flags::get().max_processes),
        atom!("port_count") => Term::count(port::all().len()),
        atom!("port_limit") => open_files(),
        // Programs look here for how many files they may open.
        // There is one set of descriptors, whose changes and events are never put off.
        atom!("check_io") => heap.list([properties(
            heap,
            &[
                (atom!("fallback"), false.into()),
                (atom!("pending_updates"), Term::small(0)),
                (atom!("max_fds"), open_files()),
                (atom!("active_fds"), Term::small(0)),
            ],
        )]),
        atom!("ets_count") => Term::count(crate::ets::usage().0),
        // As on OTP, this number limits nothing.
        atom!("ets_limit") => Term::small(8192),
        atom!("atom_count") => Term::count(joist_term::atom::count()),
        atom!("atom_limit") => Term::count(joist_term::atom::MAX_ATOMS),
        atom!("heap_sizes") => heap.list(options::heap_sizes().map(Term::count)),
        atom!("fullsweep_after") | atom!("min_heap_size") | atom!("min_bin_vheap_size") => {
            heap.tuple(&[item, defaults.get(heap, item)?])
        }
        atom!("garbage_collection") => properties(
            heap,
            &[
                (atom!("max_heap_size"), Term::count(defaults.max_heap.words)),
                (atom!("min_bin_vheap_size"), Term::count(defaults.min_binary_heap)),
                (atom!("min_heap_size"), Term::count(defaults.min_heap)),
                (atom!("fullsweep_after"), Term::count(defaults.fullsweep_after)),
            ],
        ),
        atom!("halt_flush_timeout") => atom!("infinity"),
        atom!("system_logger") => system_logger(),
        atom!("trace_control_word") => heap.integer(TRACE_CONTROL_WORD.load(Relaxed)),
        atom!("max_heap_size") | atom!("message_queue_data") | atom!("async_dist") => {
            defaults.get(heap, item)?
        }
        _ => return None,
    })
}

/// Whether OTP has this item or flag, which is about the insides of its own VM.
fn is_particular_to_otp(item: Term<'_>) -> bool {
    const NAMES: &str = "all_schedulers_state beam_jump_table cpu_topology debug_flags \
        decentralized_counter_groups_map dist driver_version emu_args erts_alloc ethread_used_tse \
        info internal_cpu_topology literal_test loaded procs reader_groups_map \
        scheduling_statistics thread_progress total_scheduling_statistics";
    let name = item.as_tuple().and_then(<[_]>::first).unwrap_or(&item).atom_text();
    NAMES.split(' ').any(|known| Some(known) == name)
}

pub(super) fn unsupported<'p>(
    heap: Heap<'p>,
    function: &str,
    item: Term<'p>,
) -> Option<Failure<'p>> {
    let name = || format!("erlang:{function}({item})");
    is_particular_to_otp(item).then(|| Failure::unsupported(heap, &name()))
}

pub(super) fn system_info<'p>(env: Env<'p>, item: Term<'p>) -> NativeResult<'p> {
    about_schedulers(env.heap(), item)
        .or_else(|| about_platform(env.heap(), item))
        .or_else(|| about_time(env.heap(), item))
        .or_else(|| about_resources(env.heap(), item))
        .or_else(|| super::allocator_info::item(env.heap(), item))
        .ok_or_else(|| unsupported(env.heap(), "system_info", item).unwrap_or(Failure::Badarg))
}

natives! {
    leaf "erlang" "system_info" 1 => system_info;
}
