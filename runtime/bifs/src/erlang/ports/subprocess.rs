//! Ports to subprocesses.
//!
//! A subprocess has a session of its own and is never killed: it sees its pipes close. Its exit
//! status is reported after all its output.

use std::io;
use std::sync::{Arc, Weak};

use joist_sys::Errno;
use joist_sys::descriptor::{AsDescriptor, Descriptor};
use joist_sys::poll::Readiness;
use joist_vm::actor::port::Port;
use joist_vm::actor::{Pid, port};
use joist_vm::scheduler;
use parking_lot::Mutex;

use super::backpressure::Backpressure;
use super::child::{Child, Status};
use super::command::{self, Started};
use super::framing::Framer;
use super::settings::Settings;
use crate::prelude::*;
use crate::support::poller::{Registration, Watcher};
use crate::support::ports::{Channel, CommandResult, PortStats, WhenBusy, report};
use crate::support::read_queue::READ_SIZE;
use crate::support::write_queue::WriteQueue;
use crate::support::{errno, io_totals, ports, unpack};

/// How many reads one port may make before it yields to other ports.
const READS_AT_ONCE: usize = 4;

/// The registration comes first, so that it is dropped first.
struct Pipe {
    registration: Registration,
    descriptor: Descriptor,
}

struct Subprocess {
    port: Port,
    this: Weak<Self>,
    os_pid: Option<u32>,
    prefix: usize,
    reports_status: bool,
    state: Mutex<State>,
}

struct State {
    source: Option<Pipe>,
    sink: Option<Pipe>,
    /// Its status is asked for once its output has ended.
    child: Option<Child>,
    framer: Framer,
    write_queue: WriteQueue,
    sent: u64,
    backpressure: Backpressure,
    is_closed: bool,
}

/// The error is the reason to fail with.
pub async fn open(
    env: Env<'_>,
    mut command: command::Command,
    mut settings: Settings,
) -> Result<Port, Term<'_>> {
    let owner = env.pid();
    let job = move || {
        let name = command.name().to_vec();
        let variables = command.unpack(&mut settings)?;
        let started = command.start(&settings, variables);
        Ok(started.and_then(|started| connect(owner, &name, started, &settings)))
    };
    let opened = scheduler::run_blocking(env, job).await;
    let opened = opened.map_err(|error: unpack::Error| error.reason(env.heap()))?;
    opened.map_err(|error| errno::name(&error))
}

fn connect(owner: Pid, name: &[u8], started: Started, settings: &Settings) -> io::Result<Port> {
    let Started { child, source, sink } = started;
    let channel = ports::open(owner, name, settings.is_parallel, |port| {
        Subprocess::new(port, child.os_pid(), settings)
    });
    let channel = channel.ok_or(Errno::ESRCH)?;
    let mut watched = Ok(());
    channel.update(|state| {
        state.child = Some(child);
        watched = channel.watch(state, source, sink);
        if watched.is_ok() { Ok(()) } else { Err(atom!("normal")) }
    });
    watched.map(|()| channel.port)
}

impl Subprocess {
    fn new(port: Port, os_pid: Option<u32>, settings: &Settings) -> Arc<Self> {
        let state = State {
            source: None,
            sink: None,
            child: None,
            framer: Framer::new(port, settings.delivery),
            write_queue: WriteQueue::default(),
            sent: 0,
            backpressure: Backpressure::new(settings.busy_limits.clone()),
            is_closed: false,
        };
        Arc::new_cyclic(|this| Self {
            port,
            this: this.clone(),
            os_pid,
            prefix: settings.delivery.framing.prefix(),
            reports_status: settings.reports_status,
            state: Mutex::new(state),
        })
    }

    fn watch(
        self: &Arc<Self>,
        state: &mut State,
        source: Option<Descriptor>,
        sink: Option<Descriptor>,
    ) -> io::Result<()> {
        let watch = |descriptor: Descriptor| {
            descriptor.as_descriptor().set_nonblocking()?;
            let registration = Registration::new(descriptor.as_descriptor(), self.clone())?;
            io::Result::Ok(Pipe { registration, descriptor })
        };
        if !state.is_closed {
            state.source = source.map(watch).transpose()?;
            state.sink = sink.map(watch).transpose()?;
        }
        Ok(())
    }

