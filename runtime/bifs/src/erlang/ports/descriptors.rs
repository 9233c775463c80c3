//! Ports on descriptors that the program was given: `{fd, In, Out}`.
//!
//! Other programs share these descriptors, so they are never made non-blocking. A thread reads,
//! and a [`Writer`] writes.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use joist_sys::descriptor::{AsDescriptor, Descriptor, Direction};
use joist_sys::stdio::{stderr, stdout};
use joist_vm::actor::port;
use joist_vm::actor::port::Port;
use parking_lot::Mutex;

use super::backpressure::Backpressure;
use super::framing::Framer;
use super::settings::Settings;
use crate::prelude::*;
use crate::support::output::Stream;
use crate::support::ports::{Channel, CommandResult, PortStats, WhenBusy};
use crate::support::read_queue::read_some;
use crate::support::write_queue::WriteQueue;
use crate::support::writer::{Outcome, Writer};
use crate::support::{errno, io_totals, ports};

/// How soon the reading thread notices that its port has closed.
const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// This port's share of the writer's queue.
struct Backlog {
    bytes: usize,
    backpressure: Backpressure,
}

impl Backlog {
    fn change(&mut self, bytes: isize) {
        self.bytes = self.bytes.saturating_add_signed(bytes);
        self.backpressure.update(self.bytes);
    }
}

struct Descriptors {
    port: Port,
    sink: Option<Arc<Writer>>,
    backlog: Arc<Mutex<Backlog>>,
    prefix: usize,
    received: AtomicU64,
    sent: AtomicU64,
}

pub fn open(
    env: Env<'_>,
    input: Term<'_>,
    output: Term<'_>,
    settings: Settings,
) -> Result<Port, Atom> {
    let number = |number: Term<'_>| number.as_integer::<i32>().filter(|&number| number >= 0);
    let (input, output) = number(input).zip(number(output)).ok_or(atom!("badarg"))?;
    let duplicate = |number| Descriptor::duplicate(number).map_err(|error| errno::name(&error));
    let sink = match output {
        _ if !settings.writes => None,
        // These keep their order with what the I/O servers write.
        _ if output == stdout().number() => Some(Stream::Output.writer().clone()),
        _ if output == stderr().number() => Some(Stream::Error.writer().clone()),
        _ => Some(Writer::new(duplicate(output)?)),
    };
    let backpressure = Backpressure::new(settings.busy_limits);
    let backlog = Arc::new(Mutex::new(Backlog { bytes: 0, backpressure }));
    let source = settings.reads.then(|| duplicate(input)).transpose()?;
    let (name, prefix) = (format!("{input}/{output}"), settings.delivery.framing.prefix());
    let channel = ports::open(env.pid(), name.as_bytes(), settings.is_parallel, |port| {
        Arc::new(Descriptors { port, sink, backlog, prefix, received: 0.into(), sent: 0.into() })
    });
    let channel = channel.ok_or(atom!("badarg"))?;
    if let Some(source) = source {
        let (framer, weak) =
            (Framer::new(channel.port, settings.delivery), Arc::downgrade(&channel));
        let reader = std::thread::Builder::new().name("port".into());
        if let Err(error) = reader.spawn(move || read(&source, framer, &weak)) {
            port::close(channel.port, atom!("normal"));
            return Err(errno::name(&error));
        }
    }
    Ok(channel.port)
}

fn read(source: &Descriptor, mut framer: Framer, channel: &Weak<Descriptors>) {
    loop {
        // Input that comes after the port has closed is left for others to read.
        let is_ready =
            source.as_descriptor().wait_until_ready(Direction::Read, Some(POLL_INTERVAL));
        let Some(channel) = channel.upgrade() else { return };
        match is_ready.then(|| read_some(source.as_descriptor())) {
            None => {}
            Some(Ok(bytes)) if bytes.is_empty() => {
                if framer.finish() {
                    port::close(channel.port, atom!("normal"));
                }
                return;
            }
            Some(Ok(bytes)) => {
                framer.queue.push(&bytes);
                framer.deliver();
                channel.received.store(framer.received, Ordering::Relaxed);
            }
            Some(Err(error)) => {
                port::close(channel.port, errno::name(&error.into()));
                return;
            }
        }
    }
}

fn close_on_failure(port: Port, outcome: Outcome) {
    if let Err(error) = outcome {
        port::close(port, errno::name(&error.into()));
    }
}

impl Channel for Descriptors {
    fn command(&self, data: Term<'_>, when_busy: WhenBusy<'_>) -> CommandResult {
        let (Ok(packet), Some(sink)) = (WriteQueue::packet(data, self.prefix), &self.sink) else {
            return CommandResult::BadData;
        };
        let answer = self.backlog.lock().backpressure.admit(when_busy);
        if matches!(answer, CommandResult::Refused) {
            return answer;
        }
        self.sent.fetch_add((packet.len() - self.prefix) as u64, Ordering::Relaxed);
        io_totals::OUTPUT.add(packet.len() - self.prefix);
        let at_once = sink.write(&packet.to_vec(), |left| {
            let (port, backlog) = (self.port, self.backlog.clone());
            backlog.lock().change(left as isize);
            Box::new(move |outcome| {
                backlog.lock().change(-(left as isize));
                close_on_failure(port, outcome);
            })
        });
        at_once.into_iter().for_each(|outcome| close_on_failure(self.port, outcome));
        answer
    }

    /// The writer still writes what is queued, and the reader stops when this is dropped.
    fn close(&self) {
        self.backlog.lock().backpressure.end();
    }

    fn stats(&self) -> PortStats {
        let [input, output] = [&self.received, &self.sent].map(|sum| sum.load(Ordering::Relaxed));
        PortStats { input, output, queued: self.backlog.lock().bytes, os_pid: None }
    }
}
