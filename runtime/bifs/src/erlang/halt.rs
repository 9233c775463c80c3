//! `erlang:halt`, and every other end of the program. Ports' queued output is written first.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use joist_sys::allocator;
use joist_sys::exit::{exit_now, restore_terminal};
use joist_sys::system::peak_resident_kib;
use joist_term::heap;
use joist_vm::{flags, scheduler};
use parking_lot::Mutex;

use crate::prelude::*;
use crate::support::options::{BAD_OPTION, for_each_option};
use crate::support::output::Stream;
use crate::support::{embedded_files, environment};
use crate::support::{poller, signals, writer};

const FAILED_STATUS: i32 = 1;
const FLUSH_TIMEOUT_STATUS: i32 = 255;

/// Ends the program in its own way once the output is flushed, or returns if the deadline passes.
/// It is set when a library of NIFs is loaded.
pub static LAST_STEP: OnceLock<fn(i32, Option<Instant>)> = OnceLock::new();

/// What `+zhft` gives.
pub static FLUSH_TIMEOUT: OnceLock<Duration> = OnceLock::new();

pub fn write_error(bytes: &[u8]) {
    Stream::Error.write_now(bytes);
}

/// What a halt does about output that readers have not taken yet.
#[derive(Clone, Copy)]
enum Flush {
    Never,
    Within(Duration),
    Whole,
}

/// Ends the program, from any thread. The first call decides the status.
pub fn halt(status: i32) -> ! {
    halt_after(Flush::Whole, status)
}

/// Ends as [`halt`] does, and runs the executable again with the same arguments.
pub fn restart() -> ! {
    end(Flush::Whole, 0, |_| {
        let error =
            joist_sys::process::replace_program(&embedded_files::ROOT, environment::for_restart());
        write_error(format!("joist: cannot restart: {error}\n").as_bytes());
        exit_now(FAILED_STATUS)
    })
}

fn halt_after(flush: Flush, status: i32) -> ! {
    end(flush, status, exit_now)
}

fn end(flush: Flush, status: i32, leave: fn(i32) -> !) -> ! {
    static HALTING: Mutex<()> = Mutex::new(());
    let _held_until_exit = HALTING.lock();
    scheduler::stop_all();
    restore_terminal();
    signals::stop_catching();
    report_counts();
    let finish = |deadline| {
        flush_ports(deadline) && LAST_STEP.get().map(|exit| exit(status, deadline)).is_none()
    };
    let is_in_time = match flush {
        Flush::Never => true,
        Flush::Within(time) => finish(Some(Instant::now() + time)),
        Flush::Whole => finish(None),
    };
    leave(if is_in_time { status } else { FLUSH_TIMEOUT_STATUS })
}

/// Gives `false` if the deadline came first.
pub fn flush_ports(deadline: Option<Instant>) -> bool {
    poller::finish(deadline) && writer::finish(deadline)
}

/// Saves the profile of an instrumented program, and prints the totals if `--stats` was given.
pub fn report_counts() {
    if let Err(message) = joist_vm::code::instrument::save() {
        write_error(format!("joist: {message}\n").as_bytes());
    }
    if flags::get().stats {
        let ((slices, reductions), (collections, _)) = (scheduler::totals(), heap::totals());
        let (resident, allocated) = (peak_resident_kib(), allocator::peak() / 1024);
        let lines = format!(
            "slices: {slices}\nreductions: {reductions}\ncollections: {collections}\n\
             peak memory: {resident} KiB resident, {allocated} KiB allocated\n"
        );
        write_error((lines + &joist_vm::code::profile::report()).as_bytes());
    }
}

pub fn halt_with<'p>(env: Env<'p>, status: Term<'p>, options: Term<'p>) -> NativeResult<'p> {
    let mut limit = FLUSH_TIMEOUT.get().copied().map_or(Flush::Whole, Flush::Within);
    let mut flushes = true;
    for_each_option(options, |option| {
        match option.as_array()? {
            [atom!("flush"), flush] => flushes = flush.as_boolean()?,
            [atom!("flush_timeout"), atom!("infinity")] => limit = Flush::Whole,
            [atom!("flush_timeout"), time] => {
                let milliseconds = time.as_integer::<i32>()?.try_into().ok()?;
                limit = Flush::Within(Duration::from_millis(milliseconds));
            }
            _ => return None,
        }
        Some(())
    })
    .ok_or(BAD_OPTION)?;
    if crate::host::is_stopping() {
        joist_vm::actor::exit::kill(env, atom!("shutdown"));
        return Ok(atom!("ok"));
    }
    let low_bits = status.as_big().filter(|big| !big.negative).map(|big| big.limbs[0]);
    if let Some(status) = status.as_usize().or(low_bits) {
        halt_after(if flushes { limit } else { Flush::Never }, i32::from(status as u8));
    }
    if status == atom!("abort") {
        restore_terminal();
        std::process::abort();
    }
    let slogan = status.list_text().or_badarg()?;
    restore_terminal();
    write_error(format!("{slogan}\n").as_bytes());
    halt_after(Flush::Never, FAILED_STATUS)
}

natives! {
    leaf "erlang" "halt" 2 => halt_with;
}
