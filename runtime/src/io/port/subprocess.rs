//! Ports to subprocesses.
//!
//! A subprocess has a session of its own and is never killed: it sees its pipes close. Its exit
//! status is reported after all its output.

use std::ffi::OsString;
use std::io::{self, PipeReader, PipeWriter};
use std::ops::Range;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{self, Child};
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::io::Errno;

use super::framing::Inbox;
use super::settings::{Settings, os_string};
use super::{Channel, Command, Traffic, WhenBusy, report};
use crate::actor::port::{self, Port};
use crate::actor::{self, Pid};
use crate::io::poller::{Readiness, Registration, Watcher};
use crate::io::queue::{self, ByteQueue, READ_SIZE};
use crate::io::totals;
use crate::io::{environment, errno};
use crate::prelude::*;
use crate::scheduler;

/// How many reads one port may make before others have their turn.
const READS_AT_ONCE: usize = 4;

/// A shell reports an end by a signal as this plus its number.
const SIGNAL_STATUS: i32 = 128;

const WAITER_STACK: usize = 256 << 10;

/// The registration comes first, so that it is dropped first.
struct Pipe {
    registration: Registration,
    descriptor: OwnedFd,
}

struct Subprocess {
    port: Port,
    os_pid: u32,
    prefix: usize,
    busy_limits: Range<usize>,
    reports_status: bool,
    state: Mutex<State>,
}

struct State {
    source: Option<Pipe>,
    sink: Option<Pipe>,
    inbox: Inbox,
    outbox: ByteQueue,
    sent: u64,
    is_busy: bool,
    /// The senders that wait while the port is busy, each with its reference.
    held_up: Vec<(Pid, OwnedTerm)>,
    status: Option<i32>,
    is_closed: bool,
}

pub async fn run_command(
    process: &Process,
    line: Term<'_>,
    settings: Settings,
) -> Result<Port, Atom> {
    let is_plain = settings.arguments.is_none() && settings.program_name.is_none();
    let line = os_string(line).filter(|_| is_plain).ok_or(atom!("badarg"))?;
    let mut command = process::Command::new("/bin/sh");
    command.arg0("sh").arg("-c").arg(OsString::from_vec([b"exec ", line.as_bytes()].concat()));
    run(process, line, command, settings).await
}

pub async fn run_file(process: &Process, path: Term<'_>, settings: Settings) -> Result<Port, Atom> {
    let path = os_string(path).ok_or(atom!("badarg"))?;
    // The path is not searched for, and is relative to this program's folder whatever `cd` says.
    let absolute = std::path::absolute(Path::new(&path)).map_err(|_| atom!("enoent"))?;
    let mut command = process::Command::new(absolute);
    command.arg0(settings.program_name.as_ref().unwrap_or(&path));
    command.args(settings.arguments.iter().flatten());
    run(process, path, command, settings).await
}

async fn run(
    process: &Process,
    name: OsString,
    command: process::Command,
    settings: Settings,
) -> Result<Port, Atom> {
    let owner = process.pid();
    let job = move || start(owner, name.as_bytes(), command, &settings);
    scheduler::run_blocking(process, job).await.map_err(|error| errno::name(&error))
}

fn start(
    owner: Pid,
    name: &[u8],
    command: process::Command,
    settings: &Settings,
) -> io::Result<Port> {
    let (source, its_output) = settings.reads.then(io::pipe).transpose()?.unzip();
    let (its_input, sink) = settings.writes.then(io::pipe).transpose()?.unzip();
    let mut child = spawn(command, settings, its_input, its_output)?;
    let channel = super::open(owner, name, settings.is_parallel, |port| {
        Arc::new(Subprocess::new(port, &child, settings))
    });
    let reaper = std::thread::Builder::new().name("subprocess".into()).stack_size(WAITER_STACK);
    let Some(channel) = channel else {
        reaper.spawn(move || child.wait())?;
        return Err(Errno::SRCH.into());
    };
    let watched = channel.watch(source.map(Into::into), sink.map(Into::into));
    let weak = Arc::downgrade(&channel);
    let reaping = reaper.spawn(move || {
        if let (Ok(status), Some(channel)) = (child.wait(), weak.upgrade()) {
            channel.exited(status.code().unwrap_or(SIGNAL_STATUS + status.signal().unwrap_or(0)));
        }
    });
    watched.and(reaping).inspect_err(|_| _ = port::close(channel.port, atom!("normal")))?;
    Ok(channel.port)
}

