//! The start of a program, and its end.

use std::ffi::{CStr, c_char, c_int};

use crate::actor::{self, Ending, Pid, spawn};
pub use crate::erlang::halt::{flush_ports, halt, print_statistics, write_error};
use crate::prelude::*;
use crate::process::Settings;
use crate::scheduler::Scheduler;
use crate::term::Reference;
use crate::{flags, program};
use joist_sys::allocator;
use joist_sys::exit::{RESOURCE_STATUS, fatal};

const KILLED_STATUS: i32 = 1;
const USAGE_STATUS: i32 = 2;
const UNCAUGHT_STATUS: i32 = 127;

/// # Safety
/// The arguments are those of a C `main`.
#[unsafe(no_mangle)]
unsafe extern "C" fn joist_main(count: c_int, arguments: *const *const c_char) -> c_int {
    if let Err(complaint) = configure() {
        fatal(USAGE_STATUS, &complaint);
    }
    // SAFETY: the caller's promise.
    let argument = |index| unsafe { CStr::from_ptr(*arguments.offset(index as isize)) }.to_bytes();
    let scheduler = Scheduler::take_seat().expect("the first thread finds every seat vacant");
    scheduler.push(first_process((1..count).map(argument)));
    scheduler.run_until(&|| false);
    unreachable!("only a halt ends the scheduler's loop")
}

/// Reads the flags and puts them into effect.
pub fn configure() -> Result<(), String> {
    flags::load()?;
    let flags = flags::get();
    Settings {
        max_stack_bytes: flags.max_stack.unwrap_or(usize::MAX),
        always_collect: flags.stress.collect,
        always_move_stack: flags.stress.move_stack,
    }
    .install();
    flags.max_memory.inspect(|bytes| allocator::set_limit(*bytes));
    actor::options::apply_flags();
    Reference::seed_ids();
    joist_sys::stdio::fill_closed_streams();
    crate::time::clock::now();
    std::panic::set_hook(Box::new(|panic| {
        fatal(RESOURCE_STATUS, &format!("a fault in the runtime, which {panic}"))
    }));
    Ok(())
}

/// The process whose end is the program's.
pub fn first_process<'a>(arguments: impl Iterator<Item = &'a [u8]>) -> actor::table::Owned {
    let mut process = spawn::orphan(Pid::default()).expect("the limit allows one process");
    process.begin(|process| {
        let strings =
            arguments.map(|bytes| crate::support::locale::decode_argument(process, bytes));
        Ok(process.call(program::start(), &[process.list(strings)]))
    });
    process.on_end(|process, ending| end_program(process, ending));
    process
}

fn end_program(first: &Process, ending: Ending<'_>) -> ! {
    let (status, complaint) = match ending {
        Ending::Returned | Ending::Killed(atom!("normal")) => halt(0),
        Ending::Killed(atom!("resource_limit")) => (RESOURCE_STATUS, "resource_limit".into()),
        Ending::Killed(reason) => (KILLED_STATUS, format!("the main process was ended: {reason}")),
        Ending::Raised => {
            let (class, reason, trace) = first.exception();
            let frames: String = trace.iter().map(|frame| format!("\n  {frame}")).collect();
            (UNCAUGHT_STATUS, format!("uncaught {}: {reason}{frames}", class.atom()))
        }
    };
    write_error(format!("joist: {complaint}\n").as_bytes());
    halt(status)
}
