//! The natives beneath the module `socket`. They deal in the system's numbers and bytes, to which
//! `joist_socket_overrides` and its neighbours give names.

mod address;
mod endpoint;
mod transfer;

use std::io;
use std::net::Shutdown;
use std::sync::Arc;

use joist_sys::Errno;
use joist_sys::descriptor::{AsDescriptor, Descriptor};
use joist_sys::net::{self, OptionKey, REQUEST_BYTES, Socket};
use joist_vm::actor::Pid;
use joist_vm::scheduler;

use self::endpoint::{CLOSED, Endpoint, Lane, State, Turn, invalid_state};
use crate::prelude::*;
use crate::support::errno;

natives! {
    leaf "joist" "network_constants" 0 => |env| {
        let pair = |(name, number): (&str, i32)| {
            env.tuple(&[env.binary(name.as_bytes()), env.integer(number)])
        };
        Ok(env.list(net::constants().map(pair)))
    };
    leaf "joist" "errno_name" 1 => |_, number| {
        Ok(reason(Errno::from_number(number.as_integer().or_badarg()?).into()))
    };
    leaf "joist" "split_controls" 1 => |env, bytes| {
        let controls = net::decode_controls(&bytes.as_binary().or_badarg()?);
        Ok(address::controls_term(env.heap(), &controls))
    };
    leaf "joist" "endpoint_open" 2 => open;
    leaf "joist" "endpoint_bind" 2 => |env, socket, at| {
        let Some(at) = address::parse(at) else { return Ok(invalid_address(env.heap())) };
        change(env, socket, atom!("bound"), |socket| socket.bind(&at))
    };
    leaf "joist" "endpoint_listen" 2 => |env, socket, backlog| {
        let backlog = backlog.as_integer().or_badarg()?;
        change(env, socket, atom!("listening"), |socket| socket.listen(backlog))
    };
    leaf "joist" "endpoint_accept" 2 => accept;
    leaf "joist" "endpoint_connect" 3 => connect;
    leaf "joist" "endpoint_shutdown" 2 => shutdown;
    task "joist" "endpoint_close" 1 => close;
    leaf "joist" "endpoint_cancel" 3 => cancel;
    leaf "joist" "endpoint_name" 2 => |env, socket, end| ask(env, socket, |socket| {
        let name = if end == atom!("peer") { socket.peer_address() } else { socket.local_address() };
        Ok(address::term(env.heap(), &name?))
    });
    leaf "joist" "endpoint_option" 4 => |env, socket, level, number, room| {
        let (key, room) = (key(level, number)?, room.as_binary().or_badarg()?.into_owned());
        ask(env, socket, |socket| Ok(env.binary(&socket.option(key, room)?)))
    };
    leaf "joist" "endpoint_set_option" 4 => |env, socket, level, number, value| {
        let (key, value) = (key(level, number)?, value.as_binary().or_badarg()?);
        with_socket(env, socket, |_, socket| socket.set_option(key, &value).map(|()| atom!("ok")))
    };
    leaf "joist" "endpoint_request" 3 => request;
    leaf "joist" "endpoint_setting" 2 => setting;
    leaf "joist" "endpoint_set" 3 => set;
    leaf "joist" "endpoint_info" 1 => |env, socket| Ok(info(env.heap(), &endpoint(socket)?.lock()));
}

fn endpoint(socket: Term<'_>) -> Result<Arc<Endpoint>, Failure<'static>> {
    socket.share_resource().or_badarg()
}

fn reason(error: io::Error) -> Atom {
    errno::name(&error)
}

fn key(level: Term<'_>, number: Term<'_>) -> Result<OptionKey, Failure<'static>> {
    Ok(OptionKey::raw(level.as_integer().or_badarg()?, number.as_integer().or_badarg()?))
}

fn invalid_address(heap: Heap<'_>) -> Term<'_> {
    heap.tuple(&[atom!("invalid"), atom!("sockaddr")])
}

fn with_socket<'p>(
    env: Env<'p>,
    socket: Term<'p>,
    action: impl FnOnce(&State, &Socket) -> io::Result<Term<'p>>,
) -> NativeResult<'p> {
    let endpoint = endpoint(socket)?;
    let state = endpoint.lock();
    let result =
        state.socket.as_ref().ok_or(CLOSED).and_then(|it| action(&state, it).map_err(reason));
    Ok(result.unwrap_or_else(|reason| errno::error(env.heap(), reason)))
}

