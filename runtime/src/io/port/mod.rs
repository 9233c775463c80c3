//! What all ports share, and the natives that work on any port. The table of ports, with their
//! owners, links and monitors, is in `actor`.

mod busy;
mod child;
mod command;
mod descriptors;
mod framing;
mod launcher;
mod settings;
mod subprocess;

use std::any::Any;
use std::sync::Arc;

use parking_lot::Mutex;

use super::locale;
use crate::actor::port::{self, Driver, Port};
use crate::actor::{self, Pid, registry};
use crate::prelude::*;

/// What a port leads to.
pub trait Channel: Any + Send + Sync {
    /// Takes data to be written. While it is busy, it does as `when_busy` says.
    fn command(&self, data: Term<'_>, when_busy: WhenBusy<'_>) -> Command;

    /// Drops what it has taken and can still hold back.
    fn discard_output(&self) {}

    /// The port is gone. What it has taken should still be written.
    fn close(&self);

    fn traffic(&self) -> Traffic;
}

pub enum WhenBusy<'p> {
    Refuse,
    /// Takes the data, and sends `{Reference, true}` to this process once it is no longer busy.
    HoldUp(&'p Process),
    Take,
}

pub enum Command {
    Taken,
    Refused,
    HeldUp(OwnedTerm),
    BadData,
}

#[derive(Clone, Copy, Default)]
pub struct Traffic {
    pub input: u64,
    pub output: u64,
    pub queued: usize,
    pub os_pid: Option<u32>,
}

struct Endpoint {
    name: Vec<u8>,
    is_parallel: bool,
    data: Mutex<OwnedTerm>,
    channel: Arc<dyn Channel>,
}

/// Opens a port that is linked to its owner, unless the owner has ended.
pub fn open<C: Channel>(
    owner: Pid,
    name: &[u8],
    is_parallel: bool,
    make: impl FnOnce(Port) -> Arc<C>,
) -> Option<Arc<C>> {
    let mut made = None;
    port::open(owner, |port| {
        let channel = made.insert(make(port)).clone();
        let data = Mutex::new(OwnedTerm::new(atom!("undefined")));
        Arc::new(Endpoint { name: name.into(), is_parallel, data, channel })
    })?;
    made
}

fn endpoint(port: Port) -> Option<Arc<Endpoint>> {
    (port::driver(port)? as Arc<dyn Any + Send + Sync>).downcast().ok()
}

/// The channel of an open port, if it is a `C`.
pub fn channel<C: Channel>(port: Term<'_>) -> Option<Arc<C>> {
    let channel = endpoint(Port::from_term(port)?)?.channel.clone();
    (channel as Arc<dyn Any + Send + Sync>).downcast().ok()
}

/// Sends the port's owner a message.
pub fn tell(port: Port, message: Term<'_>) {
    if let Some(owner) = port::owner(port) {
        actor::send(owner, message);
    }
}

/// Sends the port's owner `{Port, What}`.
fn report(port: Port, what: impl for<'h> FnOnce(&'h Heap) -> Term<'h>) {
    let heap = Heap::new();
    tell(port, heap.tuple(&[port.term(), what(&heap)]));
}

impl Driver for Endpoint {
    fn message(&self, sender: &Process, port: Port, message: Term<'_>) {
        if self.obey(sender, port, message).is_none() {
            port::close(port, atom!("badsig"));
        }
    }

    fn closed(&self, is_killed: bool) {
        if is_killed {
            self.channel.discard_output();
        }
        self.channel.close();
    }
}

impl Endpoint {
    fn obey(&self, heap: &Heap, port: Port, message: Term<'_>) -> Option<()> {
        let [from, request] = message.as_array()?;
        let owner = port::owner(port).filter(|owner| owner.term() == from)?;
        let answer = |word| actor::send(owner, heap.tuple(&[port.term(), word]));
        if request == atom!("close") {
            port::close(port, atom!("normal"));
            answer(atom!("closed"));
            return Some(());
        }
        match request.as_array()? {
            [atom!("command"), data] => {
                matches!(self.channel.command(data, WhenBusy::Take), Command::Taken).then_some(())
            }
            [atom!("connect"), heir] => {
                port::set_owner(port, Pid::from_term(heir)?);
                answer(atom!("connected"));
                Some(())
            }
            _ => None,
        }
    }
}

// The natives of `erts_internal` give the reason of a failure, which `erlang` then raises.
natives! {
    task "erts_internal" "open_port" 2 => open_port;
    leaf "erts_internal" "port_command" 3 => |process, name, data, flags| {
        Ok(command(process, name, data, flags).unwrap_or(atom!("badarg")))
    };
    leaf "erts_internal" "port_close" 1 => |_, name| {
        let closed = find(name).map(|(port, _)| port::close(port, atom!("normal")));
        Ok(closed.map_or(atom!("badarg"), |_| atom!("true")))
    };
    leaf "erts_internal" "port_connect" 2 => |_, name, heir| {
        let heir = Pid::from_term(heir);
        let connected = find(name).zip(heir).is_some_and(|((port, _), to)| port::connect(port, to));
        Ok(if connected { atom!("true") } else { atom!("badarg") })
    };
    // Only drivers that are linked in have control operations.
    leaf "erts_internal" "port_control" 3 => |_, _, _, _| Ok(atom!("badarg"));
    leaf "erts_internal" "port_call" 3 => |_, _, _, _| Ok(atom!("badarg"));
    leaf "erts_internal" "port_info" 1 => all_info;
    leaf "erts_internal" "port_info" 2 => |process, name, item| {
        let Some((port, endpoint)) = find(name) else { return Ok(absent(name)) };
        Ok(endpoint.info(process, port, item).unwrap_or(atom!("badarg")))
    };
    leaf "erlang" "port_set_data" 2 => |_, name, data| {
        *find(name).or_badarg()?.1.data.lock() = OwnedTerm::new(data);
        Ok(atom!("true"))
    };
    leaf "erlang" "port_get_data" 1 => |process, name| {
        Ok(find(name).or_badarg()?.1.data.lock().copy_to(process))
    };
    leaf "erlang" "ports" 0 => |process| {
        Ok(process.list(port::all().into_iter().map(|port| port.term())))
    };
}

