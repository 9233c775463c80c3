//! Tasks: natives written as `async fn`, for long work and for waiting.
//!
//! A paused task is stored in its process and borrows it. That is sound since the process is
//! [`Pinned`](crate::process::Pinned), is not collected while it has a task, and drops the task
//! first.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use crate::Env;
use crate::process::label::{Code, RuntimeLabel};
use crate::process::{Process, Stop};

pub type Task = Pin<Box<dyn Future<Output = Code>>>;

/// What may change threads together with a process. `moves_with_process!` in `joist-term` says why
/// this depends on the profile.
pub trait MovesWithProcess {}

#[cfg(debug_assertions)]
impl<T: Send> MovesWithProcess for T {}
#[cfg(not(debug_assertions))]
impl<T> MovesWithProcess for T {}

static RESUME: RuntimeLabel = RuntimeLabel::resumption(resume);

extern "C" fn resume(env: Env<'_>) -> Code {
    let process = env.process();
    // A collection that was deferred for the task runs at the next safe point.
    if process.heap.wanted_collection().is_some() {
        process.heap.interrupt();
    }
    poll(process, process.task.take().expect("a paused native has its task"))
}

impl Process {
    #[inline]
    pub fn has_task(&self) -> bool {
        // SAFETY: nothing changes the cell during this read.
        unsafe { &*self.task.as_ptr() }.is_some()
    }
}

/// # Safety
/// The future is safe to move between threads with its process, and the process continues at the
/// returned code pointer.
#[inline]
pub unsafe fn start<'p>(env: Env<'p>, future: impl Future<Output = Code> + 'p) -> Code {
    let task: Pin<Box<dyn Future<Output = Code> + 'p>> = Box::pin(future);
    // SAFETY: all that the future borrows outlives the task, as the module's comment explains.
    let task =
        unsafe { std::mem::transmute::<Pin<Box<dyn Future<Output = Code> + 'p>>, Task>(task) };
    poll(env.process(), task)
}

#[inline]
fn poll(process: &Process, mut task: Task) -> Code {
    match task.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(code) => code,
        Poll::Pending => {
            process.task.set(Some(task));
            process.go_to(RESUME.label());
            Code(None)
        }
    }
}

/// Returns to the scheduler with `stop`. The future completes when the process next runs.
#[inline]
pub fn pause(env: Env<'_>, stop: Stop) -> impl Future<Output = ()> {
    let mut pending = Some(stop);
    std::future::poll_fn(move |_| match pending.take() {
        Some(stop) => {
            env.process().stop_with(stop);
            Poll::Pending
        }
        None => Poll::Ready(()),
    })
}
