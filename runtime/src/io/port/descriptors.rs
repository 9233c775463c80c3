//! Ports on descriptors that the program was given: `{fd, In, Out}`.
//!
//! Other programs share these descriptors, so they are never made non-blocking. A thread reads,
//! and a write is done by the time the command returns.

use std::fs::File;
use std::os::fd::{AsFd, RawFd};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::framing::Inbox;
use super::settings::Settings;
use super::{Channel, Command, Traffic, WhenBusy};
use crate::actor::port::{self, Port};
use crate::io::output::{self, Stream};
use crate::io::standard_streams::read_some;
use crate::io::totals;
use crate::io::{errno, file, queue};
use crate::prelude::*;

/// How soon the reading thread notices that its port has closed.
const PATIENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };

enum Sink {
    Nothing,
    /// These keep their order with what the I/O servers write.
    Standard(Stream),
    Other(File),
}

struct Descriptors {
    port: Port,
    sink: Sink,
    prefix: usize,
    received: AtomicU64,
    sent: AtomicU64,
}

pub fn open(
    process: &Process,
    input: Term<'_>,
    output: Term<'_>,
    settings: Settings,
) -> Result<Port, Atom> {
    let number = |number: Term<'_>| number.as_integer::<RawFd>().filter(|&number| number >= 0);
    let (input, output) = number(input).zip(number(output)).ok_or(atom!("badarg"))?;
    let duplicate = |number| file::duplicate(number).map_err(|error| errno::name(&error));
    let sink = match output {
        _ if !settings.writes => Sink::Nothing,
        libc::STDOUT_FILENO => Sink::Standard(Stream::Output),
        libc::STDERR_FILENO => Sink::Standard(Stream::Error),
        _ => Sink::Other(duplicate(output)?),
    };
    let source = settings.reads.then(|| duplicate(input)).transpose()?;
    let (name, prefix) = (format!("{input}/{output}"), settings.delivery.framing.prefix());
    let channel = super::open(process.pid(), name.as_bytes(), settings.is_parallel, |port| {
        Arc::new(Descriptors { port, sink, prefix, received: 0.into(), sent: 0.into() })
    });
    let channel = channel.ok_or(atom!("badarg"))?;
    if let Some(source) = source {
        let (inbox, weak) = (Inbox::new(channel.port, settings.delivery), Arc::downgrade(&channel));
        let reader = std::thread::Builder::new().name("port".into());
        if let Err(error) = reader.spawn(move || read(&source, inbox, &weak)) {
            port::close(channel.port, atom!("normal"));
            return Err(errno::name(&error));
        }
    }
    Ok(channel.port)
}

fn read(source: &File, mut inbox: Inbox, channel: &Weak<Descriptors>) {
    loop {
        // Input that comes after the port has closed is left for others to read.
        let is_ready = poll(&mut [PollFd::new(source, PollFlags::IN)], Some(&PATIENCE)) == Ok(1);
        let Some(channel) = channel.upgrade() else { return };
        match is_ready.then(|| read_some(source.as_fd())) {
            None => {}
            Some(Ok(bytes)) if bytes.is_empty() => {
                if inbox.finish() {
                    port::close(channel.port, atom!("normal"));
                }
                return;
            }
            Some(Ok(bytes)) => {
                inbox.queue.push(&bytes);
                inbox.deliver();
                channel.received.store(inbox.received, Ordering::Relaxed);
            }
            Some(Err(error)) => {
                port::close(channel.port, errno::name(&error.into()));
                return;
            }
        }
    }
}

impl Channel for Descriptors {
    fn command(&self, data: Term<'_>, _: WhenBusy<'_>) -> Command {
        let Ok(bytes) = queue::packet(data, self.prefix) else { return Command::BadData };
        self.sent.fetch_add((bytes.len() - self.prefix) as u64, Ordering::Relaxed);
        totals::OUTPUT.add(bytes.len() - self.prefix);
        match &self.sink {
            Sink::Nothing => return Command::BadData,
            Sink::Standard(stream) => output::write_now(*stream, &bytes),
            Sink::Other(file) => {
                if let Err(error) = output::write_all(file.as_fd(), &bytes) {
                    port::close(self.port, errno::name(&error.into()));
                }
            }
        }
        Command::Taken
    }

    /// Nothing is queued, and the reader stops when this is dropped.
    fn close(&self) {}

    fn traffic(&self) -> Traffic {
        let [input, output] = [&self.received, &self.sent].map(|sum| sum.load(Ordering::Relaxed));
        Traffic { input, output, ..Traffic::default() }
    }
}