/// Gives `{ok, Answer}`.
fn ask<'p>(
    env: Env<'p>,
    socket: Term<'p>,
    question: impl FnOnce(&Socket) -> io::Result<Term<'p>>,
) -> NativeResult<'p> {
    with_socket(env, socket, |_, socket| Ok(errno::ok(env.heap(), question(socket)?)))
}

/// Gives `ok`, and notes the event.
fn change<'p>(
    env: Env<'p>,
    socket: Term<'p>,
    event: Atom,
    action: impl FnOnce(&Socket) -> io::Result<()>,
) -> NativeResult<'p> {
    let result = with_socket(env, socket, |_, socket| action(socket).map(|()| atom!("ok")))?;
    if result == atom!("ok") {
        endpoint(socket)?.lock().note(event);
    }
    Ok(result)
}

/// `what` is `{Family, Type, Protocol}`, or the number of a descriptor to copy.
fn open<'p>(env: Env<'p>, what: Term<'p>, settings: Term<'p>) -> NativeResult<'p> {
    let socket = match what.as_array().map(|numbers| numbers.map(Term::as_integer)) {
        Some([Some(family), Some(kind), Some(protocol)]) => Socket::of_kind(family, kind, protocol),
        _ => {
            Descriptor::duplicate(what.as_integer().or_badarg()?).and_then(Descriptor::into_socket)
        }
    };
    let setting = |pair: Term<'_>| {
        let [name, value] = pair.as_array()?;
        Some((name.as_atom()?, value.into()))
    };
    let settings = settings.iter().map(setting).collect::<Option<_>>().or_badarg()?;
    let opened = socket.and_then(|socket| Endpoint::open(env, socket, settings));
    Ok(errno::reply(env.heap(), opened, |reference| errno::ok(env.heap(), reference)))
}

fn accept<'p>(env: Env<'p>, listener: Term<'p>, handle: Term<'p>) -> NativeResult<'p> {
    endpoint(listener)?.take_turn(env, (Lane::Accept, handle), |state, listener| {
        let socket = listener.accept().map_err(reason)?;
        let inherited = state.settings.iter().filter(|setting| setting.0 != atom!("meta"));
        let reference =
            Endpoint::open(env, socket, inherited.cloned().collect()).map_err(reason)?;
        reference.as_resource::<Endpoint>().inspect(|it| it.lock().note(atom!("connected")));
        state.counters[Lane::Accept as usize].add(0, true);
        Ok(Turn::Over(errno::ok(env.heap(), reference)))
    })
}

/// With `none` for the address, it ends an attempt that has had to wait.
fn connect<'p>(env: Env<'p>, socket: Term<'p>, to: Term<'p>, handle: Term<'p>) -> NativeResult<'p> {
    let (endpoint, address) = (endpoint(socket)?, address::parse(to));
    let state = endpoint.lock();
    let (is_own, is_closed) = (state.has_turn(Lane::Connect, env.pid()), state.socket.is_none());
    match (to == atom!("none"), state.waiting(Lane::Connect)) {
        _ if is_own || is_closed => drop(state),
        (true, _) => return Err(invalid_state(env.heap())),
        (false, 1..) => return Ok(errno::error(env.heap(), atom!("already"))),
        (false, 0) if address.is_none() => return Ok(invalid_address(env.heap())),
        (false, 0) => drop(state),
    }
    endpoint.take_turn(env, (Lane::Connect, handle), |state, socket| {
        let outcome = match address.filter(|_| !is_own) {
            Some(address) => socket.connect(&address),
            None => {
                socket.take_error().and_then(|it| it.map_or(socket.peer_address().map(drop), Err))
            }
        };
        match outcome.map_err(reason) {
            Ok(()) => state.note(atom!("connected")),
            Err(atom!("einprogress")) => return Ok(Turn::Waiting(atom!("select"))),
            // A local socket whose peer's backlog is full has no attempt under way.
            Err(atom!("eagain")) => {
                return Ok(Turn::Over(errno::error(env.heap(), atom!("eagain"))));
            }
            Err(reason) => return Err(reason),
        }
        Ok(Turn::Over(atom!("ok")))
    })
}

fn shutdown<'p>(env: Env<'p>, socket: Term<'p>, how: Term<'p>) -> NativeResult<'p> {
    let how = match how {
        atom!("read") => Shutdown::Read,
        atom!("write") => Shutdown::Write,
        atom!("read_write") => Shutdown::Both,
        _ => {
            let detail = env.tuple(&[atom!("how"), how]);
            return Err(Failure::tagged(env.heap(), atom!("invalid"), detail));
        }
    };
    with_socket(env, socket, |_, socket| socket.shutdown(how).map(|()| atom!("ok")))
}

