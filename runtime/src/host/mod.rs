//! The C interface of `include/joist.h`, through which a host program calls Erlang functions.
//!
//! A thread that waits for a call is a scheduler meanwhile, if a seat is vacant, so a short call
//! involves no other thread. When it leaves it hands what remains to a thread of the runtime's.

mod terms;

use std::ffi::{c_char, c_int};
use std::sync::{Arc, OnceLock};
use std::thread::Thread;

use parking_lot::Mutex;

use self::terms::{Environment, NONE, terms, text};
use crate::actor::table::{self, Owned};
use crate::actor::{self, Ending, Pid, spawn};
use crate::prelude::*;
use crate::scheduler::{self, Scheduler};
use crate::{program, startup};

const OK: c_int = 0;
const RAISED: c_int = 1;
const KILLED: c_int = 2;
const REFUSED: c_int = 3;

enum State {
    /// In a program that is no library, for ever.
    Unstarted,
    Starting(Arc<Awaited<Pid>>),
    /// A program without a boot module has no first process.
    Running {
        first: Option<Pid>,
        group_leader: Pid,
    },
    Stopping,
}

static STATE: Mutex<State> = Mutex::new(State::Unstarted);

/// A value that one thread of the host waits for.
struct Awaited<T> {
    value: OnceLock<T>,
    thread: Thread,
    seat: Option<usize>,
}

impl<T> Awaited<T> {
    fn give(&self, value: T) {
        self.value.get_or_init(|| value);
        match self.seat {
            Some(seat) if scheduler::current_seat() == Some(seat) => {}
            Some(seat) => scheduler::rouse(seat),
            None => self.thread.unpark(),
        }
    }
}

/// Does `begin`, and then the work of a scheduler until the value is given, which `read` gets.
fn wait_for<T, R>(begin: impl FnOnce(Arc<Awaited<T>>), read: impl FnOnce(&T) -> R) -> R {
    let scheduler = Scheduler::take_seat();
    let seat = scheduler.as_ref().map(Scheduler::number);
    let awaited =
        Arc::new(Awaited { value: OnceLock::new(), thread: std::thread::current(), seat });
    match scheduler {
        Some(scheduler) => {
            scheduler.enter(|| begin(awaited.clone()));
            scheduler.run_until(&|| awaited.value.get().is_some());
            scheduler.leave();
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
    crate::support::signals::leave_to_host();
    if let Err(complaint) = startup::configure() {
        startup::write_error(format!("joist: {complaint}\n").as_bytes());
        return REFUSED;
    }
    if !has_boot_module() {
        *state = State::Running { first: None, group_leader: Pid::NOBODY };
        return OK;
    }
    let first = startup::first_process(std::iter::empty());
    let pid = first.pid();
    let begin = move |ready| {
        *state = State::Starting(ready);
        drop(state);
        scheduler::enqueue(first);
    };
    let group_leader = wait_for(begin, |leader| *leader);
    *STATE.lock() = State::Running { first: Some(pid), group_leader };
    OK
}

/// Whether the host has asked for the stop, so that a halt must not end its program.
pub fn is_stopping() -> bool {
    matches!(*STATE.lock(), State::Stopping)
}

/// Waits for a process to end, which `provoke` causes.
fn see_out(pid: Pid, provoke: impl FnOnce(&mut Process) + Send + 'static) {
    /// Dropped with the visit, if the process is dead already, or else when it ends.
    struct Farewell(Arc<Awaited<()>>);
    impl Drop for Farewell {
        fn drop(&mut self) {
            self.0.give(());
        }
    }
    let begin = |ended| {
        let farewell = Farewell(ended);
        actor::answer::visit(pid, move |process| {
            process.keep_until_gone(farewell);
            provoke(process);
        });
    };
    wait_for(begin, |()| ());
}

#[unsafe(no_mangle)]
extern "C" fn joist_stop() {
    let mut state = STATE.lock();
    let State::Running { first, .. } = *state else { return };
    *state = State::Stopping;
    drop(state);
    if let Some(first) = first {
        see_out(first, |init| {
            init.on_end(|_, _| {});
            actor::send(init.pid(), init.tuple(&[atom!("stop"), Term::small(0)]));
        });
    }
    let mut left = table::all();
    while !left.is_empty() {
        let kill = |process: &mut Process| process.doom(atom!("killed").into());
        left.iter().for_each(|pid| actor::answer::visit(*pid, kill));
        left.into_iter().for_each(|pid| see_out(pid, kill));
        left = table::all();
    }
    startup::flush_ports(None);
    startup::print_statistics();
}

fn prepare_call(module: &str, function: &str, arguments: &[Term<'_>]) -> Option<Owned> {
    let (module, function) = (Term::intern(module).ok()?, Term::intern(function).ok()?);
    let State::Running { group_leader, .. } = *STATE.lock() else { return None };
    let mut process = spawn::orphan(group_leader)?;
    process.begin(|process| {
        let arguments = process.list(arguments.iter().map(|argument| process.copy(*argument)));
        process.apply(module, function, arguments)
    });
    Some(process)
}

fn outcome(process: &Process, ending: Ending<'_>) -> (c_int, OwnedTerm) {
    match ending {
        Ending::Returned => (OK, process.result().into()),
        Ending::Killed(reason) => (KILLED, reason.into()),
        Ending::Raised => {
            let (class, reason, trace) = process.exception();
            (RAISED, process.tuple(&[class.atom(), reason, trace]).into())
        }
    }
}

/// # Safety
/// As the header says.
#[unsafe(no_mangle)]
unsafe extern "C" fn joist_call(
    environment: Option<&Environment>,
    module: *const c_char,
    function: *const c_char,
    arity: usize,
    arguments: *const usize,
    result: Option<&mut std::mem::MaybeUninit<usize>>,
) -> c_int {
    let call = || {
        let heap = environment?.heap();
        // SAFETY: the caller's promise.
        let process =
            unsafe { prepare_call(text(module)?, text(function)?, terms(arguments, arity)?) }?;
        let begin = |ended: Arc<Awaited<_>>| {
            process.on_end(move |process, ending| ended.give(outcome(process, ending)));
            scheduler::enqueue(process);
        };
        Some(wait_for(begin, |(status, value)| (*status, value.copy_to(heap).word())))
    };
    let (status, value) = call().unwrap_or((REFUSED, NONE));
    result.map(|result| result.write(value));
    status
}

natives! {
    leaf "joist" "serve_host" 0 => |process| {
        if let State::Starting(ready) = &*STATE.lock() {
            ready.give(process.group_leader());
        }
        Ok(atom!("ok"))
    };
}
