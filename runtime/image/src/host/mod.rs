//! The C interface of `include/joist.h`, through which a host program calls Erlang functions.
//!
//! A host thread that waits for a call runs as a scheduler if a core is free, so a short call
//! involves no other thread. On return it hands the remaining work to one of the runtime's threads.

mod terms;

use std::ffi::{c_char, c_int};
use std::sync::{Arc, OnceLock};
use std::thread::Thread;

use joist_bifs::halt;
use joist_term::NONE;
use joist_vm::actor::exit::{self, Ending};
use joist_vm::actor::request::run_on;
use joist_vm::actor::table::{self, Owned};
use joist_vm::actor::{self, Pid, spawn};
use joist_vm::code::program;
use joist_vm::prelude::*;
use joist_vm::scheduler::{self, Scheduler};
use parking_lot::Mutex;

use self::terms::{Environment, terms, text};
use crate::startup;

const OK: c_int = 0;
const RAISED: c_int = 1;
const KILLED: c_int = 2;
const REFUSED: c_int = 3;

enum State {
    /// Before `joist_start`. An executable, unlike a library, stays in this state.
    Unstarted,
    Starting,
    /// A program without a boot module has no first process.
    Running {
        first: Option<Pid>,
        group_leader: Pid,
    },
    Stopping,
}

static STATE: Mutex<State> = Mutex::new(State::Unstarted);

/// A value that one thread of the host waits for.
struct OneShot<T> {
    value: OnceLock<T>,
    thread: Thread,
    core: Option<usize>,
}

impl<T> OneShot<T> {
    fn set(&self, value: T) {
        self.value.get_or_init(|| value);
        match self.core {
            Some(core) if scheduler::current_core() == Some(core) => {}
            Some(core) => scheduler::wake(core),
            None => self.thread.unpark(),
        }
    }
}

/// Calls `begin`, waits until the [`OneShot`] has its value, and passes that to `read`. If a core
/// is free, this thread runs as a scheduler meanwhile.
fn wait_for<T, R>(begin: impl FnOnce(Arc<OneShot<T>>), read: impl FnOnce(&T) -> R) -> R {
    let scheduler = Scheduler::acquire();
    let core = scheduler.as_ref().map(Scheduler::number);
    let awaited =
        Arc::new(OneShot { value: OnceLock::new(), thread: std::thread::current(), core });
    match scheduler {
        Some(scheduler) => {
            scheduler.enter(|| begin(awaited.clone()));
            scheduler.run_until(&|| awaited.value.get().is_some());
            scheduler.release();
        }
        None => begin(awaited.clone()),
    }
    loop {
        match awaited.value.get() {
            Some(value) => return read(value),
            None => std::thread::park(),
        }
    }
}

fn has_boot_module() -> bool {
    program::data().as_map().is_some_and(|data| data.get(atom!("library")).is_some())
}

#[unsafe(no_mangle)]
extern "C" fn joist_start() -> c_int {
    let mut state = STATE.lock();
    if !matches!(*state, State::Unstarted) {
        return REFUSED;
    }
    joist_bifs::leave_signals_to_host();
    if let Err(message) = startup::configure() {
        halt::write_error(format!("joist: {message}\n").as_bytes());
        return REFUSED;
    }
    if !has_boot_module() {
        *state = State::Running { first: None, group_leader: Pid::NOBODY };
        return OK;
    }
    let first = startup::first_process(std::iter::empty());
    let pid = first.pid();
    let begin = move |ready: Arc<OneShot<Pid>>| {
        joist_bifs::host::on_ready(move |leader| ready.set(leader));
        *state = State::Starting;
        drop(state);
        scheduler::enqueue(first);
    };
    let group_leader = wait_for(begin, |leader| *leader);
    *STATE.lock() = State::Running { first: Some(pid), group_leader };
    OK
}

/// Runs `cause` on a process to make it exit, and waits until it has.
fn await_exit(pid: Pid, cause: impl FnOnce(Env<'_>) + Send + 'static) {
    /// Wakes the waiter on drop: when the process exits, or at once if it is already dead.
    struct DropSignal(Arc<OneShot<()>>);
    impl Drop for DropSignal {
        fn drop(&mut self) {
            self.0.set(());
        }
    }
    let begin = |ended| {
        let signal = DropSignal(ended);
        run_on(pid, move |env| {
            exit::drop_last(env, signal);
            cause(env);
        });
    };
    wait_for(begin, |()| ());
}

#[unsafe(no_mangle)]
extern "C" fn joist_stop() {
    let mut state = STATE.lock();
    let State::Running { first, .. } = *state else { return };
    *state = State::Stopping;
    joist_bifs::host::begin_stopping();
    drop(state);
    if let Some(first) = first {
        await_exit(first, |init| {
            exit::on_end(init, |_, _| {});
            actor::send(init.pid(), init.tuple(&[atom!("stop"), atom!("stop")]));
        });
    }
    let mut left = table::all();
    while !left.is_empty() {
        let kill = |env: Env<'_>| exit::kill(env, atom!("killed"));
        left.iter().for_each(|pid| run_on(*pid, kill));
        left.into_iter().for_each(|pid| await_exit(pid, kill));
        left = table::all();
    }
    halt::flush_ports(None);
    halt::report_counts();
}

fn prepare_call(module: &str, function: &str, arguments: &[Term<'_>]) -> Option<Owned> {
    let (module, function) = (Term::intern(module).ok()?, Term::intern(function).ok()?);
    let State::Running { group_leader, .. } = *STATE.lock() else { return None };
    spawn::orphan(group_leader, |env| {
        let arguments = env.list(arguments.iter().map(|argument| env.copy(*argument)));
        Ok(Step::apply(module, function, arguments))
    })
}

fn outcome<'p>(env: Env<'p>, ending: Ending<'p>) -> (c_int, OwnedTerm) {
    match ending {
        Ending::Returned(value) => (OK, value.into()),
        Ending::Killed(reason) => (KILLED, reason.into()),
        Ending::Raised { class, reason, trace } => {
            (RAISED, env.tuple(&[class.atom(), reason, trace]).into())
        }
    }
}

/// # Safety
/// The pointers and terms are valid, as `joist.h` requires.
#[unsafe(no_mangle)]
unsafe extern "C" fn joist_call(
    environment: Option<&Environment>,
    module: *const c_char,
    function: *const c_char,
    arity: usize,
    arguments: *const usize,
    result: Option<&mut std::mem::MaybeUninit<usize>>,
) -> c_int {
    startup::install_program();
    let call = || {
        let heap = environment?.heap();
        // SAFETY: the caller's promise.
        let process =
            unsafe { prepare_call(text(module)?, text(function)?, terms(arguments, arity)?) }?;
        let begin = |ended: Arc<OneShot<_>>| {
            process.enter(|env| exit::on_end(env, move |env, end| ended.set(outcome(env, end))));
            scheduler::enqueue(process);
        };
        Some(wait_for(begin, |(status, value)| (*status, value.copy_to(heap).word())))
    };
    let (status, value) = call().unwrap_or((REFUSED, NONE));
    result.map(|result| result.write(value));
    status
}