async fn close<'p>(env: Env<'p>, socket: Term<'p>) -> NativeResult<'p> {
    match endpoint(socket)?.close() {
        None => return Ok(errno::error(env.heap(), CLOSED)),
        Some(socket) if socket.lingers() => scheduler::run_blocking(env, || drop(socket)).await,
        Some(_) => {}
    }
    Ok(atom!("ok"))
}

fn cancel<'p>(
    env: Env<'p>,
    socket: Term<'p>,
    lane: Term<'p>,
    handle: Term<'p>,
) -> NativeResult<'p> {
    let lane = match lane {
        atom!("read") => Lane::Read,
        atom!("accept") => Lane::Accept,
        atom!("write") => Lane::Write,
        atom!("connect") => Lane::Connect,
        _ => return Err(Failure::Badarg),
    };
    let endpoint = endpoint(socket)?;
    let mut state = endpoint.lock();
    let is_open = state.socket.is_some();
    Ok(if is_open { state.cancel(lane, handle) } else { errno::error(env.heap(), CLOSED) })
}

fn request<'p>(
    env: Env<'p>,
    socket: Term<'p>,
    number: Term<'p>,
    value: Term<'p>,
) -> NativeResult<'p> {
    if number == atom!("atmark") {
        return ask(env, socket, |socket| Ok(socket.is_at_mark()?.into()));
    }
    let (number, value) = number.as_integer().zip(value.as_binary()).or_badarg()?;
    let mut bytes = [0; REQUEST_BYTES];
    bytes.get_mut(..value.len()).or_badarg()?.copy_from_slice(&value);
    ask(env, socket, |socket| socket.request(number, &mut bytes).map(|()| env.binary(&bytes)))
}

fn setting<'p>(env: Env<'p>, socket: Term<'p>, name: Term<'p>) -> NativeResult<'p> {
    let name = name.as_atom().or_badarg()?;
    with_socket(env, socket, |state, socket| {
        let value = match name {
            atom!("fd") => Some(env.integer(socket.as_descriptor().number())),
            atom!("controlling_process") => state.owner.map(|pid| pid.term()),
            _ => state.setting(name).map(|value| env.copy(value)),
        };
        Ok(errno::ok(env.heap(), value.unwrap_or(atom!("undefined"))))
    })
}

fn set<'p>(env: Env<'p>, socket: Term<'p>, name: Term<'p>, value: Term<'p>) -> NativeResult<'p> {
    let (endpoint, name) = (endpoint(socket)?, name.as_atom().or_badarg()?);
    let mut state = endpoint.lock();
    let is_for_owner = matches!(name, atom!("controlling_process") | atom!("meta"));
    if state.socket.is_none() {
        return Ok(errno::error(env.heap(), CLOSED));
    } else if is_for_owner && state.owner != Some(env.pid()) {
        return Ok(env.tuple(&[atom!("error"), env.tuple(&[atom!("invalid"), atom!("not_owner")])]));
    } else if name == atom!("controlling_process") {
        let owner = Pid::from_term(value).or_badarg()?;
        if !endpoint.follow(&mut state, owner) {
            return Ok(errno::error(env.heap(), atom!("noproc")));
        }
        state.owner = Some(owner);
        return Ok(atom!("ok"));
    }
    let moves = name == atom!("use_registry") && state.is_set(name) != (value == true.into());
    // Only one of these two finds the setting on.
    moves.then(|| state.tell_registry(atom!("del")));
    state.settings.retain(|setting| setting.0 != name);
    state.settings.push((name, value.into()));
    moves.then(|| state.tell_registry(atom!("add")));
    Ok(atom!("ok"))
}

/// `{Owner, History, Settings, Lanes}`. A lane is its number of waiters, and then its counters.
fn info<'p>(heap: Heap<'p>, state: &State) -> Term<'p> {
    let lanes = Lane::ALL.map(|lane| {
        let it = state.counters[lane as usize];
        let waiting = state.waiting(lane) as u64;
        let numbers = [waiting, it.tries, it.waits, it.failures, it.packets, it.bytes, it.largest];
        heap.tuple(&numbers.map(|number| heap.integer(number)))
    });
    let setting = |(name, value): &(Atom, OwnedTerm)| heap.tuple(&[*name, value.copy_to(heap)]);
    heap.tuple(&[
        state.owner.map_or(atom!("undefined"), |pid| pid.term()),
        heap.list_of_slice(&state.history, Term::NIL),
        heap.list(state.settings.iter().map(setting)),
        heap.tuple(&lanes),
    ])
}
