//! The natives that hand a connection to its controller, and through which that moves its bytes.
//!
//! A process calls `erlang:dist_ctrl_*`. For a socket, `joist_carrier` starts one process to read
//! it and one to write it. The writer waits its turn, so one write takes all that has gathered.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use joist_term::Reference;
use joist_vm::actor::{self, Peer, Pid, exit, remote};
use parking_lot::Mutex;

use super::connection::{Channel, Connection};
use super::input::{self, Fault};
use super::nodes;
use super::output::BUSY_LIMIT;
use super::protocol::Flags;
use crate::prelude::*;
use crate::prim_inet::carrier::{self, Carried, Progress};
use crate::support::iodata;
use crate::support::write_queue::WriteQueue;

/// How much one read of a socket may take.
const READ_BYTES: usize = 256 << 10;
/// These make a reader yield while what it has delivered is still in the processor's cache.
const REDUCTIONS_PER_PACKET: usize = 16;
const BYTES_PER_REDUCTION: usize = 128;

natives! {
    leaf "erts_internal" "get_dflags" 0 => |env| {
        let masks = [Flags::OFFERED, Flags::MANDATORY, Flags::OFFERED, Flags::REJECTABLE, 0];
        Ok(env.tuple_concat(&[&[atom!("erts_dflags")], &masks.map(|mask| env.integer(mask))]))
    };
    leaf "erts_internal" "create_dist_channel" 3 => |env, node, controller, options| {
        let handle = create_channel(env, node, controller, options);
        Ok(handle.map_or(atom!("badarg"), |handle| env.tuple(&[atom!("ok"), handle])))
    };
    leaf "erlang" "dist_get_stat" 1 => |env, handle| {
        let connection = nodes::by_handle(handle).or_badarg()?;
        let (sent, waiting) = connection.output_totals();
        let totals = [connection.packets_received.load(Relaxed), sent, waiting as u64];
        Ok(env.tuple_concat(&[&[atom!("ok")], &totals.map(|total| env.integer(total))]))
    };
    leaf "erlang" "dist_ctrl_get_data" 1 => get_data;
    leaf "erlang" "dist_ctrl_get_data_notification" 1 => |env, handle| {
        controlled(env, handle)?.notify_when_ready(env.pid());
        Ok(atom!("ok"))
    };
    leaf "erlang" "dist_ctrl_input_handler" 2 => |env, handle, handler| {
        let handler = Pid::from_term(handler).or_badarg()?;
        controlled(env, handle)?.settings.lock().input_handler = Some(handler);
        Ok(atom!("ok"))
    };
    leaf "erlang" "dist_ctrl_get_opt" 2 => |env, handle, option| {
        let gets_size = controlled(env, handle)?.settings.lock().gets_size;
        (option == atom!("get_size")).then_some(gets_size.into()).or_badarg()
    };
    leaf "erlang" "dist_ctrl_set_opt" 3 => |env, handle, option, value| {
        let new = value.as_boolean().filter(|_| option == atom!("get_size")).or_badarg()?;
        Ok(std::mem::replace(&mut controlled(env, handle)?.settings.lock().gets_size, new).into())
    };
    task "erlang" "dist_ctrl_put_data" 2 => put_data;

    leaf "joist" "dist_write" 2 => write_socket;
    leaf "joist" "dist_buffer" 0 => |env| Ok(env.new_resource(ReadBuffer::default(), 0));
    task "joist" "dist_read" 3 => read_socket;
    leaf "joist" "set_dist_buffer_limit" 1 => |_, bytes| {
        BUSY_LIMIT.store(bytes.as_usize().filter(|bytes| *bytes > 0).or_badarg()?, Relaxed);
        Ok(atom!("ok"))
    };
    // The hasher is a pseudorandom function, with a key from the system.
    leaf "joist" "unpredictable_word" 0 => |env| {
        Ok(env.integer(RandomState::new().hash_one(Reference::next_id()) as u32))
    };
}

/// What a controller that is a process has asked for.
#[derive(Default)]
pub(super) struct Settings {
    input_handler: Option<Pid>,
    gets_size: bool,
}

fn create_channel<'p>(
    env: Env<'p>,
    node: Term<'p>,
    controller: Term<'p>,
    options: Term<'p>,
) -> Option<Term<'p>> {
    let [flags, creation] = options.as_array()?;
    let (flags, creation) = (Flags(flags.as_integer()?), creation.as_integer()?);
    let channel = Channel { flags, creation, controller: Peer::from_term(controller)? };
    let connection = nodes::find(node.as_atom()?).filter(|it| it.establish(channel))?;
    let announcement = env.tuple(&[atom!("dist_ctrlr"), controller, node, env.pid().term()]);
    nodes::net_kernel().inspect(|kernel| actor::send(*kernel, announcement));
    let handle = connection.handle(env.heap());
    match channel.controller.split() {
        Ok(pid) => remote::signal(pid, move |controller| match controller {
            Some(env) => {
                exit::on_exit(env, move |reason| connection.close(without_shutdown(reason)))
            }
            None => connection.cut(atom!("noproc")),
        }),
        Err(_) if carrier::take_over(controller, connection.clone()) => {}
        Err(_) => connection.cut(atom!("normal")),
    }
    Some(handle)
}

