//! Lets a native wait for another thread or another process, while signals still reach its own.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{Pid, Signal, Wait};
use crate::prelude::*;
use crate::process::Stop;

/// Something to do with a process at rest. It is dropped if the process is dead.
pub type Visit = Box<dyn FnOnce(&mut Process) + Send>;

/// Empty until the reply is given or dropped.
type Letterbox<T> = Arc<Mutex<Option<Option<T>>>>;

/// The right to wake one waiting native. Dropping it wakes the native with `None`.
pub struct Reply<T> {
    to: Pid,
    letterbox: Letterbox<T>,
    value: Option<T>,
}

impl<T> Reply<T> {
    pub fn send(mut self, value: T) {
        self.value = Some(value);
    }
}

impl<T> Drop for Reply<T> {
    fn drop(&mut self) {
        *self.letterbox.lock() = Some(self.value.take());
        Signal::Wake.send_to(self.to);
    }
}

/// A reply to hand to anyone, and its answer for a task of `process` to await.
pub fn channel<T>(process: &Process) -> (Reply<T>, impl Future<Output = Option<T>>) {
    let letterbox = Letterbox::default();
    let reply = Reply { to: process.pid(), letterbox: letterbox.clone(), value: None };
    let answer = async move {
        loop {
            let delivered = letterbox.lock().take();
            if let Some(answer) = delivered {
                return answer;
            }
            process.actor.wait.set(Wait::Answer);
            process.pause(Stop::Suspended).await;
        }
    };
    (reply, answer)
}

/// Has `action` done to a process, in order with the caller's other signals.
pub fn visit(pid: Pid, action: impl FnOnce(&mut Process) + Send + 'static) {
    Signal::Visit(Box::new(action)).send_to(pid);
}

/// As [`visit`], and waits for the result. `None` if the other process is dead.
pub async fn ask<T: Send + 'static>(
    process: &Process,
    other: Pid,
    question: impl FnOnce(&mut Process) -> T + Send + 'static,
) -> Option<T> {
    let (reply, answer) = channel(process);
    visit(other, move |other| reply.send(question(other)));
    answer.await
}

/// Asks each in turn, and gives the answers of those that are alive.
pub async fn ask_each<T: Send + 'static>(
    process: &Process,
    others: Vec<Pid>,
    question: fn(&Process) -> T,
) -> Vec<T> {
    let mut answers = Vec::new();
    for other in others {
        answers.extend(ask(process, other, move |other| question(other)).await);
        process.work(10).await;
    }
    answers
}
