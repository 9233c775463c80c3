//! The boot module's side of a program that is a library, which a host starts and stops.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use joist_vm::actor::Pid;
use parking_lot::Mutex;

use crate::prelude::*;

type Listener = Box<dyn FnOnce(Pid) + Send>;

static ON_READY: Mutex<Option<Listener>> = Mutex::new(None);
static IS_STOPPING: AtomicBool = AtomicBool::new(false);

natives! {
    leaf "joist" "serve_host" 0 => |env| {
        let listener = ON_READY.lock().take();
        let leader = Pid::from_term(env.group_leader()).or_badarg()?;
        listener.into_iter().for_each(|listener| listener(leader));
        Ok(atom!("ok"))
    };
}

/// Has `listener` told the group leader for calls, once the program's applications have started.
pub fn on_ready(listener: impl FnOnce(Pid) + Send + 'static) {
    *ON_READY.lock() = Some(Box::new(listener));
}

/// Notes that the host has asked for the stop. From now on a halt ends only the process that calls.
pub fn begin_stopping() {
    IS_STOPPING.store(true, SeqCst);
}

pub(crate) fn is_stopping() -> bool {
    IS_STOPPING.load(SeqCst)
}
