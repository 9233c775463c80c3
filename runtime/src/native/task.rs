//! Natives written as `async fn`, for long work and for waiting.
//!
//! The heap is not collected while such a native is paused, so it keeps its terms, iterators and
//! builders in ordinary variables. It may go on on another thread, and is dropped if the process
//! is killed; it must not hold a lock or anything of its thread's while it awaits.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use crate::process::label::{Code, RuntimeLabel};
use crate::process::{Process, Stop};

pub type Task = Pin<Box<dyn Future<Output = Code>>>;

static RESUME: RuntimeLabel = RuntimeLabel::resumption(resume);

unsafe extern "C" fn resume(process: *mut Process) -> Code {
    // SAFETY: a code pointer is called with the running process.
    let process = unsafe { &*process };
    // A collection that had to wait for the task follows at the next safe point.
    if process.wanted_collection().is_some() {
        process.interrupt();
    }
    process.poll_task(process.task.take().expect("a paused native has its task"))
}

impl Process {
    #[inline]
    pub(crate) fn has_task(&self) -> bool {
        // SAFETY: nothing changes the cell during this read.
        unsafe { &*self.task.as_ptr() }.is_some()
    }

    #[inline]
    pub(crate) fn start_task<'p>(&'p self, future: impl Future<Output = Code> + 'p) -> Code {
        let task: Pin<Box<dyn Future<Output = Code> + 'p>> = Box::pin(future);
        // SAFETY: the process does not move, is not collected while it has a task, and drops the
        // task before anything else.
        self.poll_task(unsafe {
            std::mem::transmute::<Pin<Box<dyn Future<Output = Code> + 'p>>, Task>(task)
        })
    }

    #[inline]
    fn poll_task(&self, mut task: Task) -> Code {
        match task.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(code) => code,
            Poll::Pending => {
                self.task.set(Some(task));
                self.go_to(RESUME.label());
                Code(None)
            }
        }
    }

    /// Goes back to the scheduler for this reason, until the process is run again.
    #[inline]
    pub fn pause(&self, stop: Stop) -> impl Future<Output = ()> {
        let mut pending = Some(stop);
        std::future::poll_fn(move |_| match pending.take() {
            Some(stop) => {
                self.stop_with(stop);
                Poll::Pending
            }
            None => Poll::Ready(()),
        })
    }

    /// Spends reductions, and lets other processes run if that ends the slice.
    #[inline(always)]
    pub async fn work(&self, reductions: usize) {
        self.charge(reductions);
        if self.reductions_left() <= 0 {
            self.pause(Stop::Preempted).await;
        }
    }
}