/// A supervised controller wraps its reason, so that its end is not reported as a crash.
fn without_shutdown(reason: Foreign<'_>) -> Foreign<'_> {
    match reason.as_tuple() {
        Some([tag, inner]) if *tag == atom!("shutdown") => *inner,
        _ => reason,
    }
}

/// The connection that the caller controls.
fn controlled(env: Env<'_>, handle: Term<'_>) -> Result<Arc<Connection>, Failure<'static>> {
    let is_callers =
        |it: &Arc<Connection>| it.channel().is_some_and(|it| it.controller == env.pid().into());
    nodes::by_handle(handle).filter(is_callers).ok_or(Failure::Error(atom!("notsup")))
}

fn get_data<'p>(env: Env<'p>, handle: Term<'p>) -> NativeResult<'p> {
    let connection = controlled(env, handle)?;
    let packet = connection.take_packet(env.heap());
    connection.resume_senders();
    Ok(match packet {
        Some((size, data)) if connection.settings.lock().gets_size => {
            env.tuple(&[Term::count(size), data])
        }
        Some((_, data)) => data,
        None => atom!("none"),
    })
}

async fn put_data<'p>(env: Env<'p>, handle: Term<'p>, data: Term<'p>) -> NativeResult<'p> {
    let packet = iodata::to_bytes(data).or_badarg()?;
    // The input handler may be the last to learn that the connection has closed.
    let Some(connection) = nodes::by_handle(handle) else { return Ok(atom!("ok")) };
    let controller = connection.channel().and_then(|it| it.controller.split().ok());
    if connection.settings.lock().input_handler.or(controller) != Some(env.pid()) {
        return Err(Failure::Error(atom!("notsup")));
    }
    if let Err(fault) = input::receive(env, &connection, &packet).await {
        input::refuse(env, &connection, fault);
    }
    Ok(atom!("ok"))
}

impl Carried for Connection {
    fn take_output(&self) -> WriteQueue {
        self.take_packets()
    }

    fn lost(&self, reason: Foreign<'_>) {
        self.close(reason);
    }
}

/// After `wait` the caller gets an `inet_async` message, and after `ok` `dist_data`, once it should
/// call again.
fn write_socket<'p>(env: Env<'p>, handle: Term<'p>, socket: Term<'p>) -> NativeResult<'p> {
    let Some(connection) = nodes::by_handle(handle) else { return Ok(atom!("closed")) };
    Ok(match carrier::write(env, socket) {
        Progress::Made => {
            connection.resume_senders();
            connection.notify_when_ready(env.pid());
            atom!("ok")
        }
        Progress::Wait => atom!("wait"),
        Progress::Closed => atom!("closed"),
    })
}

/// What has been read of a packet that is not yet whole.
#[derive(Default)]
struct ReadBuffer(Mutex<Vec<u8>>);

/// Reads once, and delivers what that completes. After `wait` the caller gets `readable` once it
/// should call again.
async fn read_socket<'p>(
    env: Env<'p>,
    handle: Term<'p>,
    socket: Term<'p>,
    buffer: Term<'p>,
) -> NativeResult<'p> {
    let Some(connection) = nodes::by_handle(handle) else { return Ok(atom!("closed")) };
    let buffer = buffer.as_resource::<ReadBuffer>().or_badarg()?;
    let mut bytes = std::mem::take(&mut *buffer.0.lock());
    if bytes.capacity() - bytes.len() < READ_BYTES / 2 {
        bytes.reserve_exact(bytes.len().max(READ_BYTES));
    }
    let progress = carrier::read(env, socket, &mut bytes);
    match receive_packets(env, &connection, &bytes).await {
        Ok(0) => {}
        Ok(used) if bytes.capacity() > 2 * READ_BYTES => bytes = bytes[used..].to_vec(),
        Ok(used) => drop(bytes.drain(..used)),
        Err(fault) => {
            input::refuse(env, &connection, fault);
            return Ok(atom!("closed"));
        }
    }
    *buffer.0.lock() = bytes;
    Ok(match progress {
        Progress::Made => atom!("ok"),
        Progress::Wait => atom!("wait"),
        Progress::Closed => atom!("closed"),
    })
}

/// Handles the whole packets at the start of the bytes, and gives their length.
async fn receive_packets(
    env: Env<'_>,
    connection: &Arc<Connection>,
    bytes: &[u8],
) -> Result<usize, Fault> {
    let mut rest = bytes;
    while let Some((&prefix, after)) = rest.split_first_chunk() {
        let length = u32::from_be_bytes(prefix) as usize;
        input::check_size(length)?;
        let Some((packet, after)) = after.split_at_checked(length) else { break };
        input::receive(env, connection, packet).await?;
        rest = after;
        env.work(REDUCTIONS_PER_PACKET + length / BYTES_PER_REDUCTION).await;
    }
    Ok(bytes.len() - rest.len())
}
