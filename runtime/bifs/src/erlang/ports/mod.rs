//! The port natives of `erlang` and `erts_internal`, with the drivers for subprocesses and for
//! `{fd, In, Out}`. The table of ports, with their owners, links and monitors, is in `actor`.

mod backpressure;
mod child;
mod command;
mod descriptors;
mod framing;
mod settings;
mod subprocess;

use std::sync::Arc;

use joist_vm::actor::port::Port;
use joist_vm::actor::{Pid, port, registry};

use crate::prelude::*;
use crate::support::io_limits::CALL_REDUCTIONS;
use crate::support::locale;
use crate::support::ports::{CommandResult, PortDriver, WhenBusy, driver_of};

// The natives of `erts_internal` give the reason of a failure, which `erlang` then raises.
natives! {
    task "erts_internal" "open_port" 2 => open_port;
    leaf "erts_internal" "port_command" 3 => |env, name, data, flags| {
        Ok(command(env, name, data, flags).unwrap_or(atom!("badarg")))
    };
    leaf "erts_internal" "port_close" 1 => |_, name| {
        let closed = find(name).map(|(port, _)| port::close(port, atom!("normal")));
        Ok(closed.map_or(atom!("badarg"), |_| atom!("true")))
    };
    leaf "erts_internal" "port_connect" 2 => |_, name, new_owner| {
        let new_owner = Pid::from_term(new_owner);
        let connected =
            find(name).zip(new_owner).is_some_and(|((port, _), to)| port::connect(port, to));
        Ok(if connected { atom!("true") } else { atom!("badarg") })
    };
    // Only drivers that are linked in have control operations.
    leaf "erts_internal" "port_control" 3 => |_, _, _, _| Ok(atom!("badarg"));
    leaf "erts_internal" "port_call" 3 => |_, _, _, _| Ok(atom!("badarg"));
    leaf "erts_internal" "port_info" 1 => all_info;
    leaf "erts_internal" "port_info" 2 => |env, name, item| {
        let Some((port, driver)) = find(name) else { return Ok(absent(name)) };
        Ok(driver.info(env.heap(), port, item).unwrap_or(atom!("badarg")))
    };
    leaf "erlang" "port_set_data" 2 => |_, name, data| {
        *find(name).or_badarg()?.1.data.lock() = OwnedTerm::new(data);
        Ok(atom!("true"))
    };
    leaf "erlang" "port_get_data" 1 => |env, name| {
        Ok(find(name).or_badarg()?.1.data.lock().copy_to(env.heap()))
    };
    leaf "erlang" "ports" 0 => |env| {
        Ok(env.list(port::all().into_iter().map(|port| port.term())))
    };
}

/// An open port, by itself or by its registered name.
fn find(name: Term<'_>) -> Option<(Port, Arc<PortDriver>)> {
    let port = Port::from_term(name)
        .or_else(|| Port::from_term(registry::whereis(name.as_atom()?)?.term()))?;
    Some((port, driver_of(port)?))
}

async fn open_port<'p>(env: Env<'p>, name: Term<'p>, list: Term<'p>) -> NativeResult<'p> {
    let Some([kind, rest @ ..]) = name.as_tuple() else { return Ok(atom!("badarg")) };
    let Some(settings) = settings::Settings::parse(list) else { return Ok(atom!("badopt")) };
    // `dbg:trace_port/2` names its drivers this way, and they must not reach a shell as commands.
    let is_trace_driver =
        |line: &str| line.starts_with("trace_file_drv ") || line.starts_with("trace_ip_drv ");
    if *kind == atom!("spawn")
        && rest.first().and_then(|it| it.list_text()).is_some_and(|it| is_trace_driver(&it))
    {
        return Err(Failure::unsupported(env.heap(), "trace ports"));
    }
    let is_plain = settings.arguments.is_none() && settings.program_name.is_none();
    let command = match (*kind, rest) {
        (atom!("spawn"), &[line]) if is_plain => locale::encode(line).map(command::Command::Line),
        (atom!("spawn_executable"), &[path]) => locale::encode(path).map(command::Command::File),
        _ => None,
    };
    let opened = match (command, *kind, rest) {
        (Some(command), ..) => subprocess::open(env, command, settings).await,
        (_, atom!("fd"), &[input, output]) => descriptors::open(env, input, output, settings),
        _ => Err(atom!("badarg")),
    };
    Ok(opened.map_or_else(|reason| reason, |port| port.term()))
}

fn command<'p>(env: Env<'p>, name: Term<'p>, data: Term<'p>, flags: Term<'p>) -> Option<Term<'p>> {
    let (port, driver) = find(name)?;
    env.charge(CALL_REDUCTIONS);
    let mut when_busy = WhenBusy::Suspend(env);
    for flag in flags.to_vec()? {
        match flag {
            atom!("nosuspend") => when_busy = WhenBusy::Refuse,
            atom!("force") => return Some(atom!("notsup")),
            _ => return Some(atom!("badopt")),
        }
    }
    match driver.channel.command(data, when_busy) {
        CommandResult::Taken => Some(atom!("true")),
        CommandResult::Refused => Some(atom!("false")),
        CommandResult::Suspended(reference) => {
            joist_vm::actor::system_monitor::note_busy_port(env, port.term());
            Some(reference.copy_to(env.heap()))
        }
        CommandResult::BadData => None,
    }
}

/// The result of `port_info` for a term that is not an open port.
fn absent(name: Term<'_>) -> Atom {
    if name.as_port().is_some() || name.is_atom() { atom!("undefined") } else { atom!("badarg") }
}

fn all_info<'p>(env: Env<'p>, name: Term<'p>) -> NativeResult<'p> {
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
    let Some((port, driver)) = find(name) else { return Ok(absent(name)) };
    let pairs = ITEMS.into_iter().filter_map(|item| driver.info(env.heap(), port, item));
    Ok(env.list(pairs.filter(|pair| pair.is_tuple())))
}

impl PortDriver {
    fn info<'p>(&self, heap: Heap<'p>, port: Port, item: Term<'p>) -> Option<Term<'p>> {
        let pids = |pids: Vec<Pid>| heap.list(pids.into_iter().map(|pid| pid.term()));
        let stats = self.channel.stats();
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
            atom!("input") => heap.integer(stats.input),
            atom!("output") => heap.integer(stats.output),
            atom!("queue_size") => heap.integer(stats.queued),
            atom!("memory") => heap.integer(size_of_val(&*self.channel) + stats.queued),
            atom!("os_pid") => stats.os_pid.map_or(atom!("undefined"), |pid| heap.integer(pid)),
            atom!("parallelism") => self.is_parallel.into(),
            atom!("locking") => atom!("port_level"),
            _ => return None,
        };
        Some(heap.tuple(&[item, value]))
    }
}