/// An open port, by itself or by its registered name.
fn find(name: Term<'_>) -> Option<(Port, Arc<Endpoint>)> {
    let port = Port::from_term(name)
        .or_else(|| Port::from_term(registry::whereis(name.as_atom()?)?.term()))?;
    Some((port, endpoint(port)?))
}

async fn open_port<'p>(process: &'p Process, name: Term<'p>, list: Term<'p>) -> NativeResult<'p> {
    let Some([kind, rest @ ..]) = name.as_tuple() else { return Ok(atom!("badarg")) };
    let Some(settings) = settings::Settings::parse(list) else { return Ok(atom!("badopt")) };
    let is_plain = settings.arguments.is_none() && settings.program_name.is_none();
    let command = match (*kind, rest) {
        (atom!("spawn"), &[line]) if is_plain => locale::encode(line).map(command::Command::Line),
        (atom!("spawn_executable"), &[path]) => locale::encode(path).map(command::Command::File),
        _ => None,
    };
    let opened = match (command, *kind, rest) {
        (Some(command), ..) => subprocess::open(process, command, settings).await,
        (_, atom!("fd"), &[input, output]) => descriptors::open(process, input, output, settings),
        _ => Err(atom!("badarg")),
    };
    Ok(opened.map_or_else(|reason| reason, Port::term))
}

fn command<'p>(
    process: &'p Process,
    name: Term<'p>,
    data: Term<'p>,
    flags: Term<'p>,
) -> Option<Term<'p>> {
    let (_, endpoint) = find(name)?;
    process.charge(super::file::CALL_REDUCTIONS);
    let mut when_busy = WhenBusy::HoldUp(process);
    for flag in flags.to_vec()? {
        match flag {
            atom!("nosuspend") => when_busy = WhenBusy::Refuse,
            atom!("force") => return Some(atom!("notsup")),
            _ => return Some(atom!("badopt")),
        }
    }
    match endpoint.channel.command(data, when_busy) {
        Command::Taken => Some(atom!("true")),
        Command::Refused => Some(atom!("false")),
        Command::HeldUp(reference) => Some(reference.copy_to(process)),
        Command::BadData => None,
    }
}

/// What `port_info` says of a term that is no open port.
fn absent(name: Term<'_>) -> Atom {
    if name.is_port() || name.is_atom() { atom!("undefined") } else { atom!("badarg") }
}

fn all_info<'p>(process: &'p Process, name: Term<'p>) -> NativeResult<'p> {
    const ITEMS: [Atom; 8] = [
        atom!("registered_name"),
        atom!("name"),
        atom!("links"),
        atom!("id"),
        atom!("connected"),
        atom!("input"),
        atom!("output"),
        atom!("os_pid"),
    ];
    let Some((port, endpoint)) = find(name) else { return Ok(absent(name)) };
    let pairs = ITEMS.into_iter().filter_map(|item| endpoint.info(process, port, item));
    Ok(process.list(pairs.filter(|pair| pair.is_tuple())))
}

impl Endpoint {
    fn info<'p>(&self, heap: &'p Heap, port: Port, item: Term<'p>) -> Option<Term<'p>> {
        let pids = |pids: Vec<Pid>| heap.list(pids.into_iter().map(|pid| pid.term()));
        let traffic = self.channel.traffic();
        let value = match item {
            atom!("registered_name") => match port::name(port) {
                Some(name) => name,
                None => return Some(Term::NIL),
            },
            atom!("name") => locale::decode(heap, &self.name),
            atom!("id") => heap.integer(port.term().as_port()?),
            atom!("connected") => match port::owner(port) {
                Some(owner) => owner.term(),
                None => return Some(atom!("undefined")),
            },
            atom!("links") => pids(port::links(port)),
            atom!("monitors") => Term::NIL,
            atom!("monitored_by") => pids(port::monitored_by(port)),
            atom!("input") => heap.integer(traffic.input),
            atom!("output") => heap.integer(traffic.output),
            atom!("queue_size") => heap.integer(traffic.queued),
            atom!("memory") => heap.integer(size_of_val(&*self.channel) + traffic.queued),
            atom!("os_pid") => traffic.os_pid.map_or(atom!("undefined"), |pid| heap.integer(pid)),
            atom!("parallelism") => self.is_parallel.into(),
            atom!("locking") => atom!("port_level"),
            _ => return None,
        };
        Some(heap.tuple(&[item, value]))
    }
}