/// It consumes the child's ends of the pipes, since an end that stayed open here would hide the
/// end of the input.
fn spawn(
    mut command: process::Command,
    settings: &Settings,
    input: Option<PipeReader>,
    output: Option<PipeWriter>,
) -> io::Result<Child> {
    const FIRST_OTHER: i32 = 3;
    let mut variables = environment::snapshot();
    for (name, value) in settings.variables.iter().cloned() {
        match value {
            Some(value) => variables.insert(name, value),
            None => variables.remove(&name),
        };
    }
    let pairs = variables.into_iter().map(|pair| <[_; 2]>::from(pair).map(OsString::from_vec));
    command.env_clear().envs(pairs.map(<(_, _)>::from));
    if let Some(folder) = &settings.folder {
        command.current_dir(folder);
    }
    let mut others = Vec::new();
    if settings.avoids_stdio {
        let ends = [input.map(OwnedFd::from), output.map(OwnedFd::from)];
        for (end, number) in ends.into_iter().zip(FIRST_OTHER..) {
            // A copy that lies above both numbers cannot be overwritten by the other.
            let copy = end.map(|end| rustix::io::fcntl_dupfd_cloexec(end, FIRST_OTHER + 2));
            others.extend(copy.transpose()?.map(|copy| (copy, number)));
        }
    } else {
        if let Some(input) = input {
            command.stdin(input);
        }
        if let Some(output) = output {
            if settings.merges_errors {
                command.stderr(output.try_clone()?);
            }
            command.stdout(output);
        }
    }
    let prepare = move || {
        for (end, number) in &others {
            // SAFETY: nothing else runs in the new process, which is about to replace itself.
            if unsafe { libc::dup2(end.as_raw_fd(), *number) } < 0 {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(rustix::process::setsid().map(drop)?)
    };
    // SAFETY: `prepare` makes system calls only, so it takes no lock and allocates nothing.
    unsafe { command.pre_exec(prepare) }.spawn()
}

impl Subprocess {
    fn new(port: Port, child: &Child, settings: &Settings) -> Self {
        let state = State {
            source: None,
            sink: None,
            inbox: Inbox::new(port, settings.delivery),
            outbox: ByteQueue::default(),
            sent: 0,
            is_busy: false,
            held_up: Vec::new(),
            status: None,
            is_closed: false,
        };
        Self {
            port,
            os_pid: child.id(),
            prefix: settings.delivery.framing.prefix(),
            busy_limits: settings.busy_limits.clone(),
            reports_status: settings.reports_status,
            state: Mutex::new(state),
        }
    }

    fn watch(self: &Arc<Self>, source: Option<OwnedFd>, sink: Option<OwnedFd>) -> io::Result<()> {
        let watch = |descriptor: OwnedFd| {
            rustix::io::ioctl_fionbio(&descriptor, true)?;
            let registration = Registration::new(descriptor.as_fd(), self.clone())?;
            io::Result::Ok(Pipe { registration, descriptor })
        };
        let mut state = self.state.lock();
        if !state.is_closed {
            state.source = source.map(watch).transpose()?;
            state.sink = sink.map(watch).transpose()?;
        }
        Ok(())
    }

    /// Runs `action`, and then closes the port if it gives a reason. Closing takes the lock.
    fn update(&self, action: impl FnOnce(&mut State) -> Result<(), Atom>) {
        let outcome = action(&mut self.state.lock());
        if let Err(reason) = outcome {
            port::close(self.port, reason);
        }
    }

    fn exited(&self, status: i32) {
        self.update(|state| {
            state.status = Some(status);
            if self.reports_status && state.source.is_none() { self.finish(state) } else { Ok(()) }
        });
    }

    fn finish(&self, state: &mut State) -> Result<(), Atom> {
        if self.reports_status {
            let Some(status) = state.status else { return Ok(()) };
            report(self.port, |heap| heap.tuple(&[atom!("exit_status"), heap.integer(status)]));
        }
        if state.inbox.finish() { Err(atom!("normal")) } else { Ok(()) }
    }

    fn read(&self, state: &mut State) -> Result<(), Atom> {
        let Some(source) = &state.source else { return Ok(()) };
        for _ in 0..READS_AT_ONCE {
            match state.inbox.queue.read_from(source.descriptor.as_fd(), READ_SIZE) {
                Ok(0) => {
                    state.source = None;
                    return self.finish(state);
                }
                Ok(_) => state.inbox.deliver(),
                Err(Errno::AGAIN) => return Ok(()),
                Err(error) => return Err(errno::name(&error.into())),
            }
        }
        source.registration.rearm();
        Ok(())
    }

    /// Follows up a write: the port may have failed, or have become busy or free.
    fn wrote(&self, state: &mut State, outcome: Result<(), Errno>) -> Result<(), Atom> {
        if outcome.is_err() {
            state.outbox = ByteQueue::default();
        }
        let limit = if state.is_busy { self.busy_limits.start } else { self.busy_limits.end };
        state.is_busy = state.outbox.len() >= limit && !state.is_closed;
        if !state.is_busy {
            for (sender, reference) in state.held_up.drain(..) {
                let heap = Heap::new();
                actor::send(sender, heap.tuple(&[reference.copy_to(&heap), atom!("true")]));
            }
        }
        if state.is_closed && state.outbox.is_empty() {
            state.sink = None;
        }
        outcome.map_err(|error| errno::name(&error.into()))
    }
}

impl Watcher for Subprocess {
    fn ready(&self, readiness: Readiness) {
        self.update(|state| {
            if readiness.readable {
                self.read(state)?;
            }
            let sink = state.sink.as_ref().map(|sink| sink.descriptor.as_fd());
            let outcome = sink.map_or(Ok(()), |sink| state.outbox.drain_to(sink));
            self.wrote(state, outcome)
        });
    }

    fn has_unwritten(&self) -> bool {
        !self.state.lock().outbox.is_empty()
    }

    fn abandon(&self) -> Option<(OwnedFd, ByteQueue)> {
        let mut state = self.state.lock();
        state.source = None;
        let sink = state.sink.take().filter(|_| !state.outbox.is_empty())?;
        Some((sink.descriptor, std::mem::take(&mut state.outbox)))
    }
}

impl Channel for Subprocess {
    fn command(&self, data: Term<'_>, when_busy: WhenBusy<'_>) -> Command {
        let mut answer = Command::Taken;
        self.update(|state| {
            let bytes = match queue::packet(data, self.prefix) {
                Err(Errno::MSGSIZE) => return Err(atom!("einval")),
                bytes => bytes.ok(),
            };
            let (Some(bytes), Some(sink)) = (bytes, &state.sink) else {
                answer = Command::BadData;
                return Ok(());
            };
            match when_busy {
                WhenBusy::Refuse if state.is_busy => {
                    answer = Command::Refused;
                    return Ok(());
                }
                WhenBusy::HoldUp(sender) if state.is_busy => {
                    let reference = OwnedTerm::new(sender.new_reference());
                    state.held_up.push((sender.pid(), reference.clone()));
                    answer = Command::HeldUp(reference);
                }
                _ => {}
            }
            state.sent += (bytes.len() - self.prefix) as u64;
            totals::OUTPUT.add(bytes.len() - self.prefix);
            let outcome = state.outbox.send(sink.descriptor.as_fd(), bytes);
            self.wrote(state, outcome)
        });
        answer
    }

    fn close(&self) {
        self.update(|state| {
            (state.is_closed, state.source) = (true, None);
            self.wrote(state, Ok(()))
        });
    }

    fn traffic(&self) -> Traffic {
        let state = self.state.lock();
        let (input, output, queued) = (state.inbox.received, state.sent, state.outbox.len());
        Traffic { input, output, queued, os_pid: Some(self.os_pid) }
    }
}
