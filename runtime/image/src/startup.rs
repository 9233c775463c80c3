//! The start of a program, and the end of its first process.

use std::ffi::{c_char, c_int};

use joist_bifs::halt::{halt, write_error};
use joist_sys::allocator;
use joist_sys::exit::{RESOURCE_STATUS, fatal};
use joist_term::Reference;
use joist_vm::actor::exit::{self, Ending};
use joist_vm::actor::table::Owned;
use joist_vm::actor::{Pid, options, spawn};
use joist_vm::code::program;
use joist_vm::prelude::*;
use joist_vm::scheduler::Scheduler;
use joist_vm::testing::stress;
use joist_vm::{flags, time};

const KILLED_STATUS: i32 = 1;
const USAGE_STATUS: i32 = 2;
const UNCAUGHT_STATUS: i32 = 127;

unsafe extern "C" {
    #[link_name = "joist_program_abi_3"]
    safe static PROGRAM: joist_abi::program::Program<usize>;
}

/// # Safety
/// The arguments are those of a C `main`.
#[unsafe(no_mangle)]
unsafe extern "C" fn joist_main(count: c_int, arguments: *const *const c_char) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { joist_sys::arguments::record(count, arguments) };
    if let Err(message) = configure() {
        fatal(USAGE_STATUS, &message);
    }
    // Not in a library, whose host owns the C heap and the timers.
    allocator::pad_c_heap();
    joist_sys::system::sharpen_timers();
    let scheduler = Scheduler::acquire().expect("the first thread finds every core free");
    let words = joist_sys::arguments::all().iter().skip(1);
    scheduler.push(first_process(words.map(|word| joist_sys::os_string::as_bytes(word))));
    scheduler.run_until(&|| false);
    unreachable!("only a halt ends the scheduler's loop")
}

/// The linker may put this in the place of an unwinder's functions: a panic ends the program.
#[unsafe(no_mangle)]
extern "C" fn joist_never_unwinds() -> ! {
    fatal(RESOURCE_STATUS, "an exception has reached the runtime")
}

/// Registers the program's modules and atoms. Call it before any atom is interned.
pub fn install_program() {
    // SAFETY: the compiler defines this symbol, with the code that it describes.
    unsafe { program::install(&PROGRAM) };
}

/// Reads `JOIST_FLAGS` and `JOIST_STRESS`, and initialises the runtime.
pub fn configure() -> Result<(), String> {
    install_program();
    flags::load(program::is_open())?;
    stress::load()?;
    flags::get().max_memory.inspect(|bytes| allocator::set_limit(*bytes));
    options::apply_flags();
    Reference::seed_ids();
    joist_sys::stdio::fill_closed_streams();
    time::clock::now();
    std::panic::set_hook(Box::new(|panic| {
        fatal(RESOURCE_STATUS, &format!("a fault in the runtime, which {panic}"))
    }));
    Ok(())
}

/// Creates the first process. The program ends when that process exits.
pub fn first_process<'a>(arguments: impl Iterator<Item = &'a [u8]>) -> Owned {
    let first = spawn::orphan(Pid::default(), |env| {
        exit::on_end(env, |_, ending| end_program(ending));
        let strings = arguments.map(|bytes| joist_bifs::decode_argument(env.heap(), bytes));
        Ok(Step::call_fun(env.fun(program::start(), &[]), env.list([env.list(strings)])))
    });
    first.expect("the limit allows one process")
}

fn end_program(ending: Ending<'_>) -> ! {
    let (status, message) = match ending {
        Ending::Returned(_) | Ending::Killed(atom!("normal")) => halt(0),
        Ending::Killed(atom!("resource_limit")) => (RESOURCE_STATUS, "resource_limit".into()),
        Ending::Killed(reason) => (KILLED_STATUS, format!("the main process was ended: {reason}")),
        Ending::Raised { class, reason, trace } => {
            let frames: String = trace.iter().map(|frame| format!("\n  {frame}")).collect();
            (UNCAUGHT_STATUS, format!("uncaught {}: {reason}{frames}", class.atom()))
        }
    };
    write_error(format!("joist: {message}\n").as_bytes());
    halt(status)
}