    /// Runs `action`, and closes the port if it returns a reason. The lock is released first, since
    /// closing and reporting the status take it again.
    fn update(&self, action: impl FnOnce(&mut State) -> Result<(), Atom>) {
        let mut state = self.state.lock();
        let outcome = action(&mut state);
        let child = if state.source.is_none() { state.child.take() } else { None };
        drop(state);
        if let Err(reason) = outcome {
            port::close(self.port, reason);
        }
        if let Some(child) = child {
            let this = self.this.clone();
            child.on_exit(move |status| this.upgrade().iter().for_each(|it| it.exited(status)));
        }
    }

    fn exited(&self, status: Status) {
        if self.reports_status {
            self.update(|state| {
                let status = status.map_err(|error| errno::name(&error.into()))?;
                report(self.port, |heap| heap.tuple(&[atom!("exit_status"), heap.integer(status)]));
                state.finish()
            });
        }
    }

    fn read(&self, state: &mut State) -> Result<(), Atom> {
        let Some(source) = &state.source else { return Ok(()) };
        for _ in 0..READS_AT_ONCE {
            match state.framer.queue.read_from(source.descriptor.as_descriptor(), READ_SIZE) {
                Ok(0) => {
                    state.source = None;
                    return if self.reports_status { Ok(()) } else { state.finish() };
                }
                Ok(_) => state.framer.deliver(),
                Err(Errno::EAGAIN) => return Ok(()),
                Err(error) => return Err(errno::name(&error.into())),
            }
        }
        source.registration.rearm();
        Ok(())
    }

    /// After a write the port may have failed, become busy or stopped being busy.
    fn after_write(&self, state: &mut State, outcome: Result<(), Errno>) -> Result<(), Atom> {
        if outcome.is_err() {
            state.write_queue = WriteQueue::default();
        }
        state.backpressure.update(state.write_queue.len());
        if state.is_closed && state.write_queue.is_empty() {
            state.sink = None;
        }
        outcome.map_err(|error| errno::name(&error.into()))
    }
}

impl State {
    fn finish(&mut self) -> Result<(), Atom> {
        if self.framer.finish() { Err(atom!("normal")) } else { Ok(()) }
    }
}

impl Watcher for Subprocess {
    fn ready(&self, readiness: Readiness) {
        self.update(|state| {
            if readiness.readable {
                self.read(state)?;
            }
            let sink = state.sink.as_ref().map(|sink| sink.descriptor.as_descriptor());
            let outcome = sink.map_or(Ok(()), |sink| state.write_queue.drain_to(sink));
            self.after_write(state, outcome)
        });
    }

    fn has_unwritten(&self) -> bool {
        !self.state.lock().write_queue.is_empty()
    }

    fn close_for_halt(&self) -> Option<(Descriptor, WriteQueue)> {
        let mut state = self.state.lock();
        state.source = None;
        let sink = state.sink.take().filter(|_| !state.write_queue.is_empty())?;
        Some((sink.descriptor, std::mem::take(&mut state.write_queue)))
    }
}

impl Channel for Subprocess {
    fn command(&self, data: Term<'_>, when_busy: WhenBusy<'_>) -> CommandResult {
        let mut answer = CommandResult::Taken;
        self.update(|state| {
            let bytes = match WriteQueue::packet(data, self.prefix) {
                Err(Errno::EMSGSIZE) => return Err(atom!("einval")),
                bytes => bytes.ok(),
            };
            // Even a port that only reads takes no bytes, as `os:cmd` gives it on Windows.
            let is_empty = bytes.as_ref().is_some_and(WriteQueue::is_empty);
            let (Some(bytes), Some(sink)) = (bytes, &state.sink) else {
                answer = if is_empty { CommandResult::Taken } else { CommandResult::BadData };
                return Ok(());
            };
            answer = state.backpressure.admit(when_busy);
            if matches!(answer, CommandResult::Refused) {
                return Ok(());
            }
            state.sent += (bytes.len() - self.prefix) as u64;
            io_totals::OUTPUT.add(bytes.len() - self.prefix);
            let outcome = state.write_queue.send(sink.descriptor.as_descriptor(), bytes);
            self.after_write(state, outcome)
        });
        answer
    }

    fn discard_output(&self) {
        self.state.lock().write_queue = WriteQueue::default();
    }

    fn close(&self) {
        self.update(|state| {
            (state.is_closed, state.source) = (true, None);
            state.backpressure.end();
            self.after_write(state, Ok(()))
        });
    }

    fn stats(&self) -> PortStats {
        let state = self.state.lock();
        let (input, output, queued) = (state.framer.received, state.sent, state.write_queue.len());
        PortStats { input, output, queued, os_pid: self.os_pid }
    }
}
