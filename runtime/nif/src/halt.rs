//! The end of a program that has loaded a library.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::Instant;

use parking_lot::{Mutex, RwLock, RwLockReadGuard};

use crate::library::Library;

static LIBRARIES: Mutex<Vec<Weak<Library>>> = Mutex::new(Vec::new());

/// The calls that a halt waits for hold it shared.
static CALLS: RwLock<()> = RwLock::new(());

pub fn watch(library: &Arc<Library>) {
    let mut libraries = LIBRARIES.lock();
    libraries.retain(|library| library.strong_count() > 0);
    libraries.push(Arc::downgrade(library));
    joist_bifs::halt::LAST_STEP.get_or_init(|| exit);
}

/// Keeps the program from ending during a call, if the library has asked for that.
pub struct Delay {
    _shared: RwLockReadGuard<'static, ()>,
}

impl Delay {
    #[inline]
    pub fn of(library: &Library) -> Option<Self> {
        library.delays_halt.load(Relaxed).then(|| Self { _shared: CALLS.read() })
    }
}

fn exit(status: i32, deadline: Option<Instant>) {
    let libraries: Vec<_> = LIBRARIES.lock().iter().filter_map(Weak::upgrade).collect();
    for library in &libraries {
        library.on_halt.get().inspect(|on_halt| on_halt(library.private_data()));
    }
    let alone = deadline.map_or_else(|| Some(CALLS.write()), |time| CALLS.try_write_until(time));
    if alone.is_some() {
        joist_sys::c::exit(status);
    }
}
