//! Ending the program at once, with its output written.

use parking_lot::Mutex;

use crate::actor::{BAD_OPTION, for_each_option};
use crate::io::output::{self, Stream};
use crate::io::poller;
use crate::native::NativeName;
use crate::prelude::*;
use crate::{allocator, flags, heap, scheduler};

const FAILED_STATUS: i32 = 1;

/// Writes to standard error, after the output that is still buffered.
pub fn write_error(bytes: &[u8]) {
    output::append(Stream::Error, bytes);
    output::finish();
}

/// Ends the program, from any thread. The first call decides the status.
pub fn halt(status: i32) -> ! {
    static HALTING: Mutex<()> = Mutex::new(());
    let _for_ever = HALTING.lock();
    print_statistics();
    let status = if output::finish_for_good() || status != 0 { status } else { FAILED_STATUS };
    poller::finish();
    // SAFETY: `_exit` has no precondition. It runs no destructor that other threads could race.
    unsafe { libc::_exit(status) }
}

fn peak_resident_kib() -> libc::c_long {
    // SAFETY: the record holds only integers, and the call only fills it.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    if cfg!(target_os = "macos") { usage.ru_maxrss / 1024 } else { usage.ru_maxrss }
}

/// Does what `--stats` asks for.
pub fn print_statistics() {
    if flags::get().stats {
        let ((slices, reductions), (collections, _)) = (scheduler::totals(), heap::totals());
        let (resident, allocated) = (peak_resident_kib(), allocator::peak() / 1024);
        let lines = format!(
            "slices: {slices}\nreductions: {reductions}\ncollections: {collections}\n\
             peak memory: {resident} KiB resident, {allocated} KiB allocated\n"
        );
        write_error(lines.as_bytes());
    }
}

/// Output is written whatever the options say, since on OTP it would have been by now.
fn halt_with<'p>(process: &'p Process, status: Term<'p>, options: Term<'p>) -> NativeResult<'p> {
    for_each_option(options, |option| match option.as_array()? {
        [atom!("flush"), flush] => flush.as_boolean().map(drop),
        [atom!("flush_timeout"), atom!("infinity")] => Some(()),
        [atom!("flush_timeout"), time] => time.as_integer::<i32>().filter(|it| *it >= 0).map(drop),
        _ => None,
    })
    .ok_or(BAD_OPTION)?;
    if crate::host::is_stopping() {
        process.doom(atom!("shutdown").into());
        process.stop_if_needed();
        return Ok(atom!("ok"));
    }
    let low_bits = status.as_big().filter(|big| !big.negative).map(|big| big.limbs[0]);
    if let Some(status) = status.as_usize().or(low_bits) {
        halt(i32::from(status as u8));
    }
    if status == atom!("abort") {
        output::finish();
        std::process::abort();
    }
    write_error(format!("{}\n", status.list_text().or_badarg()?).as_bytes());
    halt(FAILED_STATUS)
}

natives! {
    leaf "erlang" "halt" 2 => halt_with;
    // The boot module calls this from its own `erlang:halt/2`, which is what a trace should show.
    leaf "joist" "halt" 2 => |process, status, options| {
        halt_with(process, status, options).map_err(|failure| {
            let name = &NativeName { module: "erlang", function: "halt" };
            process.record(failure, Some(name), &[status, options]);
            Failure::Recorded
        })
    };
}
