//! The end of a program that has loaded a library.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::library::Library;

static LIBRARIES: Mutex<Vec<Weak<Library>>> = Mutex::new(Vec::new());

/// How many calls there are that a halt waits for, and whether one is waiting.
static CALLS: AtomicUsize = AtomicUsize::new(0);
static IS_ENDING: AtomicBool = AtomicBool::new(false);

pub fn watch(library: &Arc<Library>) {
    let mut libraries = LIBRARIES.lock();
    libraries.retain(|library| library.strong_count() > 0);
    libraries.push(Arc::downgrade(library));
    joist_bifs::halt::LAST_STEP.get_or_init(|| exit);
}

/// Keeps the program from ending during a call, if the library has asked for that.
pub struct Delay(());

impl Delay {
    #[inline]
    pub fn of(library: &Library) -> Option<Self> {
        library.delays_halt.load(Relaxed).then(Self::begin)
    }

    /// It never returns once the program is ending, since the call could not be finished.
    fn begin() -> Self {
        CALLS.fetch_add(1, SeqCst);
        if IS_ENDING.load(SeqCst) {
            CALLS.fetch_sub(1, SeqCst);
            loop {
                std::thread::park();
            }
        }
        Self(())
    }
}

impl Drop for Delay {
    fn drop(&mut self) {
        CALLS.fetch_sub(1, SeqCst);
    }
}

fn exit(status: i32, deadline: Option<Instant>) {
    let libraries: Vec<_> = LIBRARIES.lock().iter().filter_map(Weak::upgrade).collect();
    for library in &libraries {
        library.on_halt.get().inspect(|on_halt| on_halt(library.private_data()));
    }
    IS_ENDING.store(true, SeqCst);
    while CALLS.load(SeqCst) > 0 {
        if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    joist_sys::c::exit(status);
}
