//! Requests from a native to another process or thread, and the wait for the reply. Signals still
//! reach the process that waits.

use std::sync::Arc;

use joist_term::heap::Collection;
use parking_lot::Mutex;

use super::signal::Signal;
use super::{Pid, Wait, report};
use crate::native::task::pause;
use crate::prelude::*;
use crate::process::{Pinned, Stop};

/// An action to run on a process between two slices. It is dropped if the process has exited.
pub(crate) type SystemTask = Box<dyn FnOnce(&mut Pinned) + Send>;

/// Empty until the reply is sent or dropped.
type ReplyCell<T> = Arc<Mutex<Option<Option<T>>>>;

/// The sending half of a [`channel`]. Dropping it wakes the native with `None`.
pub struct Reply<T> {
    to: Pid,
    cell: ReplyCell<T>,
    value: Option<T>,
}

impl<T> Reply<T> {
    pub fn send(mut self, value: T) {
        self.value = Some(value);
    }
}

impl<T> Drop for Reply<T> {
    fn drop(&mut self) {
        *self.cell.lock() = Some(self.value.take());
        wake(self.to);
    }
}

/// A one-shot channel: a [`Reply`] to hand to anyone, and its value for a task to await.
pub fn channel<T>(env: Env<'_>) -> (Reply<T>, impl Future<Output = Option<T>>) {
    let cell = ReplyCell::default();
    let reply = Reply { to: env.pid(), cell: cell.clone(), value: None };
    let answer = async move {
        loop {
            let delivered = cell.lock().take();
            if let Some(answer) = delivered {
                return answer;
            }
            env.actor().wait.set(Wait::Reply);
            pause(env, Stop::Suspended).await;
        }
    };
    (reply, answer)
}

/// Suspends the process until [`wake`] is called for it, and returns `result` then. It may be woken
/// for another reason too.
pub(crate) fn sleep<'p>(env: Env<'p>, result: Term<'p>) -> Step<'p> {
    env.actor().wait.set(Wait::Reply);
    Step::suspend_with(result)
}

/// Ends a [`Resumption::after_wake`](crate::native::Resumption::after_wake), from any thread.
pub fn wake(pid: Pid) {
    Signal::Wake.send_to(pid);
}

pub(super) fn send_task(pid: Pid, task: impl FnOnce(&mut Pinned) + Send + 'static) {
    Signal::SystemTask(Box::new(task)).send_to(pid);
}

/// Runs `action` on a process between two of its slices, in order with the caller's other signals.
/// It is dropped if the process has exited.
pub fn run_on(pid: Pid, action: impl FnOnce(Env<'_>) + Send + 'static) {
    send_task(pid, |process| process.enter(action));
}

/// As [`run_on`], and waits for the result. `None` if the other process is dead.
pub fn ask<T: Send + 'static>(
    env: Env<'_>,
    other: Pid,
    question: impl FnOnce(Env<'_>) -> T + Send + 'static,
) -> impl Future<Output = Option<T>> {
    let (reply, answer) = channel(env);
    run_on(other, move |other| reply.send(question(other)));
    answer
}

/// Calls [`ask`] on each process in turn, and returns the results of those that are alive.
pub async fn ask_each<T: Send + 'static>(
    env: Env<'_>,
    others: Vec<Pid>,
    question: fn(Env<'_>) -> T,
) -> Vec<T> {
    let mut answers = Vec::new();
    for other in others {
        answers.extend(ask(env, other, question).await);
        env.work(10).await;
    }
    answers
}

/// Requests a collection of the caller's heap at its next safe point.
pub fn collect_self(env: Env<'_>, kind: Collection) {
    env.process().heap.request(kind);
}

/// Collects a process's heap, and then calls `done`, which is dropped if the process has exited.
pub fn collect(pid: Pid, kind: Collection, done: impl FnOnce() + Send + 'static) {
    send_task(pid, move |process| {
        collect_between_slices(process, kind);
        done();
    });
}

pub(super) fn collect_between_slices(process: &mut Pinned, kind: Collection) {
    process.collect(kind);
    if process.stop.take() == Some(Stop::HeapLimit) {
        process.enter(report::heap_limit_passed);
    }
}
