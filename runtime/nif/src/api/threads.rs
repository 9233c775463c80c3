//! Threads. An `ErlNifTid` is the system's own handle.

use std::cell::Cell;
use std::ffi::{CString, c_char, c_void};

use joist_sys::c::thread::{Start, Thread};
use joist_term::WORD_BYTES;
use joist_vm::scheduler;
use parking_lot::Mutex;

use crate::ffi::Held;
use crate::prelude::*;

/// The limits of a stack in kilowords, which are OTP's.
const STACK_KILOWORDS: (c_int, c_int) = (16, 8192);

/// What kind of OTP's threads the calling one stands for.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub enum Role {
    None,
    Scheduler,
    DirtyCpu,
    DirtyIo,
}

thread_local!(static ROLE: Cell<Role> = const { Cell::new(Role::None) });

impl Role {
    pub fn current() -> Self {
        match ROLE.get() {
            Self::None if scheduler::current_core().is_some() => Self::Scheduler,
            role => role,
        }
    }

    pub fn play(self, action: impl FnOnce()) {
        let outer = ROLE.replace(self);
        action();
        ROLE.set(outer);
    }
}

#[repr(C)]
pub struct Options {
    /// Negative for the default.
    stack_kilowords: c_int,
}

/// Those of the libraries' threads, oldest first, until they are joined. A new thread may get the
/// handle of one that has just been.
static NAMES: Mutex<Vec<(Thread, CString)>> = Mutex::new(Vec::new());

/// It has nothing to drop during `start`, which may end in `enif_thread_exit`.
extern "C" fn begin(launch: *mut c_void) -> *mut c_void {
    // SAFETY: `enif_thread_create` has leaked this box for the thread.
    let (start, argument) = *unsafe { Box::from_raw(launch.cast::<(Start, Pointer)>()) };
    drop(NAMES.lock());
    start(argument.0)
}

api! {
    fn enif_thread_type() -> Role {
        Role::current()
    }

    fn enif_thread_opts_create(_name: Text) -> Held<Options> {
        Held::new(Options { stack_kilowords: -1 })
    }

    fn enif_thread_opts_destroy(options: Option<Held<Options>>) {
        options.into_iter().for_each(Held::destroy);
    }

    fn enif_thread_create(
        name: Text,
        out: Out<Thread>,
        start: Start,
        argument: Pointer,
        options: Option<&Options>,
    ) -> c_int {
        let (least, most) = STACK_KILOWORDS;
        let kilowords = options.map(|options| options.stack_kilowords).filter(|size| *size >= 0);
        let stack = kilowords.map(|size| size.clamp(least, most) as usize * 1024 * WORD_BYTES);
        // The thread may ask for its name or read its handle at once, so it waits for this lock.
        let mut names = NAMES.lock();
        let launch = Box::into_raw(Box::new((start, argument)));
        // SAFETY: that is the argument which `begin` takes.
        match unsafe { Thread::spawn(stack, begin, launch.cast()) } {
            Ok(thread) => {
                out.set(thread);
                names.push((thread, name.get().into()));
                0
            }
            Err(error) => {
                // SAFETY: no thread has taken it.
                drop(unsafe { Box::from_raw(launch) });
                error
            }
        }
    }

    fn enif_thread_join(thread: Thread, result: *mut *mut c_void) -> c_int {
        // SAFETY: the library joins each of its threads once.
        let status = unsafe { thread.join(result) };
        NAMES.lock().extract_if(.., |named| status == 0 && named.0 == thread).next();
        status
    }

    fn enif_thread_exit(result: Pointer) -> ! {
        // SAFETY: only a library's own thread may call this, and this frame has nothing to drop.
        unsafe { Thread::exit(result.0) }
    }

    fn enif_thread_self() -> Thread {
        Thread::current()
    }

    fn enif_equal_tids(left: Thread, right: Thread) -> Flag {
        (left == right).into()
    }

    fn enif_thread_name(thread: Thread) -> *const c_char {
        let names = NAMES.lock();
        names.iter().rfind(|named| named.0 == thread).map_or(c"unknown", |named| &named.1).as_ptr()
    }
}
